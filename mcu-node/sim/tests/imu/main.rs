//! The IMU drivers. What they share is tested for every chip on every bus, against the chips' models.

mod clock;
mod faults;
mod icm42688;
mod literal;
mod on_a_bus;
mod plans;
mod recorder;
mod requests;
mod rig;
mod setups;
mod slow_i2c;
mod times;
mod values;

use std::sync::{Arc, Mutex};

use orbus_mcu::imu::SET_RANGE;
use orbus_mcu::{Clock, Payload, Plan, Refusal, Request, RequestKind};
use orbus_sim::imu::BusFault;
use orbus_sim::motion::{GRAVITY, Motion, Reading, Recorded, Wobble};
use recorder::Topic;
use rig::{ACCEL, Error, GYRO, Rig};
use setups::{ICM42688, LSM6DSO, Setup, Wiring, busy, setups};

const AT_REST: Reading = Reading { accel: [0.0, 0.0, GRAVITY], gyro: [0.02, -0.01, 0.005], temperature: 25.0 };
const SELF_TEST: Request = Request::new(RequestKind::SelfTest);
const CALIBRATE: Request = Request::new(RequestKind::Calibrate);

fn plan(interval: u32, latency: u32) -> Plan {
    Plan { interval, latency, max_batch: 64 }
}

fn floats(values: &[f32]) -> Payload {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn set_range(range: f32) -> Request {
    Request { kind: SET_RANGE, payload: floats(&[range]) }
}

fn set_bias(bias: &[f32]) -> Request {
    Request { kind: RequestKind::SetCalibration, payload: floats(bias) }
}

#[track_caller]
fn assert_near(found: [f32; 3], expected: [f32; 3], tolerance: f32) {
    let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(near, "{found:?} is not within {tolerance} of {expected:?}");
}

/// Every period from the first sample to the last was either published or counted as missed.
#[track_caller]
fn assert_accounted_for(topic: &Topic, period: u32) {
    let period = u64::from(period);
    let span = topic.latest().timestamp - topic.samples[0].timestamp;
    assert_eq!(topic.samples.len() as u64 + topic.missed, (span + period / 2) / period + 1);
}

/// Notes the true time of every sample that the chip takes.
#[derive(Clone, Default)]
struct TrueTimes(Arc<Mutex<Vec<u64>>>);

impl Motion for TrueTimes {
    fn at(&self, micros: u64) -> Reading {
        self.0.lock().unwrap().push(micros);
        AT_REST
    }
}

impl TrueTimes {
    /// The largest error of a timestamp. A lost or repeated sample shows as a whole period.
    fn worst_error(&self, topic: &Topic) -> u64 {
        let times = self.0.lock().unwrap();
        let first = times.partition_point(|&time| time + 60 < topic.samples[0].timestamp);
        assert!(times.len() - first >= topic.samples.len());
        let pairs = topic.samples.iter().zip(&times[first..]);
        pairs.map(|(sample, &time)| sample.timestamp.abs_diff(time)).max().unwrap()
    }
}

/// Every sample is what [`Wobble`] was at its time.
#[track_caller]
fn assert_wobbles(rig: &Rig) {
    for (accel, gyro) in rig.accel().samples.iter().zip(&rig.gyro().samples) {
        let truth = Wobble::default().at(accel.timestamp);
        assert_eq!(accel.timestamp, gyro.timestamp);
        assert_near(accel.axes, truth.accel, rig.accel().step() * 0.6);
        assert_near(gyro.axes, truth.gyro, rig.gyro().step() * 0.6);
    }
}
