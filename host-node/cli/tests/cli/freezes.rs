//! Bridges that are stopped while the rest of their bus runs.

use crate::messages::{Number, await_delivery};
use crate::process::{PATIENCE, await_that};
use crate::relay::{bridge_buses, bridge_buses_at, frame};
use crate::rig::Rig;
use orbus_host::Topic;
use rustix::process::Signal;
use std::time::{Duration, Instant};

const SETPOINT: Topic<Number> = Topic::new("setpoint").retained_while_published();
const SENSOR: Topic<Number> = Topic::new("sensor");

#[test]
fn a_frozen_bridge_stands_for_nobody_within_a_second_and_comes_back() {
    let (near, far) = (Rig::alone(), Rig::beside());
    let [bridge, _far_bridge] = bridge_buses(&far, &near, frame);
    let (mut sensor, mut reading) = (near.bus.advertise(SENSOR).unwrap(), far.bus.subscribe(SENSOR).unwrap());
    let (mut pilot, mut motor) = (far.bus.advertise(SETPOINT).unwrap(), near.bus.subscribe(SETPOINT).unwrap());
    await_delivery(&mut sensor, &mut reading, 1);
    // Just one, as any that is still on its way would be an ordinary sample to the next subscriber.
    pilot.publish(&Number { timestamp: 0, value: 1 }).unwrap();
    motor.recv_timeout(PATIENCE).unwrap();
    let mut unread = near.bus.subscribe(SETPOINT).unwrap();
    assert!(unread.check());

    bridge.signal(Signal::STOP);
    let stopped = Instant::now();
    drop(pilot);
    // The link's seats are copied to a deeper ring, where it must find them too when it thaws.
    drop(near.bus.advertise(SENSOR.queue(4096)).unwrap());
    while sensor.state_change(PATIENCE).unwrap().demand.subscribers > 0 {}
    assert!(stopped.elapsed() < Duration::from_secs(1), "{:?}", stopped.elapsed());
    assert!(!motor.has_publisher());
    assert!(near.bus.subscribe(SETPOINT).unwrap().try_recv().unwrap().is_none());
    await_that("the unread setpoint to be withdrawn", || !unread.check());

    bridge.signal(Signal::CONT);
    await_delivery(&mut sensor, &mut reading, 2);
    assert!(!motor.has_publisher() && !unread.check());
    assert_eq!(sensor.state().demand.subscribers, 1);
    await_delivery(&mut far.bus.advertise(SETPOINT).unwrap(), &mut motor, 2);
}

#[test]
fn a_held_link_takes_over_from_a_frozen_one() {
    let (far, near) = Rig::pair();
    let (mut sensor, mut reading) = (far.bus.advertise_owned(SENSOR).unwrap(), near.bus.subscribe(SENSOR).unwrap());
    let [bridge, _far_bridge] = bridge_buses_at("first", &far, &near, frame);
    await_delivery(&mut sensor, &mut reading, 1);
    let _standby = bridge_buses_at("second", &far, &near, frame);
    near.await_state("far=unix:second", "held");

    bridge.signal(Signal::STOP);
    near.await_state("far=unix:second", "up");
    await_delivery(&mut sensor, &mut reading, 2);

    bridge.signal(Signal::CONT);
    near.await_state("far=unix:first", "held");
    await_delivery(&mut sensor, &mut reading, 3);
    assert_eq!((reading.state().publishers, sensor.state().demand.subscribers), (1, 1));
}
