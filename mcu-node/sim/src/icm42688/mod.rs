//! A register-level model of the TDK InvenSense ICM-42688-P.
//!
//! It covers reset, banks, power modes and start-up times, rates, ranges, 16-byte FIFO packets with
//! timestamps, the watermark, overflow, no-data markers, the latched INT1 pin and self-test. It has
//! no noise and no filters, samples both sensors at the faster one's rate, and lacks 8- and 20-byte
//! packets, delta timestamps, pulsed interrupts and the motion features.

mod chip;
mod fifo;
// Written apart from the driver's, so that a wrong number in either one fails the tests.
mod registers;
mod sensors;

use orbus_mcu::Clock;

use crate::imu::ImuModel;
use crate::motion::Motion;

/// A simulated ICM-42688-P, with AD0 low.
#[derive(Clone)]
pub struct Icm42688Model(ImuModel);

impl Icm42688Model {
    /// A chip that has just been supplied with power, with its sensors off.
    pub fn new(clock: &'static dyn Clock, motion: impl Motion + 'static) -> Self {
        Self(ImuModel::new(clock, chip::Icm42688::new(), motion))
    }
}

impl core::ops::Deref for Icm42688Model {
    type Target = ImuModel;

    fn deref(&self) -> &ImuModel {
        &self.0
    }
}
