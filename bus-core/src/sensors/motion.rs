//! Inertial sensors, and what is derived from them.

use crate::{Message, Topic};

/// Specific force: at rest, the axis that points up reads +9.81.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorAccel {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Along x, in m/s².
    #[orbus(unit = "m/s²")]
    pub x: f32,
    /// Along y, in m/s².
    #[orbus(unit = "m/s²")]
    pub y: f32,
    /// Along z, in m/s².
    #[orbus(unit = "m/s²")]
    pub z: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
}
/// An accelerometer.
pub const SENSOR_ACCEL: Topic<SensorAccel> = Topic::new("sensor_accel").queue(32).depth(256);
/// Acceleration without gravity.
pub const SENSOR_LINEAR_ACCEL: Topic<SensorAccel> = Topic::new("sensor_linear_accel").queue(32).depth(256);

/// Angular rate, positive by the right-hand rule.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGyro {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// About x, in rad/s.
    #[orbus(unit = "rad/s")]
    pub x: f32,
    /// About y, in rad/s.
    #[orbus(unit = "rad/s")]
    pub y: f32,
    /// About z, in rad/s.
    #[orbus(unit = "rad/s")]
    pub z: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
}
/// A gyroscope.
pub const SENSOR_GYRO: Topic<SensorGyro> = Topic::new("sensor_gyro").queue(32).depth(256);

/// The magnetic field.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorMag {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Along x, in µT.
    #[orbus(unit = "µT")]
    pub x: f32,
    /// Along y, in µT.
    #[orbus(unit = "µT")]
    pub y: f32,
    /// Along z, in µT.
    #[orbus(unit = "µT")]
    pub z: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
    /// The accuracy, as the driver defines it.
    pub status: i32,
}
/// A magnetometer.
pub const SENSOR_MAG: Topic<SensorMag> = Topic::new("sensor_mag").queue(8);

/// Specific force with its bias left in.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorAccelUncal {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Along x, in m/s².
    #[orbus(unit = "m/s²")]
    pub x: f32,
    /// Along y, in m/s².
    #[orbus(unit = "m/s²")]
    pub y: f32,
    /// Along z, in m/s².
    #[orbus(unit = "m/s²")]
    pub z: f32,
    /// The estimated bias of x, in m/s².
    #[orbus(unit = "m/s²")]
    pub x_bias: f32,
    /// The estimated bias of y, in m/s².
    #[orbus(unit = "m/s²")]
    pub y_bias: f32,
    /// The estimated bias of z, in m/s².
    #[orbus(unit = "m/s²")]
    pub z_bias: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
}
/// An accelerometer before calibration.
pub const SENSOR_ACCEL_UNCAL: Topic<SensorAccelUncal> = Topic::new("sensor_accel_uncal").queue(32).depth(256);

/// Angular rate with its bias left in.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorGyroUncal {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// About x, in rad/s.
    #[orbus(unit = "rad/s")]
    pub x: f32,
    /// About y, in rad/s.
    #[orbus(unit = "rad/s")]
    pub y: f32,
    /// About z, in rad/s.
    #[orbus(unit = "rad/s")]
    pub z: f32,
    /// The estimated bias of x, in rad/s.
    #[orbus(unit = "rad/s")]
    pub x_bias: f32,
    /// The estimated bias of y, in rad/s.
    #[orbus(unit = "rad/s")]
    pub y_bias: f32,
    /// The estimated bias of z, in rad/s.
    #[orbus(unit = "rad/s")]
    pub z_bias: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
}
/// A gyroscope before calibration.
pub const SENSOR_GYRO_UNCAL: Topic<SensorGyroUncal> = Topic::new("sensor_gyro_uncal").queue(32).depth(256);

/// The magnetic field with its hard-iron bias left in.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorMagUncal {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Along x, in µT.
    #[orbus(unit = "µT")]
    pub x: f32,
    /// Along y, in µT.
    #[orbus(unit = "µT")]
    pub y: f32,
    /// Along z, in µT.
    #[orbus(unit = "µT")]
    pub z: f32,
    /// The estimated bias of x, in µT.
    #[orbus(unit = "µT")]
    pub x_bias: f32,
    /// The estimated bias of y, in µT.
    #[orbus(unit = "µT")]
    pub y_bias: f32,
    /// The estimated bias of z, in µT.
    #[orbus(unit = "µT")]
    pub z_bias: f32,
    /// The sensor's own temperature, in °C.
    #[orbus(unit = "°C")]
    pub temperature: f32,
    /// The accuracy, as the driver defines it.
    pub status: i32,
}
/// A magnetometer before calibration.
pub const SENSOR_MAG_UNCAL: Topic<SensorMagUncal> = Topic::new("sensor_mag_uncal").queue(8);

/// An attitude as three angles.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorOrientation {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Azimuth, in deg.
    #[orbus(unit = "deg")]
    pub x: f32,
    /// Pitch, in deg.
    #[orbus(unit = "deg")]
    pub y: f32,
    /// Roll, in deg.
    #[orbus(unit = "deg")]
    pub z: f32,
}
/// The attitude.
pub const SENSOR_ORIENTATION: Topic<SensorOrientation> = Topic::new("sensor_orientation");
/// Which way a device is held.
pub const SENSOR_DEVICE_ORIENTATION: Topic<SensorOrientation> = Topic::new("sensor_device_orientation");

/// An attitude as a unit quaternion.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorRotation {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The quaternion's x.
    pub x: f32,
    /// The quaternion's y.
    pub y: f32,
    /// The quaternion's z.
    pub z: f32,
    /// The quaternion's w.
    pub w: f32,
    /// The heading's accuracy, or -1 if unknown; in rad.
    #[orbus(unit = "rad")]
    pub status: f32,
}
/// The rotation vector.
pub const SENSOR_ROTATION: Topic<SensorRotation> = Topic::new("sensor_rotation");

/// An attitude and a position, and their change since the last sample.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorPose6dof {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The quaternion's x.
    pub x: f32,
    /// The quaternion's y.
    pub y: f32,
    /// The quaternion's z.
    pub z: f32,
    /// The quaternion's w.
    pub w: f32,
    /// The position along x, in m.
    #[orbus(unit = "m")]
    pub tx: f32,
    /// The position along y, in m.
    #[orbus(unit = "m")]
    pub ty: f32,
    /// The position along z, in m.
    #[orbus(unit = "m")]
    pub tz: f32,
    /// The x of the change in attitude.
    pub dx: f32,
    /// The y of the change in attitude.
    pub dy: f32,
    /// The z of the change in attitude.
    pub dz: f32,
    /// The w of the change in attitude.
    pub dw: f32,
    /// The change in position along x, in m.
    #[orbus(unit = "m")]
    pub dtx: f32,
    /// The change in position along y, in m.
    #[orbus(unit = "m")]
    pub dty: f32,
    /// The change in position along z, in m.
    #[orbus(unit = "m")]
    pub dtz: f32,
    /// Counts the samples.
    pub number: u64,
}
/// The pose.
pub const SENSOR_POSE_6DOF: Topic<SensorPose6dof> = Topic::new("sensor_pose_6dof");

/// A speed.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorVelocity {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The speed, in m/s.
    #[orbus(unit = "m/s")]
    pub velocity: f32,
}
/// A speed sensor.
pub const SENSOR_VELOCITY: Topic<SensorVelocity> = Topic::new("sensor_velocity");

/// An angle.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorAngle {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// The angle, in deg.
    #[orbus(unit = "deg")]
    pub angle: f32,
}
/// How far a hinge is open.
pub const SENSOR_HINGE_ANGLE: Topic<SensorAngle> = Topic::new("sensor_hinge_angle");

/// The motion that an optical tracker sees.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorOts {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// Along x, in counts.
    #[orbus(unit = "counts")]
    pub x: i32,
    /// Along y, in counts.
    #[orbus(unit = "counts")]
    pub y: i32,
}
/// An optical tracking sensor.
pub const SENSOR_OTS: Topic<SensorOts> = Topic::new("sensor_ots");

/// Steps taken.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorStepCounter {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// How many so far.
    pub steps: u32,
    /// How quickly they come.
    pub cadence: u32,
}
/// A step counter.
pub const SENSOR_STEP_COUNTER: Topic<SensorStepCounter> = Topic::new("sensor_step_counter");

/// Something that a detector has noticed.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct SensorEvent {
    /// When it was measured, in microseconds of the local clock.
    pub timestamp: u64,
    /// What, as the driver defines it.
    pub event: u32,
}
/// Any motion.
pub const SENSOR_MOTION_DETECT: Topic<SensorEvent> = Topic::new("sensor_motion_detect").queue(4);
/// Motion that suggests a change of place.
pub const SENSOR_SIGNIFICANT_MOTION: Topic<SensorEvent> = Topic::new("sensor_significant_motion").queue(4);
/// One step.
pub const SENSOR_STEP_DETECTOR: Topic<SensorEvent> = Topic::new("sensor_step_detector").queue(4);
/// A tilt.
pub const SENSOR_TILT_DETECTOR: Topic<SensorEvent> = Topic::new("sensor_tilt_detector").queue(4);
/// The gesture that wakes a device.
pub const SENSOR_WAKE_GESTURE: Topic<SensorEvent> = Topic::new("sensor_wake_gesture").queue(4);
/// The gesture that lights a screen briefly.
pub const SENSOR_GLANCE_GESTURE: Topic<SensorEvent> = Topic::new("sensor_glance_gesture").queue(4);
/// A device being picked up.
pub const SENSOR_PICKUP_GESTURE: Topic<SensorEvent> = Topic::new("sensor_pickup_gesture").queue(4);
/// A wrist turned toward the face.
pub const SENSOR_WRIST_TILT: Topic<SensorEvent> = Topic::new("sensor_wrist_tilt").queue(4);
/// A device being put on or taken off.
pub const SENSOR_OFFBODY_DETECTOR: Topic<SensorEvent> = Topic::new("sensor_offbody_detector").queue(4);
