//! What a gateway does unasked, and with a bad configuration.

use crate::client::{Client, router};
use crate::process::{Process, await_that};
use crate::rig::{Computer, assert_crosses, count, endpoint, pair};
use orbus_host::{Error, Refusal};
use rustix::process::Signal;
use std::process::Stdio;
use zenoh::Wait;

/// The protocol and the state of each of a process's IP sockets.
fn sockets(process: u32) -> Vec<String> {
    let descriptors = std::fs::read_dir(format!("/proc/{process}/fd")).unwrap();
    let held: Vec<_> = descriptors.filter_map(|entry| entry.ok()?.path().read_link().ok()).collect();
    let mut found = Vec::new();
    for protocol in ["tcp", "tcp6", "udp", "udp6"] {
        for line in std::fs::read_to_string(format!("/proc/net/{protocol}")).unwrap_or_default().lines() {
            let columns: Vec<_> = line.split_whitespace().collect();
            if held.contains(&format!("socket:[{}]", columns[9]).into()) {
                found.push(format!("{protocol} {}", if columns[3] == "01" { "connected" } else { "open" }));
            }
        }
    }
    found
}

#[test]
fn it_neither_listens_nor_scouts_even_if_a_file_is_silent_on_that() {
    let (rover, at) = (Computer::new("rover"), endpoint());
    let _router = router(&at);
    rover
        .write("peer.json5", &format!("{{mode: 'peer', connect: {{endpoints: ['{at}']}}, listen: {{timeout_ms: 0}}}}"));
    rover.write("router.yaml", "mode: router\nscouting:\n  multicast:\n    enabled: null\n    interface: lo\n");
    for line in
        [format!("--connect {at}"), "--config peer.json5".into(), format!("--config router.yaml --connect {at}")]
    {
        let child = rover.gateway_command(&line).stderr(Stdio::piped()).spawn().unwrap();
        let (id, gateway) = (child.id(), Process::adopt(child));
        gateway.stderr.await_text("serving");
        await_that("the connection", || sockets(id).contains(&"tcp connected".into()));
        assert_eq!(sockets(id), ["tcp connected"], "{line}");
    }
}

#[test]
fn without_rules_it_answers_nobody() {
    let (rover, ground, gateways) = pair("", "--import * --send *");
    let (state, motor) = (rover.advertise("state"), rover.subscribe("motor"));
    let _handles = (ground.subscribe("rover/state"), ground.advertise("rover/motor"));
    gateways[1].stderr.await_text("it has no --export or --accept for this node");
    assert!(rover.links().is_empty() && state.demand().subscribers == 0 && !motor.has_publisher());
}

#[test]
fn only_what_is_named_crosses() {
    let (rover, ground, at) = (Computer::new("rover"), Computer::new("ground"), endpoint());
    let _gateways = [
        rover.gateway(&format!("--listen {at} --export state,other/secret --accept horn")),
        ground.gateway(&format!("--connect {at} --import * --send * --export * --accept *")),
    ];
    let (mut state, secret, mut motor) =
        (rover.advertise("state"), rover.advertise("secret"), rover.subscribe("motor"));
    state.accept_requests().unwrap();
    let (mut command, spy) = (ground.advertise("rover/motor"), ground.subscribe("rover/secret"));
    let _unsent = (ground.advertise("news"), rover.advertise("ground/alert"));
    let client = Client::of(&at);
    let _feed = client.subscribe("orbus/*/secret/*");

    // These show that the link has had time for the rest.
    assert_crosses(&mut state, &mut ground.subscribe("rover/state"), 1);
    command.publish(&count(2)).unwrap();
    client.0.put("orbus/rover/motor/0", r#"{"data":{"timestamp":0,"sequence":3}}"#).wait().unwrap();
    assert_crosses(&mut ground.advertise("rover/horn"), &mut rover.subscribe("horn"), 4);

    let request = ground.bus.observe("rover/state", 0).unwrap().flush(crate::process::PATIENCE);
    assert_eq!(request, Err(Error::Refused(Refusal::Denied)));
    assert_eq!((motor.try_recv(), motor.has_publisher()), (Ok(None), false));
    assert_eq!((secret.demand().subscribers, spy.has_publisher()), (0, false));
    assert!(!rover.topics().contains(&"ground/news".into()) && !ground.topics().contains(&"alert".into()));
}

#[test]
fn no_wildcard_lets_a_peer_command_modules() {
    let (rover, ground, _gateways) = crate::rig::pair("--export * --accept *", "--import * --send *");
    let _board = rover.board();
    rover.await_topic("orbus-modules-sim");
    assert_crosses(&mut rover.advertise("later"), &mut ground.subscribe("rover/later"), 1);
    assert!(ground.topics().iter().all(|topic| !topic.contains("modules")), "{:?}", ground.topics());
}

#[test]
fn a_bad_configuration_is_named() {
    let (rover, at) = (Computer::new("rover"), endpoint());
    let _taken = router(&at);
    rover.write("typo.json5", "{\n  conect: {}\n}");
    rover.write("broken.json5", "{\n  mode: 'peer'\n  id: 1\n}");
    rover.write("quic.yaml", "connect:\n  endpoints: [quic/127.0.0.1:1]");
    rover.write("tls.json5", "{transport: {link: {tls: {root_ca_certificate: 'ca.pem'}}}}");
    rover.write("empty.yaml", "");
    rover.write("zenoh.toml", "");
    for (line, cause) in [
        ("--export *", "it would reach nobody"),
        ("--config missing.json5", "cannot use missing.json5: No such file"),
        ("--config typo.json5", "unknown field `conect`"),
        ("--config broken.json5", "cannot use broken.json5: line 2"),
        ("--config quic.yaml", "\"quic/127.0.0.1:1\" is not an endpoint"),
        (&format!("--config tls.json5 --connect {}", at.replace("tcp", "tls")), "cannot read ca.pem"),
        ("--config empty.yaml", "it holds no settings"),
        ("--config zenoh.toml", "its name must end in .json5"),
        ("--connect 127.0.0.1:1", "give tcp/HOST:PORT"),
        ("--connect tcp/127.0.0.1", "give tcp/HOST:PORT"),
        (&format!("--listen {at}"), "Address already in use"),
    ] {
        let said = rover.gateway(line).fails();
        assert!(said.contains(cause) && !said.contains(".rs:"), "{line}: {said}");
    }
    let mut gateway = rover.gateway(&format!("--connect {at} --export out:motor"));
    assert!(!gateway.wait().success() && gateway.stderr.text().contains("a pattern is [PEER/]TOPIC"));
}

#[test]
fn it_ends_cleanly_while_it_waits_for_a_connection_or_a_stalled_peer() {
    let (rover, _ground, [gateway, stalled]) = pair("--export *", "--import *");
    rover.await_links(1);
    stalled.signal(Signal::STOP);
    gateway.signal(Signal::TERM);
    gateway.succeeds();
    assert!(rover.links().is_empty());

    let gateway = rover.gateway(&format!("--connect {}", endpoint()));
    gateway.stderr.await_text("Connection refused");
    gateway.signal(Signal::INT);
    gateway.succeeds();
}
