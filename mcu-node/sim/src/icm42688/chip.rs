//! What the chip does with a sample, and as its registers are read and written.

use core::mem;

#[cfg(not(feature = "std"))]
use num_traits::Float;

use super::fifo::{self, Fifo};
use super::registers::*;
use super::sensors::{ACCEL, GYRO, Sensor};
use crate::imu::{Chip, Faults};
use crate::motion::Reading;

const SENSORS: [Sensor; 2] = [ACCEL, GYRO];
const RESET_MICROS: f64 = 1_000.0;
/// Writes are not allowed for this long after a sensor is turned on.
const POWER_ON_MICROS: f64 = 200.0;

pub struct Icm42688 {
    registers: Registers,
    fifo: Fifo,
    bank: u8,
    rate_changed: bool,
    /// When each of [`SENSORS`] has its first reading.
    started_up_at: [f64; 2],
    readable_at: f64,
    writable_at: f64,
}

/// The 20-bit timestamp counter. Without an external clock, a tick lasts 32/30 µs.
fn counter(chip_time: f64) -> u32 {
    ((chip_time * 30.0 / 32.0) as u64 & 0xf_ffff) as u32
}

impl Icm42688 {
    pub fn new() -> Self {
        Self {
            registers: Registers::after_reset(),
            fifo: Fifo::default(),
            bank: 0,
            rate_changed: false,
            started_up_at: [0.0; 2],
            readable_at: 0.0,
            writable_at: 0.0,
        }
    }

    fn measure(&self, index: usize, at: f64, felt: [f32; 3], faults: &Faults) -> [i16; 3] {
        let sensor = &SENSORS[index];
        if !sensor.is_on(&self.registers) || at < self.started_up_at[index] {
            return [NO_DATA; 3];
        }
        let force = if faults.self_test_failing { [0.0; 3] } else { sensor.self_test_force(&self.registers) };
        [0, 1, 2].map(|axis| sensor.count(&self.registers, felt[axis] + force[axis]))
    }

    fn fifo_is_on(&self) -> bool {
        let takes_both_sensors = self.registers[FIFO_CONFIG1] & 0b11 == 0b11;
        self.registers[FIFO_CONFIG] >> 6 != 0 && takes_both_sensors
    }

    fn queue_packet(&mut self, at: f64, axes: &[u8], temperature: i8) {
        let mut packet = [0; fifo::PACKET_SIZE];
        packet[0] = if mem::take(&mut self.rate_changed) { 0x63 } else { 0x60 };
        packet[1..13].copy_from_slice(axes);
        packet[13] = temperature as u8;
        if self.registers.bit(TMST_CONFIG, 0) {
            let coarse = self.registers.bit(TMST_CONFIG, 3);
            let stamp = counter(at) >> if coarse { 4 } else { 0 };
            packet[0] |= 0x08;
            packet[14..].copy_from_slice(&self.registers.data_bytes(stamp as i16));
        }
        self.fifo.push(packet, self.registers.bit(FIFO_CONFIG, 7));

        let (level, watermark) = (self.fifo.len(), self.watermark_packets());
        let repeats = self.registers.bit(FIFO_CONFIG1, 5);
        if watermark > 0 && (level == watermark || (repeats && level > watermark)) {
            self.registers[INT_STATUS] |= FIFO_WATERMARK;
        }
        if level == fifo::CAPACITY {
            self.registers[INT_STATUS] |= FIFO_FULL;
        }
    }

    /// What one packet adds to the FIFO's count, which is in packets or in bytes.
    fn count_per_packet(&self) -> usize {
        if self.registers.bit(INTF_CONFIG0, 6) { 1 } else { fifo::PACKET_SIZE }
    }

    fn watermark_packets(&self) -> usize {
        let bytes = [self.registers[WATERMARK_LOW], self.registers[WATERMARK_HIGH] & 0x0f];
        usize::from(u16::from_le_bytes(bytes)).div_ceil(self.count_per_packet())
    }

    fn fifo_count(&self) -> [u8; 2] {
        let count = (self.fifo.len() * self.count_per_packet()) as u16;
        if self.registers.bit(INTF_CONFIG0, 5) { count.to_be_bytes() } else { count.to_le_bytes() }
    }

    fn run_commands(&mut self, commands: u8, now: f64) {
        const FLUSH_FIFO: u8 = 1 << 1;
        const LATCH_COUNTER: u8 = 1 << 2;
        if commands & FLUSH_FIFO != 0 {
            self.fifo.flush();
        }
        if commands & LATCH_COUNTER != 0 && self.registers.bit(TMST_CONFIG, 4) {
            self.registers.store(TMSTVAL, &counter(now).to_le_bytes()[..3]);
        }
    }

    fn change_sampling(&mut self, register: Register, value: u8, now: f64) {
        let old_period = self.period();
        let was_on = SENSORS.map(|sensor| sensor.is_on(&self.registers));
        self.registers[register] = value;

        for (index, sensor) in SENSORS.iter().enumerate() {
            if sensor.is_on(&self.registers) && !was_on[index] {
                self.started_up_at[index] = now + sensor.start_up_micros;
                self.writable_at = now + POWER_ON_MICROS;
            }
        }
        self.rate_changed |= old_period.zip(self.period()).is_some_and(|(old, new)| old != new);
    }
}

impl Chip for Icm42688 {
    fn i2c_address(&self) -> u8 {
        0b110_1000
    }

    fn reset(&mut self, now: f64) {
        *self = Self { readable_at: now + RESET_MICROS, writable_at: now + RESET_MICROS, ..Self::new() };
    }

    fn is_powered(&self) -> bool {
        SENSORS.iter().any(|sensor| sensor.is_on(&self.registers))
    }

    fn period(&self) -> Option<f64> {
        SENSORS.iter().filter_map(|sensor| sensor.period(&self.registers)).reduce(f64::min)
    }

    fn lost_packets(&self) -> u64 {
        self.fifo.lost
    }

    fn take_sample(&mut self, at: f64, reading: Reading, faults: &Faults) {
        let accel = self.measure(0, at, reading.accel, faults);
        let gyro = if faults.gyro_silent { [NO_DATA; 3] } else { self.measure(1, at, reading.gyro, faults) };
        let axes = [accel, gyro].map(|counts| counts.map(|count| self.registers.data_bytes(count)));
        let axes = axes.as_flattened().as_flattened();

        let warmth = reading.temperature - 25.0;
        let temperature = self.registers.data_bytes((warmth * 132.48).round() as i16);
        self.registers.store(SENSOR_DATA, &[&temperature, axes].concat());
        self.registers[INT_STATUS] |= DATA_READY;
        if self.fifo_is_on() {
            self.queue_packet(at, axes, (warmth * 2.07).round().clamp(-127.0, 127.0) as i8);
        }
    }

    fn skip_samples(&mut self, count: u64) {
        self.fifo.lost += if self.fifo_is_on() { count } else { 0 };
    }

    fn read(&mut self, address: u8, now: f64, faults: &Faults) -> u8 {
        match (self.bank, address) {
            _ if now < self.readable_at => 0,
            (bank, BANK_SELECT) => bank,
            INT_STATUS => mem::take(&mut self.registers[INT_STATUS]),
            FIFO_COUNT_FIRST => self.fifo_count()[0],
            FIFO_COUNT_SECOND => self.fifo_count()[1],
            FIFO_DATA => self.fifo.read(),
            LOST_PACKETS_LOW => self.fifo.lost as u8,
            LOST_PACKETS_HIGH => (self.fifo.lost >> 8) as u8,
            WHO_AM_I => faults.identity.unwrap_or(self.registers[WHO_AM_I]),
            register => self.registers[register],
        }
    }

    fn write(&mut self, address: u8, value: u8, now: f64, faults: &Faults) {
        let ignored = self.bank == 0 && faults.ignored_address == Some(address);
        match (self.bank, address) {
            _ if ignored || now < self.writable_at => {}
            (_, BANK_SELECT) => self.bank = value & 0b111,
            DEVICE_CONFIG if value & 1 == 1 => self.reset(now),
            SIGNAL_PATH_RESET => self.run_commands(value, now),
            (0, 0x1d..=0x30) | WHO_AM_I => {}
            register @ (PWR_MGMT0 | GYRO_CONFIG0 | ACCEL_CONFIG0) => self.change_sampling(register, value, now),
            register => self.registers[register] = value,
        }
        if !self.fifo_is_on() {
            self.fifo.flush();
        }
    }

    fn address_after(&self, address: u8) -> u8 {
        if (self.bank, address) == FIFO_DATA { address } else { address + 1 }
    }

    fn end_transaction(&mut self) {
        let resumes_partial_reads = self.registers.bit(FIFO_CONFIG1, 6);
        if !resumes_partial_reads {
            self.fifo.rewind();
        }
    }

    fn pin_is_high(&self) -> bool {
        // The pin does not work until this bit has been cleared.
        let works = !self.registers.bit(INT_CONFIG1, 4);
        let asserted = works && self.registers[INT_STATUS] & self.registers[INT_SOURCE0] != 0;
        asserted == self.registers.bit(INT_CONFIG, 0)
    }

    fn samples_before_pin_changes(&self) -> Option<usize> {
        let sources = self.registers[INT_SOURCE0];
        [(DATA_READY, 0), (FIFO_WATERMARK, self.watermark_packets()), (FIFO_FULL, fifo::CAPACITY)]
            .into_iter()
            .filter(|(source, _)| sources & source != 0)
            .map(|(_, level)| level.saturating_sub(self.fifo.len()))
            .min()
    }
}
