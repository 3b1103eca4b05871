//! The simulated robot: Linux, two boards, their cables, and a program that can be killed or frozen.

use crate::drive::{PERIOD, run_motor, run_program};
use orbus_mcu::{Clock, sleep_until};
use orbus_sim::{Board, Cable, Node, Simulation, Wire};
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

/// How long the program takes to plan.
const PLANNING: Duration = Duration::from_millis(1);

pub struct Robot {
    pub sim: Simulation,
    pub linux: Node,
    /// Left and right.
    pub sides: [Side; 2],
}

pub struct Side {
    pub board: Node,
    pub cable: Cable,
    /// Each speed that the firmware has set, after its true time in microseconds.
    pub speeds: Rc<RefCell<Vec<(u64, f32)>>>,
}

impl Side {
    pub fn speed(&self) -> f32 {
        self.speeds.borrow().last().map_or(0.0, |(_, speed)| *speed)
    }
}

impl Robot {
    pub fn new(seed: u64, wire: Wire) -> Self {
        let sim = Simulation::new(seed);
        let linux = sim.add(Board::host("linux"));
        let sides = [("left", 100), ("right", -100)].map(|(name, drift_ppm)| {
            let board = sim.add(Board::mcu("motor-board").drift_ppm(drift_ppm));
            let speeds = Rc::new(RefCell::new(Vec::new()));
            let motor = speeds.clone();
            board.on_boot(async move |bus, clock| {
                let Err(error) = run_motor(&bus, |speed| motor.borrow_mut().push((clock.true_time(), speed))).await;
                panic!("{error}");
            });
            Side { cable: sim.connect_as(&linux, name, &board, wire), board, speeds }
        });
        Self { sim, linux, sides }
    }

    /// Starts the program. `speeds_at` gives its plan for a true time.
    pub fn start(&self, speeds_at: fn(u64) -> [f32; 2]) -> Process {
        let (bus, clock, process) = (self.linux.bus(), self.linux.clock(), Process::default());
        let next_period =
            async move || sleep_until(clock, clock.now().next_multiple_of(PERIOD.as_micros() as u64)).await;
        let plan = async move || {
            let speeds = speeds_at(clock.true_time());
            clock.sleep(PLANNING).await;
            speeds
        };
        self.linux.spawn(process.clone().run(async move {
            let Err(error) = run_program(&bus, next_period, plan).await;
            panic!("{error}");
        }));
        process
    }
}

#[derive(Clone, Copy, Default)]
pub enum Signal {
    #[default]
    Continue,
    Stop,
    Kill,
}

/// One program on a node whose bridge goes on running.
#[derive(Clone, Default)]
pub struct Process(Rc<(Cell<Signal>, Cell<Option<Waker>>)>);

impl Process {
    pub fn send(&self, signal: Signal) {
        self.0.0.set(signal);
        self.0.1.take().into_iter().for_each(Waker::wake);
    }

    async fn run(self, program: impl Future<Output = ()>) {
        let (mut program, (signal, waker)) = (pin!(program), &*self.0);
        poll_fn(|context| {
            waker.set(Some(context.waker().clone()));
            match signal.get() {
                Signal::Continue => program.as_mut().poll(context),
                Signal::Stop => Poll::Pending,
                Signal::Kill => Poll::Ready(()),
            }
        })
        .await
    }
}
