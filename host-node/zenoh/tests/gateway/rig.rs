//! A computer: a folder with a named bus in it, in which commands run.

use crate::process::{PATIENCE, Process, await_that};
use orbus_host::link::{Condition, Report, reports};
use orbus_host::{Bus, Message, Publisher, Subscriber, Topic};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tempfile::TempDir;

#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Count {
    pub timestamp: u64,
    pub sequence: u32,
}

pub fn count(sequence: u32) -> Count {
    Count { timestamp: 0, sequence }
}

/// An endpoint whose port is free, and below those that the kernel gives to outgoing connections.
pub fn endpoint() -> String {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || format!("127.0.0.1:{}", 10_000 + (std::process::id() % 200 * 100 + TAKEN.fetch_add(1, Relaxed)));
    format!("tcp/{}", std::iter::repeat_with(next).find(|address| TcpListener::bind(address).is_ok()).unwrap())
}

pub struct Computer {
    pub bus: Bus,
    pub name: String,
    pub folder: TempDir,
    /// What each of its commands is run with.
    pub wrapper: &'static str,
}

fn cli() -> PathBuf {
    std::env::var_os("ORBUS_TEST_CLI").expect("run `cargo xtask test-zenoh`, which builds the `orbus` command").into()
}

impl Computer {
    pub fn new(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        // The program that makes a bus names it.
        let (bus, mut list) = (folder.path().join("bus"), Command::new(cli()));
        assert!(list.arg("list").env("ORBUS_BUS", &bus).env("ORBUS_NODE", name).output().unwrap().status.success());
        Self { bus: Bus::open_at(bus).unwrap(), name: name.into(), folder, wrapper: "" }
    }

    pub fn command(&self, program: impl Into<PathBuf>, line: &str) -> Command {
        let mut command = Command::new("env");
        command.args(self.wrapper.split_whitespace()).arg(program.into()).args(line.split_whitespace());
        command.current_dir(&self.folder).env("ORBUS_BUS", self.bus.folder()).env_remove("RUST_LOG");
        command
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::write(self.folder.path().join(file), text).unwrap();
    }

    pub fn orbus(&self, line: &str) -> Process {
        Process::start(self.command(cli(), &format!("--stop-with {} {line}", std::process::id())))
    }

    pub fn gateway_command(&self, line: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_orbus-zenoh"), line)
    }

    pub fn gateway(&self, line: &str) -> Process {
        Process::start(self.gateway_command(line))
    }

    /// A simulated board called `sim` and its bridge.
    pub fn board(&self) -> (Process, Process) {
        let processes = (self.orbus("sim --pty port"), self.orbus("bridge serial:port"));
        self.await_topic("sensor_accel");
        processes
    }

    pub fn advertise(&self, name: &str) -> Publisher<Count> {
        self.bus.advertise(Topic::new(name).queue(64)).unwrap()
    }

    pub fn subscribe(&self, name: &str) -> Subscriber<Count> {
        self.bus.subscribe(Topic::new(name).queue(64)).unwrap()
    }

    #[track_caller]
    pub fn await_topic(&self, name: &str) {
        await_that(name, || self.bus.exists(name, 0).unwrap());
    }

    /// The topics that have a publisher, in order.
    pub fn topics(&self) -> Vec<String> {
        let mut topics = Vec::new();
        let note =
            |found: orbus_host::Instance| topics.extend((found.state.publishers > 0).then(|| found.topic.to_owned()));
        self.bus.for_each_instance(note).unwrap();
        topics.retain(|topic| !topic.starts_with('_'));
        topics.sort();
        topics
    }

    /// The reports of its gateway's links.
    pub fn links(&self) -> Vec<Report> {
        reports(&self.bus).unwrap().into_iter().filter(|link| link.link.starts_with("zenoh:")).collect()
    }

    #[track_caller]
    pub fn await_links(&self, count: usize) {
        await_that("links", || self.links().iter().filter(|link| link.condition == Condition::Up).count() == count);
    }
}

/// A rover and a ground station with these rules, and their gateways.
pub fn pair(rover_rules: &str, ground_rules: &str) -> (Computer, Computer, [Process; 2]) {
    let (rover, ground, at) = (Computer::new("rover"), Computer::new("ground"), endpoint());
    let gateways = [
        rover.gateway(&format!("--connect {at} {rover_rules}")),
        ground.gateway(&format!("--listen {at} {ground_rules}")),
    ];
    (rover, ground, gateways)
}

#[track_caller]
pub fn await_subscribers<T: Message>(publisher: &Publisher<T>, count: u32) {
    await_that("the demand", || publisher.demand().subscribers == count);
}

#[track_caller]
pub fn next<T: Message>(subscriber: &mut Subscriber<T>) -> T {
    subscriber.recv_timeout(PATIENCE).unwrap()
}

/// Publishes a number once it is wanted, and checks that it is the next to arrive.
#[track_caller]
pub fn assert_crosses(publisher: &mut Publisher<Count>, subscriber: &mut Subscriber<Count>, sequence: u32) {
    await_that("the demand", || publisher.demand().subscribers > 0);
    publisher.publish(&count(sequence)).unwrap();
    assert_eq!(next(subscriber), count(sequence));
}
