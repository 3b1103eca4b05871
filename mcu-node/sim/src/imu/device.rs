//! A chip in time: its oscillator, the samples that fall due, and what a test has broken.

use alloc::boxed::Box;
use core::task::Waker;

#[cfg(not(feature = "std"))]
use num_traits::Float;

use super::oscillator::Oscillator;
use crate::motion::{Motion, Reading};

/// More samples than any chip's FIFO holds.
const FIFO_BOUND: u64 = 256;
const ADDRESS_MASK: u8 = 0x7f;

/// What a test has broken. A reset mends none of it.
#[derive(Default)]
pub struct Faults {
    pub transactions_left: Option<u32>,
    pub identity: Option<u8>,
    pub ignored_address: Option<u8>,
    pub gyro_silent: bool,
    pub self_test_failing: bool,
}

/// The error of a bus that a test has told to fail, or on which no chip has the address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BusFault;

/// One kind of chip's registers and FIFO. Times are in microseconds of its own oscillator.
pub trait Chip: Send {
    fn i2c_address(&self) -> u8;
    fn reset(&mut self, now: f64);
    /// The time between samples, while it takes any.
    fn period(&self) -> Option<f64>;
    fn is_powered(&self) -> bool {
        self.period().is_some()
    }
    fn lost_packets(&self) -> u64;

    fn take_sample(&mut self, at: f64, reading: Reading, faults: &Faults);
    /// Accounts for samples that went through a full FIFO unseen.
    fn skip_samples(&mut self, count: u64);

    fn read(&mut self, address: u8, now: f64, faults: &Faults) -> u8;
    fn write(&mut self, address: u8, value: u8, now: f64, faults: &Faults);
    /// Where a burst goes on.
    fn address_after(&self, address: u8) -> u8;
    fn end_transaction(&mut self) {}

    fn pin_is_high(&self) -> bool;
    /// The fewest samples that could change the pin, if any could.
    fn samples_before_pin_changes(&self) -> Option<usize>;
}

pub struct Device {
    pub chip: Box<dyn Chip>,
    pub faults: Faults,
    motion: Box<dyn Motion>,
    oscillator: Oscillator,
    now: f64,
    /// The last sample's time, or the time from which the next one is a period away.
    last_sample: f64,
    /// The register that a bus reads or writes next.
    address: u8,
    pin_waker: Option<Waker>,
}

impl Device {
    pub fn new(now: u64, chip: Box<dyn Chip>, motion: Box<dyn Motion>) -> Self {
        let (faults, oscillator) = (Faults::default(), Oscillator::new(now));
        Self { chip, faults, motion, oscillator, now: 0.0, last_sample: 0.0, address: 0, pin_waker: None }
    }

    pub fn reset(&mut self) {
        self.chip.reset(self.now);
        self.wake_pin();
    }

    pub fn set_oscillator_error_ppm(&mut self, ppm: i32) {
        self.oscillator.set_error_ppm(self.now, ppm);
        self.wake_pin();
    }

    /// Takes every sample that is due by `true_time`.
    pub fn advance_to(&mut self, true_time: u64) {
        self.now = self.now.max(self.oscillator.chip_time(true_time));
        let Some(period) = self.chip.period() else { return };
        let mut due = ((self.now - self.last_sample) / period) as u64;
        let mut taken = 0;
        while due > 0 {
            // After a long pause, only the first and the last FIFO-full can ever be seen.
            if taken == FIFO_BOUND {
                let unseen = due.saturating_sub(FIFO_BOUND);
                self.last_sample += unseen as f64 * period;
                self.chip.skip_samples(unseen);
                due -= unseen;
            }
            self.last_sample += period;
            let reading = self.motion.at(self.oscillator.true_time(self.last_sample).round() as u64);
            self.chip.take_sample(self.last_sample, reading, &self.faults);
            (due, taken) = (due - 1, taken + 1);
        }
    }

    pub fn begin_transaction(&mut self) -> Result<(), BusFault> {
        if let Some(left) = &mut self.faults.transactions_left {
            *left = left.checked_sub(1).ok_or(BusFault)?;
        }
        Ok(())
    }

    pub fn point_at(&mut self, address: u8) {
        self.address = address & ADDRESS_MASK;
    }

    pub fn read_next(&mut self) -> u8 {
        let value = self.chip.read(self.address, self.now, &self.faults);
        self.point_at(self.chip.address_after(self.address));
        value
    }

    pub fn write_next(&mut self, value: u8) {
        let old_period = self.chip.period();
        self.chip.write(self.address, value, self.now, &self.faults);
        self.point_at(self.chip.address_after(self.address));
        match (old_period, self.chip.period()) {
            (None, Some(_)) => self.last_sample = self.now,
            // A faster rate makes up no samples for the time before it was set.
            (Some(old), Some(new)) if old != new => {
                self.last_sample += ((self.now - self.last_sample) / new).floor() * new;
            }
            _ => {}
        }
    }

    pub fn end_transaction(&mut self) {
        self.chip.end_transaction();
        self.wake_pin();
    }

    /// Has `waker` woken if an access could have changed the pin. Returns the true time before which
    /// nothing else can change it.
    pub fn watch_pin(&mut self, waker: &Waker) -> Option<u64> {
        self.pin_waker = Some(waker.clone());
        let samples = self.chip.samples_before_pin_changes()?.max(1);
        let due = self.oscillator.true_time(self.last_sample + samples as f64 * self.chip.period()?);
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
