//! The chip's figures, and how it is set up and read.

use core::ops::Range;

use embedded_hal_async::delay::DelayNs;

use super::packet::{self, PACKET_SIZE, STAMP_STEP, TICK};
use super::registers::*;
use crate::imu::bus::Registers;
use crate::imu::channel::{ACCEL, GRAVITY, GYRO, Kind};
use crate::imu::chip::{Chip, Entry, Outcome, Ranges, Spec};
use crate::imu::chip_clock::{ChipTime, CounterReading};
use crate::imu::schedule::{Rate, Schedule};
use crate::imu::{Error, RegisterBus};

/// Twice what the chip needs, as its oscillator may be slow.
const RESET_MICROS: u32 = 2_000;
/// The gyroscope's start-up. The chip's clock is not steady until it ends.
const START_UP_MS: u32 = 45;
const FULL_SCALE_COUNTS: f32 = 32_768.0;
const DEFAULT_RATE: Rate = Rate::new(1_000, 6);

const SPEC: Spec = Spec {
    name: "ICM-42688-P",
    vendor: "TDK InvenSense",
    milliamps: 0.88,
    accel: Kind {
        topic: ACCEL,
        widest_range: 16.0 * GRAVITY,
        widest_step: 16.0 * GRAVITY / FULL_SCALE_COUNTS,
        most_halvings: 3,
        self_test_halvings: 3,
        self_test_settle_ms: 25,
    },
    gyro: Kind {
        topic: GYRO,
        widest_range: 2000f32.to_radians(),
        widest_step: 2000f32.to_radians() / FULL_SCALE_COUNTS,
        most_halvings: 7,
        self_test_halvings: 3,
        self_test_settle_ms: 200,
    },
    temperature_step: 1.0 / 2.07,
    slowest_rate: Rate::new(80_000, 11),
    faster_rates: &[
        Rate::new(40_000, 10),
        Rate::new(20_000, 9),
        Rate::new(10_000, 8),
        Rate::new(5_000, 7),
        Rate::new(2_000, 15),
        DEFAULT_RATE,
        Rate::new(500, 5),
        Rate::new(250, 4),
        Rate::new(125, 3),
    ],
    default_rate: DEFAULT_RATE,
    fifo_capacity: 128,
    entry_size: PACKET_SIZE,
    entries_per_packet: 1,
    // Twenty bits, which last 1.1 s.
    counter_wrap: TICK << 20,
    stamp_step: STAMP_STEP,
    first_baseline_ms: 15,
};

/// Between calls the chip is in bank 0. After an error it may not be, so powering up or down selects it.
pub struct Icm42688Chip<B> {
    registers: Registers<B>,
}

impl<B: RegisterBus> Icm42688Chip<B> {
    async fn identify(&mut self) -> Outcome<Self> {
        self.registers.write(BANK_SELECT, &[0]).await?;
        self.registers.identify(WHO_AM_I, IDENTITY).await
    }

    async fn reset(&mut self, delay: &mut impl DelayNs) -> Outcome<Self> {
        self.identify().await?;
        self.registers.write(DEVICE_CONFIG, &[SOFT_RESET]).await?;
        delay.delay_us(RESET_MICROS).await;
        let [status] = self.registers.read(INT_STATUS).await?;
        if status & RESET_DONE == 0 { Err(Error::ResetFailed) } else { Ok(()) }
    }

    async fn read_banked(&mut self, (bank, address): (u8, u8)) -> Outcome<Self, [u8; 3]> {
        self.registers.write(BANK_SELECT, &[bank]).await?;
        let bytes = self.registers.read(address).await?;
        self.registers.write(BANK_SELECT, &[0]).await?;
        Ok(bytes)
    }
}

impl<B: RegisterBus> Chip for Icm42688Chip<B> {
    type Bus = B;
    const SPEC: &'static Spec = &SPEC;

    fn new(registers: Registers<B>) -> Self {
        Self { registers }
    }

    async fn power_up(&mut self, schedule: Schedule, ranges: Ranges, delay: &mut impl DelayNs) -> Outcome<Self> {
        self.reset(delay).await?;

        // Only rate, range and mode may be changed once the sensors are on.
        let registers = &mut self.registers;
        registers.set(INTF_CONFIG0, [BIG_ENDIAN | COUNT_PACKETS]).await?;
        // The gyroscope's output freezes for a moment each time that it adapts its range.
        registers.update(INTF_CONFIG1, ADAPTIVE_RANGE_MASK, ADAPTIVE_RANGE_OFF).await?;
        // Fine stamps would wrap more often than the slowest rate gives a sample.
        registers.update(TMST_CONFIG, 0x1f, TIMESTAMPS_ON | TIMESTAMPS_COARSE | COUNTER_READABLE).await?;
        // A level, unlike a pulse, is still there for a wait that begins late.
        registers.set(INT_CONFIG, [INT1_ACTIVE_HIGH | INT1_PUSH_PULL | INT1_LATCHED]).await?;
        registers.update(INT_CONFIG1, SHORT_PULSE_NO_HOLD_OFF | ASYNC_RESET, SHORT_PULSE_NO_HOLD_OFF).await?;
        registers.set(FIFO_CONFIG1, [FIFO_ACCEL_GYRO_TEMPERATURE_TIME | REPEAT_WATERMARK]).await?;
        registers.set(FIFO_CONFIG, [FIFO_DROPS_OLDEST]).await?;
        self.set_watermark(schedule.watermark).await?;
        self.set_sampling(schedule.rate, ranges).await?;

        self.registers.write(PWR_MGMT0, &[BOTH_LOW_NOISE]).await?;
        delay.delay_ms(START_UP_MS).await;
        self.registers.verify(PWR_MGMT0, [BOTH_LOW_NOISE]).await
    }

    async fn power_down(&mut self) -> Outcome<Self> {
        self.identify().await?;
        self.registers.set(PWR_MGMT0, [BOTH_OFF]).await
    }

    async fn set_sampling(&mut self, rate: Rate, [accel, gyro]: Ranges) -> Outcome<Self> {
        // One burst, so that the two sensors do not run at different rates.
        self.registers.set(GYRO_CONFIG0, [gyro, accel].map(|halvings| halvings << RANGE_SHIFT | rate.code)).await
    }

    async fn set_watermark(&mut self, packets: u16) -> Outcome<Self> {
        // The chip does not allow a change while the interrupt is routed.
        self.registers.write(INT_SOURCE0, &[0]).await?;
        self.registers.set(FIFO_WATERMARK, packets.to_le_bytes()).await?;
        self.registers.set(INT_SOURCE0, [INT1_ON_WATERMARK]).await
    }

    async fn read_counter(&mut self, now: impl Fn() -> u64) -> Outcome<Self, Option<CounterReading>> {
        let before = now();
        self.registers.write(SIGNAL_PATH_RESET, &[LATCH_COUNTER]).await?;
        let after = now();
        let [low, middle, high] = self.read_banked(LATCHED_COUNTER).await?;
        let counter = ChipTime::from(u32::from_le_bytes([low, middle, high & 0x0f, 0])) * TICK;
        Ok(Some(CounterReading { counter, before, after }))
    }

    async fn count_entries(&mut self) -> Outcome<Self, u32> {
        let [status, count @ ..] = self.registers.read::<3>(INT_STATUS).await?;
        if status & RESET_DONE != 0 { Err(Error::UnexpectedReset) } else { Ok(u16::from_be_bytes(count).into()) }
    }

    async fn read_entries(&mut self, bytes: &mut [u8]) -> Outcome<Self> {
        self.registers.read_into(FIFO_DATA, bytes).await
    }

    fn decode(&mut self, entry: &[u8]) -> Entry {
        packet::parse(entry).map_or(Entry::Garbage, Entry::Packet)
    }

    async fn discard_fifo(&mut self) -> Outcome<Self> {
        self.registers.write(SIGNAL_PATH_RESET, &[FLUSH_FIFO]).await?;
        // This releases the interrupt, and uses up the zero count that the chip gives after a flush.
        self.count_entries().await.map(drop)
    }

    async fn read_axes(&mut self, kind: &Kind) -> Outcome<Self, Option<[i16; 3]>> {
        self.registers.read(kind.pick(ACCEL_DATA, GYRO_DATA)).await.map(packet::parse_axes)
    }

    async fn push(&mut self, kind: Option<&Kind>) -> Outcome<Self> {
        self.registers.set(SELF_TEST_CONFIG, [kind.map_or(0, |kind| kind.pick(PUSH_ACCEL, PUSH_GYRO))]).await
    }

    async fn sound_responses(&mut self, kind: &Kind) -> Outcome<Self, [Range<f32>; 3]> {
        let codes = self.read_banked(kind.pick(ACCEL_SELF_TEST_CODES, GYRO_SELF_TEST_CODES)).await?;
        Ok(codes.map(|code| match code {
            // A part without factory codes must reach 0.05 g of 2 g, or 60 °/s of 250 °/s.
            0 => kind.pick(0.05 / 2.0, 60.0 / 250.0) * FULL_SCALE_COUNTS..f32::INFINITY,
            _ => {
                // Each step of the code is 1 %.
                let in_factory = (1..code).fold(2620.0, |response, _| response * 1.01);
                0.5 * in_factory..1.5 * in_factory
            }
        }))
    }
}
