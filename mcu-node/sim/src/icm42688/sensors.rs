//! The accelerometer and the gyroscope: from a reading to counts.

#[cfg(not(feature = "std"))]
use num_traits::Float;

use super::registers::*;
use crate::motion::GRAVITY;

/// What sets one sensor apart from the other.
pub struct Sensor {
    config: Register,
    /// Where its two bits of PWR_MGMT0 begin.
    mode_shift: u8,
    /// In SI units. Each range code halves it.
    widest_range: f32,
    self_test_codes: Register,
    /// For each axis, the bits of SELF_TEST_CONFIG that must all be set to push on it.
    self_test_bits: [u8; 3],
    pub start_up_micros: f64,
}

pub const ACCEL: Sensor = Sensor {
    config: ACCEL_CONFIG0,
    mode_shift: 0,
    widest_range: 16.0 * GRAVITY,
    self_test_codes: ACCEL_SELF_TEST_CODES,
    self_test_bits: [0x48, 0x50, 0x60],
    start_up_micros: 10_000.0,
};

pub const GYRO: Sensor = Sensor {
    config: GYRO_CONFIG0,
    mode_shift: 2,
    widest_range: 2000f32.to_radians(),
    self_test_codes: GYRO_SELF_TEST_CODES,
    self_test_bits: [0x01, 0x02, 0x04],
    start_up_micros: 30_000.0,
};

impl Sensor {
    pub fn is_on(&self, registers: &Registers) -> bool {
        registers.bit(PWR_MGMT0, self.mode_shift + 1)
    }

    /// Microseconds between samples, if it is on and its rate code is not a reserved one.
    pub fn period(&self, registers: &Registers) -> Option<f64> {
        let hertz = match registers[self.config] & 0x0f {
            0 => return None,
            code @ 1..=6 => 64_000.0 / f64::from(1 << code),
            15 => 500.0,
            code => 200.0 / f64::from(1 << (code - 7)),
        };
        self.is_on(registers).then_some(1e6 / hertz)
    }

    /// What the self-test adds to each axis, in SI units.
    pub fn self_test_force(&self, registers: &Registers) -> [f32; 3] {
        let (bank, address) = self.self_test_codes;
        [0, 1, 2].map(|axis| {
            let bits = self.self_test_bits[usize::from(axis)];
            if registers[SELF_TEST_CONFIG] & bits != bits {
                return 0.0;
            }
            let code = i32::from(registers[(bank, address + axis)]);
            2620.0 * 1.01f32.powi(code - 1) * self.widest_range / 8.0 / 32768.0
        })
    }

    /// Saturates short of the no-data marker.
    pub fn count(&self, registers: &Registers, value: f32) -> i16 {
        let range = self.widest_range / f32::from(1u8 << (registers[self.config] >> 5));
        (value / range * 32768.0).round().clamp(-32766.0, 32767.0) as i16
    }
}
