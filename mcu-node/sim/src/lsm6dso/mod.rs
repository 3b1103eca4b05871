//! A register-level model of the ST LSM6DSO.
//!
//! It covers reset, rates, ranges, the start-up and its no-data markers, the timestamp counter, the
//! FIFO's tagged entries in bypass and continuous mode, the watermark on INT1, overflow and self-test.
//! It has no noise and no filters, and samples both sensors at one rate, which is no faster than they
//! are stored. It lacks compression, the tags' parity, the other FIFO modes and sources, the low-power
//! modes, I3C and the embedded functions.

mod chip;
// Written apart from the driver's, so that a wrong number in either one fails the tests.
mod registers;
mod sensors;

use orbus_mcu::Clock;

use crate::imu::ImuModel;
use crate::motion::Motion;

/// A simulated LSM6DSO, with SA0 low.
#[derive(Clone)]
pub struct Lsm6dsoModel(ImuModel);

impl Lsm6dsoModel {
    /// A chip that has just been supplied with power, with its sensors off.
    pub fn new(clock: &'static dyn Clock, motion: impl Motion + 'static) -> Self {
        Self(ImuModel::new(clock, chip::Lsm6dso::new(), motion))
    }
}

impl core::ops::Deref for Lsm6dsoModel {
    type Target = ImuModel;

    fn deref(&self) -> &ImuModel {
        &self.0
    }
}
