//! The accelerometer and the gyroscope: their ranges, scales and calibration.

use orbus_core::link::MAX_SCALES;

use super::registers::{self, Register};
use crate::sensor::Output;

/// Indices into the driver's topics.
pub const ACCEL: usize = 0;
pub const GYRO: usize = 1;

pub const GRAVITY: f32 = 9.806_65;
const FULL_SCALE_COUNTS: f32 = 32_768.0;
const TEMPERATURE_STEP: f32 = 1.0 / 2.07;
const TEMPERATURE_OFFSET: f32 = 25.0;

/// What sets one sensor apart from the other.
pub struct Kind {
    pub topic: usize,
    /// In SI units. Each range code halves it.
    pub widest_range: f32,
    pub narrowest_range_code: u8,
    pub data: Register,
    pub self_test_codes: Register,
    pub self_test_bits: u8,
    pub self_test_settle_ms: u32,
    /// In counts, for a part without factory codes.
    pub least_self_test_response: f32,
}

pub const ACCELEROMETER: Kind = Kind {
    topic: ACCEL,
    widest_range: 16.0 * GRAVITY,
    narrowest_range_code: 3,
    data: registers::ACCEL_DATA,
    self_test_codes: registers::ACCEL_SELF_TEST_CODES,
    self_test_bits: registers::PUSH_ACCEL,
    self_test_settle_ms: 25,
    least_self_test_response: 0.05 / 2.0 * FULL_SCALE_COUNTS, // 0.05 g of 2 g
};

pub const GYROSCOPE: Kind = Kind {
    topic: GYRO,
    widest_range: 2000f32.to_radians(),
    narrowest_range_code: 7,
    data: registers::GYRO_DATA,
    self_test_codes: registers::GYRO_SELF_TEST_CODES,
    self_test_bits: registers::PUSH_GYRO,
    self_test_settle_ms: 200,
    least_self_test_response: 60.0 / 250.0 * FULL_SCALE_COUNTS, // 60 °/s of 250 °/s
};

/// One sensor's settings, which outlast a stop.
#[derive(Clone, Copy)]
pub struct Channel {
    pub kind: &'static Kind,
    pub range_code: u8,
    /// Subtracted from every reading.
    pub bias: [f32; 3],
}

impl Channel {
    pub const fn new(kind: &'static Kind) -> Self {
        Self { kind, range_code: 0, bias: [0.0; 3] }
    }

    pub fn range(&self) -> f32 {
        self.kind.widest_range / f32::from(1u8 << self.range_code)
    }

    pub fn step(&self) -> f32 {
        self.range() / FULL_SCALE_COUNTS
    }

    /// The same with the narrowest range that reaches `wanted`, if one does.
    pub fn with_range(self, wanted: f32) -> Option<Self> {
        // So that rounded figures, such as 4 × 9.81 m/s², name the range they mean.
        const SLACK: f32 = 1.01;
        let narrowest_first = (0..=self.kind.narrowest_range_code).rev();
        narrowest_first
            .map(|range_code| Self { range_code, ..self })
            .find(|channel| wanted > 0.0 && wanted <= channel.range() * SLACK)
    }

    /// The same with `bias`, unless that is beyond any reading or not a number.
    pub fn with_bias(self, bias: [f32; 3]) -> Option<Self> {
        let possible = bias.iter().all(|bias| bias.abs() <= self.kind.widest_range);
        possible.then_some(Self { bias, ..self })
    }

    fn offsets(&self) -> [f32; 3] {
        self.bias.map(|bias| 0.0 - bias)
    }

    /// Links send the counts in place of the floats, so this must stay exactly what
    /// [`Self::state_scale`] says.
    pub fn values(&self, counts: [i16; 3]) -> [f32; 3] {
        let ([x, y, z], [dx, dy, dz], step) = (counts.map(f32::from), self.offsets(), self.step());
        [x * step + dx, y * step + dy, z * step + dz]
    }

    pub fn state_scale(&self, out: &mut impl Output) {
        let (topic, step, [dx, dy, dz]) = (self.kind.topic, self.step(), self.offsets());
        // A topic has room for only a few scales. Naming every field first frees those in use.
        out.set_scale(topic, &["x", "y", "z", "temperature"], step, dx);
        let mut stated = 1;
        for (axis, offset) in [("y", dy), ("z", dz)].into_iter().filter(|(_, offset)| *offset != dx) {
            out.set_scale(topic, &[axis], step, offset);
            stated += 1;
        }
        // Without a scale of its own, the temperature crosses links as a plain float.
        if stated < MAX_SCALES {
            out.set_scale(topic, &["temperature"], TEMPERATURE_STEP, TEMPERATURE_OFFSET);
        }
    }
}

pub fn celsius(count: i8) -> f32 {
    f32::from(count) * TEMPERATURE_STEP + TEMPERATURE_OFFSET
}
