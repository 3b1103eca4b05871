//! What crosses between two buses.

use crate::process::{PATIENCE, await_some, await_that};
use crate::rig::{Computer, Count, assert_crosses, await_subscribers, count, endpoint, next, pair};
use orbus_host::sensors::SENSOR_ACCEL;
use orbus_host::{Error, MAX_QUEUE, Message, Refusal, Topic};
use rustix::process::Signal;

#[test]
fn the_imu_of_one_bus_powers_up_for_a_subscriber_on_the_other() {
    let (rover, ground, _gateways) = pair("--export sensor_*", "--import *");
    let (sim, _bridge) = rover.board();
    ground.await_topic("rover/sensor_accel");
    assert!(!sim.stdout.text().contains("IMU on"));

    // This command knows the topic only by the schema that has crossed.
    let listen = ground.orbus("listen rover/sensor_accel -r 100 --json");
    sim.stdout.await_last("IMU on at 100 Hz");
    await_that("samples", || listen.stdout.count() >= 20);
    for line in listen.stdout.json() {
        let gravity =
            ["x", "y", "z"].map(|axis| line["data"][axis].as_f64().unwrap().powi(2)).iter().sum::<f64>().sqrt();
        assert!((9.0..10.6).contains(&gravity), "{line}");
    }
    drop(listen);
    sim.stdout.await_last("IMU off");
}

#[test]
fn the_stream_survives_a_restart_of_either_gateway() {
    let (computers, at) = ([Computer::new("rover"), Computer::new("ground")], endpoint());
    let lines = [format!("--connect {at} --export sensor_accel"), format!("--listen {at} --import rover/*")];
    let mut gateways = [0, 1].map(|side| computers[side].gateway(&lines[side]));
    let (sim, _bridge) = computers[0].board();
    let mut accel = computers[1].bus.subscribe(SENSOR_ACCEL.on("rover")).unwrap();
    accel.set_frequency(100).unwrap();
    let mut last = next(&mut accel).timestamp;

    for (side, signal) in [(0, Signal::KILL), (1, Signal::KILL), (0, Signal::TERM), (1, Signal::INT)] {
        gateways[side].signal(signal);
        assert_eq!(gateways[side].wait().success(), signal != Signal::KILL);
        sim.stdout.await_last("IMU off");
        await_that("the publisher to go", || !accel.has_publisher());
        gateways[side] = computers[side].gateway(&lines[side]);
        let restarted = computers[1].bus.now();
        while last < restarted + 200_000 {
            let time = next(&mut accel).timestamp;
            assert!(std::mem::replace(&mut last, time) < time);
        }
    }
}

#[test]
fn a_retained_value_crosses_after_its_publisher_has_gone() {
    const MISSION: Topic<Count> = Topic::new("mission").retained();
    let (rover, ground, _gateways) = pair("--export mission", "--import mission");
    for sequence in [7, 8] {
        rover.bus.advertise(MISSION).unwrap().publish(&count(sequence)).unwrap();
        let mut mission = ground.bus.subscribe(MISSION.on("rover")).unwrap();
        await_that("the retained value", || mission.latest().unwrap() == Some(count(sequence)));
    }
}

#[test]
fn what_is_not_received_is_counted_as_missed() {
    let (rover, ground, _gateways) = pair("--export burst", "--import burst");
    let (mut publisher, mut subscriber) = (rover.advertise("burst"), ground.subscribe("rover/burst"));
    subscriber.set_backlog(MAX_QUEUE).unwrap();
    assert_crosses(&mut publisher, &mut subscriber, 0);
    publisher.count_missed(5);
    assert_crosses(&mut publisher, &mut subscriber, 6);
    assert_eq!(subscriber.missed(), 5);

    let (last, mut received) = (20 * publisher.depth(), 2);
    publisher.publish_batch(&(7..=last).map(count).collect::<Vec<_>>()).unwrap();
    loop {
        let sequence = next(&mut subscriber).sequence;
        assert_eq!(u64::from(sequence), received + subscriber.missed());
        received += 1;
        if sequence == last {
            break assert!(subscriber.missed() > 5);
        }
    }
}

#[test]
fn times_arrive_in_the_receivers_clock() {
    const AHEAD: u64 = 1000 * 1_000_000;
    let (mut rover, ground, at) = (Computer::new("rover"), Computer::new("ground"), endpoint());
    rover.wrapper = "unshare --map-root-user --time --monotonic 1000";
    let _gateways =
        [rover.gateway(&format!("--connect {at} --export *")), ground.gateway(&format!("--listen {at} --import *"))];
    let before = ground.bus.now();
    let _source = rover.orbus("generate -s -t sensor_accel0 -n 10000 -r 50 x:1");
    let there = rover.orbus("listen sensor_accel -n 1 --json").succeeds().stdout.json().remove(0);
    assert!(there["data"]["timestamp"].as_u64().unwrap() > before + AHEAD);

    let mut accel = ground.bus.subscribe(SENSOR_ACCEL.on("rover")).unwrap();
    let (time, after) = (next(&mut accel).timestamp, ground.bus.now());
    let link = await_some("the clock", || ground.links().into_iter().find(|link| link.has_clock));
    assert!((before..after + u64::from(link.clock_uncertainty)).contains(&time), "{before} {time} {after}");
}

#[test]
fn a_request_crosses_only_where_it_is_sent_and_accepted() {
    let (rover, ground, _gateways) = pair("--export * --accept sensor_accel", "--import * --send sensor_*");
    let _board = rover.board();
    let info = |topic| {
        ground.await_topic(topic);
        ground.bus.observe(topic, 0).unwrap().device_info(PATIENCE)
    };
    assert_eq!(info("rover/sensor_accel"), rover.bus.observe("sensor_accel", 0).unwrap().device_info(PATIENCE));
    assert!(info("rover/sensor_accel").is_ok());
    assert_eq!(info("rover/sensor_gyro"), Err(Error::Refused(Refusal::Denied)));
}

#[test]
fn a_sample_and_a_schema_that_are_longer_than_a_frame_cross() {
    #[derive(Message, Clone, PartialEq)]
    struct Image {
        timestamp: u64,
        pixels: [u8; 100_000],
    }
    let (rover, ground, _gateways) = pair("--export *", "--import *");
    let mut publisher = rover.bus.advertise(Topic::new("image")).unwrap();
    let mut subscriber = ground.bus.subscribe(Topic::<Image>::new("rover/image")).unwrap();
    await_subscribers(&publisher, 1);
    let image = Image { timestamp: 0, pixels: std::array::from_fn(|place| (place % 251) as u8) };
    publisher.publish(&image).unwrap();
    assert!(next(&mut subscriber) == image);

    let fields: String =
        (0..250).map(|field| format!("uint8 a_field_with_a_name_that_is_rather_long_{field}\n")).collect();
    rover.write("wide.msg", &format!("uint64 timestamp\n{fields}"));
    let listen = ground.orbus("listen rover/wide -n 1 --json");
    let _source =
        rover.orbus("generate --msg wide.msg -t wide -n 1000 -r 20 a_field_with_a_name_that_is_rather_long_249:9");
    assert_eq!(listen.succeeds().stdout.json()[0]["data"]["a_field_with_a_name_that_is_rather_long_249"], 9);
}
