//! The accelerometer and the gyroscope: their ranges, scales and calibration.

use orbus_core::link::MAX_SCALES;

use crate::sensor::Output;

/// Indices into the driver's topics.
pub const ACCEL: usize = 0;
pub const GYRO: usize = 1;

pub const GRAVITY: f32 = 9.806_65;
const TEMPERATURE_OFFSET: f32 = 25.0;

/// What sets one sensor apart from the other.
pub struct Kind {
    pub topic: usize,
    /// In SI units, as is the step.
    pub widest_range: f32,
    pub widest_step: f32,
    /// Each narrower range halves both.
    pub most_halvings: u8,
    pub self_test_halvings: u8,
    pub self_test_settle_ms: u32,
}

impl Kind {
    pub fn pick<T>(&self, for_accel: T, for_gyro: T) -> T {
        if self.topic == ACCEL { for_accel } else { for_gyro }
    }
}

/// One sensor's settings, which outlast a stop.
#[derive(Clone, Copy)]
pub struct Channel {
    pub kind: &'static Kind,
    pub halvings: u8,
    /// Subtracted from every reading.
    pub bias: [f32; 3],
}

impl Channel {
    pub const fn new(kind: &'static Kind) -> Self {
        Self { kind, halvings: 0, bias: [0.0; 3] }
    }

    pub fn range(&self) -> f32 {
        self.kind.widest_range / f32::from(1u8 << self.halvings)
    }

    pub fn step(&self) -> f32 {
        self.kind.widest_step / f32::from(1u8 << self.halvings)
    }

    /// The same with the narrowest range that reaches `wanted`, if one does.
    pub fn with_range(self, wanted: f32) -> Option<Self> {
        // So that rounded figures, such as 4 × 9.81 m/s², name the range they mean.
        const SLACK: f32 = 1.01;
        let narrowest_first = (0..=self.kind.most_halvings).rev();
        narrowest_first
            .map(|halvings| Self { halvings, ..self })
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

    pub fn state_scale(&self, temperature_step: f32, out: &mut impl Output) {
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
            out.set_scale(topic, &["temperature"], temperature_step, TEMPERATURE_OFFSET);
        }
    }
}

pub fn celsius(count: i16, step: f32) -> f32 {
    f32::from(count) * step + TEMPERATURE_OFFSET
}
