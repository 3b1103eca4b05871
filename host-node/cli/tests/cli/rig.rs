//! A folder with a bus in it, in which commands run.

use crate::process::{Process, await_some, await_that};
use orbus_host::Bus;
use serde_json::Value;
use std::any::Any;
use std::path::PathBuf;
use std::process::Command;
use std::sync::RwLock;
use tempfile::TempDir;

static MACHINE: RwLock<()> = RwLock::new(());

pub struct Rig {
    pub bus: Bus,
    folder: TempDir,
    _turn: Box<dyn Any>,
}

impl Rig {
    pub fn new() -> Self {
        Self::holding(MACHINE.read())
    }

    /// For a test of real time, which a board that is starved by the other tests would fail.
    pub fn alone() -> Self {
        Self::holding(MACHINE.write())
    }

    pub fn pair() -> (Self, Self) {
        (Self::new(), Self::beside())
    }

    /// A further bus for a test that has its turn already.
    pub fn beside() -> Self {
        Self::holding(())
    }

    fn holding(turn: impl Any) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { bus: Bus::open_at(folder.path().join("bus")).unwrap(), folder, _turn: Box::new(turn) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The names in one of its folders, sorted.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = crate::runner::command(env!("CARGO_BIN_EXE_orbus"));
        command.args(["--stop-with", &std::process::id().to_string()]).args(line.split(' '));
        command.current_dir(&self.folder).env("ORBUS_BUS", self.bus.folder());
        command
    }

    pub fn start(&self, line: &str) -> Process {
        Process::start(self.command(line))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Process {
        self.start(line).succeeds()
    }

    /// A simulator whose port is there.
    pub fn sim(&self, arguments: &str) -> Process {
        let sim = self.start(&format!("sim {arguments}"));
        sim.stdout.await_text("IMU off");
        sim
    }

    /// A simulator and its bridge, once the board's topics are on the bus.
    pub fn board(&self) -> (Process, Process) {
        let processes = (self.sim("--pty port"), self.start("bridge serial:port"));
        self.await_topic("sensor_accel");
        self.await_topic("sensor_gyro");
        processes
    }

    #[track_caller]
    pub fn await_topic(&self, name: &str) {
        await_that(name, || self.bus.exists(name, 0).unwrap());
    }

    /// What `list` or `links` gives with `--json`.
    pub fn array(&self, line: &str) -> Vec<Value> {
        serde_json::from_str(&self.run(&format!("{line} --json")).stdout.text()).unwrap()
    }

    pub fn topics(&self) -> Vec<String> {
        self.array("list").iter().map(|entry| entry["topic"].as_str().unwrap().into()).collect()
    }

    /// The first entry of `orbus links` that is as wanted.
    #[track_caller]
    pub fn await_link(&self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        await_some(what, || self.array("links").into_iter().find(&is_wanted))
    }

    #[track_caller]
    pub fn await_state(&self, link: &str, state: &str) -> Value {
        self.await_link(&format!("{link} to be {state}"), |found| found["link"] == link && found["state"] == state)
    }

    /// The only link, with figures that include all that has happened so far.
    pub fn fresh_link(&self) -> Value {
        let since = self.bus.now();
        await_that("a new report", || orbus_host::link::reports(&self.bus).unwrap()[0].timestamp > since);
        self.array("links").remove(0)
    }
}

/// When a simulator's clock was 0, in the host's clock, by its own word.
pub fn boot_time(sim: &Process) -> u64 {
    let text = sim.stdout.text();
    text.split_once("clock started at ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}
