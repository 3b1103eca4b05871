//! A drawn tree in simulation, and what events do to it.

use super::case::{Case, Event, Trouble};
use super::clients::{Sink, Source};
use crate::rig::{Small, echo, ms};
use orbus_mcu::{Error, Request, RequestKind, Topic};
use orbus_sim::{Board, Cable, Node, Simulation, Wire};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

pub struct Edge {
    pub cable: Cable,
    /// The parent, and the child.
    pub ends: [Node; 2],
    wire: Wire,
}

pub struct Device {
    pub sim: Simulation,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// All that there have been.
    pub sources: Vec<Rc<Source>>,
    pub sinks: Vec<Sink>,
    /// The true time at which each node last lost its memory.
    pub wiped_at: Vec<u64>,
    /// The last boot or suspend. A clock has no reading for a time before that.
    pub clocks_run_from: u64,
    large: Vec<bool>,
    requests: u32,
}

fn service(node: usize) -> Topic<'static, Small> {
    Topic::new(["service_a", "service_b", "service_c", "service_d", "service_e"][node])
}

impl Device {
    pub fn new(case: &Case) -> Self {
        let (sim, mut nodes, mut edges) = (Simulation::new(case.seed), Vec::<Node>::new(), Vec::new());
        let have_run = Rc::new(RefCell::new(BTreeSet::new()));
        for (place, branch) in case.branches.iter().enumerate() {
            let board = if branch.is_large { Board::host } else { Board::mcu }(&format!("n{place}"));
            let node = sim.add(board.arena::<{ 96 << 10 }>().drift_ppm(branch.drift_ppm));
            let have_run = have_run.clone();
            node.on_boot(async move |bus, _| {
                let ran =
                    |payload: &[u8]| assert!(have_run.borrow_mut().insert(payload.to_vec()), "a request ran twice");
                echo(bus, service(place), ran).await.unwrap();
            });
            if let Some(parent) = branch.parent.checked_rem(place).map(|parent| nodes[parent].clone()) {
                let cable = sim.connect(&parent, &node, branch.wire());
                edges.push(Edge { cable, ends: [parent, node.clone()], wire: branch.wire() });
            }
            nodes.push(node);
        }
        let (wiped_at, large) = case.branches.iter().map(|branch| (0, branch.is_large)).unzip();
        Self {
            sim,
            nodes,
            edges,
            sources: Vec::new(),
            sinks: Vec::new(),
            wiped_at,
            clocks_run_from: 0,
            large,
            requests: 0,
        }
    }

    pub fn live_sources(&self) -> impl Iterator<Item = &Rc<Source>> {
        self.sources.iter().filter(|source| source.is_alive())
    }

    fn edge(&self, number: usize) -> &Edge {
        &self.edges[number % self.edges.len()]
    }

    fn running(&self, number: usize) -> Option<(usize, &Node)> {
        Some((number % self.nodes.len(), &self.nodes[number % self.nodes.len()])).filter(|(_, node)| node.is_running())
    }

    fn power_off(&mut self, number: usize) -> &Node {
        let place = number % self.nodes.len();
        self.nodes[place].power_off();
        self.live_sources().filter(|source| source.node == place).for_each(|source| drop(source.publisher.take()));
        self.sinks.retain(|sink| sink.node != place);
        self.wiped_at[place] = self.sim.now();
        &self.nodes[place]
    }

    /// Starts a request, and returns a flag that its reply will set.
    pub fn request(&mut self, from: usize, to: usize) -> Rc<Cell<bool>> {
        self.requests += 1;
        let payload = self.requests.to_le_bytes().repeat(1 + self.requests as usize * 31 % 64);
        let is_answered = Rc::new(Cell::new(false));
        if let Some((_, node)) = self.running(from) {
            let mut handle = node.bus().observe(service(to % self.nodes.len()).definition().name, 0).unwrap();
            let (request, is_answered) =
                (Request::with_payload(RequestKind::Driver(0), &payload).unwrap(), is_answered.clone());
            node.spawn(async move {
                let reply = handle.request_async(&request, ms(1500)).await;
                assert!(reply == Ok(request.payload) || reply == Err(Error::Timeout), "{reply:?}");
                is_answered.set(reply.is_ok());
            });
        }
        is_answered
    }

    pub fn suffer(&self, trouble: Trouble) {
        let set = |cable, change: &dyn Fn(Wire) -> Wire| self.edge(cable).cable.set_wire(change(self.edge(cable).wire));
        match trouble {
            Trouble::Damage { cable, bit_error_rate } => set(cable, &|wire| wire.bit_error_rate(bit_error_rate)),
            Trouble::Loss { cable, share } => set(cable, &|wire| wire.loss(share)),
            Trouble::Calm { cable } => set(cable, &|wire| wire),
            Trouble::Freeze { node, millis } => {
                self.running(node).into_iter().for_each(|(_, node)| node.freeze(ms(millis)))
            }
        }
    }

    pub fn undergo(&mut self, event: Event) {
        match event {
            Event::Publish { node, kind, period_millis } => {
                let id = self.sources.len() as u32;
                self.sources.extend(self.running(node).map(|node| Source::start(id, node, kind, period_millis)));
            }
            Event::Unadvertise { which } => drop(self.live_sources().nth(which).map(|source| source.publisher.take())),
            Event::Subscribe { node, kind, interval_millis, latency_millis } => {
                self.sinks
                    .extend(self.running(node).map(|node| Sink::start(node, kind, interval_millis, latency_millis)));
            }
            Event::Unsubscribe { which } => drop((which < self.sinks.len()).then(|| self.sinks.remove(which))),
            Event::Request { from, to } => drop(self.request(from, to)),
            Event::Trouble(trouble) => self.suffer(trouble),
            Event::Reset { node } => {
                self.power_off(node).reset();
                self.clocks_run_from = self.clocks_run_from.max(self.sim.now());
            }
            Event::PowerOff { node } => drop(self.power_off(node)),
            Event::Suspend { node, millis } => {
                if let Some((_, node)) = self.running(node).filter(|(place, _)| self.large[*place]) {
                    node.suspend(ms(millis));
                    self.clocks_run_from = self.clocks_run_from.max(self.sim.now() + 1000 * millis);
                }
            }
            Event::Unplug { cable } => self.edge(cable).cable.unplug(),
            Event::Plug { cable } => self.edge(cable).cable.plug(),
            Event::RestartLink { cable, at_parent } => {
                self.edge(cable).cable.restart_link(&self.edge(cable).ends[usize::from(!at_parent)]);
            }
        }
    }

    /// Ends all faults.
    pub fn heal(&mut self) {
        for Edge { cable, wire, .. } in &self.edges {
            cable.plug();
            cable.set_wire(*wire);
        }
        for node in 0..self.nodes.len() {
            if !self.nodes[node].is_on() {
                self.undergo(Event::Reset { node });
            }
        }
        assert!(self.sim.run_until(ms(2000), || self.nodes.iter().all(Node::is_running)));
    }

    pub fn pause_sources(&self, is_paused: bool) {
        self.sources.iter().for_each(|source| source.is_paused.set(is_paused));
    }
}
