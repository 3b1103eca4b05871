//! Linux machines as each other's peers.

use crate::messages::Number;
use crate::process::{PATIENCE, Process, await_some};
use crate::relay::{bridge_buses, frame};
use crate::rig::Rig;
use orbus_host::link::{Link, MAX_LINKS, Rules};
use orbus_host::{Bus, Message, Topic};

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
