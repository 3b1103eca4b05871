//! What the chip does as time passes and as its registers are read and written.

use alloc::boxed::Box;
use core::mem;
use core::task::Waker;

#[cfg(not(feature = "std"))]
use num_traits::Float;

use super::fifo::{self, Fifo};
use super::oscillator::{self, Oscillator};
use super::registers::*;
use super::sensors::{ACCEL, GYRO, Sensor};
use crate::motion::Motion;

const SENSORS: [Sensor; 2] = [ACCEL, GYRO];
const RESET_MICROS: f64 = 1_000.0;
/// Writes are not allowed for this long after a sensor is turned on.
const POWER_ON_MICROS: f64 = 200.0;

/// What a test has broken. A reset mends none of it.
#[derive(Default)]
pub struct Faults {
    pub transactions_left: Option<u32>,
    pub identity: Option<u8>,
    pub ignored_address: Option<u8>,
    pub gyro_silent: bool,
    pub self_test_failing: bool,
}

/// All times are the oscillator's.
pub struct Chip {
    pub faults: Faults,
    motion: Box<dyn Motion>,
    oscillator: Oscillator,
    registers: Registers,
    fifo: Fifo,
    bank: u8,
    now: f64,
    /// The last sample's time, or the time from which the next one is a period away.
    last_sample: f64,
    rate_changed: bool,
    /// When each of [`SENSORS`] has its first reading.
    started_up_at: [f64; 2],
    readable_at: f64,
    writable_at: f64,
    pin_waker: Option<Waker>,
}

impl Chip {
    pub fn new(now: u64, motion: Box<dyn Motion>) -> Self {
        Self {
            faults: Faults::default(),
            motion,
            oscillator: Oscillator::new(now),
            registers: Registers::after_reset(),
            fifo: Fifo::default(),
            bank: 0,
            now: 0.0,
            last_sample: 0.0,
            rate_changed: false,
            started_up_at: [0.0; 2],
            readable_at: 0.0,
            writable_at: 0.0,
            pin_waker: None,
        }
    }

    pub fn reset(&mut self) {
        self.registers = Registers::after_reset();
        self.fifo = Fifo::default();
        self.bank = 0;
        self.rate_changed = false;
        self.readable_at = self.now + RESET_MICROS;
        self.writable_at = self.readable_at;
        self.wake_pin();
    }

    pub fn set_oscillator_error_ppm(&mut self, ppm: i32) {
        self.oscillator.set_error_ppm(self.now, ppm);
        self.wake_pin();
    }

    pub fn is_powered(&self) -> bool {
        SENSORS.iter().any(|sensor| sensor.is_on(&self.registers))
    }

    pub fn period(&self) -> Option<f64> {
        SENSORS.iter().filter_map(|sensor| sensor.period(&self.registers)).reduce(f64::min)
    }

    pub fn lost_packets(&self) -> u64 {
        self.fifo.lost
    }

    /// Takes every sample that is due by `true_time`.
    pub fn advance_to(&mut self, true_time: u64) {
        self.now = self.now.max(self.oscillator.chip_time(true_time));
        let Some(period) = self.period() else { return };
        let mut due = ((self.now - self.last_sample) / period) as u64;
        let mut taken = 0;
        while due > 0 {
            // After a long pause, only the first and the last FIFO-full can ever be seen.
            if taken == fifo::CAPACITY {
                let unseen = due.saturating_sub(fifo::CAPACITY as u64);
                self.last_sample += unseen as f64 * period;
                self.fifo.lost += if self.fifo_is_on() { unseen } else { 0 };
                due -= unseen;
            }
            self.last_sample += period;
            self.take_sample();
            (due, taken) = (due - 1, taken + 1);
        }
    }

    fn take_sample(&mut self) {
        let reading = self.motion.at(self.oscillator.true_time(self.last_sample).round() as u64);
        let accel = self.measure(0, reading.accel);
        let gyro = if self.faults.gyro_silent { [NO_DATA; 3] } else { self.measure(1, reading.gyro) };
        let axes = [accel, gyro].map(|counts| counts.map(|count| self.registers.data_bytes(count)));
        let axes = axes.as_flattened().as_flattened();

        let warmth = reading.temperature - 25.0;
        let temperature = self.registers.data_bytes((warmth * 132.48).round() as i16);
        self.registers.store(SENSOR_DATA, &[&temperature, axes].concat());
        self.registers[INT_STATUS] |= DATA_READY;
        if self.fifo_is_on() {
            self.queue_packet(axes, (warmth * 2.07).round().clamp(-127.0, 127.0) as i8);
        }
    }

    fn measure(&self, index: usize, felt: [f32; 3]) -> [i16; 3] {
        let sensor = &SENSORS[index];
        if !sensor.is_on(&self.registers) || self.last_sample < self.started_up_at[index] {
            return [NO_DATA; 3];
        }
        let force = if self.faults.self_test_failing { [0.0; 3] } else { sensor.self_test_force(&self.registers) };
        [0, 1, 2].map(|axis| sensor.count(&self.registers, felt[axis] + force[axis]))
    }

    fn fifo_is_on(&self) -> bool {
        let takes_both_sensors = self.registers[FIFO_CONFIG1] & 0b11 == 0b11;
        self.registers[FIFO_CONFIG] >> 6 != 0 && takes_both_sensors
    }

    fn queue_packet(&mut self, axes: &[u8], temperature: i8) {
        let mut packet = [0; fifo::PACKET_SIZE];
        packet[0] = if mem::take(&mut self.rate_changed) { 0x63 } else { 0x60 };
        packet[1..13].copy_from_slice(axes);
        packet[13] = temperature as u8;
        if self.registers.bit(TMST_CONFIG, 0) {
            let coarse = self.registers.bit(TMST_CONFIG, 3);
            let stamp = oscillator::counter(self.last_sample) >> if coarse { 4 } else { 0 };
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

    pub fn is_fifo_port(&self, address: u8) -> bool {
        (self.bank, address) == FIFO_DATA
    }

    pub fn read(&mut self, address: u8) -> u8 {
        match (self.bank, address) {
            _ if self.now < self.readable_at => 0,
            (bank, BANK_SELECT) => bank,
            INT_STATUS => mem::take(&mut self.registers[INT_STATUS]),
            FIFO_COUNT_FIRST => self.fifo_count()[0],
            FIFO_COUNT_SECOND => self.fifo_count()[1],
            FIFO_DATA => self.fifo.read(),
            LOST_PACKETS_LOW => self.fifo.lost as u8,
            LOST_PACKETS_HIGH => (self.fifo.lost >> 8) as u8,
            WHO_AM_I => self.faults.identity.unwrap_or(self.registers[WHO_AM_I]),
            register => self.registers[register],
        }
    }

    pub fn write(&mut self, address: u8, value: u8) {
        let ignored = self.bank == 0 && self.faults.ignored_address == Some(address);
        match (self.bank, address) {
            _ if ignored || self.now < self.writable_at => {}
            (_, BANK_SELECT) => self.bank = value & 0b111,
            DEVICE_CONFIG if value & 1 == 1 => self.reset(),
            SIGNAL_PATH_RESET => self.run_commands(value),
            (0, 0x1d..=0x30) | WHO_AM_I => {}
            register @ (PWR_MGMT0 | GYRO_CONFIG0 | ACCEL_CONFIG0) => self.change_sampling(register, value),
            register => self.registers[register] = value,
        }
        if !self.fifo_is_on() {
            self.fifo.flush();
        }
    }

    fn run_commands(&mut self, commands: u8) {
        const FLUSH_FIFO: u8 = 1 << 1;
        const LATCH_COUNTER: u8 = 1 << 2;
        if commands & FLUSH_FIFO != 0 {
            self.fifo.flush();
        }
        if commands & LATCH_COUNTER != 0 && self.registers.bit(TMST_CONFIG, 4) {
            self.registers.store(TMSTVAL, &oscillator::counter(self.now).to_le_bytes()[..3]);
        }
    }

    fn change_sampling(&mut self, register: Register, value: u8) {
        let old_period = self.period();
        let was_on = SENSORS.map(|sensor| sensor.is_on(&self.registers));
        self.registers[register] = value;

        for (index, sensor) in SENSORS.iter().enumerate() {
            if sensor.is_on(&self.registers) && !was_on[index] {
                self.started_up_at[index] = self.now + sensor.start_up_micros;
                self.writable_at = self.now + POWER_ON_MICROS;
            }
        }
        match (old_period, self.period()) {
            (None, Some(_)) => self.last_sample = self.now,
            (Some(old), Some(new)) if old != new => {
                // A faster rate makes up no samples for the time before it was set.
                self.last_sample += ((self.now - self.last_sample) / new).floor() * new;
                self.rate_changed = true;
            }
            _ => {}
        }
    }

    /// Chip select has gone high.
    pub fn end_transaction(&mut self) {
        let resumes_partial_reads = self.registers.bit(FIFO_CONFIG1, 6);
        if !resumes_partial_reads {
            self.fifo.rewind();
        }
        self.wake_pin();
    }

    pub fn pin_is_high(&self) -> bool {
        // The pin does not work until this bit has been cleared.
        let works = !self.registers.bit(INT_CONFIG1, 4);
        let asserted = works && self.registers[INT_STATUS] & self.registers[INT_SOURCE0] != 0;
        asserted == self.registers.bit(INT_CONFIG, 0)
    }

    /// Has `waker` woken if an access could have changed the pin. Returns the true time before which
    /// nothing else can change it.
    pub fn watch_pin(&mut self, waker: &Waker) -> Option<u64> {
        self.pin_waker = Some(waker.clone());
        let sources = self.registers[INT_SOURCE0];
        let samples = [(DATA_READY, 0), (FIFO_WATERMARK, self.watermark_packets()), (FIFO_FULL, fifo::CAPACITY)]
            .into_iter()
            .filter(|(source, _)| sources & source != 0)
            .map(|(_, level)| level.saturating_sub(self.fifo.len()).max(1))
            .min()?;
        let due = self.oscillator.true_time(self.last_sample + samples as f64 * self.period()?);
        let soonest = self.oscillator.true_time(self.now).round() + 1.0;
        Some(due.ceil().max(soonest) as u64)
    }

    pub fn unwatch_pin(&mut self) {
        self.pin_waker = None;
    }

    fn wake_pin(&mut self) {
        if let Some(waker) = self.pin_waker.take() {
            waker.wake();
        }
    }
}
