//! The times of samples. With `--nocapture` these print the errors that they find.

use crate::setups::{HoldUp, Part};
use crate::*;

/// Reading an LSM6DSO's sample takes about a tick at its 10 MHz. Any sooner, its time could be cut short at the present.
const LEAST_HOLD_UP: u64 = 7;

fn plans(part: &Part) -> [Plan; 6] {
    let (fastest, usual, slowest) = (part.fastest(), part.usual(), part.slowest());
    [(fastest, 4_000), (usual, 0), (usual, 32_000), (part.periods[2], 0), (slowest, 0), (slowest, 3_000_000)]
        .map(|(interval, latency)| plan(interval, latency))
}

/// The worst error of a time, and the worst deviation of an interval, in microseconds.
fn measure(setup: Setup, hold_up: HoldUp, ppm: i32, plan: Plan, millis: u64) -> (u64, f64) {
    let truth = TrueTimes::default();
    let mut rig = setup.held_up(truth.clone(), hold_up);
    rig.chip.set_oscillator_error_ppm(ppm);
    rig.start(plan).unwrap();
    rig.run(millis).unwrap();
    assert_eq!(rig.accel().missed, 0);

    let period = f64::from(plan.interval) / (1.0 + f64::from(ppm) / 1e6);
    let deviations = rig.accel().intervals().map(|interval| (interval as f64 - period).abs());
    let (error, unevenness) = (truth.worst_error(rig.accel()), deviations.fold(0.0, f64::max));
    println!("  {ppm} ppm, {} µs, latency {}: {error} and {unevenness:.2} µs", plan.interval, plan.latency);
    (error, unevenness)
}

/// What the first measurement of the LSM6DSO's speed adds to an interval, with its ticks of 25 µs.
fn coarseness(part: &Part, plan: Plan) -> f64 {
    if *part == LSM6DSO { f64::from(plan.interval) * 2e-4 } else { 0.0 }
}

#[test]
fn are_true_and_even_whatever_the_oscillator_and_the_batch() {
    for (setup, part) in setups() {
        for ppm in [0, 20_000, -20_000, 137, -13_711] {
            for plan in plans(part) {
                let (error, unevenness) =
                    measure(setup, if *part == LSM6DSO { |_| LEAST_HOLD_UP } else { |_| 0 }, ppm, plan, 7_000);
                assert!(error <= part.time_error && unevenness <= 1.5 + coarseness(part, plan));
            }
        }
    }
}

#[test]
fn do_not_suffer_from_a_busy_processor() {
    for (setup, part) in setups() {
        let busy: HoldUp = if *part == LSM6DSO { |random| busy(random).max(LEAST_HOLD_UP) } else { busy };
        for plan in plans(part) {
            let (error, unevenness) = measure(setup, busy, -19_873, plan, 10_000);
            assert!(error <= 50);
            assert!(unevenness <= 1.5f64.max(f64::from(plan.interval) * 1e-4) + coarseness(part, plan));
        }
    }
}

#[test]
fn follow_an_oscillator_that_drifts() {
    for (setup, part) in setups() {
        let truth = TrueTimes::default();
        let mut rig = setup.running(truth.clone(), plan(part.usual(), 16_000));
        for step in 0..100 {
            rig.chip.set_oscillator_error_ppm(step * 5);
            rig.run(100).unwrap();
        }
        assert!(truth.worst_error(rig.accel()) <= 50);
    }
}

#[test]
fn go_on_when_the_lsm6dsos_counter_wraps_after_30_hours() {
    const WRAP: u64 = 25 << 32;
    let mut rig = Setup { part: &LSM6DSO, wiring: Wiring::Spi }.running(Wobble::default(), plan(76_800, 0));
    while rig.clock.now() < WRAP + 20_000_000 {
        rig.clock.advance(if rig.clock.now() < WRAP - 200_000_000 { 100_000_000 } else { 1_000_000 });
        rig.read().unwrap();
    }
    assert_accounted_for(rig.accel(), 76_800);
    assert_wobbles(&rig);
    assert!(
        rig.accel().intervals().skip(rig.accel().samples.len() - 500).all(|interval| interval.abs_diff(76_800) <= 1)
    );
}
