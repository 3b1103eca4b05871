//! FIFO bytes that are written out here from the chips' formats, and go through the whole driver. No model takes part.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::rc::Rc;

use embedded_hal_async::digital::Wait;
use orbus_mcu::imu::RegisterBus;

use crate::clock::{Delay, TestClock};
use crate::setups::Part;
use crate::*;

#[derive(Default)]
struct Script {
    fifo: VecDeque<u8>,
    /// The high byte of the LSM6DSO's FIFO status.
    flags: u8,
    /// What the LSM6DSO's counter reads next, in place of the time.
    counter: Option<[u8; 4]>,
    /// What every register reads, as on a line that is stuck.
    stuck_at: Option<u8>,
    forgets_writes: bool,
    counter_stopped: bool,
}

/// Registers that keep what is written, apart from the few that a driver cannot start without.
struct PlainRegisters {
    part: &'static Part,
    clock: &'static TestClock,
    written: [u8; 128],
    script: Rc<RefCell<Script>>,
}

impl RegisterBus for PlainRegisters {
    type Error = BusFault;

    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), BusFault> {
        let mut script = self.script.borrow_mut();
        let (length, waiting) = (bytes.len(), script.fifo.len());
        let now = if script.counter_stopped { 0 } else { self.clock.now() };
        let answer: Vec<u8> = match (self.part.name, address) {
            ("ICM-42688-P", 0x75) => vec![0x47],
            ("ICM-42688-P", 0x2d) if length == 1 => vec![0x10],
            ("ICM-42688-P", 0x2d) => vec![0, 0, (waiting / 16) as u8],
            ("ICM-42688-P", 0x62) => (now * 30 / 32).to_le_bytes().into(),
            ("LSM6DSO", 0x0f) => vec![0x6c],
            ("LSM6DSO", 0x12) if self.written[0x12] < 0x40 => vec![0x04],
            ("LSM6DSO", 0x20) => vec![0x00, 0xe2],
            ("LSM6DSO", 0x3a) => vec![(waiting / 7) as u8, std::mem::take(&mut script.flags)],
            ("LSM6DSO", 0x40) if script.counter.is_some() => script.counter.take().unwrap().into(),
            ("LSM6DSO", 0x40..=0x43) => (now / 25).to_le_bytes()[usize::from(address - 0x40)..].into(),
            ("ICM-42688-P", 0x30) | ("LSM6DSO", 0x78) => script.fifo.drain(..length).collect(),
            _ => self.written[address.into()..].into(),
        };
        bytes.iter_mut().zip(answer).for_each(|(byte, answer)| *byte = script.stuck_at.unwrap_or(answer));
        Ok(())
    }

    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), BusFault> {
        if !self.script.borrow().forgets_writes {
            self.written[address.into()..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }
}

/// These tests read without waiting.
struct Unwired;

impl embedded_hal::digital::ErrorType for Unwired {
    type Error = Infallible;
}

impl Wait for Unwired {
    async fn wait_for_high(&mut self) -> Result<(), Infallible> {
        std::future::pending().await
    }

    async fn wait_for_low(&mut self) -> Result<(), Infallible> {
        std::future::pending().await
    }

    async fn wait_for_rising_edge(&mut self) -> Result<(), Infallible> {
        std::future::pending().await
    }

    async fn wait_for_falling_edge(&mut self) -> Result<(), Infallible> {
        std::future::pending().await
    }

    async fn wait_for_any_edge(&mut self) -> Result<(), Infallible> {
        std::future::pending().await
    }
}

type Scripted = Rig<Rc<RefCell<Script>>>;

fn scripted(part: &'static Part, script: Script) -> Scripted {
    let (clock, script) = (TestClock::leak(), Rc::new(RefCell::new(script)));
    let registers = PlainRegisters { part, clock, written: [0; 128], script: script.clone() };
    Rig::new(clock, script, part.driver(registers, Unwired, Delay(clock)))
}

/// The stamps below count on the start ending at 62 ms for the ICM-42688-P, and at 130 ms for the LSM6DSO.
fn started(part: &'static Part) -> Scripted {
    let mut rig = scripted(part, Script::default());
    rig.start(plan(part.usual(), 0)).unwrap();
    assert_eq!(rig.clock.now(), if *part == ICM42688 { 62_000 } else { 130_000 });
    rig
}

fn read_at(rig: &mut Scripted, micros: u64, hex: &str) {
    let digits: Vec<_> = hex.chars().filter_map(|digit| digit.to_digit(16)).collect();
    rig.chip.borrow_mut().fifo = digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect();
    rig.clock.advance(micros - rig.clock.now());
    rig.read().unwrap();
}

/// Times are held to a step of the stamp.
#[track_caller]
fn assert_published(topic: &Topic, expected: &[(u64, [f32; 3])], missed: u64) {
    assert_eq!((topic.samples.len(), topic.missed), (expected.len(), missed));
    for (sample, &(time, axes)) in topic.samples.iter().zip(expected) {
        assert!(sample.timestamp.abs_diff(time) <= 25, "{sample:?} is not at {time}");
        assert_near(sample.axes, axes, 1e-4);
    }
}

const NONE: [f32; 3] = [0.0; 3];

mod icm42688 {
    //! Header, acceleration, rate, temperature and stamp, high bytes first.

    use super::*;

    #[test]
    fn negative_samples_stay_negative() {
        let mut rig = started(&ICM42688);
        read_at(&mut rig, 63_500, "68  ffff f800 8002  ffff c000 7fff  c2  0e6b");
        assert_published(rig.accel(), &[(63_000, [-0.004_788, -9.806_65, -156.896_82])], 0);
        assert_published(rig.gyro(), &[(63_000, [-0.001_065, -17.453_293, 34.905_52])], 0);
        assert!((rig.accel().latest().temperature + 4.952).abs() < 1e-3);
    }

    #[test]
    fn the_no_data_marker_is_missed_and_not_full_scale() {
        let mut rig = started(&ICM42688);
        let fifo = "68  0000 0000 0000  8000 8000 8000  00  0e6b
                    68  8000 8000 8000  0000 0000 0000  80  0ea6";
        read_at(&mut rig, 64_500, fifo);
        assert_published(rig.accel(), &[(63_000, NONE)], 1);
        assert_published(rig.gyro(), &[(64_000, NONE)], 1);
        assert_eq!(rig.gyro().latest().temperature, 25.0);
    }

    #[test]
    fn an_overflow_is_counted_from_the_gap_in_the_stamps() {
        let mut rig = started(&ICM42688);
        read_at(&mut rig, 63_500, "68  0000 0000 0000  0000 0000 0000  00  0e6b");
        read_at(&mut rig, 400_500, "68  0000 0000 0000  0000 0000 0000  00  5b8d");
        assert_published(rig.gyro(), &[(63_000, NONE), (400_000, NONE)], 336);
    }

    #[test]
    fn an_empty_fifos_bytes_are_no_sample() {
        let mut rig = started(&ICM42688);
        read_at(&mut rig, 63_500, "ff  ffff ffff ffff  ffff ffff ffff  ff  ffff");
        read_at(&mut rig, 64_500, "68  0000 0000 0000  0000 0000 0000  00  0ea6");
        assert_published(rig.accel(), &[(64_000, NONE)], 1);
    }
}

mod lsm6dso {
    //! A tag and six bytes, low bytes first. Tags 20 to 27 are stamps, 08 to 0f rates and 10 to 17 accelerations.

    use super::*;

    #[test]
    fn negative_samples_stay_negative() {
        let mut rig = started(&LSM6DSO);
        read_at(&mut rig, 131_500, "22 80140000 7700   0a ffff 00c0 fc7f   12 ffff 00f8 0080");
        assert_published(rig.accel(), &[(131_200, [-0.004_786, -9.801_001, -156.816_02])], 0);
        assert_published(rig.gyro(), &[(131_200, [-0.001_222, -20.016_832, 40.028_78])], 0);
        assert_eq!(rig.accel().latest().temperature, -5.0);
    }

    #[test]
    fn the_no_data_markers_are_missed_and_not_full_scale() {
        let mut rig = started(&LSM6DSO);
        let fifo = "22 80140000 7700   0a ff7f ff7f ff7f   12 0000 0000 0000
                    24 b0140000 7700   0c fe7f fe7f fe7f   14 fd7f fd7f fd7f
                    27 e0140000 7700   0f 0000 0000 0000   17 fc7f 0000 0000";
        read_at(&mut rig, 134_000, fifo);
        assert_published(rig.accel(), &[(131_200, NONE), (133_600, [156.796_88, 0.0, 0.0])], 1);
        assert_published(rig.gyro(), &[(133_600, NONE)], 2);
    }

    #[test]
    fn an_overflow_is_counted_and_the_slot_that_it_cut_is_left_out() {
        let mut rig = started(&LSM6DSO);
        read_at(&mut rig, 131_500, "22 80140000 7700   0a 0000 0000 0000   12 0000 0000 0000");
        let fifo = "                   08 1111 1111 1111   10 1111 1111 1111
                    22 805f0000 7700   0a 0000 0000 0000   12 0000 0000 0000";
        read_at(&mut rig, 611_500, fifo);
        assert_published(rig.gyro(), &[(131_200, NONE), (611_200, NONE)], 399);
    }

    #[test]
    fn a_slot_may_come_in_any_order_and_over_two_reads_but_not_across_an_overflow() {
        let mut rig = started(&LSM6DSO);
        read_at(&mut rig, 131_200, "12 0000 0000 0000");
        read_at(&mut rig, 132_400, "0a 0000 0000 0000   22 80140000 7700   24 b0140000 7700");
        rig.chip.borrow_mut().flags = 0x08;
        let fifo = "                   0c 1111 1111 1111   14 1111 1111 1111
                    26 e05f0000 7700   0e 0000 0000 0000   16 0000 0000 0000";
        read_at(&mut rig, 614_000, fifo);
        assert_published(rig.accel(), &[(131_200, NONE), (613_600, NONE)], 401);
    }

    #[test]
    fn a_counter_that_carries_as_it_is_read_moves_no_time() {
        let mut rig = started(&LSM6DSO);
        // The low byte of 0x15ff, and the others of 0x1600.
        rig.chip.borrow_mut().counter = Some([0xff, 0x16, 0, 0]);
        read_at(&mut rig, 140_775, "22 80140000 7700   0a 0000 0000 0000   12 0000 0000 0000");
        assert_eq!(rig.chip.borrow().counter, None);
        assert_published(rig.accel(), &[(131_200, NONE)], 0);
    }

    #[test]
    fn an_unknown_tag_and_a_damaged_stamp_each_cost_their_own_sample() {
        let mut rig = started(&LSM6DSO);
        read_at(&mut rig, 131_500, "22 80140000 7700   ff ffff ffff ffff   12 1111 1111 1111");
        let fifo = "24 b0140040 7700   0c 1111 1111 1111   14 1111 1111 1111
                    26 e0140000 7700   0e 0000 0000 0000   16 0000 0000 0000";
        read_at(&mut rig, 134_000, fifo);
        assert_published(rig.accel(), &[(133_600, NONE)], 2);
    }
}

#[test]
fn a_failed_set_up_is_no_success() {
    for part in [&ICM42688, &LSM6DSO] {
        let start = |script| scripted(part, script).start(plan(part.usual(), 0));
        for found in [0x00, 0xff] {
            let result = start(Script { stuck_at: Some(found), ..Script::default() });
            assert_eq!(result, Err(Error::WrongIdentity { found, expected: part.identity }));
        }
        assert!(start(Script { stuck_at: Some(part.identity), ..Script::default() }).is_err());
        assert!(matches!(start(Script { forgets_writes: true, ..Script::default() }), Err(Error::SettingLost { .. })));
        assert_eq!(start(Script { counter_stopped: true, ..Script::default() }), Err(Error::CounterStopped));
    }
}
