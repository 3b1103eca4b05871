//! What plain Zenoh clients get.

use crate::client::{Client, open, router};
use crate::process::{await_some, await_that};
use crate::rig::{Computer, Count, await_subscribers, count, endpoint, next};
use orbus_host::heapless::String;
use orbus_host::sensors::SENSOR_ACCEL;
use orbus_host::{MAX_QUEUE, Message, Topic};
use serde_json::json;

#[test]
fn a_plain_subscriber_powers_the_imu_and_gets_the_same_values_as_the_other_bus() {
    let (rover, ground, at) = (Computer::new("rover"), Computer::new("ground"), endpoint());
    let _gateways =
        [rover.gateway(&format!("--connect {at} --export *")), ground.gateway(&format!("--listen {at} --import *"))];
    let (sim, _bridge) = rover.board();
    let client = Client::of(&at);
    let feed = client.subscribe("orbus/rover/sensor_accel/0");
    sim.stdout.await_text("IMU on");
    assert_eq!(feed.next().0, "orbus/rover/sensor_accel/0");

    let mut accel = ground.bus.subscribe(SENSOR_ACCEL.on("rover")).unwrap();
    accel.set_backlog(MAX_QUEUE).unwrap();
    let samples: Vec<_> = (0..200).map(|_| next(&mut accel)).collect();
    let crossed: Vec<_> = samples.iter().map(|sample| [sample.x, sample.y, sample.z, sample.temperature]).collect();
    assert_ne!(crossed[0], crossed[199]);
    let mut plain = Vec::new();
    while !plain.ends_with(&crossed) {
        let data = &feed.next().1["data"];
        assert!(data["timestamp"].as_u64().unwrap() < samples[199].timestamp + 1_000_000, "the values differ");
        plain.push(["x", "y", "z", "temperature"].map(|field| data[field].as_f64().unwrap() as f32));
    }
    drop((accel, feed));
    sim.stdout.await_last("IMU off");
}

#[test]
fn a_wildcard_follows_topics_and_instances_through_a_router_and_ends_with_its_client() {
    let (rover, at) = (Computer::new("rover"), endpoint());
    let (_router, gateway) = (router(&at), rover.gateway(&format!("--connect {at} --export wheel,ground/secret")));
    gateway.stderr.await_text("serving");
    let client = Client::of(&at);
    let feed = client.subscribe("**");
    let secrets = [rover.advertise("secret"), rover.advertise("other")];
    let mut wheels = [0, 5].map(|instance| rover.bus.advertise(Topic::new("wheel").instance(instance)).unwrap());
    for (wheel, instance) in wheels.iter_mut().zip([0, 5]) {
        await_subscribers(wheel, 1);
        for sequence in 0..2 {
            wheel.count_missed(3 * sequence);
            wheel.publish(&count(9)).unwrap();
            let data = json!({"timestamp": 0, "sequence": 9});
            let payload = json!({"topic": "wheel", "instance": instance, "sequence": sequence, "missed": 3 * sequence, "data": data});
            assert_eq!(feed.next(), (format!("orbus/rover/wheel/{instance}"), payload));
        }
    }
    assert!(secrets.iter().all(|secret| secret.demand().subscribers == 0));
    zenoh::Wait::wait(client.0.close()).unwrap();
    wheels.iter().for_each(|wheel| await_subscribers(wheel, 0));
}

#[test]
fn every_value_is_valid_json() {
    #[derive(Message)]
    struct Odd {
        timestamp: u64,
        floats: [f32; 3],
        most: u64,
        least: i64,
        text: String<16>,
    }
    let (rover, at, text) = (Computer::new("rover"), endpoint(), "\"\\\n\u{1b}[2J\u{9b}é");
    let _gateway = rover.gateway(&format!("--listen {at} --export odd"));
    let (client, mut publisher) = (Client::of(&at), rover.bus.advertise(Topic::new("odd")).unwrap());
    let feed = client.subscribe("orbus/*/odd/*");
    await_subscribers(&publisher, 1);
    let floats = [f32::NAN, f32::NEG_INFINITY, 0.1];
    publisher
        .publish(&Odd { timestamp: 1, floats, most: u64::MAX, least: i64::MIN, text: text.try_into().unwrap() })
        .unwrap();
    let expected =
        json!({"timestamp": 1, "floats": ["NaN", "-Infinity", 0.1], "most": u64::MAX, "least": i64::MIN, "text": text});
    assert_eq!(feed.next().1["data"], expected);
}

#[test]
fn a_retained_value_goes_to_the_first_subscriber_and_to_any_query() {
    let (rover, at) = (Computer::new("rover"), endpoint());
    for name in ["mission", "secret"] {
        rover.bus.advertise(Topic::<Count>::new(name).retained()).unwrap().publish(&count(7)).unwrap();
    }
    let _gateway = rover.gateway(&format!("--listen {at} --export mission,battery,sensor_*"));
    let ((sim, _bridge), client) = (rover.board(), Client::of(&at));
    let feed = client.subscribe("orbus/rover/mission/0");
    assert_eq!(feed.next().1["data"]["sequence"], 7);

    let mut replies =
        await_some("the board's value", || Some(client.get("orbus/**")).filter(|replies| replies.len() > 1));
    replies.sort_by_key(|(key, _)| key.clone());
    assert_eq!(
        replies.iter().map(|(key, _)| key).collect::<Vec<_>>(),
        ["orbus/rover/battery/0", "orbus/rover/mission/0"]
    );
    assert_eq!((&replies[0].1["data"]["state"], &replies[1].1["data"]["sequence"]), (&json!("Discharging"), &json!(7)));
    await_that("the query's demand to end", || {
        rover.bus.observe("battery", 0).unwrap().state().demand.subscribers == 0
    });
    assert!(!sim.stdout.text().contains("IMU on"));
}

#[test]
fn a_waiting_peer_gets_a_new_topic_from_its_first_sample() {
    let (rover, at) = (Computer::new("rover"), endpoint());
    let _gateway = rover.gateway(&format!("--listen {at} --export *"));
    let client = Client(open("peer", &[&at], &[]));
    let (feed, older) = (client.subscribe("orbus/rover/**"), rover.advertise("older"));
    await_subscribers(&older, 1);
    rover.advertise("event").publish(&count(1)).unwrap();
    assert_eq!(feed.next().0, "orbus/rover/event/0");
}
