//! Drives two boards' motors separately from Linux, and shows them stop when something fails.
//!
//! `drive.rs` is what a real robot would run. `cargo run -p orbus-sim --example motors` runs it in the simulator.

mod drive;
mod robot;
#[cfg(test)]
mod tests;

use orbus_sim::Wire;
use robot::{Robot, Signal};
use std::time::Duration;

fn main() {
    let robot = Robot::new(1, Wire::uart(921_600).bursts(Duration::from_millis(16)));
    let [left, right] = &robot.sides;
    let watch = |event: &str| {
        println!("{event}");
        let (since, mut shown) = (robot.sim.now(), None);
        robot.sim.run_until(Duration::from_secs(1), || {
            let speeds = (left.speed(), right.speed());
            if shown.replace(speeds).is_some_and(|before| before != speeds) {
                let millis = (robot.sim.now() - since) as f64 / 1000.0;
                println!("  after {millis:5.1} ms: left {:2} rad/s, right {:2} rad/s", speeds.0, speeds.1);
            }
            false
        });
    };

    let program = robot.start(|_| [10.0, 12.0]);
    watch("The program starts.");
    left.cable.unplug();
    watch("The left cable is pulled.");
    left.cable.plug();
    watch("It is plugged in again.");
    program.send(Signal::Stop);
    watch("The program freezes.");
    program.send(Signal::Continue);
    watch("It goes on.");
    program.send(Signal::Kill);
    watch("It is killed.");
    right.board.reset();
    watch("The right board reboots, and its motor stays off.");
}
