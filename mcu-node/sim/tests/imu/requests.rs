//! Flush, self-test, calibration, range and info.

use crate::*;

#[test]
fn a_flush_publishes_a_batch_that_is_not_yet_full() {
    for (setup, part) in setups() {
        let period = u64::from(part.usual());
        let mut rig = setup.running(AT_REST, plan(part.usual(), 50 * part.usual()));
        rig.clock.advance(7 * period);
        rig.read().unwrap();
        assert_eq!(rig.accel().samples.len(), 20 * 50 + 7);
        assert!(rig.clock.now() - rig.accel().latest().timestamp < period);
    }
}

#[test]
fn the_self_test_tells_a_sound_chip_from_a_broken_one_and_leaves_it_off() {
    for (setup, _) in setups() {
        for topic in [ACCEL, GYRO] {
            let mut rig = setup.rig(AT_REST);
            assert_eq!(rig.request(topic, SELF_TEST), Ok(Payload::new()));
            rig.chip.set_self_test_failing(true);
            assert_eq!(rig.request(topic, SELF_TEST), Err(Refusal::Failed));
            assert!(!rig.chip.is_powered() && rig.accel().samples.is_empty());
        }
    }
}

#[test]
fn a_self_test_while_running_publishes_none_of_its_force_and_counts_the_gap() {
    for (setup, part) in setups() {
        for topic in [ACCEL, GYRO] {
            let mut rig = setup.running(Wobble::default(), plan(part.moderate(), 0));
            let began = rig.clock.now();
            assert_eq!(rig.request(topic, SELF_TEST), Ok(Payload::new()));
            println!("  topic {topic} takes {} µs", rig.clock.now() - began);
            rig.run(100).unwrap();
            assert!(rig.gyro().missed > 0);
            assert_accounted_for(rig.gyro(), part.moderate());
            assert_wobbles(&rig);
        }
    }
}

#[test]
fn calibration_removes_the_gyros_bias_and_misses_nothing() {
    for (setup, part) in setups() {
        let mut rig = setup.running(AT_REST, plan(part.fastest(), 0));
        let reply = rig.request(GYRO, CALIBRATE).unwrap();
        assert_eq!(reply, floats(&rig.gyro().samples[0].axes));
        rig.run(5).unwrap();
        assert_eq!((rig.gyro().latest().axes, rig.gyro().missed), ([0.0; 3], 0));
        assert_accounted_for(rig.gyro(), part.fastest());
    }
}

#[test]
fn calibration_is_refused_in_motion_and_for_the_accelerometer() {
    let turning = Reading { gyro: [0.0, 0.0, 0.5], ..AT_REST };
    let shaking = [0.03, -0.03].map(|rate| Reading { gyro: [rate; 3], ..AT_REST });
    let shaking = Recorded::new(vec![(0, shaking[0]), (5_000, shaking[1])]).unwrap();
    for (setup, _) in setups() {
        assert!(setup.rig(AT_REST).request(GYRO, CALIBRATE).is_ok());
        for mut rig in [setup.rig(turning), setup.rig(shaking.clone())] {
            assert_eq!(rig.request(GYRO, CALIBRATE), Err(Refusal::Failed));
            assert_eq!(rig.request(ACCEL, CALIBRATE), Err(Refusal::Unsupported));
            assert!(!rig.chip.is_powered());
        }
    }
}

#[test]
fn a_calibration_and_a_range_that_are_set_while_off_hold_at_the_start() {
    for (setup, part) in setups() {
        let mut rig = setup.rig(AT_REST);
        rig.request(ACCEL, set_bias(&[0.1, -0.2, 0.3])).unwrap();
        assert_eq!(rig.request(ACCEL, set_range(30.0)), Ok(floats(&[4.0 * GRAVITY])));
        rig.start(plan(part.usual(), 0)).unwrap();
        rig.run(2).unwrap();
        assert_eq!(rig.accel().step(), part.steps[ACCEL] / 4.0);
        assert_near(rig.accel().latest().axes, [-0.1, 0.2, GRAVITY - 0.3], 0.001);
    }
}

#[test]
fn a_change_of_range_scales_no_sample_wrongly() {
    for (setup, part) in setups() {
        let mut rig = setup.held_up(AT_REST, busy);
        rig.start(plan(part.fastest(), 4_000)).unwrap();
        for (topic, range) in [(ACCEL, 19.62), (GYRO, 0.1), (ACCEL, 150.0), (GYRO, 8.0)] {
            rig.run(10).unwrap();
            rig.clock.advance(2_000);
            rig.request(topic, set_range(range)).unwrap();
        }
        rig.run(10).unwrap();
        assert_eq!(rig.gyro().step(), part.steps[GYRO] / 4.0);
        assert_accounted_for(rig.accel(), part.fastest());
        for (accel, gyro) in rig.accel().samples.iter().zip(&rig.gyro().samples) {
            assert_near(accel.axes, AT_REST.accel, 0.005);
            assert_near(gyro.axes, AT_REST.gyro, 0.001);
        }
    }
}

#[test]
fn bad_payloads_are_refused() {
    for (setup, _) in setups() {
        let mut rig = setup.rig(AT_REST);
        let ranges = [0.0, -1.0, 200.0, f32::NAN].map(set_range);
        let biases = [&[1.0; 2][..], &[1.0; 4], &[0.0, f32::NAN, 0.0], &[1e9; 3]];
        for request in ranges.into_iter().chain(biases.map(set_bias)) {
            assert_eq!(rig.request(ACCEL, request), Err(Refusal::Invalid));
        }
    }
}

#[test]
fn a_bus_error_fails_a_request() {
    for (setup, _) in setups() {
        let mut rig = setup.running(AT_REST, None);
        rig.chip.set_bus_failing(true);
        assert_eq!(rig.request(ACCEL, set_range(20.0)), Err(Refusal::Failed));
        assert_eq!(rig.driver.info(ACCEL).max_range, 16.0 * GRAVITY);
    }
}

#[test]
fn the_device_info_follows_the_range() {
    for (setup, part) in setups() {
        let mut rig = setup.rig(AT_REST);
        rig.request(GYRO, set_range(4.0)).unwrap();
        let info = rig.driver.info(GYRO);
        assert_eq!((info.max_range, info.resolution), (250f32.to_radians(), part.steps[GYRO] / 8.0));
        assert_eq!([info.min_delay, info.max_delay], [part.fastest() as i32, part.slowest() as i32]);
        assert_eq!(info.name, part.name);
    }
}
