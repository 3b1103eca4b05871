//! What the chip does with a sample, and as its registers are read and written.

use alloc::collections::VecDeque;
use core::mem;

#[cfg(not(feature = "std"))]
use num_traits::Float;

use super::registers::*;
use super::sensors::{ACCEL, GYRO, Sensor};
use crate::imu::{Chip, Faults};
use crate::motion::Reading;

const SENSORS: [Sensor; 2] = [GYRO, ACCEL];
const RESET_MICROS: f64 = 50.0;
const TICK_MICROS: f64 = 25.0;
/// Entries of six bytes in 3 KiB.
const FIFO_CAPACITY: usize = 512;
const STAMP_TAG: u8 = 4;
const NO_DATA: i16 = 0x7fff;

pub struct Lsm6dso {
    registers: Registers,
    fifo: VecDeque<[u8; 7]>,
    /// Counts the moments at which entries are stored.
    slot: u8,
    /// The stamps that have been dropped, each of which begins a slot.
    lost_slots: u64,
    overflow_latched: bool,
    /// The FIFO's level when its low byte was read, if block updates hold the high one.
    held_level: Option<usize>,
    /// When each of [`SENSORS`] has its first reading.
    started_up_at: [f64; 2],
    counter_started_at: f64,
    reset_until: f64,
}

impl Lsm6dso {
    pub fn new() -> Self {
        Self {
            registers: Registers::after_reset(),
            fifo: VecDeque::new(),
            slot: 0,
            lost_slots: 0,
            overflow_latched: false,
            held_level: None,
            started_up_at: [0.0; 2],
            counter_started_at: 0.0,
            reset_until: 0.0,
        }
    }

    fn counter(&self, now: f64) -> [u8; 4] {
        let ticks = ((now - self.counter_started_at) / TICK_MICROS) as u64 as u32;
        if self.registers.bit(CTRL10_C, 5) { ticks.to_le_bytes() } else { [0; 4] }
    }

    fn fifo_is_on(&self) -> bool {
        self.registers.bits(FIFO_CTRL4, 2, 0) == 6
    }

    fn stores_stamps(&self) -> bool {
        self.registers.bits(FIFO_CTRL4, 7, 6) == 1 && self.registers.bit(CTRL10_C, 5)
    }

    fn queue(&mut self, tag: u8, data: &[u8]) {
        if !self.fifo_is_on() {
            return;
        }
        if self.fifo.len() == FIFO_CAPACITY {
            self.overflow_latched = true;
            self.lost_slots += u64::from(self.fifo.pop_front().is_some_and(|[tag, ..]| tag >> 3 == STAMP_TAG));
        }
        let mut entry = [0; 7];
        entry[0] = tag << 3 | (self.slot % 4) << 1;
        entry[1..][..data.len()].copy_from_slice(data);
        self.fifo.push_back(entry);
    }

    fn watermark(&self) -> usize {
        usize::from(self.registers.bits(FIFO_CTRL1, 7, 0)) | usize::from(self.registers.bit(FIFO_CTRL2, 0)) << 8
    }

    fn is_at_watermark(&self) -> bool {
        (1..=self.fifo.len()).contains(&self.watermark())
    }

    fn read_fifo_flags(&mut self) -> u8 {
        let level = self.held_level.take().unwrap_or(self.fifo.len());
        let (overflowed, full) = (mem::take(&mut self.overflow_latched), self.fifo.len() == FIFO_CAPACITY);
        let flags = [(7, self.is_at_watermark()), (6, overflowed && full), (5, full), (3, overflowed)];
        flags.into_iter().fold((level >> 8) as u8, |byte, (bit, set)| byte | u8::from(set) << bit)
    }

    fn change_setting(&mut self, address: u8, value: u8, now: f64) {
        let was_off = SENSORS.map(|sensor| sensor.period(&self.registers).is_none());
        if !self.registers.bit(CTRL10_C, 5) {
            self.counter_started_at = now;
        }
        self.registers.store(address, &[value]);
        for (index, sensor) in SENSORS.iter().enumerate().filter(|(index, _)| was_off[*index]) {
            self.started_up_at[index] = now + sensor.start_up_micros;
        }
        if !self.fifo_is_on() {
            self.fifo.clear();
        }
    }
}

impl Chip for Lsm6dso {
    fn i2c_address(&self) -> u8 {
        0b110_1010
    }

    fn reset(&mut self, now: f64) {
        *self = Self { reset_until: now + RESET_MICROS, ..Self::new() };
    }

    fn period(&self) -> Option<f64> {
        SENSORS.iter().filter_map(|sensor| sensor.period(&self.registers)).reduce(f64::min)
    }

    fn lost_packets(&self) -> u64 {
        self.lost_slots
    }

    fn take_sample(&mut self, at: f64, reading: Reading, faults: &Faults) {
        let temperature = ((reading.temperature - 25.0) * 256.0).round() as i16;
        self.registers.store(OUT_TEMP_L, &temperature.to_le_bytes());
        self.slot = self.slot.wrapping_add(1);
        if self.stores_stamps() {
            self.queue(STAMP_TAG, &self.counter(at));
        }
        let felt = [(reading.gyro, faults.gyro_silent), (reading.accel, false)];
        for ((sensor, (felt, silent)), started_up_at) in SENSORS.iter().zip(felt).zip(self.started_up_at) {
            if sensor.period(&self.registers).is_none() {
                continue;
            }
            let force = if faults.self_test_failing { 0.0 } else { sensor.self_test_force(&self.registers) };
            let counts = match silent || at < started_up_at {
                false => felt.map(|felt| sensor.count(&self.registers, felt + force)),
                // Without DRDY_MASK, nothing tells an unsettled sample from a true one.
                true => [if self.registers.bit(CTRL4_C, 3) { NO_DATA } else { 0 }; 3],
            };
            let bytes = counts.map(i16::to_le_bytes);
            self.registers.store(sensor.output, bytes.as_flattened());
            if sensor.batch_period(&self.registers).is_some() {
                self.queue(sensor.tag, bytes.as_flattened());
            }
        }
    }

    fn skip_samples(&mut self, count: u64) {
        self.slot = self.slot.wrapping_add(count as u8);
        self.lost_slots += if self.fifo_is_on() && self.stores_stamps() { count } else { 0 };
    }

    fn read(&mut self, address: u8, now: f64, faults: &Faults) -> u8 {
        if address == FIFO_DATA_OUT_TAG {
            self.registers.store(address, &self.fifo.pop_front().unwrap_or_default());
        }
        let stored = self.registers.bits(address, 7, 0);
        match address {
            WHO_AM_I => faults.identity.unwrap_or(stored),
            CTRL3_C => stored | u8::from(now < self.reset_until),
            FIFO_STATUS1 => {
                self.held_level = self.registers.bit(CTRL3_C, 6).then_some(self.fifo.len());
                self.fifo.len() as u8
            }
            FIFO_STATUS2 => self.read_fifo_flags(),
            TIMESTAMP0..=TIMESTAMP3 => self.counter(now)[usize::from(address - TIMESTAMP0)],
            _ => stored,
        }
    }

    fn write(&mut self, address: u8, value: u8, now: f64, faults: &Faults) {
        match address {
            _ if faults.ignored_address == Some(address) || now < self.reset_until => {}
            CTRL3_C if value & 1 == 1 => self.reset(now),
            WHO_AM_I | 0x1a..=TIMESTAMP3 | FIFO_DATA_OUT_TAG.. => {}
            _ => self.change_setting(address, value, now),
        }
    }

    fn address_after(&self, address: u8) -> u8 {
        match address {
            _ if !self.registers.bit(CTRL3_C, 2) => address,
            FIFO_DATA_OUT_Z_H => FIFO_DATA_OUT_TAG,
            _ => address + 1,
        }
    }

    fn pin_is_high(&self) -> bool {
        (self.registers.bit(INT1_CTRL, 3) && self.is_at_watermark()) != self.registers.bit(CTRL3_C, 5)
    }

    fn samples_before_pin_changes(&self) -> Option<usize> {
        // A sample is three entries at most.
        self.registers.bit(INT1_CTRL, 3).then(|| self.watermark().saturating_sub(self.fifo.len()).div_ceil(3))
    }
}
