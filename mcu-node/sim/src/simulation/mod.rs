//! Whole devices in virtual time: nodes that run the real bus and link code, and the cables between them.

mod cable;
mod clock;
mod node;
mod pipe;
#[cfg(unix)]
mod socket;
mod wire;

pub use cable::Cable;
pub use clock::VirtualClock;
pub use node::{Board, Node};
#[cfg(unix)]
pub use socket::Socket;
pub use wire::Wire;

use clock::{Timeline, micros};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

/// More rounds of polling than this at one instant mean that a task never sleeps.
const MAX_ROUNDS: u32 = 100_000;

/// A device whose time passes only when it is told to. Code takes no time, and a seed fixes every fault.
///
/// Each boot of a node leaks its bus, as firmware's buses are `'static`.
pub struct Simulation {
    timeline: Arc<Timeline>,
    nodes: RefCell<Vec<Node>>,
    random: RefCell<SmallRng>,
}

impl Simulation {
    /// An empty device at time 0.
    pub fn new(seed: u64) -> Self {
        Self { timeline: Arc::default(), nodes: RefCell::default(), random: SmallRng::seed_from_u64(seed).into() }
    }

    /// Adds a node and powers it on.
    ///
    /// # Panics
    /// If its name is no node name.
    pub fn add(&self, board: Board) -> Node {
        let mut nodes = self.nodes.borrow_mut();
        let node = Node::new(board, nodes.len() as u64, self.timeline.clone());
        nodes.push(node.clone());
        node
    }

    /// Joins two nodes. Each runs its end of the link from now on, and again after every reset.
    pub fn connect(&self, first: &Node, second: &Node, wire: Wire) -> Cable {
        Cable::new([first, second], None, wire, &self.timeline, &mut self.random.borrow_mut())
    }

    /// Joins two nodes, of which the first calls the second by `name`, as `name=serial:…` does.
    pub fn connect_as(&self, first: &Node, name: &str, second: &Node, wire: Wire) -> Cable {
        Cable::new([first, second], Some(name), wire, &self.timeline, &mut self.random.borrow_mut())
    }

    /// The true time in microseconds, which no node knows.
    pub fn now(&self) -> u64 {
        self.timeline.now()
    }

    /// Lets time pass.
    pub fn run_for(&self, time: Duration) {
        self.run_until(time, || false);
    }

    /// Lets time pass until `condition` holds, and returns false if `limit` has passed first.
    ///
    /// # Panics
    /// If a task keeps waking itself, so that time could never pass.
    pub fn run_until(&self, limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
        let end = self.now().saturating_add(micros(limit));
        loop {
            self.run_tasks();
            if condition() {
                return true;
            }
            // The condition may have published or subscribed.
            let resumes = self.run_tasks().into_iter();
            if self.now() >= end {
                return false;
            }
            self.timeline.advance(resumes.fold(end, u64::min));
        }
    }

    /// Polls until all tasks sleep, and returns when the first node that is halted goes on.
    fn run_tasks(&self) -> Option<u64> {
        let nodes = self.nodes.borrow();
        let mut rounds = 0;
        while let Some(busy) = nodes.iter().filter(|node| node.poll_tasks()).fold(None, |_, node| Some(node)) {
            rounds += 1;
            assert!(rounds < MAX_ROUNDS, "a task of `{}` spins at {} µs", busy.name(), self.now());
        }
        nodes.iter().filter_map(Node::resumes_at).min()
    }
}

impl Drop for Simulation {
    /// Tasks and firmware may hold their own node, which would keep both alive.
    fn drop(&mut self) {
        self.nodes.get_mut().iter().for_each(Node::dismantle);
    }
}
