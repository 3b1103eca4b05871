//! A driver, a calibration and an attitude filter, chained through topics.
//!
//! Each stage subscribes to its input only while its output has a subscriber, so demand for attitude alone
//! turns on the whole chain. The stages share nothing but the bus, and could as well be separate programs.

use fusion_ahrs::{Ahrs, Euler, Matrix, Quaternion, Vector, calibrate_inertial};
use orbus_host::{Bus, Error, Handle, Message, Topic};
use std::time::Duration;

#[derive(Message, Clone, Copy)]
struct Imu {
    timestamp: u64,
    #[orbus(unit = "m/s²")]
    accel: [f32; 3],
    #[orbus(unit = "rad/s")]
    gyro: [f32; 3],
}
const IMU_RAW: Topic<Imu> = Topic::new("imu_raw").queue(32);
const IMU: Topic<Imu> = Topic::new("imu").queue(32);

#[derive(Message, Clone, Copy)]
struct Attitude {
    timestamp: u64,
    #[orbus(unit = "deg")]
    roll: f32,
    #[orbus(unit = "deg")]
    pitch: f32,
}
const ATTITUDE: Topic<Attitude> = Topic::new("attitude");

const GRAVITY: f32 = 9.806_65;
const PERIOD: Duration = Duration::from_millis(5);
/// How the simulated board lies, and the errors of its sensors.
const TILT: Euler = Euler::new(30.0, -10.0, 0.0);
const ACCEL_OFFSET: Vector = Vector::new(0.5, -0.6, 0.2);
const GYRO_OFFSET: Vector = Vector::new(0.02, -0.03, 0.01);

/// Waits for a topic to get its first subscriber, or to lose its last.
async fn until_wanted(topic: &mut Handle, is_wanted: bool) {
    while (topic.state_change_async().await.demand.subscribers > 0) != is_wanted {}
}

/// Stands in for a chip, which is powered only while someone subscribes.
async fn driver(bus: &Bus) -> Result<(), Error> {
    let mut output = bus.advertise(IMU_RAW)?;
    let accel = Quaternion::from_euler(TILT).conjugate().rotate(Vector::new(0.0, 0.0, GRAVITY)) + ACCEL_OFFSET;
    loop {
        until_wanted(&mut output, true).await;
        println!("{}: on", output.topic());
        let mut ticks = tokio::time::interval(PERIOD);
        loop {
            tokio::select! {
                () = until_wanted(&mut output, false) => break,
                _ = ticks.tick() => output.publish(&Imu { timestamp: bus.now(), accel: accel.into(), gyro: GYRO_OFFSET.into() })?,
            }
        }
        println!("{}: off", output.topic());
    }
}

/// Turns one topic into another while that is wanted. Each time it begins with a fresh copy of `step`.
async fn stage<I: Message, O: Message>(
    bus: &Bus,
    (from, to): (Topic<'_, I>, Topic<'_, O>),
    step: impl FnMut(I) -> O + Clone,
) -> Result<(), Error> {
    let mut output = bus.advertise(to)?;
    loop {
        until_wanted(&mut output, true).await;
        println!("{}: on", output.topic());
        // This subscriber is the demand on the stage before, and dropping it withdraws that.
        let (mut input, mut step) = (bus.subscribe(from)?, step.clone());
        loop {
            tokio::select! {
                () = until_wanted(&mut output, false) => break,
                sample = input.recv_async() => output.publish(&step(sample?))?,
            }
        }
        println!("{}: off", output.topic());
    }
}

fn calibrate(raw: Imu) -> Imu {
    let correct = |reading, offset| calibrate_inertial(reading, Matrix::IDENTITY, Vector::ONES, offset).into();
    Imu { accel: correct(raw.accel, ACCEL_OFFSET), gyro: correct(raw.gyro, GYRO_OFFSET), ..raw }
}

fn filter() -> impl FnMut(Imu) -> Attitude + Clone {
    let (mut ahrs, mut previous) = (Ahrs::new(), None);
    move |Imu { timestamp, accel, gyro }| {
        let period = previous.replace(timestamp).map_or(PERIOD, |previous| Duration::from_micros(timestamp - previous));
        ahrs.set_sample_period(period.as_secs_f32());
        // The filter takes degrees a second, and g.
        ahrs.update_no_magnetometer(Vector::from(gyro).to_degrees(), accel.map(|axis| axis / GRAVITY));
        let Euler { roll, pitch, .. } = ahrs.quaternion().to_euler();
        Attitude { timestamp, roll, pitch }
    }
}

/// Runs until a stage fails.
async fn chain(bus: &Bus) -> Result<(), Error> {
    tokio::try_join!(driver(bus), stage(bus, (IMU_RAW, IMU), calibrate), stage(bus, (IMU, ATTITUDE), filter()))
        .map(drop)
}

/// Knows nothing of the chain but its last topic. Returns the last attitude.
async fn display(bus: &Bus) -> Result<Attitude, Error> {
    let mut attitudes = bus.subscribe(ATTITUDE)?;
    attitudes.set_frequency(5)?;
    let mut attitude = attitudes.recv_async().await?;
    for _ in 0..8 {
        attitude = attitudes.recv_async().await?;
        println!("roll {:5.1}°  pitch {:5.1}°", attitude.roll, attitude.pitch);
    }
    Ok(attitude)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    run(&Bus::open()?).await
}

async fn run(bus: &Bus) -> Result<(), Error> {
    let watch = async {
        display(bus).await?;
        // Time for the chain to wind down.
        tokio::time::sleep(20 * PERIOD).await;
        Ok(())
    };
    tokio::select! {
        failed = chain(bus) => failed,
        done = watch => done,
    }
}

#[tokio::test]
async fn demand_for_attitude_alone_turns_the_chain_on_and_its_end_turns_it_off() {
    let folder = tempfile::tempdir().unwrap();
    let bus = Bus::open_at(folder.path()).unwrap();
    let topics = ["attitude", "imu", "imu_raw"].map(|name| bus.observe(name, 0).unwrap());
    // Returns how many samples each topic has had.
    let until_idle = async || {
        while topics.iter().any(|topic| topic.state().demand.subscribers > 0) {
            tokio::time::sleep(PERIOD).await;
        }
        tokio::time::sleep(10 * PERIOD).await;
        let before = topics.each_ref().map(Handle::state);
        tokio::time::sleep(10 * PERIOD).await;
        assert_eq!(topics.each_ref().map(Handle::state), before);
        assert_eq!(before.map(|state| (state.publishers, state.demand.subscribers)), [(1, 0); 3]);
        before.map(|state| state.generation)
    };
    let check = async {
        assert_eq!(until_idle().await, [0; 3]);
        for _ in 0..2 {
            // Without the calibration each would be degrees off.
            let Attitude { roll, pitch, .. } = display(&bus).await.unwrap();
            assert!((roll - TILT.roll).abs() < 0.5 && (pitch - TILT.pitch).abs() < 0.5, "{roll}°, {pitch}°");
            assert!(!until_idle().await.contains(&0));
        }
    };
    tokio::select! {
        failed = chain(&bus) => panic!("{failed:?}"),
        checked = tokio::time::timeout(Duration::from_secs(60), check) => checked.unwrap(),
    }
}

#[tokio::test]
async fn it_ends_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(&Bus::open_at(folder.path()).unwrap()).await, Ok(()));
}
