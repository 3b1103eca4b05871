//! Sensors of the surroundings.

use crate::{Message, Topic};

/// Air pressure.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorBaro {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The pressure, in hPa.
    #[orbus(unit = "hPa")]
    pub pressure: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
}
/// A barometer.
pub const SENSOR_BARO: Topic<SensorBaro> = Topic::new("sensor_baro");

/// A temperature.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorTemp {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
}
/// A temperature.
pub const SENSOR_TEMP: Topic<SensorTemp> = Topic::new("sensor_temp");
/// The temperature of the air.
pub const SENSOR_AMBIENT_TEMP: Topic<SensorTemp> = Topic::new("sensor_ambient_temp");

/// Relative humidity.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorHumi {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in %.
    #[orbus(unit = "%")]
    pub humidity: f32,
}
/// Relative humidity.
pub const SENSOR_HUMI: Topic<SensorHumi> = Topic::new("sensor_humi");

/// Ambient light.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorLight {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Visible light, in lx.
    #[orbus(unit = "lx")]
    pub light: f32,
    /// Infrared light, in lx.
    #[orbus(unit = "lx")]
    pub ir: f32,
}
/// A light sensor.
pub const SENSOR_LIGHT: Topic<SensorLight> = Topic::new("sensor_light");

/// Infrared light.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorIr {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in lx.
    #[orbus(unit = "lx")]
    pub ir: f32,
}
/// Infrared light.
pub const SENSOR_IR: Topic<SensorIr> = Topic::new("sensor_ir");

/// The ultraviolet index, from 0 to 15.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorUv {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading.
    pub uvi: f32,
}
/// The ultraviolet index, from 0 to 15.
pub const SENSOR_UV: Topic<SensorUv> = Topic::new("sensor_uv");

/// The colour of light.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorRgb {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Red, in %.
    #[orbus(unit = "%")]
    pub r: f32,
    /// Green, in %.
    #[orbus(unit = "%")]
    pub g: f32,
    /// Blue, in %.
    #[orbus(unit = "%")]
    pub b: f32,
}
/// A colour sensor.
pub const SENSOR_RGB: Topic<SensorRgb> = Topic::new("sensor_rgb");

/// The distance to the nearest object.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorProx {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in cm.
    #[orbus(unit = "cm")]
    pub proximity: f32,
}
/// The distance to the nearest object.
pub const SENSOR_PROX: Topic<SensorProx> = Topic::new("sensor_prox");

/// Loudness.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorNoise {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in dB.
    #[orbus(unit = "dB")]
    pub db: f32,
}
/// Loudness.
pub const SENSOR_NOISE: Topic<SensorNoise> = Topic::new("sensor_noise");

/// Carbon dioxide.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorCo2 {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in ppm.
    #[orbus(unit = "ppm")]
    pub co2: f32,
}
/// Carbon dioxide.
pub const SENSOR_CO2: Topic<SensorCo2> = Topic::new("sensor_co2");

/// Formaldehyde.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorHcho {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in ppm.
    #[orbus(unit = "ppm")]
    pub hcho: f32,
}
/// Formaldehyde.
pub const SENSOR_HCHO: Topic<SensorHcho> = Topic::new("sensor_hcho");

/// Volatile organic compounds.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorTvoc {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in ppm.
    #[orbus(unit = "ppm")]
    pub tvoc: f32,
}
/// Volatile organic compounds.
pub const SENSOR_TVOC: Topic<SensorTvoc> = Topic::new("sensor_tvoc");

/// Particles up to 1 µm.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPm1p0 {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in µg/m³.
    #[orbus(unit = "µg/m³")]
    pub pm1p0: f32,
}
/// Particles up to 1 µm.
pub const SENSOR_PM1P0: Topic<SensorPm1p0> = Topic::new("sensor_pm1p0");

/// Particles up to 2.5 µm.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPm25 {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in µg/m³.
    #[orbus(unit = "µg/m³")]
    pub pm25: f32,
}
/// Particles up to 2.5 µm.
pub const SENSOR_PM25: Topic<SensorPm25> = Topic::new("sensor_pm25");

/// Particles up to 10 µm.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPm10 {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in µg/m³.
    #[orbus(unit = "µg/m³")]
    pub pm10: f32,
}
/// Particles up to 10 µm.
pub const SENSOR_PM10: Topic<SensorPm10> = Topic::new("sensor_pm10");

/// Dust.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorDust {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in µg/m³.
    #[orbus(unit = "µg/m³")]
    pub dust: f32,
}
/// Dust.
pub const SENSOR_DUST: Topic<SensorDust> = Topic::new("sensor_dust");

/// The resistance of a gas sensor.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGas {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading, in kΩ.
    #[orbus(unit = "kΩ")]
    pub gas_resistance: f32,
}
/// The resistance of a gas sensor.
pub const SENSOR_GAS: Topic<SensorGas> = Topic::new("sensor_gas");

/// Acidity.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPh {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading.
    pub ph: f32,
}
/// Acidity.
pub const SENSOR_PH: Topic<SensorPh> = Topic::new("sensor_ph");

/// A force.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorForce {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The force, in N.
    #[orbus(unit = "N")]
    pub force: f32,
    /// What happened, as the driver defines it.
    pub event: i32,
}
/// A force sensor.
pub const SENSOR_FORCE: Topic<SensorForce> = Topic::new("sensor_force");

/// The state of a Hall sensor.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorHall {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The reading.
    pub hall: i32,
}
/// The state of a Hall sensor.
pub const SENSOR_HALL: Topic<SensorHall> = Topic::new("sensor_hall");

/// Capacitances.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorCap {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// What is detected, as the driver defines it.
    pub status: i32,
    /// Each channel's capacitance, in pF.
    #[orbus(unit = "pF")]
    pub rawdata: [i32; 4],
}
/// A capacitive sensor.
pub const SENSOR_CAP: Topic<SensorCap> = Topic::new("sensor_cap");
