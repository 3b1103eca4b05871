//! A node whose arena is full reports that, and goes on sleeping.

use orbus_mcu::{Capacity, Error};
use orbus_sim::{Board, Simulation, Wire};
use std::time::Duration;

/// The simulation panics if a task spins.
#[test]
fn a_hub_without_room_for_its_routes_says_so_and_does_not_spin() {
    let sim = Simulation::new(1);
    let [linux, hub, board] = [Board::host("linux"), Board::mcu("hub"), Board::mcu("board")].map(|it| sim.add(it));
    let cables = [&linux, &board].map(|peer| sim.connect(peer, &hub, Wire::uart(921_600)));
    // The links take their buffers now, and their routes once they have met their peers.
    sim.run_for(Duration::ZERO);
    let _ballast: Vec<_> = (0..).map_while(|number| hub.bus().observe(&format!("topic{number}"), 0).ok()).collect();

    sim.run_for(Duration::from_secs(1));
    for cable in cables {
        let problem = cable.status(&hub).unwrap().problem;
        assert!(matches!(problem, Some(Error::Full { capacity: Capacity::Arena { .. }, .. })), "{problem:?}");
    }
}
