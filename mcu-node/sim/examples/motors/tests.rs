use crate::drive::EXPIRY;
use crate::robot::{Process, Robot, Side, Signal};
use orbus_sim::Wire;
use std::time::Duration;

const UART: Wire = Wire::uart(921_600);
/// From a few milliseconds to longer than a link's timeout.
const OUTAGES: [u64; 6] = [10, 30, 100, 400, 1000, 5000];

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn wires() -> [(&'static str, Wire); 2] {
    [("UART", UART), ("USB", UART.bursts(ms(16)))]
}

/// A speed tells its side by its sign, and by its size the millisecond in which it was planned.
fn telltale(true_time: u64) -> [f32; 2] {
    let millis = true_time.div_ceil(1000) as f32;
    [millis, -millis]
}

impl Side {
    fn is_turning(&self) -> bool {
        self.speed() != 0.0
    }

    fn speeds_since(&self, true_time: u64) -> Vec<(u64, f32)> {
        self.speeds.borrow().iter().copied().filter(|(at, _)| *at >= true_time).collect()
    }

    #[track_caller]
    fn assert_never_stopped_since(&self, true_time: u64) {
        assert!(self.is_turning());
        assert_eq!(self.speeds_since(true_time).into_iter().find(|(_, speed)| *speed == 0.0), None);
    }

    /// The clocks may differ by a millisecond.
    #[track_caller]
    fn assert_obeyed_nothing_old(&self) {
        for (at, speed) in self.speeds_since(0).into_iter().filter(|(_, speed)| *speed != 0.0) {
            let age = Duration::from_micros(at).saturating_sub(ms(speed.abs() as u64));
            assert!(age <= EXPIRY + ms(1), "a setpoint of {age:?} ago was obeyed at {at} µs");
        }
    }
}

/// Both motors turn. The seed also picks the moment within the program's period and the adapter's.
fn driving(seed: u64, wire: Wire) -> (Robot, Process) {
    let robot = Robot::new(seed, wire);
    let program = robot.start(telltale);
    robot.sim.run_for(ms(500) + Duration::from_micros(seed * 397));
    assert!(robot.sides.iter().all(Side::is_turning));
    (robot, program)
}

/// `fail` returns the sides that it must stop.
fn assert_stops_in_time(name: &str, fail: impl for<'a> Fn(&'a Robot, &Process) -> &'a [Side]) {
    for (wire_name, wire) in wires() {
        let stop_time = |seed| {
            let (robot, program) = driving(seed, wire);
            let (failed_at, sides) = (robot.sim.now(), fail(&robot, &program));
            assert!(robot.sim.run_until(ms(50), || !sides.iter().any(Side::is_turning)), "{wire_name}, seed {seed}");
            let stopped_at = robot.sim.now();
            assert!(!robot.sim.run_until(ms(1000), || sides.iter().any(Side::is_turning)), "{wire_name}, seed {seed}");
            robot.sides[sides.len()..].iter().for_each(|other| other.assert_never_stopped_since(failed_at));
            stopped_at - failed_at
        };
        println!("{name}, {wire_name}: stopped within {} µs", (0..200).map(stop_time).max().unwrap());
    }
}

#[test]
fn the_motors_stop_when_the_program_is_killed() {
    assert_stops_in_time("program killed", |robot, program| {
        program.send(Signal::Kill);
        &robot.sides
    });
}

#[test]
fn the_motors_stop_when_the_program_is_frozen() {
    assert_stops_in_time("program frozen", |robot, program| {
        program.send(Signal::Stop);
        &robot.sides
    });
}

#[test]
fn the_motors_stop_when_all_of_linux_is_frozen() {
    assert_stops_in_time("Linux frozen", |robot, _| {
        robot.linux.freeze(ms(2000));
        &robot.sides
    });
}

#[test]
fn a_pulled_cable_stops_its_motor_and_not_the_other() {
    assert_stops_in_time("cable pulled", |robot, _| {
        robot.sides[0].cable.unplug();
        &robot.sides[..1]
    });
}

#[test]
fn each_motor_keeps_turning_at_its_own_speed_while_all_is_well() {
    for ((_, wire), seed) in wires().into_iter().flat_map(|wire| (0..5).map(move |seed| (wire, seed))) {
        let (robot, _program) = driving(seed, wire);
        let since = robot.sim.now();
        robot.sim.run_for(ms(60_000));
        for (side, sign) in robot.sides.iter().zip([1.0, -1.0]) {
            side.assert_never_stopped_since(since);
            side.assert_obeyed_nothing_old();
            assert!(side.speeds_since(0).iter().all(|(_, speed)| speed * sign >= 0.0), "the other side's setpoint");
        }
    }
}

/// `interrupt` begins an outage of that length, and `resume` ends it.
///
/// If the program lives, the motors must come back, on fresh setpoints alone. If it is killed during the
/// outage, its last setpoints are all that there is, and they must start nothing.
fn assert_nothing_old_after(interrupt: impl Fn(&Robot, &Process, Duration), resume: impl Fn(&Robot, &Process)) {
    for (_, wire) in wires() {
        for (outage, seed) in OUTAGES.into_iter().flat_map(|outage| (0..26).map(move |seed| (ms(outage), seed))) {
            let ((robot, program), is_killed) = (driving(seed / 2, wire), seed % 2 == 1);
            interrupt(&robot, &program, outage);
            robot.sim.run_for(outage / 2);
            if is_killed {
                program.send(Signal::Kill);
            }
            robot.sim.run_for(outage / 2);
            resume(&robot, &program);
            robot.sim.run_for(ms(1500));
            for side in &robot.sides {
                side.assert_obeyed_nothing_old();
                assert_eq!(side.is_turning(), !is_killed, "after {outage:?}, seed {seed}");
            }
        }
    }
}

#[test]
fn no_old_setpoint_is_obeyed_after_a_reboot() {
    assert_nothing_old_after(|robot, _, _| robot.sides[0].board.power_off(), |robot, _| robot.sides[0].board.reset());
}

#[test]
fn no_old_setpoint_is_obeyed_after_a_replug() {
    assert_nothing_old_after(|robot, _, _| robot.sides[0].cable.unplug(), |robot, _| robot.sides[0].cable.plug());
}

#[test]
fn no_old_setpoint_is_obeyed_after_the_program_thaws() {
    assert_nothing_old_after(|_, program, _| program.send(Signal::Stop), |_, program| program.send(Signal::Continue));
}

#[test]
fn no_old_setpoint_is_obeyed_after_linux_thaws() {
    assert_nothing_old_after(|robot, _, outage| robot.linux.freeze(outage), |_, _| {});
}

#[test]
fn no_old_setpoint_is_obeyed_after_a_board_thaws() {
    assert_nothing_old_after(|robot, _, outage| robot.sides[0].board.freeze(outage), |_, _| {});
}
