//! The chip's figures, and how it is set up and read.

use core::ops::Range;

use embedded_hal_async::delay::DelayNs;

use super::registers::*;
use super::slot::{self, ENTRIES_PER_SLOT, ENTRY_SIZE, Slot, TICK};
use crate::imu::bus::Registers;
use crate::imu::channel::{ACCEL, GRAVITY, GYRO, Kind};
use crate::imu::chip::{Chip, Entry, Outcome, Ranges, Spec};
use crate::imu::chip_clock::{ChipTime, CounterReading};
use crate::imu::schedule::{Rate, Schedule};
use crate::imu::{Error, RegisterBus};

const RESET_MS: u32 = 10;
/// The gyroscope's start-up. Its filters settle while the chip's speed is first measured.
const START_UP_MS: u32 = 70;

/// Code 10 is six ticks of the counter, and each code below doubles that. So what ST calls 12.5 Hz is 13.02 Hz.
const fn rate(code: u8) -> Rate {
    Rate::new(150 << (10 - code), code)
}

const SPEC: Spec = Spec {
    name: "LSM6DSO",
    vendor: "STMicroelectronics",
    milliamps: 0.55,
    accel: Kind {
        topic: ACCEL,
        widest_range: 16.0 * GRAVITY,
        widest_step: 0.488e-3 * GRAVITY,
        most_halvings: ACCEL_RANGES.len() as u8 - 1,
        self_test_halvings: 2,
        self_test_settle_ms: 100,
    },
    gyro: Kind {
        topic: GYRO,
        widest_range: 2000f32.to_radians(),
        // The counts reach 15 % beyond the range.
        widest_step: 0.07f32.to_radians(),
        most_halvings: GYRO_RANGES.len() as u8 - 1,
        self_test_halvings: 0,
        self_test_settle_ms: 100,
    },
    temperature_step: 1.0 / 256.0,
    slowest_rate: rate(1),
    faster_rates: &[rate(2), rate(3), rate(4), rate(5), rate(6), rate(7), rate(8), rate(9), rate(10)],
    default_rate: rate(7),
    // ST's own Linux driver relies on 416 entries.
    fifo_capacity: 416 / ENTRIES_PER_SLOT as u32,
    entry_size: ENTRY_SIZE,
    entries_per_packet: ENTRIES_PER_SLOT as u32,
    counter_wrap: TICK << 32,
    stamp_step: TICK,
    first_baseline_ms: 50,
};

pub struct Lsm6dsoChip<B> {
    registers: Registers<B>,
    slot: Slot,
    /// Whether entries may have been dropped since the last that was read.
    overflowed: bool,
    /// From its register. In the FIFO it would come late, and upset the watermark's count.
    temperature: i16,
}

impl<B: RegisterBus> Lsm6dsoChip<B> {
    async fn reset(&mut self, delay: &mut impl DelayNs) -> Outcome<Self> {
        // This lowers INT1 too. A chip that finds it high as it starts takes its bus for I3C.
        self.power_down().await?;
        self.registers.write(CTRL3_C, &[SOFT_RESET | AUTO_INCREMENT]).await?;
        delay.delay_ms(RESET_MS).await;
        if self.registers.read(CTRL3_C).await? == [AUTO_INCREMENT] { Ok(()) } else { Err(Error::ResetFailed) }
    }
}

impl<B: RegisterBus> Chip for Lsm6dsoChip<B> {
    type Bus = B;
    const SPEC: &'static Spec = &SPEC;

    fn new(registers: Registers<B>) -> Self {
        Self { registers, slot: Slot::default(), overflowed: false, temperature: 0 }
    }

    async fn power_up(&mut self, schedule: Schedule, ranges: Ranges, delay: &mut impl DelayNs) -> Outcome<Self> {
        self.reset(delay).await?;
        self.registers.update(CTRL9_XL, I3C_OFF, I3C_OFF).await?;
        self.registers.set(CTRL3_C, [AUTO_INCREMENT | BLOCK_UPDATE]).await?;
        self.registers.set(CTRL4_C, [MARK_UNSETTLED]).await?;
        self.registers.set(CTRL10_C, [COUNTER_ON]).await?;
        self.set_watermark(schedule.watermark).await?;
        self.registers.set(INT1_CTRL, [INT1_ON_WATERMARK]).await?;
        self.set_sampling(schedule.rate, ranges).await?;
        delay.delay_ms(START_UP_MS).await;
        self.discard_fifo().await
    }

    async fn power_down(&mut self) -> Outcome<Self> {
        self.registers.identify(WHO_AM_I, IDENTITY).await?;
        self.registers.set(CTRL1_XL, [0, 0]).await?;
        self.registers.set(INT1_CTRL, [0]).await
    }

    async fn set_sampling(&mut self, rate: Rate, [accel, gyro]: Ranges) -> Outcome<Self> {
        let ranges = [ACCEL_RANGES.get(usize::from(accel)), GYRO_RANGES.get(usize::from(gyro))];
        self.registers.set(CTRL1_XL, ranges.map(|range| rate.code << RATE_SHIFT | range.unwrap_or(&0))).await?;
        self.registers.set(FIFO_CTRL3, [rate.code << RATE_SHIFT | rate.code]).await
    }

    async fn set_watermark(&mut self, packets: u16) -> Outcome<Self> {
        self.registers.set(FIFO_CTRL1, (packets * ENTRIES_PER_SLOT).to_le_bytes()).await
    }

    async fn read_counter(&mut self, now: impl Fn() -> u64) -> Outcome<Self, Option<CounterReading>> {
        // Nothing latches the counter, so it may carry between two bytes. It has not if the upper ones stay the same.
        let upper = self.registers.read::<3>(COUNTER + 1).await?;
        let before = now();
        let bytes = self.registers.read::<4>(COUNTER).await?;
        let after = now();
        let counter = ChipTime::from(u32::from_le_bytes(bytes)) * TICK;
        Ok(bytes.ends_with(&upper).then_some(CounterReading { counter, before, after }))
    }

    async fn check_up(&mut self) -> Outcome<Self> {
        // The chip has no flag for a reset, but loses its settings.
        if self.registers.read(CTRL3_C).await? == [AUTO_INCREMENT] {
            return Err(Error::UnexpectedReset);
        }
        self.temperature = i16::from_le_bytes(self.registers.read(TEMPERATURE).await?);
        Ok(())
    }

    async fn count_entries(&mut self) -> Outcome<Self, u32> {
        let status = u16::from_le_bytes(self.registers.read(FIFO_STATUS).await?);
        self.overflowed |= status & OVERFLOWED != 0;
        Ok((status & ENTRY_COUNT).into())
    }

    async fn read_entries(&mut self, bytes: &mut [u8]) -> Outcome<Self> {
        let overflowed_before = core::mem::take(&mut self.overflowed);
        self.registers.read_into(FIFO_DATA, bytes).await?;
        if self.slot.is_begun() {
            // An overflow that shows now may have come before these entries or after them, so it counts for both.
            self.count_entries().await?;
        }
        if overflowed_before || self.overflowed {
            // Every fourth slot has this one's number, and would complete it with another moment's values.
            self.slot = Slot::default();
        }
        Ok(())
    }

    fn decode(&mut self, entry: &[u8]) -> Entry {
        self.slot.add(entry, self.temperature)
    }

    async fn discard_fifo(&mut self) -> Outcome<Self> {
        self.slot = Slot::default();
        self.registers.set(FIFO_CTRL4, [FIFO_BYPASSED]).await?;
        self.registers.set(FIFO_CTRL4, [FIFO_DROPS_OLDEST | STAMP_EVERY_SLOT]).await
    }

    async fn read_axes(&mut self, kind: &Kind) -> Outcome<Self, Option<[i16; 3]>> {
        self.registers.read(kind.pick(ACCEL_DATA, GYRO_DATA)).await.map(slot::parse_axes)
    }

    async fn push(&mut self, kind: Option<&Kind>) -> Outcome<Self> {
        self.registers.set(CTRL5_C, [kind.map_or(0, |kind| kind.pick(PUSH_ACCEL, PUSH_GYRO))]).await
    }

    async fn sound_responses(&mut self, kind: &Kind) -> Outcome<Self, [Range<f32>; 3]> {
        // 50 to 1700 mg at ±4 g, and 150 to 700 °/s at ±2000 °/s.
        let limits = kind.pick(50.0 / 0.122..1700.0 / 0.122, 150.0 / 0.07..700.0 / 0.07);
        Ok(core::array::from_fn(|_| limits.clone()))
    }
}
