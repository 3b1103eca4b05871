//! What the models of IMUs share: oscillator, buses, interrupt pin and faults.
//!
//! A model has no task of its own. Whenever it is touched, it works out from the clock which
//! samples have been taken since, each being its [`Motion`] at that sample's time.

mod device;
mod i2c;
mod oscillator;
mod pin;
mod spi;

use alloc::boxed::Box;
use alloc::sync::Arc;

use orbus_mcu::Clock;
use spin::{Mutex, MutexGuard};

use crate::motion::Motion;
pub use device::BusFault;
use device::Device;
pub(crate) use device::{Chip, Faults};
pub use i2c::I2c;
pub use pin::InterruptPin;
pub use spi::Spi;

/// A simulated chip: what an [`Icm42688Model`](crate::icm42688::Icm42688Model) or an
/// [`Lsm6dsoModel`](crate::lsm6dso::Lsm6dsoModel) dereferences to. Clones, buses and pins all share one state.
#[derive(Clone)]
pub struct ImuModel {
    clock: &'static dyn Clock,
    device: Arc<Mutex<Device>>,
}

impl ImuModel {
    pub(crate) fn new(clock: &'static dyn Clock, chip: impl Chip + 'static, motion: impl Motion + 'static) -> Self {
        Self { clock, device: Arc::new(Mutex::new(Device::new(clock.now(), Box::new(chip), Box::new(motion)))) }
    }

    /// The chip as a device on an SPI bus. Transfers take no time.
    pub fn spi(&self) -> Spi {
        Spi::new(self.clone())
    }

    /// An I²C bus with the chip on it. Transfers take no time, unless it is given a speed.
    pub fn i2c(&self) -> I2c {
        I2c::new(self.clone())
    }

    /// The chip's INT1 pin.
    pub fn interrupt_pin(&self) -> InterruptPin {
        InterruptPin::new(self.clone())
    }

    /// Whether the accelerometer or the gyroscope is on.
    pub fn is_powered(&self) -> bool {
        self.device().chip.is_powered()
    }

    /// The nominal rate of samples, or `None` while the sensors are off.
    pub fn output_rate_hz(&self) -> Option<f32> {
        self.device().chip.period().map(|micros| (1e6 / micros) as f32)
    }

    /// Packets that a full FIFO has dropped since the last reset.
    pub fn lost_packets(&self) -> u64 {
        self.device().chip.lost_packets()
    }

    /// Makes the oscillator fast, or slow if `ppm` is negative, by at most half. It starts exact.
    pub fn set_oscillator_error_ppm(&self, ppm: i32) {
        self.device().set_oscillator_error_ppm(ppm);
    }

    /// Makes every transaction fail, or work again.
    pub fn set_bus_failing(&self, failing: bool) {
        self.device().faults.transactions_left = failing.then_some(0);
    }

    /// Lets `transactions` more succeed, and fails the rest.
    pub fn fail_bus_after(&self, transactions: u32) {
        self.device().faults.transactions_left = Some(transactions);
    }

    /// Sets what WHO_AM_I reads, as if another chip were fitted.
    pub fn set_identity(&self, who_am_i: u8) {
        self.device().faults.identity = Some(who_am_i);
    }

    /// Makes the chip ignore writes to one address, in bank 0 if it has banks.
    pub fn ignore_writes_to(&self, address: Option<u8>) {
        self.device().faults.ignored_address = address;
    }

    /// Makes the gyroscope give the no-data marker, or readings again.
    pub fn set_gyro_silent(&self, silent: bool) {
        self.device().faults.gyro_silent = silent;
    }

    /// Makes both sensors ignore the self-test's force, or respond to it again.
    pub fn set_self_test_failing(&self, failing: bool) {
        self.device().faults.self_test_failing = failing;
    }

    /// Resets the chip behind its driver's back, as a dip in the supply would.
    pub fn brown_out(&self) {
        self.device().reset();
    }

    /// The chip, brought up to the present.
    fn device(&self) -> MutexGuard<'_, Device> {
        let mut device = self.device.lock();
        device.advance_to(self.clock.now());
        device
    }
}
