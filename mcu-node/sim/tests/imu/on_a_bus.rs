//! The drivers under `run_sensor`.

use std::time::Duration;

use embassy_futures::select::{Either, select};
use orbus_mcu::sensors::{SENSOR_ACCEL, SENSOR_GYRO};
use orbus_mcu::{Bus, StaticBus, sleep_until};
use orbus_sim::imu::ImuModel;

use crate::clock::TestClock;
use crate::*;

fn run_beside_driver(setup: Setup, client: impl AsyncFnOnce(Bus, &TestClock, &ImuModel)) {
    let Rig { clock, chip, mut driver, .. } = setup.rig(AT_REST);
    let bus = Box::leak(Box::new(StaticBus::<65536>::new())).start("imu", b"1", clock).unwrap();
    if let Either::First(error) = clock.block_on(select(driver.run_on(bus), client(bus, clock, &chip))) {
        panic!("{error}");
    }
}

#[test]
fn a_subscriber_turns_the_chip_on_calibrates_it_and_outlasts_a_brown_out_and_bus_errors() {
    for (setup, part) in setups() {
        run_beside_driver(setup, async |bus, clock, chip| {
            let mut gyro = bus.subscribe(SENSOR_GYRO).unwrap();
            gyro.set_frequency(200).unwrap();
            assert!((gyro.recv_async().await.unwrap().x - AT_REST.gyro[0]).abs() < 0.001);
            assert_eq!(chip.output_rate_hz(), Some(1e6 / part.moderate() as f32));

            gyro.request_async(&CALIBRATE, Duration::from_secs(1)).await.unwrap();
            chip.brown_out();
            for _ in 0..10 {
                while gyro.try_recv().unwrap().is_some() {}
                let sample = gyro.recv_async().await.unwrap();
                assert_eq!([sample.x, sample.y, sample.z], [0.0; 3]);
                chip.set_bus_failing(true);
                sleep_until(clock, clock.now() + 50_000).await;
                chip.set_bus_failing(false);
            }

            gyro.recv_async().await.unwrap();
            drop(gyro);
            sleep_until(clock, clock.now() + 1_000).await;
            assert!(!chip.is_powered());
        });
    }
}

#[test]
fn a_subscriber_without_an_interval_gets_the_default_rate_or_a_faster_one() {
    for (setup, part) in setups() {
        run_beside_driver(setup, async |bus, clock, chip| {
            let _every_sample = bus.subscribe(SENSOR_GYRO).unwrap();
            let mut other = bus.subscribe(SENSOR_ACCEL).unwrap();
            for (hertz, period) in [(50, part.usual()), (1_600, part.periods[7])] {
                other.set_frequency(hertz).unwrap();
                sleep_until(clock, clock.now() + 200_000).await;
                assert_eq!(chip.output_rate_hz(), Some(1e6 / period as f32));
            }
        });
    }
}
