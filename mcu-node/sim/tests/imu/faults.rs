//! Overflow, halts, bus errors and chips that fail.

use rand::Rng;

use crate::*;

#[test]
fn an_overflow_is_counted_exactly() {
    for (setup, part) in setups() {
        let (usual, fifo_lasts) = (part.usual(), u64::from(part.usual()) * part.fifo_packets as u64);
        for (period, pause) in
            [(usual, fifo_lasts + 1_200), (usual, 3_333_333), (part.fastest(), 50_000), (part.slowest(), 600_000_000)]
        {
            let mut rig = setup.running(Wobble::default(), plan(period, 0));
            let lost_in_start_up = rig.chip.lost_packets();
            rig.clock.advance(pause);
            rig.run(100).unwrap();
            let lost = rig.chip.lost_packets() - lost_in_start_up;
            assert!(lost > 0);
            assert_eq!([rig.accel().missed, rig.gyro().missed], [lost; 2]);
            assert_accounted_for(rig.accel(), period);
            assert_wobbles(&rig);
        }
    }
}

#[test]
fn an_overflow_before_the_first_read_is_counted() {
    for (setup, part) in setups() {
        let mut rig = setup.rig(AT_REST);
        rig.start(plan(part.usual(), 0)).unwrap();
        rig.clock.advance(2_000 * u64::from(part.usual()));
        rig.read().unwrap();
        assert_eq!(
            (rig.accel().samples.len(), rig.accel().missed),
            (part.fifo_packets, 2_000 - part.fifo_packets as u64)
        );
    }
}

#[test]
fn a_halt_in_mid_read_gives_no_wrong_time() {
    for (setup, part) in setups() {
        let mut rig = setup.held_up(Wobble::default(), |random| if random.random_ratio(1, 300) { 900_000 } else { 0 });
        rig.start(plan(part.usual(), 40_000)).unwrap();
        rig.run(60_000).unwrap();
        assert!(rig.accel().missed > 10_000);
        assert_accounted_for(rig.accel(), part.usual());
        assert_wobbles(&rig);
    }
}

/// Each sample says when it was taken: x counts the hundreds of microseconds, up to 1000.
struct Odometer;

impl Motion for Odometer {
    fn at(&self, micros: u64) -> Reading {
        let reading = (micros / 100 % 1000) as f32;
        Reading { accel: [reading / 10.0, 0.0, 0.0], gyro: [reading / 100.0, 0.0, 0.0], ..AT_REST }
    }
}

#[test]
fn overflows_between_the_bursts_of_one_read_give_no_sample_another_ones_time() {
    for (setup, part) in setups() {
        let mut rig = setup
            .held_up(Odometer, |random| if random.random_ratio(1, 20) { random.random_range(0..30_000) } else { 0 });
        rig.start(plan(part.fastest(), 4_000)).unwrap();
        rig.run(10_000).unwrap();
        assert!(rig.accel().missed > 1_000 && rig.accel().samples.len() > 1_000);
        for (topic, scale) in [(rig.accel(), 10.0), (rig.gyro(), 100.0)] {
            for sample in &topic.samples {
                let taken = (sample.axes[0] * scale).round() as u64 * 100;
                let offset = (sample.timestamp + 100_050 - taken) % 100_000;
                assert!(offset < 200, "{sample:?}");
            }
        }
    }
}

#[test]
fn another_chip_is_refused() {
    for (setup, part) in setups() {
        let mut rig = setup.rig(AT_REST);
        rig.chip.set_identity(0x69);
        assert_eq!(
            rig.start(plan(part.usual(), 0)),
            Err(Error::WrongIdentity { found: 0x69, expected: part.identity })
        );
        assert_eq!(rig.run(1), Err(Error::NotStarted));
        assert!(!rig.chip.is_powered());
    }
}

#[test]
fn a_bus_error_at_any_step_is_an_error_and_the_next_start_works() {
    for (setup, part) in setups() {
        let succeeds_within = |transactions| {
            let mut rig = setup.rig(AT_REST);
            rig.chip.fail_bus_after(transactions);
            let result = [part.moderate(), part.usual()]
                .into_iter()
                .try_for_each(|period| rig.start(plan(period, 0)).and_then(|()| rig.run(12)));
            rig.chip.set_bus_failing(false);
            if let Err(error) = result {
                assert_eq!(error, Error::Bus(BusFault));
                rig.start(plan(part.usual(), 0)).unwrap();
            }
            let before = rig.gyro().samples.len();
            rig.run_batches(5).unwrap();
            assert_eq!(rig.gyro().samples.len(), before + 5);
            assert_near(rig.gyro().latest().axes, AT_REST.gyro, rig.gyro().step());
            result.is_ok()
        };
        assert!((0..200).position(|count| succeeds_within(count as u32)).unwrap() > 70);
    }
}

#[test]
fn a_setting_that_does_not_take_is_an_error() {
    for (setup, part) in setups() {
        for &ignored in part.settings {
            let mut rig = setup.rig(AT_REST);
            rig.chip.ignore_writes_to(Some(ignored));
            let result = rig.start(plan(part.moderate(), 0));
            assert!(matches!(result, Err(Error::SettingLost { address, .. }) if address == ignored), "{result:?}");
            assert!(!rig.chip.is_powered());
        }
    }
}

#[test]
fn a_brown_out_is_an_error_and_the_next_start_works() {
    for (setup, part) in setups() {
        let mut rig = setup.running(AT_REST, None);
        rig.chip.brown_out();
        assert_eq!(rig.run(500), Err(Error::UnexpectedReset));
        rig.start(plan(part.usual(), 0)).unwrap();
        rig.run_batches(10).unwrap();
        assert_eq!(rig.accel().samples.len(), 30);
    }
}

#[test]
fn a_silent_chip_is_told_from_a_silent_pin() {
    for (setup, part) in setups() {
        for (registers, error) in
            [(part.power_registers, Error::NoSamples), (&[part.interrupt_register], Error::NoInterrupt)]
        {
            let mut rig = setup.running(AT_REST, None);
            registers.iter().for_each(|&address| rig.write_registers(&[(address, 0)]));
            assert_eq!(rig.run(500), Err(error));
        }
    }
}
