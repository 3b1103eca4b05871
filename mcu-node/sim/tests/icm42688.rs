//! The ICM-42688-P driver against the model of the chip.

mod icm42688_rig;

use std::sync::{Arc, Mutex};

use icm42688_rig::{ACCEL, Delay, Error, GYRO, Rig, Topic, busy};
use orbus_mcu::icm42688::{Icm42688, RegisterBus, SET_RANGE, SpiRegisters};
use orbus_mcu::{Clock, Payload, Plan, Refusal, Request, RequestKind, Sensor};
use orbus_sim::icm42688::BusFault;
use orbus_sim::motion::{GRAVITY, Motion, Reading, Recorded, Wobble};
use rand::Rng;

const EVERY_SAMPLE: Plan = Plan { interval: None, every_sample: true, latency: 0, max_batch: 64 };
const AT_REST: Reading = Reading { accel: [0.0, 0.0, GRAVITY], gyro: [0.02, -0.01, 0.005], temperature: 25.0 };
const SELF_TEST: Request = Request::new(RequestKind::SelfTest);
const CALIBRATE: Request = Request::new(RequestKind::Calibrate);

fn plan(interval: u32, latency: u32) -> Plan {
    Plan { interval: Some(interval), every_sample: false, latency, ..EVERY_SAMPLE }
}

fn running(motion: impl Motion + 'static, plan: Plan) -> Rig {
    let mut rig = Rig::new(motion);
    rig.start(plan).unwrap();
    rig.run(20).unwrap();
    rig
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
fn assert_accounted_for(topic: &Topic, period: u64) {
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

mod values {
    use super::*;

    #[test]
    fn follow_the_known_motion() {
        let mut rig = running(Wobble::default(), EVERY_SAMPLE);
        rig.run(8_000).unwrap();
        assert_eq!((rig.accel().samples.len(), rig.accel().missed), (8_020, 0));
        for (accel, gyro) in rig.accel().samples.iter().zip(&rig.gyro().samples) {
            let truth = Wobble::default().at(accel.timestamp);
            assert_eq!(accel.timestamp, gyro.timestamp);
            assert_near(accel.axes, truth.accel, rig.accel().step() * 0.6);
            assert_near(gyro.axes, truth.gyro, rig.gyro().step() * 0.6);
            assert!((accel.temperature - truth.temperature).abs() < 0.25);
        }
    }

    #[test]
    fn follow_a_recording() {
        let reading = |n: u64| Reading { accel: [n as f32, -0.3, -9.6], ..AT_REST };
        let recording = Recorded::new((0..10).map(|n| (4_000 * n, reading(n))).collect()).unwrap();
        let mut rig = running(recording.clone(), EVERY_SAMPLE);
        rig.run(100).unwrap();
        for sample in &rig.accel().samples {
            assert_near(sample.axes, recording.at(sample.timestamp + 100).accel, rig.accel().step() / 2.0);
        }
    }

    #[test]
    fn stay_negative_up_to_full_scale() {
        let reading = Reading { accel: [-0.01, -100.0, -500.0], gyro: [-0.002, -20.0, -99.0], temperature: -20.0 };
        let rig = running(reading, EVERY_SAMPLE);
        assert_near(rig.accel().latest().axes, [-0.01, -100.0, -16.0 * GRAVITY], 0.01);
        assert_near(rig.gyro().latest().axes, [-0.002, -20.0, -2000f32.to_radians()], 0.003);
        assert!((rig.gyro().latest().temperature + 20.0).abs() < 0.25);
        let (step, offset) = rig.gyro().scales[3];
        assert_eq!(rig.gyro().latest().temperature, -93.0 * step + offset);
    }

    #[test]
    fn never_include_the_no_data_marker() {
        let mut rig = running(AT_REST, EVERY_SAMPLE);
        rig.chip.set_gyro_silent(true);
        rig.run(7).unwrap();
        rig.chip.set_gyro_silent(false);
        rig.run(3).unwrap();
        assert_eq!((rig.accel().samples.len(), rig.accel().missed), (30, 0));
        assert_eq!((rig.gyro().samples.len(), rig.gyro().missed), (23, 7));
        for sample in &rig.gyro().samples {
            assert_near(sample.axes, AT_REST.gyro, rig.gyro().step());
        }
    }
}

mod times {
    use super::*;

    const PLANS: [(u32, u32); 6] =
        [(125, 4_000), (1_000, 0), (1_000, 32_000), (20_000, 0), (80_000, 0), (80_000, 3_000_000)];

    #[test]
    fn are_true_and_even_whatever_the_oscillator_and_the_batch() {
        for ppm in [0, 20_000, -20_000, 137] {
            for (interval, latency) in PLANS {
                let truth = TrueTimes::default();
                let mut rig = Rig::new(truth.clone());
                rig.chip.set_oscillator_error_ppm(ppm);
                rig.start(plan(interval, latency)).unwrap();
                rig.run(7_000).unwrap();

                let period = f64::from(interval) / (1.0 + f64::from(ppm) / 1e6);
                let errors = rig.accel().intervals().map(|interval| (interval as f64 - period).abs());
                let (unevenness, error) = (errors.fold(0.0, f64::max), truth.worst_error(rig.accel()));
                let case = format!("{ppm} ppm, {interval} µs, latency {latency}: {error} and {unevenness:.2} µs");
                println!("{case}");
                assert!(error <= 20 && unevenness <= 1.5 && rig.accel().missed == 0, "{case}");
            }
        }
    }

    #[test]
    fn do_not_suffer_from_a_busy_processor() {
        for (interval, latency) in PLANS {
            let truth = TrueTimes::default();
            let mut rig = Rig::held_up(truth.clone(), busy);
            rig.chip.set_oscillator_error_ppm(-20_000);
            rig.start(plan(interval, latency)).unwrap();
            rig.run(10_000).unwrap();

            let period = f64::from(interval) / 0.98;
            let errors = rig.accel().intervals().map(|interval| (interval as f64 - period).abs());
            let (unevenness, error) = (errors.fold(0.0, f64::max), truth.worst_error(rig.accel()));
            let case = format!("{interval} µs, latency {latency}: {error} and {unevenness:.2} µs");
            println!("{case}");
            assert!(error <= 50 && rig.accel().missed == 0, "{case}");
            assert!(unevenness <= 1.5f64.max(period * 1e-4), "{case}");
        }
    }

    #[test]
    fn follow_an_oscillator_that_drifts() {
        let truth = TrueTimes::default();
        let mut rig = running(truth.clone(), plan(1_000, 16_000));
        for step in 0..100 {
            rig.chip.set_oscillator_error_ppm(step * 5);
            rig.run(100).unwrap();
        }
        assert!(truth.worst_error(rig.accel()) <= 50);
    }
}

mod plans {
    use super::*;

    #[test]
    fn the_chip_is_on_only_between_start_and_stop() {
        let mut rig = Rig::new(AT_REST);
        for _ in 0..2 {
            assert_eq!((rig.chip.is_powered(), rig.chip.output_rate_hz()), (false, None));
            rig.start(EVERY_SAMPLE).unwrap();
            rig.run(5).unwrap();
            assert_eq!((rig.chip.is_powered(), rig.chip.output_rate_hz()), (true, Some(1000.0)));
            rig.stop().unwrap();
        }
        assert_eq!((rig.accel().samples.len(), rig.accel().missed), (10, 0));
    }

    #[test]
    fn a_new_driver_stops_a_chip_that_was_left_on() {
        let rig = running(AT_REST, EVERY_SAMPLE);
        let mut driver = Icm42688::new(rig.chip.spi(), rig.chip.interrupt_pin(), Delay(rig.clock));
        rig.clock.block_on(driver.stop()).unwrap();
        assert!(!rig.chip.is_powered());
    }

    #[test]
    fn the_rate_is_the_slowest_that_serves() {
        let mut rig = Rig::new(AT_REST);
        let mut rate = |interval, every_sample| {
            rig.start(Plan { every_sample, ..plan(interval, 0) }).unwrap();
            rig.chip.output_rate_hz().unwrap()
        };
        let intervals = [u32::MAX, 79_999, 20_000, 10_000, 5_000, 4_999, 1_000, 999, 250, 125, 0];
        let rates = [12.5, 25.0, 50.0, 100.0, 200.0, 500.0, 1e3, 2e3, 4e3, 8e3, 8e3];
        assert_eq!(intervals.map(|interval| rate(interval, false)), rates);
        assert_eq!([rate(20_000, true), rate(500, true)], [1e3, 2e3]);
    }

    #[test]
    fn a_batch_follows_the_latency_and_the_largest_batch() {
        for (latency, max_batch, size) in
            [(0, 64, 1), (10_500, 64, 10), (50_000, 8, 8), (u32::MAX, 999, 64), (9_000, 0, 1)]
        {
            let rig = running(AT_REST, Plan { max_batch, ..plan(1_000, latency) });
            assert!(!rig.accel().samples.is_empty());
            for batch in rig.accel().samples.chunk_by(|a, b| a.published_at == b.published_at) {
                assert_eq!(batch.len(), size);
                assert!(batch[0].published_at - batch[0].timestamp <= u64::from(latency).max(20));
            }
        }
    }

    #[test]
    fn a_change_loses_no_sample_and_leaves_no_gap() {
        let truth = TrueTimes::default();
        let mut rig = Rig::held_up(truth.clone(), busy);
        rig.chip.set_oscillator_error_ppm(20_000);
        let choices = [(1_000, 0), (1_000, 30_000), (125, 2_000), (80_000, 400_000), (5_000, 0)];
        for (old, new) in choices.iter().flat_map(|&old| choices.map(|new| (old, new))) {
            rig.start(plan(old.0, old.1)).unwrap();
            rig.run(100).unwrap();
            let before = rig.accel().samples.len() - 1;
            rig.clock.advance(u64::from(old.0) * 5 / 2);
            rig.start(plan(new.0, new.1)).unwrap();
            rig.run(100).unwrap();
            let longest = rig.accel().intervals().skip(before).max().unwrap();
            assert!(longest <= old.0.max(new.0).into(), "{longest} µs from {old:?} to {new:?}");
        }
        assert_eq!(rig.accel().missed, 0);
        assert!(truth.worst_error(rig.accel()) <= 50);
    }
}

mod faults {
    use super::*;

    #[test]
    fn an_overflow_is_counted_exactly() {
        for (period, pause) in [(1_000, 129_000), (1_000, 3_333_333), (125, 50_000), (80_000, 600_000_000)] {
            let mut rig = running(Wobble::default(), plan(period, 0));
            let lost_in_start_up = rig.chip.lost_packets();
            rig.clock.advance(pause);
            rig.run(100).unwrap();
            let lost = rig.chip.lost_packets() - lost_in_start_up;
            assert!(lost > 0);
            assert_eq!([rig.accel().missed, rig.gyro().missed], [lost; 2]);
            assert_accounted_for(rig.accel(), period.into());
            for sample in &rig.accel().samples {
                assert_near(sample.axes, Wobble::default().at(sample.timestamp).accel, 0.01);
            }
        }
    }

    #[test]
    fn an_overflow_before_the_first_read_is_counted() {
        let mut rig = Rig::new(AT_REST);
        rig.start(EVERY_SAMPLE).unwrap();
        rig.clock.advance(2_000_000);
        rig.read().unwrap();
        assert_eq!((rig.accel().samples.len(), rig.accel().missed), (128, 2_000 - 128));
    }

    #[test]
    fn a_halt_in_mid_read_gives_no_wrong_time() {
        let mut rig = Rig::held_up(Wobble::default(), |random| if random.random_ratio(1, 300) { 900_000 } else { 0 });
        rig.start(plan(1_000, 40_000)).unwrap();
        rig.run(60_000).unwrap();
        assert!(rig.accel().missed > 10_000);
        assert_accounted_for(rig.accel(), 1_000);
        for sample in &rig.accel().samples {
            assert_near(sample.axes, Wobble::default().at(sample.timestamp).accel, 0.01);
        }
    }

    #[test]
    fn another_chip_is_refused() {
        let mut rig = Rig::new(AT_REST);
        rig.chip.set_identity(0x6c);
        assert_eq!(rig.start(EVERY_SAMPLE), Err(Error::WrongIdentity(0x6c)));
        assert_eq!(rig.run(1), Err(Error::NotStarted));
        assert!(!rig.chip.is_powered());
    }

    #[test]
    fn a_bus_error_at_any_step_of_the_set_up_is_an_error_and_the_next_start_works() {
        let starts_within = |transactions| {
            let mut rig = Rig::new(AT_REST);
            rig.chip.fail_bus_after(transactions);
            let result = rig.start(EVERY_SAMPLE);
            rig.chip.set_bus_failing(false);
            if let Err(error) = result {
                assert_eq!(error, Error::Bus(BusFault));
                rig.start(EVERY_SAMPLE).unwrap();
            }
            rig.run(5).unwrap();
            assert_eq!(rig.gyro().samples.len(), 5);
            result.is_ok()
        };
        assert!((0..100).position(|count| starts_within(count as u32)).unwrap() > 30);
    }

    #[test]
    fn a_setting_that_does_not_take_is_an_error() {
        for ignored in [0x14, 0x16, 0x4c, 0x4d, 0x4e, 0x4f, 0x50, 0x54, 0x5f, 0x60, 0x64, 0x65] {
            let mut rig = Rig::new(AT_REST);
            rig.chip.ignore_writes_to(Some(ignored));
            let result = rig.start(plan(5_000, 0));
            assert!(matches!(result, Err(Error::SettingLost { address, .. }) if address == ignored), "{result:?}");
            assert!(!rig.chip.is_powered());
        }
        let mut rig = Rig::new(AT_REST);
        rig.chip.ignore_writes_to(Some(0x4b));
        assert_eq!(rig.start(EVERY_SAMPLE), Err(Error::CounterStopped));
    }

    #[test]
    fn a_brown_out_is_an_error_and_the_next_start_works() {
        let mut rig = running(AT_REST, EVERY_SAMPLE);
        rig.chip.brown_out();
        assert_eq!(rig.run(500), Err(Error::UnexpectedReset));
        rig.start(EVERY_SAMPLE).unwrap();
        rig.run(10).unwrap();
        assert_eq!(rig.accel().samples.len(), 30);
    }

    #[test]
    fn a_chip_that_falls_silent_is_an_error() {
        let turned_off_behind_the_drivers_back = || {
            let rig = running(AT_REST, EVERY_SAMPLE);
            rig.clock.block_on(SpiRegisters(rig.chip.spi()).write(0x4e, &[0])).unwrap();
            rig
        };
        assert_eq!(turned_off_behind_the_drivers_back().run(500), Err(Error::NoInterrupt));

        let mut rig = turned_off_behind_the_drivers_back();
        rig.clock.advance(200_000);
        assert_eq!(rig.read(), Err(Error::NoSamples));
    }
}

mod requests {
    use super::*;

    #[test]
    fn a_flush_publishes_a_batch_that_is_not_yet_full() {
        let mut rig = running(AT_REST, plan(1_000, 50_000));
        rig.clock.advance(7_000);
        rig.read().unwrap();
        assert_eq!(rig.accel().samples.len(), 57);
        assert!(rig.clock.now() - rig.accel().latest().timestamp < 1_000);
    }

    #[test]
    fn the_self_test_tells_a_sound_chip_from_a_broken_one_and_leaves_it_off() {
        for topic in [ACCEL, GYRO] {
            let mut rig = Rig::new(AT_REST);
            assert_eq!(rig.request(topic, SELF_TEST), Ok(Payload::new()));
            rig.chip.set_self_test_failing(true);
            assert_eq!(rig.request(topic, SELF_TEST), Err(Refusal::Failed));
            assert!(!rig.chip.is_powered() && rig.accel().samples.is_empty());
        }
    }

    #[test]
    fn a_self_test_while_running_publishes_none_of_its_force_and_counts_the_gap() {
        for topic in [ACCEL, GYRO] {
            let mut rig = running(Wobble::default(), plan(5_000, 0));
            assert_eq!(rig.request(topic, SELF_TEST), Ok(Payload::new()));
            rig.run(100).unwrap();
            assert!(rig.gyro().missed > 0);
            assert_accounted_for(rig.gyro(), 5_000);
            for (accel, gyro) in rig.accel().samples.iter().zip(&rig.gyro().samples) {
                let truth = Wobble::default().at(accel.timestamp);
                assert_near(accel.axes, truth.accel, 0.01);
                assert_near(gyro.axes, truth.gyro, 0.01);
            }
        }
    }

    #[test]
    fn calibration_removes_the_gyros_bias_and_misses_nothing() {
        let mut rig = running(AT_REST, plan(125, 0));
        let reply = rig.request(GYRO, CALIBRATE).unwrap();
        assert_eq!(reply, floats(&rig.gyro().samples[0].axes));
        rig.run(5).unwrap();
        assert_eq!((rig.gyro().latest().axes, rig.gyro().missed), ([0.0; 3], 0));
        assert_accounted_for(rig.gyro(), 125);
    }

    #[test]
    fn calibration_is_refused_in_motion_and_for_the_accelerometer() {
        let turning = Reading { gyro: [0.0, 0.0, 0.5], ..AT_REST };
        let shaking = [0.03, -0.03].map(|rate| Reading { gyro: [rate; 3], ..AT_REST });
        let shaking = Recorded::new(vec![(0, shaking[0]), (5_000, shaking[1])]).unwrap();
        for mut rig in [Rig::new(turning), Rig::new(shaking)] {
            assert_eq!(rig.request(GYRO, CALIBRATE), Err(Refusal::Failed));
            assert_eq!(rig.request(ACCEL, CALIBRATE), Err(Refusal::Unsupported));
            assert!(!rig.chip.is_powered());
        }
    }

    #[test]
    fn a_calibration_and_a_range_that_are_set_while_off_hold_at_the_start() {
        let mut rig = Rig::new(AT_REST);
        rig.request(ACCEL, set_bias(&[0.1, -0.2, 0.3])).unwrap();
        assert_eq!(rig.request(ACCEL, set_range(30.0)), Ok(floats(&[4.0 * GRAVITY])));
        rig.start(EVERY_SAMPLE).unwrap();
        rig.run(2).unwrap();
        assert_eq!(rig.accel().step(), GRAVITY / 8192.0);
        assert_near(rig.accel().latest().axes, [-0.1, 0.2, GRAVITY - 0.3], 0.001);
    }

    #[test]
    fn a_change_of_range_scales_no_sample_wrongly() {
        let mut rig = Rig::held_up(AT_REST, busy);
        rig.start(plan(125, 4_000)).unwrap();
        for (topic, range) in [(ACCEL, 19.62), (GYRO, 0.1), (ACCEL, 150.0), (GYRO, 8.0)] {
            rig.run(10).unwrap();
            rig.clock.advance(2_000);
            rig.request(topic, set_range(range)).unwrap();
        }
        rig.run(10).unwrap();
        assert_eq!(rig.gyro().step(), 500f32.to_radians() / 32768.0);
        assert_accounted_for(rig.accel(), 125);
        for (accel, gyro) in rig.accel().samples.iter().zip(&rig.gyro().samples) {
            assert_near(accel.axes, AT_REST.accel, 0.005);
            assert_near(gyro.axes, AT_REST.gyro, 0.001);
        }
    }

    #[test]
    fn bad_payloads_are_refused() {
        let mut rig = Rig::new(AT_REST);
        let ranges = [0.0, -1.0, 200.0, f32::NAN].map(set_range);
        let biases = [&[1.0; 2][..], &[1.0; 4], &[0.0, f32::NAN, 0.0], &[1e9; 3]];
        for request in ranges.into_iter().chain(biases.map(set_bias)) {
            assert_eq!(rig.request(ACCEL, request), Err(Refusal::Invalid));
        }
    }

    #[test]
    fn a_bus_error_fails_a_request() {
        let mut rig = running(AT_REST, EVERY_SAMPLE);
        rig.chip.set_bus_failing(true);
        assert_eq!(rig.request(ACCEL, set_range(20.0)), Err(Refusal::Failed));
        assert_eq!(rig.driver.info(ACCEL).max_range, 16.0 * GRAVITY);
    }

    #[test]
    fn the_device_info_follows_the_range() {
        let mut rig = Rig::new(AT_REST);
        rig.request(GYRO, set_range(4.0)).unwrap();
        let info = rig.driver.info(GYRO);
        assert_eq!((info.max_range, info.resolution), (250f32.to_radians(), 250f32.to_radians() / 32768.0));
        assert_eq!(info.name, "ICM-42688-P");
    }
}

mod on_a_bus {
    use std::time::Duration;

    use embassy_futures::select::{Either, select};
    use orbus_mcu::sensors::SENSOR_GYRO;
    use orbus_mcu::{StaticBus, run_sensor, sleep_until};

    use super::*;

    #[test]
    fn a_subscriber_turns_the_chip_on_calibrates_it_and_outlasts_a_brown_out() {
        static BUS: StaticBus<65536> = StaticBus::new();
        let Rig { clock, chip, mut driver, .. } = Rig::new(AT_REST);
        let bus = BUS.start("imu", b"1", clock).unwrap();
        let client = async {
            let mut gyro = bus.subscribe(SENSOR_GYRO).unwrap();
            gyro.set_frequency(200).unwrap();
            assert!((gyro.recv_async().await.unwrap().x - AT_REST.gyro[0]).abs() < 0.001);
            assert_eq!(chip.output_rate_hz(), Some(200.0));

            gyro.request_async(&CALIBRATE, Duration::from_secs(1)).await.unwrap();
            chip.brown_out();
            while gyro.try_recv().unwrap().is_some() {}
            let sample = gyro.recv_async().await.unwrap();
            assert_eq!([sample.x, sample.y, sample.z], [0.0; 3]);

            drop(gyro);
            sleep_until(clock, clock.now() + 1_000).await;
            assert!(!chip.is_powered());
        };
        if let Either::First(Err(error)) = clock.block_on(select(run_sensor(&bus, &mut driver), client)) {
            panic!("{error}");
        }
    }
}

/// What the model does for drivers that use the chip in other ways than ours.
mod model {
    use super::*;

    fn write(rig: &Rig, settings: &[(u8, u8)]) {
        for &(address, value) in settings {
            rig.clock.block_on(SpiRegisters(rig.chip.spi()).write(address, &[value])).unwrap();
        }
    }

    fn read<const N: usize>(rig: &Rig, address: u8) -> [u8; N] {
        let mut bytes = [0; N];
        rig.clock.block_on(SpiRegisters(rig.chip.spi()).read(address, &mut bytes)).unwrap();
        bytes
    }

    #[test]
    fn a_reset_takes_a_millisecond_and_restores_the_defaults() {
        let rig = Rig::new(AT_REST);
        write(&rig, &[(0x4f, 0x23), (0x11, 1)]);
        assert_eq!(read(&rig, 0x75), [0]);
        rig.clock.advance(1_000);
        assert_eq!([0x75, 0x4f, 0x2d, 0x2d].map(|address| read(&rig, address)), [[0x47], [0x06], [0x10], [0]]);
    }

    #[test]
    fn each_sensor_gives_the_no_data_marker_until_it_has_started_up() {
        let rig = Rig::new(AT_REST);
        write(&rig, &[(0x4e, 0x0f)]);
        let accel_and_gyro_z = [5_000, 10_000, 20_000].map(|micros| {
            rig.clock.advance(micros);
            [0x23, 0x29].map(|address| i16::from_be_bytes(read(&rig, address)))
        });
        assert_eq!(accel_and_gyro_z, [[i16::MIN, i16::MIN], [2048, i16::MIN], [2048, 5]]);
    }

    #[test]
    fn a_fifo_that_stops_when_full_keeps_the_oldest_and_counts_the_rest() {
        let rig = Rig::new(AT_REST);
        write(&rig, &[(0x5f, 0x07), (0x16, 0x80), (0x4e, 0x0f)]);
        rig.clock.advance(1_000_000);
        assert_eq!(u16::from_be_bytes(read(&rig, 0x2e)), 2048);
        assert_eq!(u16::from_le_bytes(read(&rig, 0x6c)), 1_000 - 128);
        let [header, .., stamp_high, stamp_low] = read::<16>(&rig, 0x30);
        assert_eq!((header, u16::from_be_bytes([stamp_high, stamp_low])), (0x68, 1_000 * 30 / 32));
    }
}
