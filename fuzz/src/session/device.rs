//! The nodes and cables of a scenario, and the passing of time.

use super::Tally;
use super::clients::{Client, Task};
use super::end::End;
use super::forge::Forgery;
use crate::node::Node;
use orbus_bridge::Config;
use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Waker};

/// Names, and what the clocks read at boot. The hub's passes 2^32 during the scenario, as probes hold 32 bits.
const NODES: [(&str, u64); 3] = [("linux", 3_600_000_000), ("hub", (1 << 32) - 100_000), ("board", 0)];
/// The node at each end. Ends `2n` and `2n + 1` share a cable.
const ENDS: [usize; 6] = [0, 1, 1, 2, 0, 2];
/// Microseconds that a frame takes, and between two turns of the clients.
const DELAY: u64 = 500;
const TICK: u64 = 4000;
/// More polls than this at one instant mean that a link never sleeps.
const MAX_POLLS: u32 = 2000;

/// Fields are dropped in order, so the nodes outlive all that uses their buses.
pub struct Device<'a> {
    ends: Vec<Option<End<'a>>>,
    tasks: [Vec<Task>; 3],
    nodes: Vec<Node>,
    baud: u32,
    now: u64,
    tally: Rc<RefCell<Tally>>,
}

impl<'a> Device<'a> {
    pub fn new(cables: usize, baud: u32) -> Self {
        let (ends, tasks, tally) = ((0..2 * cables).map(|_| None).collect(), Default::default(), Rc::default());
        let nodes = (0..NODES.len().min(cables + 1)).map(boot).collect();
        let mut device = Self { ends, tasks, nodes, baud, now: 0, tally };
        (0..device.nodes.len()).for_each(|node| device.run_firmware(node));
        device
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    fn node(&self, number: u8) -> usize {
        usize::from(number) % self.nodes.len()
    }

    pub fn end(&mut self, number: u8) -> &mut End<'a> {
        let number = usize::from(number) % self.ends.len();
        self.ends[number].as_mut().unwrap()
    }

    fn ends_of(&mut self, node: usize) -> impl Iterator<Item = &mut Option<End<'a>>> {
        self.ends.iter_mut().zip(ENDS).filter(move |(_, at)| *at == node).map(|(end, _)| end)
    }

    fn run_firmware(&mut self, node: usize) {
        let bus = self.nodes[node].bus;
        let config = Config { peer: None, baud: Some(self.baud).filter(|baud| *baud > 0), is_large: node == 0 };
        self.ends_of(node).for_each(|end| *end = Some(End::new(bus, config)));
        Client::usual(node).iter().for_each(|client| self.start(node as u8, *client));
    }

    pub fn reboot(&mut self, node: u8) {
        let node = self.node(node);
        self.ends_of(node).for_each(|end| *end = None);
        self.tasks[node].clear();
        self.nodes[node] = boot(node);
        self.run_firmware(node);
    }

    pub fn start(&mut self, node: u8, client: Client) {
        let node = self.node(node);
        self.tasks[node].push(client.start(self.nodes[node].bus, self.tally.clone()));
    }

    pub fn stop(&mut self, node: u8, client: u8) {
        let tasks = &mut self.tasks[self.node(node)];
        if let Some(place) = usize::from(client).checked_rem(tasks.len()) {
            drop(tasks.remove(place));
        }
    }

    pub fn jump_clock(&mut self, node: u8, micros: u32) {
        self.nodes[self.node(node)].clock.advance(micros.into());
    }

    pub fn inject(&mut self, end: u8, forgery: &Forgery, part_len: Option<u8>) {
        let tally = self.tally.clone();
        self.end(end).inject(forgery, part_len, &mut tally.borrow_mut());
    }

    pub fn run_for(&mut self, micros: u64) {
        let until = self.now + micros;
        while self.now < until {
            if self.now.is_multiple_of(TICK) {
                let context = &mut Context::from_waker(Waker::noop());
                self.tasks
                    .iter_mut()
                    .for_each(|tasks| tasks.retain_mut(|task| task.as_mut().poll(context).is_pending()));
            }
            self.run_links();
            let wakes = self.ends.iter().flatten().map(|end| self.now.saturating_add(end.sleep()));
            let arrivals = self.ends.iter().flatten().filter_map(|end| Some(end.inbox.front()?.0));
            let next = wakes.chain(arrivals).fold(until.min((self.now + 1).next_multiple_of(TICK)), u64::min);
            self.nodes.iter().for_each(|node| node.clock.advance(next - self.now));
            self.now = next;
        }
    }

    fn run_links(&mut self) {
        let now = self.now;
        for end in self.ends.iter_mut().flatten() {
            while let Some((_, body)) = end.inbox.pop_front_if(|(at, _)| *at <= now) {
                end.receive(body, &mut self.tally.borrow_mut());
            }
        }
        let mut polls = 0;
        while let Some(number) = self.ends.iter().flatten().position(|end| end.sleep() == 0) {
            polls += 1;
            assert!(polls < MAX_POLLS, "end {number} spins at {now} µs");
            let frame = self.end(number as u8).poll();
            self.end(number as u8 ^ 1).inbox.extend(frame.map(|body| (now + DELAY, body)));
        }
    }

    pub fn finish(mut self) -> Tally {
        self.ends.iter_mut().flatten().for_each(End::inspect);
        self.tally.take()
    }
}

fn boot(node: usize) -> Node {
    // SAFETY: only ends and tasks use a bus, and both `reboot` and the order of the fields drop those first.
    unsafe { Node::boot(NODES[node].0, NODES[node].1) }
}
