//! One simulated core: its bus, its clock and its tasks.

use super::clock::{Timeline, VirtualClock, micros};
use orbus_mcu::{Bus, Error, StaticBus};
use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

type Job = Pin<Box<dyn Future<Output = ()>>>;
type Firmware = Box<dyn Fn(Bus, &'static VirtualClock) -> Job>;
type StartBus = fn(&str, &[u8], &'static VirtualClock) -> Result<Bus, Error>;

fn start_bus<const N: usize>(name: &str, unique_id: &[u8], clock: &'static VirtualClock) -> Result<Bus, Error> {
    Box::leak(Box::new(StaticBus::<N>::new())).start(name, unique_id, clock)
}

/// What a node is made of.
#[derive(Clone, Debug)]
pub struct Board {
    name: String,
    unique_id: Option<u64>,
    is_large: bool,
    drift_ppm: i32,
    clock_start: u64,
    start_bus: StartBus,
}

impl Board {
    /// A microcontroller with an arena of 64 KiB, whose clock starts at 0.
    pub fn mcu(name: &str) -> Self {
        let start_bus = start_bus::<{ 64 << 10 }>;
        Self { name: name.into(), unique_id: None, is_large: false, drift_ppm: 0, clock_start: 0, start_bus }
    }

    /// Stands in for Linux: it takes every topic that is offered, has 256 KiB, and has been up for an hour.
    pub fn host(name: &str) -> Self {
        Self { is_large: true, ..Self::mcu(name) }.arena::<{ 256 << 10 }>().clock_start(Duration::from_secs(3600))
    }

    /// Gives its bus `N` bytes. The same topics take less on a 32-bit chip.
    pub fn arena<const N: usize>(self) -> Self {
        Self { start_bus: start_bus::<N>, ..self }
    }

    /// Sets its unique id. By default each node has another.
    pub fn unique_id(self, id: u64) -> Self {
        Self { unique_id: Some(id), ..self }
    }

    /// Makes its clock fast, or slow if `ppm` is negative.
    pub fn drift_ppm(self, ppm: i32) -> Self {
        Self { drift_ppm: ppm, ..self }
    }

    /// Sets what its clock reads at each boot.
    pub fn clock_start(self, reading: Duration) -> Self {
        Self { clock_start: micros(reading), ..self }
    }

    fn boot(&self, timeline: &Arc<Timeline>) -> (Bus, &'static VirtualClock) {
        let clock = Box::leak(Box::new(VirtualClock::new(timeline.clone(), self.clock_start, self.drift_ppm)));
        let bus = (self.start_bus)(&self.name, &self.unique_id.unwrap_or(0).to_le_bytes(), clock);
        (bus.unwrap_or_else(|error| panic!("`{}` cannot boot: {error}", self.name)), clock)
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

struct Task {
    job: Job,
    woken: Arc<Woken>,
    waker: Waker,
}

impl Task {
    fn new(job: Job) -> Self {
        let woken = Arc::new(Woken(true.into()));
        Self { job, waker: woken.clone().into(), woken }
    }
}

struct Core {
    board: Board,
    timeline: Arc<Timeline>,
    boot: Cell<(Bus, &'static VirtualClock)>,
    is_on: Cell<bool>,
    halted_until: Cell<u64>,
    firmware: RefCell<Vec<Firmware>>,
    tasks: RefCell<Vec<Task>>,
    /// Kept apart, so that a task can spawn another.
    spawned: RefCell<Vec<Task>>,
}

/// A node of a [`Simulation`](crate::Simulation). Clones are the same node.
///
/// Switch or reset it from the test or another node, not from one of its own tasks.
#[derive(Clone)]
pub struct Node(Rc<Core>);

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Node {
    pub(super) fn new(mut board: Board, place: u64, timeline: Arc<Timeline>) -> Self {
        board.unique_id.get_or_insert(!place);
        Self(Rc::new(Core {
            boot: board.boot(&timeline).into(),
            board,
            timeline,
            is_on: true.into(),
            halted_until: 0.into(),
            firmware: RefCell::default(),
            tasks: RefCell::default(),
            spawned: RefCell::default(),
        }))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.board.name
    }

    pub(super) fn is_large(&self) -> bool {
        self.0.board.is_large
    }

    /// The bus of its latest boot. Handles from before a reset stay on the old bus, which nothing reaches.
    pub fn bus(&self) -> Bus {
        self.0.boot.get().0
    }

    /// The clock of its latest boot.
    pub fn clock(&self) -> &'static VirtualClock {
        self.0.boot.get().1
    }

    /// How many bytes of its arena are taken.
    pub fn used(&self) -> usize {
        self.bus().platform().used()
    }

    /// Runs a task until it ends or the node loses power.
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        if self.0.is_on.get() {
            self.0.spawned.borrow_mut().push(Task::new(Box::pin(task)));
        }
    }

    /// Runs a task now, and again after every reset.
    pub fn on_boot(&self, firmware: impl AsyncFn(Bus, &'static VirtualClock) + 'static) {
        let firmware = Rc::new(firmware);
        let start: Firmware = Box::new(move |bus, clock| {
            let firmware = firmware.clone();
            Box::pin(async move { firmware(bus, clock).await })
        });
        self.spawn(start(self.bus(), self.clock()));
        self.0.firmware.borrow_mut().push(start);
    }

    /// Ends its tasks at once, in the middle of a frame if need be.
    pub fn power_off(&self) {
        self.0.is_on.set(false);
        drop((self.0.tasks.take(), self.0.spawned.take()));
    }

    /// Boots it, whether it was on or off, with an empty bus and its clock at the start.
    pub fn reset(&self) {
        self.power_off();
        self.0.boot.set(self.0.board.boot(&self.0.timeline));
        self.0.is_on.set(true);
        self.0.halted_until.set(0);
        self.0.firmware.borrow().iter().for_each(|start| self.spawn(start(self.bus(), self.clock())));
    }

    /// Halts its tasks while its clock runs on, as a debugger or `SIGSTOP` does.
    pub fn freeze(&self, time: Duration) {
        let until = self.0.timeline.now().saturating_add(micros(time));
        self.0.halted_until.set(until.max(self.0.halted_until.get()));
    }

    /// Halts its tasks and its clock, as a suspend does. Like Linux, a host then tells its links, and an MCU does not.
    pub fn suspend(&self, time: Duration) {
        self.freeze(time);
        self.clock().stop_until(self.0.halted_until.get());
    }

    /// Whether it has power.
    pub fn is_on(&self) -> bool {
        self.0.is_on.get()
    }

    /// Whether it has power and is not halted.
    pub fn is_running(&self) -> bool {
        self.is_on() && self.resumes_at().is_none()
    }

    pub(super) fn resumes_at(&self) -> Option<u64> {
        Some(self.0.halted_until.get()).filter(|until| *until > self.0.timeline.now())
    }

    /// Polls each task that was woken once, and returns whether there was any.
    pub(super) fn poll_tasks(&self) -> bool {
        let (mut tasks, mut has_polled) = (self.0.tasks.borrow_mut(), false);
        tasks.append(&mut self.0.spawned.borrow_mut());
        tasks.retain_mut(|Task { job, woken, waker }| {
            if !(woken.0.load(Relaxed) && self.is_running()) {
                return true;
            }
            woken.0.store(false, Relaxed);
            has_polled = true;
            job.as_mut().poll(&mut Context::from_waker(waker)).is_pending()
        });
        has_polled
    }

    pub(super) fn dismantle(&self) {
        self.power_off();
        self.0.firmware.take();
    }
}
