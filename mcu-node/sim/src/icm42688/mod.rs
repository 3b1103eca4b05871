//! A register-level model of the TDK InvenSense ICM-42688-P.
//!
//! The model has no task of its own. Whenever it is touched, it works out from the clock which
//! samples have been taken since, each being its [`Motion`] at that sample's time.
//!
//! It covers reset, banks, power modes and start-up times, rates, ranges, 16-byte FIFO packets with
//! timestamps, the watermark, overflow, no-data markers, the latched INT1 pin and self-test. It has
//! no noise and no filters, samples both sensors at the faster one's rate, and lacks 8- and 20-byte
//! packets, delta timestamps, pulsed interrupts and the motion features.

mod chip;
mod fifo;
mod oscillator;
mod pin;
// Written apart from the driver's, so that a wrong number in either one fails the tests.
mod registers;
mod sensors;
mod spi;

use alloc::boxed::Box;
use alloc::sync::Arc;

use orbus_mcu::Clock;
use spin::{Mutex, MutexGuard};

use crate::motion::Motion;
use chip::Chip;
pub use pin::InterruptPin;
pub use spi::{BusFault, Spi};

/// A simulated chip. Clones, and the bus and pin that it hands out, all share one state.
#[derive(Clone)]
pub struct Icm42688Model {
    clock: &'static dyn Clock,
    chip: Arc<Mutex<Chip>>,
}

impl Icm42688Model {
    /// A chip that has just been supplied with power, with its sensors off.
    pub fn new(clock: &'static dyn Clock, motion: impl Motion + 'static) -> Self {
        let chip = Chip::new(clock.now(), Box::new(motion));
        Self { clock, chip: Arc::new(Mutex::new(chip)) }
    }

    /// The chip as a device on an SPI bus. Transfers take no time.
    pub fn spi(&self) -> Spi {
        Spi::new(self.clone())
    }

    /// The chip's INT1 pin.
    pub fn interrupt_pin(&self) -> InterruptPin {
        InterruptPin::new(self.clone())
    }

    /// Whether the accelerometer or the gyroscope is on.
    pub fn is_powered(&self) -> bool {
        self.chip().is_powered()
    }

    /// The nominal rate of samples, or `None` while the sensors are off.
    pub fn output_rate_hz(&self) -> Option<f32> {
        self.chip().period().map(|micros| (1e6 / micros) as f32)
    }

    /// Packets that a full FIFO has dropped since the last reset.
    pub fn lost_packets(&self) -> u64 {
        self.chip().lost_packets()
    }

    /// Makes the oscillator fast, or slow if `ppm` is negative, by at most half. It starts exact.
    pub fn set_oscillator_error_ppm(&self, ppm: i32) {
        self.chip().set_oscillator_error_ppm(ppm);
    }

    /// Makes every SPI transaction fail, or work again.
    pub fn set_bus_failing(&self, failing: bool) {
        self.chip().faults.transactions_left = failing.then_some(0);
    }

    /// Lets `transactions` more succeed, and fails the rest.
    pub fn fail_bus_after(&self, transactions: u32) {
        self.chip().faults.transactions_left = Some(transactions);
    }

    /// Sets what WHO_AM_I reads, as if another chip were fitted.
    pub fn set_identity(&self, who_am_i: u8) {
        self.chip().faults.identity = Some(who_am_i);
    }

    /// Makes the chip ignore writes to one address of bank 0.
    pub fn ignore_writes_to(&self, address: Option<u8>) {
        self.chip().faults.ignored_address = address;
    }

    /// Makes the gyroscope give the no-data marker, or readings again.
    pub fn set_gyro_silent(&self, silent: bool) {
        self.chip().faults.gyro_silent = silent;
    }

    /// Makes both sensors ignore the self-test's force, or respond to it again.
    pub fn set_self_test_failing(&self, failing: bool) {
        self.chip().faults.self_test_failing = failing;
    }

    /// Resets the chip behind its driver's back, as a dip in the supply would.
    pub fn brown_out(&self) {
        self.chip().reset();
    }

    /// The chip, brought up to the present.
    fn chip(&self) -> MutexGuard<'_, Chip> {
        let mut chip = self.chip.lock();
        chip.advance_to(self.clock.now());
        chip
    }
}
