//! The values of samples.

use crate::*;

#[test]
fn follow_the_known_motion() {
    for (setup, _) in setups() {
        let mut rig = setup.running(Wobble::default(), None);
        rig.run_batches(8_000).unwrap();
        assert_eq!((rig.accel().samples.len(), rig.gyro().samples.len(), rig.accel().missed), (8_020, 8_020, 0));
        assert_wobbles(&rig);
        for sample in &rig.accel().samples {
            assert!((sample.temperature - Wobble::default().at(sample.timestamp).temperature).abs() < 0.25);
        }
    }
}

#[test]
fn follow_a_recording() {
    let reading = |n: u64| Reading { accel: [n as f32, -0.3, -9.6], ..AT_REST };
    let recording = Recorded::new((0..10).map(|n| (4_000 * n, reading(n))).collect()).unwrap();
    for (setup, _) in setups() {
        let mut rig = setup.running(recording.clone(), None);
        rig.run(100).unwrap();
        for sample in &rig.accel().samples {
            assert_near(sample.axes, recording.at(sample.timestamp + 100).accel, rig.accel().step() / 2.0);
        }
    }
}

#[test]
fn keep_their_sign_up_to_full_scale() {
    for (setup, part) in setups() {
        for sign in [-1.0, 1.0] {
            let [accel, gyro] = [[500.0, 0.01, 100.0], [99.0, 0.002, 20.0]].map(|axes| axes.map(|axis| sign * axis));
            let rig = setup.running(Reading { accel, gyro, temperature: -20.0 }, None);
            for (topic, [_, y, z], step) in
                [(rig.accel(), accel, part.steps[ACCEL]), (rig.gyro(), gyro, part.steps[GYRO])]
            {
                let [x_found, y_found, z_found] = topic.latest().axes;
                assert!((32_763.9..32_768.1).contains(&(x_found / step * sign)));
                assert_near([0.0, y_found, z_found], [0.0, y, z], step * 0.51);
            }
            let (step, offset) = rig.gyro().scales[3];
            assert_eq!((step, offset), (part.temperature_step, 25.0));
            assert_eq!(rig.gyro().latest().temperature, (-45.0 / step).round() * step + offset);
        }
    }
}

#[test]
fn are_right_in_every_range() {
    let reading = Reading { accel: [-18.0, 3.0, 9.0], gyro: [0.25, -0.2, 0.1], ..AT_REST };
    for (setup, part) in setups() {
        let mut rig = setup.running(reading, None);
        for (topic, widest, truth) in
            [(ACCEL, 16.0 * GRAVITY, reading.accel), (GYRO, 2000f32.to_radians(), reading.gyro)]
        {
            for divisor in (0..part.ranges[topic]).map(|halvings| f32::from(1u8 << halvings)) {
                assert_eq!(rig.request(topic, set_range(widest / divisor)), Ok(floats(&[widest / divisor])));
                rig.run_batches(1).unwrap();
                let published = [rig.accel(), rig.gyro()][topic];
                assert_eq!(published.step(), part.steps[topic] / divisor);
                assert_near(published.latest().axes, truth, published.step() * 0.51);
            }
        }
    }
}

#[test]
fn never_include_the_no_data_marker() {
    for (setup, _) in setups() {
        let mut rig = setup.running(AT_REST, None);
        rig.chip.set_gyro_silent(true);
        rig.run_batches(7).unwrap();
        rig.chip.set_gyro_silent(false);
        rig.run_batches(3).unwrap();
        assert_eq!((rig.accel().samples.len(), rig.accel().missed), (30, 0));
        assert_eq!((rig.gyro().samples.len(), rig.gyro().missed), (23, 7));
        for sample in &rig.gyro().samples {
            assert_near(sample.axes, AT_REST.gyro, rig.gyro().step());
        }
    }
}
