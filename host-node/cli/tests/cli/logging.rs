//! The bridge's log, and its end.

use crate::process::{Process, await_that};
use crate::relay::accept_unix;
use crate::rig::Rig;
use orbus_host::sensors::{SENSOR_ACCEL, SENSOR_BARO};
use rustix::process::Signal;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;

const MISSING: &str = "it does not exist: waiting for it to appear";
const STOPPED: &str = "stopped: the links have left the bus";

fn terminate(mut bridge: Process) -> Vec<String> {
    bridge.signal(Signal::TERM);
    assert_eq!(bridge.wait().code(), Some(0));
    bridge.stderr.all()
}

#[test]
fn sigterm_takes_topics_and_demand_off_the_bus_and_ends_the_log() {
    let (near, far) = Rig::pair();
    let (_sim, bridge) = (near.sim("--pty port"), near.start("bridge serial:port unix:socket"));
    let _far_bridge = far.start("bridge unix:socket");
    let (mut near_end, mut far_end) = (accept_unix(&near, "socket"), accept_unix(&far, "socket"));
    let (mut from_near, mut from_far) = (near_end.try_clone().unwrap(), far_end.try_clone().unwrap());
    std::thread::spawn(move || std::io::copy(&mut from_near, &mut far_end));
    std::thread::spawn(move || std::io::copy(&mut from_far, &mut near_end));
    let (accel, offered) = (near.bus.subscribe(SENSOR_ACCEL).unwrap(), near.bus.advertise(SENSOR_BARO).unwrap());
    let _wanted = far.bus.subscribe(SENSOR_BARO).unwrap();
    await_that("the board's topic and the far demand", || accel.has_publisher() && offered.demand().subscribers == 1);

    let log = terminate(bridge);
    assert!(!accel.has_publisher());
    assert_eq!(offered.demand().subscribers, 0);
    assert!(log.iter().any(|line| line.starts_with("serial:port: up, to")), "{log:?}");
    assert_eq!(log.last().unwrap(), STOPPED);
}

#[test]
fn sigterm_ends_the_bridge_well_though_nobody_reads_its_log() {
    let rig = Rig::new();
    let (_unread, log) = std::io::pipe().unwrap();
    let bridge = Process::adopt(rig.command("bridge unix:socket").stderr(log).spawn().unwrap());
    // More than the socket, the pipe and the log's backlog hold together.
    accept_unix(&rig, "socket").write_all("a line of the firmware's log\n\0".repeat(50_000).as_bytes()).unwrap();
    terminate(bridge);
}

#[test]
fn rust_log_filters_by_level_and_target() {
    let rig = Rig::new();
    let start = |filter| {
        let mut command = rig.command("bridge serial:port");
        command.env("RUST_LOG", filter);
        Process::start(command)
    };
    let (first, warning) =
        (format!("bridging the bus {}", rig.bus.folder().display()), format!("serial:port: warning: {MISSING}"));
    let cases: [(_, &[&str]); 4] = [
        ("", &[&first, &warning, STOPPED]),
        ("warn", &[&warning]),
        ("another_program=debug", &[&warning]),
        ("info,orbus_host::link=off", &[&first, STOPPED]),
    ];
    for (filter, expected) in cases {
        let bridge = start(filter);
        rig.await_state("serial:port", "no_port");
        assert_eq!(terminate(bridge), expected, "{filter}");
    }
    assert!(start("orbus=loud").fails().contains("RUST_LOG must be like"));
}

#[test]
fn only_the_journal_gets_priorities_and_no_text_can_forge_one() {
    let rig = Rig::new();
    for (other_inode, expected) in [(0, "<4>serial:a\u{fffd}<0>b: "), (1, "serial:a\u{fffd}<0>b: warning: ")] {
        let log = File::create(rig.path("log")).unwrap();
        let (file, mut command) = (log.metadata().unwrap(), rig.command("bridge serial:a\n<0>b"));
        command.env("JOURNAL_STREAM", format!("{}:{}", file.dev(), file.ino() + other_inode)).env("RUST_LOG", "warn");
        let _bridge = Process::adopt(command.stderr(log).spawn().unwrap());
        let written = || fs::read_to_string(rig.path("log")).unwrap();
        await_that("a line", || written().contains(MISSING));
        assert_eq!(written(), format!("{expected}{MISSING}\n"));
    }
}
