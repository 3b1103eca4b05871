//! The topics that a program can publish by name alone: those on the bus, and the standard sensors.

use crate::{Bus, Definition, Error, Instance, sensors};

macro_rules! definitions {
    ($($topic:ident)*) => { &[$(sensors::$topic.definition()),*] };
}

/// `orbus-core` has no such list, so that firmware pays only for those that it uses.
const STANDARD: &[Definition] = definitions! {
    SENSOR_HRATE SENSOR_HBEAT SENSOR_ECG SENSOR_IMPD SENSOR_PPGD SENSOR_PPGQ SENSOR_ENG SENSOR_BARO SENSOR_TEMP
    SENSOR_AMBIENT_TEMP SENSOR_HUMI SENSOR_LIGHT SENSOR_IR SENSOR_UV SENSOR_RGB SENSOR_PROX SENSOR_NOISE SENSOR_CO2
    SENSOR_HCHO SENSOR_TVOC SENSOR_PM1P0 SENSOR_PM25 SENSOR_PM10 SENSOR_DUST SENSOR_GAS SENSOR_PH SENSOR_FORCE
    SENSOR_HALL SENSOR_CAP SENSOR_GNSS SENSOR_GNSS_SATELLITE SENSOR_GNSS_MEASUREMENT SENSOR_GNSS_CLOCK
    SENSOR_GNSS_GEOFENCE_EVENT SENSOR_ACCEL SENSOR_LINEAR_ACCEL SENSOR_GYRO SENSOR_MAG SENSOR_ACCEL_UNCAL
    SENSOR_GYRO_UNCAL SENSOR_MAG_UNCAL SENSOR_ORIENTATION SENSOR_DEVICE_ORIENTATION SENSOR_ROTATION SENSOR_POSE_6DOF
    SENSOR_VELOCITY SENSOR_HINGE_ANGLE SENSOR_OTS SENSOR_STEP_COUNTER SENSOR_MOTION_DETECT SENSOR_SIGNIFICANT_MOTION
    SENSOR_STEP_DETECTOR SENSOR_TILT_DETECTOR SENSOR_WAKE_GESTURE SENSOR_GLANCE_GESTURE SENSOR_PICKUP_GESTURE
    SENSOR_WRIST_TILT SENSOR_OFFBODY_DETECTOR
};

/// A name that tools only wait for has a placeholder for a type, which holds nothing but the timestamp.
pub fn has_type(found: &Instance) -> bool {
    found.origin.is_some() || found.schema.size() > size_of::<u64>()
}

impl Bus {
    /// Shows `look` the definitions on the bus, and then those of the standard sensor topics that it lacks.
    ///
    /// `look` also learns whether a definition is a leftover: its publisher has gone, and the next may replace it.
    /// A standard topic prevails over a leftover of its name that has no subscriber.
    pub fn for_each_definition(&self, mut look: impl FnMut(Definition, bool)) -> Result<(), Error> {
        let mut lacking = STANDARD.to_vec();
        self.for_each_instance(|found| {
            let is_left = found.origin.is_some() && found.state.publishers == 0;
            let is_standard = STANDARD.iter().any(|standard| standard.name == found.topic);
            if has_type(&found) && !(is_standard && is_left && found.state.demand.subscribers == 0) {
                let (instance, settings) = (found.instance, found.settings);
                let definition = Definition::new(found.topic, found.schema.as_bytes());
                look(Definition { instance, settings, ..definition }, is_left && !is_standard);
                lacking.retain(|standard| standard.name != found.topic);
            }
        })?;
        lacking.into_iter().for_each(|standard| look(standard, false));
        Ok(())
    }
}

#[test]
fn the_list_has_every_standard_topic() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../bus-core/src/sensors")).unwrap();
    let code: String = folder.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let mut declared: Vec<_> = code.split("Topic::new(\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    declared.retain(|name| !STANDARD.iter().any(|topic| topic.name == *name));
    assert_eq!(declared, [""; 0]);
}
