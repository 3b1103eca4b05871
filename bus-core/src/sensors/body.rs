//! Sensors of the body.

use crate::{Message, Topic};

/// Heart rate.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorHrate {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in 1/min.
    #[orbus(unit = "1/min")]
    pub bpm: f32,
}
/// Heart rate.
pub const SENSOR_HRATE: Topic<SensorHrate> = Topic::new("sensor_hrate");

/// Heart beats.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorHbeat {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in 1/min.
    #[orbus(unit = "1/min")]
    pub beat: f32,
}
/// Heart beats.
pub const SENSOR_HBEAT: Topic<SensorHbeat> = Topic::new("sensor_hbeat");

/// An electrocardiogram.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorEcg {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The voltage, in µV.
    #[orbus(unit = "µV")]
    pub ecg: f32,
    /// The leads' state, as the driver defines it.
    pub status: u32,
}
/// An ECG sensor.
pub const SENSOR_ECG: Topic<SensorEcg> = Topic::new("sensor_ecg").queue(32);

/// An impedance.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorImpd {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The real part, in Ω.
    #[orbus(unit = "Ω")]
    pub real: f32,
    /// The imaginary part, in Ω.
    #[orbus(unit = "Ω")]
    pub imag: f32,
}
/// An impedance sensor.
pub const SENSOR_IMPD: Topic<SensorImpd> = Topic::new("sensor_impd");

/// A photoplethysmogram of two channels.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPpgd {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Each channel's reading, in counts.
    #[orbus(unit = "counts")]
    pub ppg: [u32; 2],
    /// The LED's current, in µA.
    #[orbus(unit = "µA")]
    pub current: u32,
    /// Each channel's gain.
    pub gain: [u16; 2],
}
/// A PPG sensor with two channels.
pub const SENSOR_PPGD: Topic<SensorPpgd> = Topic::new("sensor_ppgd").queue(32);

/// A photoplethysmogram of four channels.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPpgq {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Each channel's reading, in counts.
    #[orbus(unit = "counts")]
    pub ppg: [u32; 4],
    /// The LED's current, in µA.
    #[orbus(unit = "µA")]
    pub current: u32,
    /// Each channel's gain.
    pub gain: [u16; 4],
}
/// A PPG sensor with four channels.
pub const SENSOR_PPGQ: Topic<SensorPpgq> = Topic::new("sensor_ppgq").queue(32);

/// An electroneurogram.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorEng {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Each channel's voltage, in mV.
    #[orbus(unit = "mV")]
    pub voltage: [f32; 4],
    /// The state, as the driver defines it.
    pub stat: u32,
}
/// An ENG sensor.
pub const SENSOR_ENG: Topic<SensorEng> = Topic::new("sensor_eng").queue(32);
