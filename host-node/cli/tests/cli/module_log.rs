//! A program of modules tells of its trouble once, with or without a `tracing` subscriber.

use crate::process::Process;
use crate::rig::Rig;
use orbus_host::Bus;
use orbus_host::module::{Arguments, Context, Failure, Module, Platform, Program, Setup, WorkQueue};
use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

const ROLE: &str = "ORBUS_TEST_SUBSCRIBER";
const FAILED: &str = "the module `broken` has failed: no motor";
const REFUSED: &str = "the queue `fast` runs at priority 0, as 50 was refused";

struct Broken;

impl<P: Platform> Module<P> for Broken {
    const USAGE: &'static str = "Fails.\n";
    type Devices = ();

    fn new(_: &mut Arguments) -> Result<Self, Failure> {
        Ok(Self)
    }

    async fn run(&mut self, _: &Context<'_, P>, _: &mut ()) -> Result<(), Failure> {
        Err(Failure::new("no motor"))
    }
}

fn be_the_program(has_subscriber: bool) {
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none }).unwrap();
    setrlimit(Resource::Rtprio, Rlimit { current: Some(0), maximum: Some(0) }).unwrap();
    let mut program = Program::new(&Bus::open().unwrap());
    if has_subscriber {
        tracing_subscriber::fmt().without_time().with_writer(std::io::stderr).init();
    }
    program.add(Setup::<Broken>::new("broken").on(WorkQueue::new("fast", 50)).started(""), ()).unwrap();
    program.run().unwrap();
}

#[test]
fn a_failure_and_a_refused_priority_are_each_told_once() {
    if let Ok(role) = std::env::var(ROLE) {
        return be_the_program(role == "true");
    }
    let tagged = [" WARN orbus_host::module: ", "ERROR orbus_host::module: "];
    for (has_subscriber, [warning, error]) in [(false, ["", ""]), (true, tagged)] {
        let (rig, mut command) = (Rig::new(), crate::runner::command(std::env::current_exe().unwrap()));
        command.args(["--nocapture", "module_log::"]).env(ROLE, has_subscriber.to_string());
        command.env("ORBUS_BUS", rig.bus.folder()).env_remove("RUST_LOG");
        let program = Process::start(command);
        program.stderr.await_text(FAILED);
        program.signal(Signal::TERM);
        let lines = program.succeeds().stderr.all();
        assert_eq!(lines.len(), 2, "{lines:?}");
        assert!(lines[0].starts_with(&format!("{warning}{REFUSED}")), "{lines:?}");
        assert!(lines[1].starts_with(&format!("{error}{FAILED}")), "{lines:?}");
    }
}
