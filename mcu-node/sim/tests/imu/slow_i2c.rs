//! I²C whose bytes take their time, while the chip samples and its counter runs.

use orbus_mcu::icm42688::Icm42688;
use orbus_mcu::imu::I2cRegisters;
use orbus_mcu::lsm6dso::Lsm6dso;

use crate::clock::{Delay, TestClock};
use crate::rig::Driver;
use crate::setups::Part;
use crate::*;

fn rig(part: &Part, motion: impl Motion + 'static, hertz: u32, max_rate: Option<u32>) -> Rig {
    let clock = TestClock::leak();
    let chip = part.model(clock, motion);
    chip.set_oscillator_error_ppm(13_700);
    let (i2c, address, pin, delay) = (chip.i2c().at_speed(hertz), part.i2c_address, chip.interrupt_pin(), Delay(clock));
    let driver: Box<dyn Driver> = match max_rate {
        None => part.driver(I2cRegisters(i2c, address), pin, delay),
        Some(rate) if *part == ICM42688 => Box::new(Icm42688::with_i2c(i2c, address, pin, delay).with_max_rate(rate)),
        Some(rate) => Box::new(Lsm6dso::with_i2c(i2c, address, pin, delay).with_max_rate(rate)),
    };
    Rig::new(clock, chip, driver)
}

#[test]
fn the_greediest_subscriber_gets_a_rate_that_the_bus_carries_and_misses_nothing() {
    for part in [&ICM42688, &LSM6DSO] {
        for (hertz, max_rate, period) in [
            (100_000, Some(250), part.moderate()),
            (400_000, None, part.usual()),
            (1_000_000, Some(2_000), part.periods[7]),
        ] {
            for latency in [0, 32 * period] {
                let truth = TrueTimes::default();
                let mut rig = rig(part, truth.clone(), hertz, max_rate);
                rig.start(plan(1, latency)).unwrap();
                rig.run(5_000).unwrap();
                assert_eq!((rig.chip.output_rate_hz(), rig.accel().missed), (Some(1e6 / period as f32), 0));
                assert_eq!(rig.driver.info(ACCEL).min_delay, period as i32);

                // The counter is taken to be read in the middle of a transfer, which is up to 1.5 bytes off.
                let error = truth.worst_error(rig.accel());
                println!("{} at {hertz} Hz, latency {latency}: {error} µs", part.name);
                assert!(error <= 13_500_000 / u64::from(hertz) + part.time_error);
            }
        }
    }
}

#[test]
fn a_bus_that_is_too_slow_loses_samples_but_counts_them_and_spoils_none() {
    for part in [&ICM42688, &LSM6DSO] {
        let mut rig = rig(part, Wobble::default(), 400_000, Some(4_000));
        rig.chip.set_oscillator_error_ppm(0);
        rig.start(plan(1, 0)).unwrap();
        rig.run(3_000).unwrap();
        assert!(rig.accel().missed > 1_000 && rig.accel().samples.len() > 1_000);
        assert_accounted_for(rig.accel(), part.periods[8]);
        assert_wobbles(&rig);
    }
}

#[test]
fn a_wrong_address_is_a_bus_error() {
    for part in [&ICM42688, &LSM6DSO] {
        let clock = TestClock::leak();
        let chip = part.model(clock, AT_REST);
        let driver = part.driver(I2cRegisters(chip.i2c(), part.i2c_address + 1), chip.interrupt_pin(), Delay(clock));
        assert_eq!(Rig::new(clock, chip, driver).start(plan(part.usual(), 0)), Err(Error::Bus(BusFault)));
    }
}
