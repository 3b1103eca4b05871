//! `orbus module`, with the simulated board's module and with this process's own.

#[path = "../../../../tests/modules/probe.rs"]
mod probe;

use crate::process::{PATIENCE, await_that};
use crate::rig::Rig;
use orbus_host::module::{Program, ProgramError, Setup, WorkQueue};
use orbus_host::sensors::SENSOR_ACCEL;
use probe::{Hooks, INPUT, OUTPUT, Probe};
use std::sync::mpsc;
use std::thread::JoinHandle;
use tokio::sync::oneshot;

const SHARED: WorkQueue = WorkQueue::new("shared", 0);

struct Running(oneshot::Sender<()>, JoinHandle<Result<(), ProgramError>>);

impl Running {
    fn start(program: Program) -> Self {
        let (end, ended) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        Self(end, std::thread::spawn(move || runtime.block_on(program.run_until(ended))))
    }

    fn end(self) -> Result<(), String> {
        drop(self.0);
        self.1.join().unwrap().map_err(|error| error.to_string())
    }
}

fn hooks(block: impl Fn() + Send + 'static) -> Hooks {
    Hooks { block: Box::new(block), ..Hooks::default() }
}

#[test]
fn the_simulated_imu_is_stopped_and_started_by_name() {
    let rig = Rig::new();
    let (sim, _bridge) = rig.board();
    let mut accel = rig.bus.subscribe(SENSOR_ACCEL).unwrap();
    accel.set_frequency(100).unwrap();
    sim.stdout.await_last("IMU on at 100 Hz");
    let status = rig.run("module imu status").stdout.all();
    assert_eq!(status[0], "sim/imu: running, on the queue `main` at priority 0");
    assert_eq!(status[2], "ICM-42688-P: on, for an interval of 10000 µs and a latency of 0 µs");
    assert_eq!(rig.start("module imu start").fails(), "error: sim/imu: it is running already");

    assert_eq!(rig.run("module sim/imu stop").stdout.text(), "sim/imu: stopped");
    sim.stdout.await_last("IMU off");
    await_that("the publisher to go", || !accel.has_publisher());
    assert_eq!(rig.array("module list")[0]["state"], "stopped");
    assert!(rig.run("module imu").stdout.text().contains("powers it while they have subscribers"));

    assert_eq!(rig.run("module imu start").stdout.text(), "sim/imu: started");
    let since = rig.bus.now();
    await_that("a new sample", || accel.recv_timeout(PATIENCE).unwrap().timestamp > since);
    assert!(!rig.topics().iter().any(|topic| topic.contains("module")));
}

#[test]
fn a_name_must_fit_one_module() {
    let rig = Rig::new();
    let _boards = (rig.sim("--pty a"), rig.sim("--pty b --id 2"), rig.start("bridge left=serial:a right=serial:b"));
    await_that("both boards", || rig.array("module").len() == 2);
    let several = "error: `imu` fits several modules (left/imu, right/imu): name one with its node";
    assert_eq!(rig.start("module imu stop").fails(), several);
    assert!(rig.start("module -t 0.5 gps stop").fails().ends_with("; there are left/imu, right/imu"));
    assert!(rig.start("module a/b/c stop").fails().contains("is no module: write NAME or NODE/NAME"));
    rig.run("module right/imu stop");
    let states = Vec::from_iter(rig.array("module").iter().map(|entry| entry["state"].clone()));
    assert_eq!(states, ["running", "stopped"]);
}

#[test]
fn linux_modules_run_on_their_queues_and_stop_with_their_program() {
    let (rig, (tell, threads)) = (Rig::new(), mpsc::channel());
    let mut program = Program::new(&rig.bus);
    for setup in [Setup::new("a").on(SHARED), Setup::new("b").on(SHARED), Setup::<Probe>::new("alone")] {
        let tell = tell.clone();
        program.add(setup, hooks(move || tell.send(std::thread::current()).unwrap())).unwrap();
    }
    let refusal = |program: &mut Program, setup| program.add::<Probe>(setup, Hooks::default()).err().unwrap();
    let twice = refusal(&mut Program::new(&rig.bus), Setup::new("a"));
    assert_eq!(twice.to_string(), "this node has a module `a` already");
    assert!(matches!(
        refusal(&mut program, Setup::new("c").on(WorkQueue::new("shared", 1))),
        ProgramError::QueueName(_)
    ));
    assert!(matches!(
        refusal(&mut program, Setup::new("c").on(WorkQueue::new("alone", 0))),
        ProgramError::QueueName(_)
    ));

    let (running, input) = (Running::start(program), rig.bus.advertise(INPUT).unwrap());
    let mut output = rig.bus.subscribe(OUTPUT).unwrap();
    let [a, b, alone] = ["a", "b", "alone"].map(|name| {
        rig.run(&format!("module {name} start --every 5"));
        rig.run(&format!("module {name} block"));
        threads.recv_timeout(PATIENCE).unwrap()
    });
    assert_eq!((a.id(), a.name(), alone.name()), (b.id(), Some("shared"), Some("alone")));
    (0..30).for_each(|_| _ = output.recv_timeout(PATIENCE).unwrap());
    assert_eq!(rig.run("module a repeat \x1b[2J 2").stdout.text(), r"\u{1b}[2J\u{1b}[2J");
    assert_eq!(rig.run("module a repeat x 60000").stdout.text(), "x".repeat(60_000));

    assert_eq!((input.demand().subscribers, running.end(), input.demand().subscribers), (3, Ok(()), 0));
    assert!(rig.array("module").is_empty());
}

#[test]
fn a_module_that_blocks_its_queue_is_named_and_its_stop_reported() {
    let (rig, (release, released)) = (Rig::new(), mpsc::channel::<()>());
    let mut program = Program::new(&rig.bus);
    program.add(Setup::<Probe>::new("hog").on(SHARED).started(""), hooks(move || _ = released.recv())).unwrap();
    program.add(Setup::<Probe>::new("victim").on(SHARED).started(""), Hooks::default()).unwrap();
    let running = Running::start(program);
    rig.run("module hog block");
    let error = rig.start("module victim add 1").fails();
    assert!(error.contains("it or its queue is blocked; `hog` has been in one run for"), "{error}");
    assert!(rig.start("module hog stop").fails().contains("it has not stopped within 5 s; `hog` has been"));
    assert!(rig.run("module").stdout.all()[1].ends_with("s, and still in it"));

    drop(release);
    assert_eq!(rig.run("module victim status").stdout.all()[2], "total 0");
    let [hog, victim] = <[_; 2]>::try_from(rig.array("module")).unwrap();
    assert_eq!(hog["state"], "stopped");
    assert!(hog["longest_run_us"].as_u64() > Some(6_000_000) && victim["longest_run_us"].as_u64() < Some(5_000_000));
    assert_eq!(running.end(), Ok(()));
}

#[test]
fn a_panic_stops_the_other_modules_and_ends_the_program() {
    let (rig, (tell, stops)) = (Rig::new(), mpsc::channel());
    let mut program = Program::new(&rig.bus);
    let other = Hooks { stopped: Box::new(move || tell.send(()).unwrap()), ..Hooks::default() };
    program.add(Setup::<Probe>::new("other").on(SHARED).started(""), other).unwrap();
    program.add(Setup::<Probe>::new("faulty").on(SHARED).started(""), hooks(|| panic!("on purpose"))).unwrap();
    let running = Running::start(program);
    rig.start("module faulty block").wait();
    stops.recv_timeout(PATIENCE).unwrap();
    assert_eq!(running.end(), Err("the module `faulty` has panicked".into()));
}

#[test]
fn a_program_ends_only_when_a_module_that_was_cut_off_has_made_its_devices_safe() {
    let (rig, (tell, stops)) = (Rig::new(), mpsc::channel());
    let slowly = move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        tell.send(()).unwrap();
    };
    let mut program = Program::new(&rig.bus);
    let devices = Hooks { stopped: Box::new(slowly), ..Hooks::default() };
    program.add(Setup::<Probe>::new("slow").started("--linger 60000"), devices).unwrap();
    let Running(end, thread) = Running::start(program);
    rig.run("module slow status");
    drop(end);
    await_that("the stop to show", || rig.array("module")[0]["state"] == "stopping");
    assert!(thread.join().unwrap().is_ok() && stops.try_recv().is_ok());
}
