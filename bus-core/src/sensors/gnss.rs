//! Satellite navigation. NuttX's measurement, clock and geofence structs have no local time, so they gain one.

use crate::{Field, Message, Topic};

/// A position fix.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGnss {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The receiver's time since 1970 or 0, in µs.
    #[orbus(unit = "µs")]
    pub time_utc: u64,
    /// Latitude, in deg.
    #[orbus(unit = "deg")]
    pub latitude: f32,
    /// Longitude, in deg.
    #[orbus(unit = "deg")]
    pub longitude: f32,
    /// Height above mean sea level, in m.
    #[orbus(unit = "m")]
    pub altitude: f32,
    /// Height above the ellipsoid, in m.
    #[orbus(unit = "m")]
    pub altitude_ellipsoid: f32,
    /// Horizontal accuracy, in m.
    #[orbus(unit = "m")]
    pub eph: f32,
    /// Vertical accuracy, in m.
    #[orbus(unit = "m")]
    pub epv: f32,
    /// Horizontal dilution of precision.
    pub hdop: f32,
    /// Position dilution of precision.
    pub pdop: f32,
    /// Vertical dilution of precision.
    pub vdop: f32,
    /// Speed over ground, in m/s.
    #[orbus(unit = "m/s")]
    pub ground_speed: f32,
    /// Direction of movement, in deg.
    #[orbus(unit = "deg")]
    pub course: f32,
    /// How many satellites the fix uses.
    pub satellites_used: u32,
    /// The receiver's firmware version.
    pub firmware_ver: u32,
}
/// A GNSS receiver's fix.
pub const SENSOR_GNSS: Topic<SensorGnss> = Topic::new("sensor_gnss");

/// One satellite in view.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq)]
pub struct Satellite {
    /// Its number.
    pub svid: u32,
    /// Its elevation, in deg.
    #[orbus(unit = "deg")]
    pub elevation: u32,
    /// Its direction, where 255 is a full circle.
    pub azimuth: u32,
    /// Its signal strength, in dB-Hz.
    #[orbus(unit = "dB-Hz")]
    pub snr: u32,
    /// Its state, as the driver defines it.
    pub flags: u32,
}

/// Up to four of the satellites in view.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGnssSatellite {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// How many messages the whole list takes.
    pub count: u32,
    /// How many satellites are in view.
    pub satellites: u32,
    /// Their constellation.
    pub constellation: u32,
    /// Their carrier frequency, in Hz.
    #[orbus(unit = "Hz")]
    pub cf: f32,
    /// The satellites.
    pub info: [Satellite; 4],
}
/// The satellites in view.
pub const SENSOR_GNSS_SATELLITE: Topic<SensorGnssSatellite> = Topic::new("sensor_gnss_satellite").queue(16);

/// The raw measurement of one satellite.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGnssMeasurement {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Which fields are valid.
    pub flags: u32,
    /// The satellite's number.
    pub svid: i32,
    /// Its constellation.
    pub constellation: u32,
    /// The measurement's offset from the receiver's clock, in ns.
    #[orbus(unit = "ns")]
    pub time_offset_ns: f32,
    /// The satellite's time of week, in ns.
    #[orbus(unit = "ns")]
    pub received_sv_time_in_ns: i64,
    /// Its uncertainty, in ns.
    #[orbus(unit = "ns")]
    pub received_sv_time_uncertainty_in_ns: i64,
    /// The state of tracking.
    pub state: u32,
    /// Carrier to noise density, in dB-Hz.
    #[orbus(unit = "dB-Hz")]
    pub c_n0_dbhz: f32,
    /// The pseudorange rate, in m/s.
    #[orbus(unit = "m/s")]
    pub pseudorange_rate_mps: f32,
    /// Its uncertainty, in m/s.
    #[orbus(unit = "m/s")]
    pub pseudorange_rate_uncertainty_mps: f32,
    /// The state of the accumulated delta range.
    pub accumulated_delta_range_state: u32,
    /// The accumulated delta range, in m.
    #[orbus(unit = "m")]
    pub accumulated_delta_range_m: f32,
    /// Its uncertainty, in m.
    #[orbus(unit = "m")]
    pub accumulated_delta_range_uncertainty_m: f32,
    /// The carrier frequency, in Hz.
    #[orbus(unit = "Hz")]
    pub carrier_frequency_hz: f32,
    /// Whole carrier cycles to the satellite.
    pub carrier_cycles: i64,
    /// The carrier's phase.
    pub carrier_phase: f32,
    /// Its uncertainty.
    pub carrier_phase_uncertainty: f32,
    /// Whether reflections are present.
    pub multipath_indicator: u32,
    /// Signal strength, in dB-Hz.
    #[orbus(unit = "dB-Hz")]
    pub snr: u32,
}
/// Raw measurements.
pub const SENSOR_GNSS_MEASUREMENT: Topic<SensorGnssMeasurement> = Topic::new("sensor_gnss_measurement").queue(64);

/// The state of a receiver's clock.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGnssClock {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Which fields are valid.
    pub flags: u32,
    /// Leap seconds, in s.
    #[orbus(unit = "s")]
    pub leap_second: i32,
    /// The receiver's own clock, in ns.
    #[orbus(unit = "ns")]
    pub time_ns: i64,
    /// Its uncertainty, in ns.
    #[orbus(unit = "ns")]
    pub time_uncertainty_ns: f32,
    /// How often that clock has jumped.
    pub hw_clock_discontinuity_count: u32,
    /// Its offset from GPS time, in ns.
    #[orbus(unit = "ns")]
    pub full_bias_ns: i64,
    /// The fraction of that offset, in ns.
    #[orbus(unit = "ns")]
    pub bias_ns: f32,
    /// Its uncertainty, in ns.
    #[orbus(unit = "ns")]
    pub bias_uncertainty_ns: f32,
    /// The clock's drift, in ns/s.
    #[orbus(unit = "ns/s")]
    pub drift_nsps: f32,
    /// Its uncertainty, in ns/s.
    #[orbus(unit = "ns/s")]
    pub drift_uncertainty_nsps: f32,
}
/// A receiver's clock.
pub const SENSOR_GNSS_CLOCK: Topic<SensorGnssClock> = Topic::new("sensor_gnss_clock");

/// A geofence was crossed or changed.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGnssGeofenceEvent {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The kind of event.
    pub r#type: i32,
    /// The geofence.
    pub geofence_id: i32,
    /// Where it happened.
    pub location: SensorGnss,
    /// The time since 1970 that NuttX calls `timestamp`, in ms.
    #[orbus(unit = "ms")]
    pub timestamp_utc: i64,
    /// The result of an operation.
    pub status: i32,
    /// Which way it was crossed.
    pub transition: i32,
}
/// Geofence events.
pub const SENSOR_GNSS_GEOFENCE_EVENT: Topic<SensorGnssGeofenceEvent> =
    Topic::new("sensor_gnss_geofence_event").queue(4);
