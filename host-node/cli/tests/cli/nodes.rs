//! Linux machines as each other's peers.

use crate::messages::{Number, await_delivery};
use crate::process::{PATIENCE, Process, await_some, await_that};
use crate::relay::{accept_unix, bridge_buses, bridge_buses_at, frame, join};
use crate::rig::Rig;
use orbus_host::link::{Link, MAX_LINKS, Rules};
use orbus_host::{Bus, Error, MAX_QUEUE, Message, Topic};

const ODOMETER: Topic<Number> = Topic::new("odometer").retained();

/// A new bus, as after a boot, linked to a bridge that waits at `unix:rover`.
fn boot(base: &Rig) -> (Process, Rig) {
    let rover = Rig::beside();
    let bridge = rover.start("bridge base=unix:base");
    join(accept_unix(&rover, "base"), accept_unix(base, "rover"), frame);
    std::fs::remove_file(base.path("rover")).unwrap();
    (bridge, rover)
}

fn instances(rig: &Rig) -> Vec<String> {
    rig.files("bus").into_iter().filter(|file| file.starts_with("odometer.")).collect()
}

#[test]
fn a_rebooted_machine_gets_its_instance_back_on_every_node() {
    // Four rings of this queue would be more than a link's budget.
    #[derive(Message)]
    struct Scan {
        timestamp: u64,
        ranges: [u8; 128],
    }
    const SCAN: Topic<Scan> = Topic::new("scan").queue(MAX_QUEUE);
    let (hub, office) = Rig::pair();
    let _bridges = [hub.start("bridge rover=unix:rover unix:office"), office.start("bridge unix:hub --deny scan")];
    join(accept_unix(&hub, "office"), accept_unix(&office, "hub"), frame);
    let mut subscribers = [&hub, &office].map(|rig| rig.bus.subscribe(ODOMETER).unwrap());
    // This is offered along with any copy of the last boot's odometer, and so shows when one would have come.
    let _beacon = hub.bus.advertise(Topic::<Number>::new("beacon")).unwrap();
    for value in 1..=4 {
        let (bridge, rover) = boot(&hub);
        rover.await_topic("beacon");
        let (mut odometer, _scan) =
            (rover.bus.advertise_next(ODOMETER).unwrap(), rover.bus.advertise_owned(SCAN).unwrap());
        subscribers.iter_mut().for_each(|subscriber| await_delivery(&mut odometer, subscriber, value));
        hub.await_topic("scan");
        assert_eq!([&rover, &hub, &office].map(instances), [["odometer.0"]; 3]);
        drop(bridge);
        await_that("the rover to be gone", || !subscribers[1].has_publisher());
    }
}

#[test]
fn a_machine_that_reboots_with_another_type_is_named_to_its_subscribers() {
    #[derive(Message)]
    struct Newer {
        timestamp: u64,
    }
    let base = Rig::new();
    let (_bridge, mut subscriber) = (base.start("bridge rover=unix:rover"), base.bus.subscribe(ODOMETER).unwrap());
    let (bridge, rover) = boot(&base);
    await_delivery(&mut rover.bus.advertise_owned(ODOMETER).unwrap(), &mut subscriber, 1);
    drop(bridge);

    let (_bridge, rover) = boot(&base);
    let _newer = rover.bus.advertise_owned(Topic::<Newer>::new("odometer")).unwrap();
    let error = await_some("an error", || subscriber.try_recv().err());
    assert!(matches!(&error, Error::Mismatch(mismatch) if mismatch.refused == "rover"), "{error}");
}

#[test]
fn a_connected_machine_keeps_its_instance_from_a_namesake() {
    let (base, twins) = (Rig::new(), [Rig::beside(), Rig::beside()]);
    let _bridges = [0, 1].map(|twin| bridge_buses_at(&format!("twin{twin}"), &twins[twin], &base, frame));
    for (twin, instance) in [(0, 0), (1, 1), (0, 0)] {
        let mut subscriber = base.bus.subscribe(ODOMETER.instance(instance)).unwrap();
        await_delivery(&mut twins[twin].bus.advertise_owned(ODOMETER).unwrap(), &mut subscriber, instance.into());
        await_that("the publisher to be gone", || !subscriber.has_publisher());
    }
}

#[test]
fn a_board_never_gets_the_instance_of_an_absent_namesake() {
    let rig = Rig::new();
    let _bridge = rig.start("bridge serial:port");
    for (id, instance) in [(1, 0), (2, 1), (3, 2), (1, 0)] {
        let sim = rig.sim(&format!("--pty port --name twin --id {id}"));
        await_that("the board's instance", || rig.bus.exists("sensor_accel", instance).unwrap());
        drop(sim);
        await_that("the board to be gone", || rig.bus.instance_count("sensor_accel").unwrap() == 0);
    }
}

#[test]
fn a_subscriber_that_another_holds_up_is_given_a_remedy_that_works() {
    #[derive(Message, Default, Debug)]
    struct Older {
        timestamp: u64,
    }
    let (far, near) = Rig::pair();
    let exact = near.bus.subscribe(Topic::<Older>::new("number")).unwrap();
    let mut by_name = near.bus.subscribe_by_field_name(Topic::<Older>::new("number")).unwrap();
    let mut publisher = far.bus.advertise(Topic::new("number")).unwrap();
    let _bridges = bridge_buses(&far, &near, frame);
    let error = by_name.recv_timeout(PATIENCE).unwrap_err().to_string();
    assert!(error.ends_with("have every subscriber on this bus read it by field name"), "{error}");

    drop(exact);
    await_some("a sample", || {
        publisher.publish(&Number { timestamp: 0, value: 1 }).unwrap();
        by_name.try_recv().ok().flatten()
    });
}

#[test]
fn one_link_too_many_is_told_which_limit_it_passes() {
    let rig = Rig::new();
    let link = |_| Link::new(&rig.bus, "unix:absent".parse().unwrap(), Rules::default()).unwrap();
    let mut links: Vec<_> = (0..MAX_LINKS).map(link).collect();
    let mut bridge = rig.start("bridge unix:extra");
    assert!(!bridge.wait().success());
    bridge.stderr.await_text(&format!("at most {MAX_LINKS} links (MAX_LINKS)"));

    links.pop();
    let _bridge = rig.start("bridge unix:extra");
    rig.await_state("unix:extra", "no_port");
}

#[test]
fn the_environment_names_a_new_bus_and_is_never_ignored() {
    let rig = Rig::new();
    let list_as = |name: &str| {
        let mut command = rig.command("list --bus ./named");
        command.env("ORBUS_NODE", name);
        Process::start(command)
    };
    let is_refused = |name, why| {
        let mut list = list_as(name);
        assert!(!list.wait().success());
        list.stderr.await_text(why);
    };
    is_refused("rover.local", "ORBUS_NODE is not a node's name");
    list_as("rover").succeeds();
    assert_eq!(Bus::open_at(rig.path("named")).unwrap().node_name().unwrap(), "rover");
    list_as("rover").succeeds();
    is_refused("base", "made as `rover`, not `base`");
}
