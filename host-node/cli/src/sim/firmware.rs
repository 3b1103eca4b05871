//! The simulated board's firmware. Its topics are private to it: the other commands know them only by their schemas.

use super::chip::Chip;
use super::clock::Delay;
use super::uart::Uart;
use anyhow::Result;
use embassy_futures::select::{Either, select};
use orbus_mcu::icm42688::Icm42688;
use orbus_mcu::lsm6dso::Lsm6dso;
use orbus_mcu::module::{Modules, Setup, WorkQueue};
use orbus_mcu::{Bus, Clock, Field, Link, LinkConfig, Message, Sensor, SensorModule, Topic, sleep_until};
use orbus_sim::imu::ImuModel;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::convert::Infallible;
use std::fmt::Display;

static MODULES: Modules<1> = Modules::new();

#[derive(Field, Clone, Copy)]
enum Charge {
    Discharging,
    Charging,
}

#[derive(Message)]
struct Battery {
    timestamp: u64,
    #[orbus(unit = "V")]
    voltage: f32,
    #[orbus(unit = "V")]
    cells: [f32; 3],
    state: Charge,
}
const BATTERY: Topic<Battery> = Topic::new("battery").retained();

#[derive(Message)]
struct Ping {
    timestamp: u64,
    sequence: u32,
}
const PING: Topic<Ping> = Topic::new("ping").queue(16);

#[derive(Message)]
struct Pong {
    timestamp: u64,
    sequence: u32,
    #[orbus(time)]
    ping_timestamp: u64,
    /// How many samples of `ballast` the board has received.
    ballast: u32,
}
const PONG: Topic<Pong> = Topic::new("pong").queue(16);

/// Bytes that cannot be packed, for loading a link.
#[derive(Message)]
struct Noise {
    timestamp: u64,
    bytes: [u8; 128],
}
const NOISE: Topic<Noise> = Topic::new("noise").queue(64);
const BALLAST: Topic<Noise> = Topic::new("ballast").queue(64);

/// The interval of `noise` for a subscriber that sets none, and the shortest, in microseconds.
const NOISE_INTERVAL: u32 = 1_000_000;
const FASTEST_NOISE: u32 = 50;

/// Once a second: a battery that runs down for ten minutes, and then charges for ten.
async fn report_battery(bus: &Bus, clock: &dyn Clock) -> Result<Infallible> {
    const HALF_CYCLE: u64 = 600;
    let mut battery = bus.advertise(BATTERY)?;
    loop {
        let (timestamp, second) = (bus.now(), bus.now() / 1_000_000);
        let into_cycle = second % (2 * HALF_CYCLE);
        let millivolts = 3600 + into_cycle.abs_diff(HALF_CYCLE);
        let state = if into_cycle < HALF_CYCLE { Charge::Discharging } else { Charge::Charging };
        let (voltage, cells) = ((3 * millivolts) as f32 / 1e3, [millivolts as f32 / 1e3; 3]);
        battery.publish(&Battery { timestamp, voltage, cells, state })?;
        sleep_until(clock, (second + 1) * 1_000_000).await;
    }
}

async fn answer_pings(bus: &Bus) -> Result<Infallible> {
    let (mut pings, mut pongs, mut load) = (bus.subscribe(PING)?, bus.advertise(PONG)?, bus.subscribe(BALLAST)?);
    let mut ballast = 0u32;
    loop {
        // Someone else's `ping` is refused, which the link reports. It is no reason to stop.
        match select(pings.recv_async(), load.recv_async()).await {
            Either::First(Ok(Ping { timestamp: ping_timestamp, sequence })) => {
                pongs.publish(&Pong { timestamp: bus.now(), sequence, ping_timestamp, ballast })?;
            }
            Either::Second(Ok(_)) => ballast = ballast.wrapping_add(1),
            Either::First(Err(_)) | Either::Second(Err(_)) => {}
        }
    }
}

/// Publishes at whatever rate is asked for, even if the link cannot carry it.
async fn make_noise(bus: &Bus, clock: &dyn Clock) -> Result<Infallible> {
    let (mut noise, mut random) = (bus.advertise(NOISE)?, SmallRng::seed_from_u64(0));
    let mut due = None;
    loop {
        if let Either::First(_) = select(noise.state_change_async(), sleep_until(clock, due.unwrap_or(u64::MAX))).await
        {
            due = (noise.demand().subscribers > 0).then(|| bus.now());
        } else if let Some(timestamp) = due {
            noise.publish(&Noise { timestamp, bytes: random.random() })?;
            due = Some(timestamp + u64::from(noise.demand().interval.unwrap_or(NOISE_INTERVAL).max(FASTEST_NOISE)));
        }
    }
}

async fn run_as_imu(bus: &Bus, sensor: impl Sensor<Error: Display>) -> Result<Infallible> {
    let setup = Setup::<SensorModule<_>>::new("imu").on(WorkQueue::new("main", 0)).started("");
    Ok(MODULES.add(bus, setup).map_err(anyhow::Error::msg)?.run(sensor).await)
}

async fn run_imu(bus: &Bus, clock: &'static dyn Clock, chip: Chip, model: &ImuModel) -> Result<Infallible> {
    let (spi, pin, delay) = (model.spi(), model.interrupt_pin(), Delay(clock));
    match chip {
        Chip::Icm42688 => run_as_imu(bus, Icm42688::new(spi, pin, delay)).await,
        Chip::Lsm6dso => run_as_imu(bus, Lsm6dso::new(spi, pin, delay)).await,
    }
}

pub async fn main(
    bus: &Bus,
    clock: &'static dyn Clock,
    chip: Chip,
    model: &ImuModel,
    uart: &Uart,
) -> Result<Infallible> {
    let link = Link::new(bus, LinkConfig { baud: Some(uart.baud()), ..LinkConfig::default() })?;
    // The link comes last, so that it sends at once what the others have published.
    tokio::select! {
        biased;
        failed = run_imu(bus, clock, chip, model) => failed,
        failed = MODULES.serve(bus) => Ok(failed?),
        failed = report_battery(bus, clock) => failed,
        failed = answer_pings(bus) => failed,
        failed = make_noise(bus, clock) => failed,
        never = link.run(uart, uart) => Ok(never),
    }
}
