//! What a simulated IMU feels.
//!
//! Readings are in the chip's own right-handed axes. Lying flat, z points out of the top of the
//! package and the accelerometer reads +9.81 m/s² along it. A positive rate is anticlockwise, seen
//! from the tip of its axis.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::f64::consts::TAU;

#[cfg(not(feature = "std"))]
use num_traits::Float;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Standard gravity in m/s².
pub const GRAVITY: f32 = 9.806_65;

/// What a perfect IMU would read at one moment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    /// Specific force along x, y and z in m/s².
    pub accel: [f32; 3],
    /// Angular rate about x, y and z in rad/s.
    pub gyro: [f32; 3],
    /// Temperature in °C.
    pub temperature: f32,
}

/// A reading for every moment.
pub trait Motion: Send {
    /// The reading at `micros` on the chip model's clock.
    fn at(&self, micros: u64) -> Reading;
}

/// A reading that never changes.
impl Motion for Reading {
    fn at(&self, _micros: u64) -> Reading {
        *self
    }
}

impl Motion for Box<dyn Motion> {
    fn at(&self, micros: u64) -> Reading {
        (**self).at(micros)
    }
}

/// Gentle rocking about the chip's centre, which starts level and keeps its heading.
///
/// It rolls by ±0.35 rad every 4 s and pitches by ±0.2 rad every 7 s. Gravity and the rates follow
/// from those angles, so an attitude filter recovers them.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Wobble;

impl Wobble {
    const ROLL: Sine = Sine { amplitude: 0.35, period_seconds: 4.0 };
    const PITCH: Sine = Sine { amplitude: 0.2, period_seconds: 7.0 };
    const WARMING: Sine = Sine { amplitude: 3.0, period_seconds: 120.0 };
    const MEAN_TEMPERATURE: f64 = 30.0;

    /// The attitude in radians: the chip is pitched about y, then rolled about its own x.
    pub fn roll_pitch(micros: u64) -> (f32, f32) {
        (Self::ROLL.value(micros) as f32, Self::PITCH.value(micros) as f32)
    }
}

impl Motion for Wobble {
    fn at(&self, micros: u64) -> Reading {
        let (sin_roll, cos_roll) = Self::ROLL.value(micros).sin_cos();
        let (sin_pitch, cos_pitch) = Self::PITCH.value(micros).sin_cos();
        let (roll_rate, pitch_rate) = (Self::ROLL.slope(micros), Self::PITCH.slope(micros));
        let up = [-sin_pitch, sin_roll * cos_pitch, cos_roll * cos_pitch];
        let rates = [roll_rate, pitch_rate * cos_roll, -pitch_rate * sin_roll];
        Reading {
            accel: up.map(|part| part as f32 * GRAVITY),
            gyro: rates.map(|rate| rate as f32),
            temperature: (Self::MEAN_TEMPERATURE + Self::WARMING.value(micros)) as f32,
        }
    }
}

struct Sine {
    amplitude: f64,
    period_seconds: f64,
}

impl Sine {
    fn phase(&self, micros: u64) -> f64 {
        TAU * micros as f64 / 1e6 / self.period_seconds
    }

    fn value(&self, micros: u64) -> f64 {
        self.amplitude * self.phase(micros).sin()
    }

    /// Change per second.
    fn slope(&self, micros: u64) -> f64 {
        self.amplitude * TAU / self.period_seconds * self.phase(micros).cos()
    }
}

/// A recording, played in a loop with its first record at time 0.
///
/// Each record holds until the next, and the last for the mean spacing. Values pass unchanged, so
/// they keep the recording's axes: in a PX4 log z points down.
#[derive(Debug, Clone)]
pub struct Recorded {
    /// In order of time, from 0.
    records: Vec<(u64, Reading)>,
    loop_micros: u64,
}

impl Recorded {
    /// Takes readings with their times in microseconds, in any order. `None` if there are none.
    pub fn new(mut records: Vec<(u64, Reading)>) -> Option<Self> {
        records.sort_by_key(|(time, _)| *time);
        let start = records.first()?.0;
        let span = records.last()?.0 - start;
        for (time, _) in &mut records {
            *time -= start;
        }
        let mean_spacing = span.checked_div(records.len() as u64 - 1).unwrap_or(0);
        let loop_micros = span.saturating_add(mean_spacing.max(1));
        Some(Self { records, loop_micros })
    }
}

impl Motion for Recorded {
    fn at(&self, micros: u64) -> Reading {
        let within = micros % self.loop_micros;
        let begun = self.records.partition_point(|(time, _)| *time <= within);
        self.records[begun - 1].1
    }
}

/// Another motion with a multirotor's vibration added: white Gaussian noise on every axis.
///
/// The noise depends on the time alone, so a run can be repeated.
#[derive(Debug, Clone, Copy)]
pub struct Vibrating<M>(pub M);

/// The standard deviation of [`Vibrating`]'s specific force, in m/s².
const ACCEL_VIBRATION: f32 = 2.0;
/// The standard deviation of [`Vibrating`]'s angular rate, in rad/s.
const GYRO_VIBRATION: f32 = 0.1;

impl<M: Motion> Motion for Vibrating<M> {
    fn at(&self, micros: u64) -> Reading {
        let (calm, mut random) = (self.0.at(micros), SmallRng::seed_from_u64(micros));
        Reading {
            accel: calm.accel.map(|force| force + ACCEL_VIBRATION * standard_normal(&mut random)),
            gyro: calm.gyro.map(|rate| rate + GYRO_VIBRATION * standard_normal(&mut random)),
            ..calm
        }
    }
}

/// The Box-Muller transform.
fn standard_normal(random: &mut SmallRng) -> f32 {
    let (above_zero, turn) = (1.0 - random.random::<f64>(), random.random::<f64>());
    ((-2.0 * above_zero.ln()).sqrt() * (TAU * turn).cos()) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wobble_tilts_gravity_by_its_stated_angles() {
        for micros in (0..28_000_000).step_by(130_000) {
            let [x, y, z] = Wobble.at(micros).accel;
            let (roll, pitch) = Wobble::roll_pitch(micros);
            assert!((y.atan2(z) - roll).abs() < 1e-5);
            assert!(((-x).atan2(y.hypot(z)) - pitch).abs() < 1e-5);
        }
    }

    #[test]
    fn integrating_the_wobbles_rates_tracks_its_gravity() {
        let mut up = Wobble.at(0).accel;
        for micros in (0..5_000_000).step_by(100) {
            let ([x, y, z], [p, q, r]) = (up, Wobble.at(micros).gyro.map(|rate| rate * 1e-4));
            up = [x + y * r - z * q, y + z * p - x * r, z + x * q - y * p];
        }
        for (integrated, felt) in up.into_iter().zip(Wobble.at(5_000_000).accel) {
            assert!((integrated - felt).abs() < 0.01, "{integrated} against {felt}");
        }
    }

    #[test]
    fn vibration_is_white_and_has_its_stated_deviation_on_every_axis() {
        let noise = |micros| {
            let (shaken, calm) = (Vibrating(Wobble).at(micros), Wobble.at(micros));
            let accel = [0, 1, 2].map(|axis| (shaken.accel[axis] - calm.accel[axis]) / ACCEL_VIBRATION);
            [accel, [0, 1, 2].map(|axis| (shaken.gyro[axis] - calm.gyro[axis]) / GYRO_VIBRATION)].concat()
        };
        let samples: Vec<_> = (0..20_000).map(|index| noise(index * 250)).collect();
        let mean = |of: &dyn Fn(&[Vec<f32>]) -> f32| samples.windows(2).map(of).sum::<f32>() / samples.len() as f32;
        for axis in 0..6 {
            assert!(mean(&|pair| pair[0][axis]).abs() < 0.03);
            assert!((mean(&|pair| pair[0][axis].powi(2)) - 1.0).abs() < 0.04);
            assert!(mean(&|pair| pair[0][axis] * pair[1][axis]).abs() < 0.03);
            assert!(mean(&|pair| pair[0][axis] * pair[0][(axis + 1) % 6]).abs() < 0.03);
        }
    }

    #[test]
    fn a_recording_holds_each_record_and_loops() {
        let record = |time, temperature| (time, Reading { temperature, ..Wobble.at(0) });
        let recorded = Recorded::new(vec![record(500, 1.0), record(540, 3.0), record(510, 2.0)]).unwrap();
        let played = [0, 9, 10, 39, 40, 59, 60, 70].map(|micros| recorded.at(micros).temperature);
        assert_eq!(played, [1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 1.0, 2.0]);

        assert_eq!(Recorded::new(vec![record(7, 4.0)]).unwrap().at(99).temperature, 4.0);
        assert!(Recorded::new(Vec::new()).is_none());
    }
}
