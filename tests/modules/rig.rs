//! A board with the module `probe`, behind a relay.

use crate::probe::{Hooks, Probe};
use orbus_mcu::module::{Modules, Setup, Shell, ShellError, Summary, shell_topic};
use orbus_mcu::{Bus, Mcu};
use orbus_sim::{Board, Node, Simulation, Wire};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

pub type Pending<T> = Rc<RefCell<Option<T>>>;
pub type Said = Result<String, String>;

pub struct Rig {
    pub sim: Simulation,
    pub host: Node,
    pub board: Node,
    pub modules: &'static Modules<2, 2048>,
    stops: Arc<AtomicU32>,
}

fn shell(bus: &Bus) -> Shell<Mcu> {
    Shell::new(bus, &shell_topic("board"), 0, Duration::from_secs(3)).unwrap()
}

impl Rig {
    pub fn new() -> Self {
        let sim = Simulation::new(8);
        let [host, relay, board] =
            [Board::host("linux"), Board::mcu("relay"), Board::mcu("board")].map(|board| sim.add(board));
        sim.connect(&host, &relay, Wire::uart(115_200).bit_error_rate(1e-4));
        sim.connect(&relay, &board, Wire::uart(921_600).loss(0.05));
        let (modules, stops) = (&*Box::leak(Box::new(Modules::new())), Arc::<AtomicU32>::default());
        board.on_boot(async move |bus, _| _ = modules.serve(&bus).await.unwrap());
        let counter = stops.clone();
        board.on_boot(async move |bus, _| {
            let counter = counter.clone();
            let hooks = Hooks { stopped: Box::new(move || _ = counter.fetch_add(1, Relaxed)), ..Hooks::default() };
            modules.add(&bus, Setup::<Probe>::new("probe")).unwrap().run(hooks).await;
        });
        assert!(sim.run_until(Duration::from_secs(5), || host.bus().exists(&shell_topic("board"), 0).unwrap()));
        Self { sim, host, board, modules, stops }
    }

    pub fn stops(&self) -> u32 {
        self.stops.load(Relaxed)
    }

    fn spawn<T: 'static>(&self, task: impl AsyncFnOnce(Shell<Mcu>) -> T + 'static) -> Pending<T> {
        let (pending, shell) = (Pending::default(), shell(&self.host.bus()));
        let outcome = pending.clone();
        self.host.spawn(async move { _ = outcome.replace(Some(task(shell).await)) });
        pending
    }

    /// Begins a module's name, a command and its arguments.
    pub fn begin(&self, line: &str) -> Pending<Said> {
        let line = line.to_owned();
        self.spawn(async move |mut shell| {
            let (words, mut reply) = (Vec::from_iter(line.split(' ')), String::new());
            let done = shell.command(words[0], &words[1..], &mut reply).await;
            done.map(|()| reply).map_err(|error: ShellError| error.to_string())
        })
    }

    #[track_caller]
    pub fn finish<T>(&self, pending: &Pending<T>) -> T {
        assert!(self.sim.run_until(Duration::from_secs(60), || pending.borrow().is_some()));
        pending.take().unwrap()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.finish(&self.begin(line)).unwrap()
    }

    #[track_caller]
    pub fn error(&self, line: &str) -> String {
        self.finish(&self.begin(line)).unwrap_err()
    }

    pub fn summary(&self, name: &'static str) -> Summary {
        self.finish(&self.spawn(async move |mut shell| shell.summary(name).await.unwrap().unwrap()))
    }
}
