//! Several vehicles with the same topics and boards, and several ground stations.

use crate::client::router;
use crate::process::{Process, await_that};
use crate::rig::{Computer, assert_crosses, await_subscribers, count, endpoint, next, pair};
use orbus_host::sensors::SENSOR_ACCEL;
use orbus_host::{Error, Message, Topic};
use rustix::process::Signal;
use zenoh::Wait;

fn join(name: &str, at: &str, rules: &str) -> (Computer, Process) {
    let computer = Computer::new(name);
    let gateway = computer.gateway(&format!("--connect {at} {rules}"));
    (computer, gateway)
}

#[test]
fn two_ground_stations_tell_two_vehicles_apart_through_a_router() {
    let at = endpoint();
    let _router = router(&at);
    let vehicles = ["one", "two"].map(|name| join(name, &at, "--export sensor_accel,state,pong --accept pilot/ping"));
    let stations = ["pilot", "guest"].map(|name| join(name, &at, "--import one/*,two/* --send one/ping,two/ping"));
    let [one, two, pilot, guest] = [&vehicles[0].0, &vehicles[1].0, &stations[0].0, &stations[1].0];
    let boards = [one.board(), two.board()];
    [one, two, pilot, guest].iter().for_each(|computer| computer.await_links(2));

    let mut states = [one, two].map(|vehicle| vehicle.advertise("state"));
    let mut views = [pilot, guest].map(|station| ["one/state", "two/state"].map(|name| station.subscribe(name)));
    for (number, state) in (0..).zip(&mut states) {
        await_subscribers(state, 2);
        state.publish(&count(number)).unwrap();
    }
    for views in &mut views {
        assert_eq!(views.each_mut().map(next), [count(0), count(1)]);
    }

    let mut accel = guest.bus.subscribe(SENSOR_ACCEL.on("two")).unwrap();
    accel.set_frequency(50).unwrap();
    next(&mut accel);
    boards[1].0.stdout.await_text("IMU on");
    assert!(!boards[0].0.stdout.text().contains("IMU on"));

    // A board answers each ping with a pong, so these commands are seen to reach an MCU.
    let mut pings =
        [(guest, "one/ping"), (pilot, "two/ping"), (pilot, "one/ping")].map(|(by, name)| by.advertise(name));
    let pongs = ["one", "two"].map(|name| pilot.orbus(&format!("listen {name}/pong -n 1 --json")));
    for vehicle in [one, two] {
        let pong = vehicle.bus.observe("pong", 0).unwrap();
        await_that("the demand for pongs", || pong.state().demand.subscribers == 1);
    }
    pings[1..].iter().for_each(|ping| await_subscribers(ping, 1));
    assert_eq!(pings[0].demand().subscribers, 0);
    (0..).zip(&mut pings).for_each(|(number, ping)| ping.publish(&count(number)).unwrap());
    assert_eq!(pongs.map(|pong| pong.succeeds().stdout.json()[0]["data"]["sequence"].clone()), [2, 1]);

    for vehicle in [one, two] {
        assert!(vehicle.topics().iter().all(|topic| !topic.contains('/')), "{:?}", vehicle.topics());
    }
    assert!(pilot.topics().iter().all(|topic| topic.starts_with("one/") || topic.starts_with("two/")));
}

#[test]
fn a_ground_station_passes_nothing_from_one_vehicle_to_another() {
    const ALL: &str = "--export * --import * --send * --accept *";
    let (ground, at, elsewhere) = (Computer::new("ground"), endpoint(), endpoint());
    let _gateway = ground.gateway(&format!("--listen {at} --listen {elsewhere} {ALL}"));
    let [(one, _first), (two, _second)] =
        [("one", &at), ("two", &elsewhere)].map(|(name, at)| join(name, at, &ALL.replace('*', "ground/*")));
    let (mut state, mut seen) = (one.advertise("state"), ground.subscribe("one/state"));
    let (mut command, mut obeyed) = (two.advertise("one/motor"), one.subscribe("motor"));
    let mut spied = two.subscribe("one/state");
    assert_crosses(&mut two.advertise("ground/alert"), &mut ground.subscribe("alert"), 1);
    command.publish(&count(2)).unwrap();
    assert_crosses(&mut state, &mut seen, 3);
    assert_crosses(&mut ground.advertise("one/motor"), &mut obeyed, 4);
    assert_crosses(&mut ground.advertise("news"), &mut two.subscribe("ground/news"), 5);
    assert_eq!((spied.has_publisher(), spied.try_recv(), command.demand().subscribers), (false, Ok(None), 0));
}

#[test]
fn a_name_that_two_vehicles_have_is_not_used_until_one_has_gone() {
    let (ground, at) = (Computer::new("ground"), endpoint());
    let gateway = ground.gateway(&format!("--listen {at} --import *"));
    let (first, first_gateway) = join("rover", &at, "--export *");
    let (mut state, mut seen) = (first.advertise("state"), ground.subscribe("rover/state"));
    assert_crosses(&mut state, &mut seen, 1);

    let (second, _second_gateway) = join("rover", &at, "--export *");
    gateway.stderr.await_text("two gateways are called `rover`");
    assert!(!seen.has_publisher());
    await_subscribers(&state, 0);
    drop(first_gateway);
    assert_crosses(&mut second.advertise("state"), &mut seen, 2);
}

#[test]
fn links_return_with_a_router() {
    let at = endpoint();
    let [(rover, _first), (ground, _second)] = [join("rover", &at, "--export *"), join("ground", &at, "--import *")];
    let (mut state, mut seen) = (rover.advertise("state"), ground.subscribe("rover/state"));
    for round in 0..3 {
        let router = router(&at);
        assert_crosses(&mut state, &mut seen, round);
        router.close().wait().unwrap();
        await_subscribers(&state, 0);
    }
}

#[test]
fn a_stalled_ground_station_does_not_stall_another() {
    #[derive(Message)]
    struct Scan {
        timestamp: u64,
        sequence: u32,
        ranges: [u8; 30_000],
    }
    const SCAN: Topic<Scan> = Topic::new("scan");
    let at = endpoint();
    let _router = router(&at);
    let (rover, _gateway) = join("rover", &at, "--export scan");
    let stations = ["live", "stalled"].map(|name| join(name, &at, "--import rover/*"));
    let mut scans = stations.each_ref().map(|(station, _)| station.bus.subscribe(SCAN.on("rover")).unwrap());
    let mut publisher = rover.bus.advertise(SCAN).unwrap();
    await_subscribers(&publisher, 2);

    stations[1].1.signal(Signal::STOP);
    let mut sequence = 0;
    while sequence < 200 || publisher.demand().subscribers == 2 {
        sequence += 1;
        publisher.publish(&Scan { timestamp: 0, sequence, ranges: [1; 30_000] }).unwrap();
        assert_eq!(next(&mut scans[0]).sequence, sequence);
    }
    assert_eq!(stations[0].0.links()[0].counters.sessions, 1);

    stations[1].1.signal(Signal::CONT);
    await_subscribers(&publisher, 2);
    publisher.publish(&Scan { timestamp: 0, sequence: 0, ranges: [1; 30_000] }).unwrap();
    while next(&mut scans[1]).sequence != 0 {}
}

#[test]
fn a_ground_station_serves_more_vehicles_than_a_tree_has_nodes() {
    let (ground, at) = (Computer::new("ground"), endpoint());
    let _gateway = ground.gateway(&format!("--listen {at} --import *"));
    let mut fleet = Vec::new();
    for number in 0..18 {
        fleet.push(join(&format!("rover{number}"), &at, "--export state"));
        ground.await_links(fleet.len());
    }
    for (number, (vehicle, _)) in (0..).zip(&fleet) {
        assert_crosses(
            &mut vehicle.advertise("state"),
            &mut ground.subscribe(&format!("{}/state", vehicle.name)),
            number,
        );
        assert_eq!(vehicle.links().len(), 1);
    }
    fleet.truncate(1);
    await_that("the links to close", || ground.links().len() == 1);
}

#[test]
fn of_two_networks_between_two_buses_one_is_held_until_the_other_fails() {
    let (rover, ground, networks) = (Computer::new("rover"), Computer::new("ground"), [endpoint(), endpoint()]);
    let (mut state, mut seen) = (rover.advertise("state"), ground.subscribe("rover/state"));
    let open = |at| {
        [rover.gateway(&format!("--connect {at} --export *")), ground.gateway(&format!("--listen {at} --import *"))]
    };
    let first = open(&networks[0]);
    assert_crosses(&mut state, &mut seen, 1);
    let second = open(&networks[1]);
    second[1].stderr.await_text("held idle");
    assert_crosses(&mut state, &mut seen, 2);
    assert_eq!(seen.recv_timeout(Default::default()), Err(Error::Timeout));
    drop(first);
    second.iter().for_each(|gateway| gateway.stderr.await_text("up, to"));
    assert_crosses(&mut state, &mut seen, 3);
}

#[test]
fn a_tool_that_takes_all_topics_takes_those_of_vehicles() {
    let (rover, ground, _gateways) = pair("--export state", "--import *");
    let (mut state, listener) = (rover.advertise("state"), ground.orbus("listen --json"));
    await_subscribers(&state, 1);
    state.publish(&count(7)).unwrap();
    listener.stdout.await_text(r#""topic":"rover/state""#);
}
