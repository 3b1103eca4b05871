//! The accelerometer and the gyroscope: from a reading to counts.

#[cfg(not(feature = "std"))]
use num_traits::Float;

use super::registers::*;
use crate::motion::GRAVITY;

/// What sets one sensor apart from the other.
pub struct Sensor {
    control: u8,
    pub output: u8,
    pub tag: u8,
    /// Where its rate begins in FIFO_CTRL3.
    batch_shift: u8,
    /// In `unit`s, for each value of bits 3 to 1 of its control register.
    steps: [f32; 8],
    unit: f32,
    /// Where its two bits of CTRL5_C begin.
    self_test_shift: u8,
    self_test_force: f32,
    pub start_up_micros: f64,
}

const MILLI_G: f32 = GRAVITY / 1000.0;
const MILLI_DEGREE: f32 = 0.001f32.to_radians();

pub const ACCEL: Sensor = Sensor {
    control: CTRL1_XL,
    output: OUTX_L_A,
    tag: 2,
    batch_shift: 0,
    steps: [0.061, 0.061, 0.488, 0.488, 0.122, 0.122, 0.244, 0.244],
    unit: MILLI_G,
    self_test_shift: 0,
    self_test_force: 500.0 * MILLI_G,
    start_up_micros: 10_000.0,
};

pub const GYRO: Sensor = Sensor {
    control: CTRL2_G,
    output: OUTX_L_G,
    tag: 1,
    batch_shift: 4,
    steps: [8.75, 4.375, 17.5, 4.375, 35.0, 4.375, 70.0, 4.375],
    unit: MILLI_DEGREE,
    self_test_shift: 2,
    self_test_force: 400_000.0 * MILLI_DEGREE,
    start_up_micros: 70_000.0,
};

/// Microseconds between samples, unless `code` is 0 or one that the model lacks.
fn period_of(code: u8) -> Option<f64> {
    const DIVIDERS: [u16; 10] = [512, 256, 128, 64, 32, 16, 8, 4, 2, 1];
    Some(150.0 * f64::from(*DIVIDERS.get(usize::from(code).checked_sub(1)?)?))
}

impl Sensor {
    pub fn period(&self, registers: &Registers) -> Option<f64> {
        let period = period_of(registers.bits(self.control, 7, 4))?;
        Some(period.max(self.batch_period(registers).unwrap_or(period)))
    }

    pub fn batch_period(&self, registers: &Registers) -> Option<f64> {
        period_of(registers.bits(FIFO_CTRL3, self.batch_shift + 3, self.batch_shift))
    }

    /// What the self-test adds to each axis, in SI units.
    pub fn self_test_force(&self, registers: &Registers) -> f32 {
        match registers.bits(CTRL5_C, self.self_test_shift + 1, self.self_test_shift) {
            0 => 0.0,
            1 => self.self_test_force,
            _ => -self.self_test_force,
        }
    }

    /// Saturates short of the no-data markers.
    pub fn count(&self, registers: &Registers, value: f32) -> i16 {
        let step = self.steps[usize::from(registers.bits(self.control, 3, 1))] * self.unit;
        (value / step).round().clamp(-32764.0, 32764.0) as i16
    }
}
