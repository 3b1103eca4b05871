//! The rigs in virtual time: one static bus, or several with serial links between them.

use super::stage::{Answer, Order, Stage};
use super::{Rig, World, ms};
use orbus_mcu::{LinkState, Mcu};
use orbus_sim::{Board, Simulation, Wire};
use std::cell::RefCell;
use std::time::Duration;

impl World for (RefCell<Stage<Mcu>>, Simulation) {
    fn obey(&self, order: Order) -> Answer {
        self.0.borrow_mut().obey(order)
    }

    fn pass(&self, time: Duration) {
        self.1.run_for(time);
    }
}

/// Joins the boards in a row, from the subscribers' side to the publishers'.
fn row<const N: usize>(boards: [Board; N]) -> Rig<Mcu> {
    let sim = Simulation::new(1);
    let nodes = boards.map(|board| sim.add(board.arena::<{ 512 << 10 }>()));
    for pair in nodes.windows(2) {
        let cable = sim.connect(&pair[0], &pair[1], Wire::uart(921_600));
        let is_up = |node| cable.status(node).is_some_and(|status| status.state == LinkState::Up);
        assert!(sim.run_until(ms(1000), || pair.iter().all(is_up)));
    }
    let world = Box::new((RefCell::new(Stage::new(nodes[N - 1].bus())), sim));
    Rig { bus: nodes[0].bus(), has_virtual_clock: true, transit: ms(30) * (N as u32 - 1), world }
}

/// Its clock starts just before the low half of the time wraps, which wake-ups go by.
pub fn static_bus() -> Rig<Mcu> {
    row([Board::mcu("board").clock_start(Duration::from_micros((1 << 32) - 30_000))])
}

pub fn mcu_to_mcu_through_host() -> Rig<Mcu> {
    row([Board::mcu("left"), Board::host("linux"), Board::mcu("right")])
}

pub fn mcu_to_host() -> Rig<Mcu> {
    row([Board::host("linux"), Board::mcu("board")])
}

pub fn host_to_mcu() -> Rig<Mcu> {
    row([Board::mcu("board"), Board::host("linux")])
}
