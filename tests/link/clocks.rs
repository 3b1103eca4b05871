//! Times arrive in the receiver's clock.

use crate::rig::*;
use orbus_mcu::Topic;
use orbus_sim::{Board, Wire};
use std::time::Duration;

const TICK: Topic<Small> = Topic::new("tick").queue(16).depth(64);
const LOAD: Topic<Medium> = Topic::new("load").queue(16).depth(128);

/// The largest error from the first sample on and after 5 s, with one direction 95 % full.
fn errors(seed: u64, wire: Wire, drift_ppm: i32, seconds: u64) -> (u64, u64) {
    let drift_ppm = if seed.is_multiple_of(2) { drift_ppm } else { -drift_ppm };
    let pair = Pair::with(seed, Board::mcu("board").drift_ppm(drift_ppm), wire);
    let (from, to) = if seed % 4 < 2 { (&pair.board, &pair.host) } else { (&pair.host, &pair.board) };
    let (up, down) = (Record::of(&pair.host, TICK), Record::of(&pair.board, TICK.instance(1)));
    let _load = Record::of(to, LOAD);
    stream(&pair.board, TICK, 0, ms(20));
    stream(&pair.host, TICK.instance(1), 0, ms(20));
    stream(from, LOAD, 0, Duration::from_micros(1380));
    pair.sim.run_for(ms(1000 * seconds));
    let load = pair.cable.status(from).unwrap().counters.bytes_out as f64 / (seconds * 92_160) as f64;
    assert!(load > 0.9 && pair.sessions() == 1, "load {load}, {} sessions, seed {seed}", pair.sessions());
    let largest_from = |true_time: u64| {
        let largest = |record: &Record| {
            assert!(record.arrivals().is_sorted_by_key(|arrival| arrival.timestamp));
            let late = record.arrivals().iter().filter(|arrival| arrival.at >= true_time).copied().collect::<Vec<_>>();
            late.iter().map(|arrival| arrival.time_error.unsigned_abs()).max().unwrap()
        };
        largest(&up).max(largest(&down))
    };
    (largest_from(0), largest_from(5_000_000))
}

/// The errors that 99 % of seeds keep to.
fn errors_of_most(wire: Wire, drift_ppm: i32, seeds: u64) -> (u64, u64) {
    let (mut first, mut settled): (Vec<_>, Vec<_>) = (0..seeds).map(|seed| errors(seed, wire, drift_ppm, 10)).unzip();
    first.sort_unstable();
    settled.sort_unstable();
    let at = |percent: usize| (first.len() * percent).div_ceil(100) - 1;
    for percent in [50, 99, 100] {
        println!("{percent} %: {} µs from the first sample, {} µs after 5 s", first[at(percent)], settled[at(percent)]);
    }
    (first[at(99)], settled[at(99)])
}

#[test]
fn times_are_right_under_drift_jitter_and_load() {
    let (first, settled) = errors_of_most(UART.jitter(ms(2)), 100, count_from("CLOCK_SEEDS", 100));
    assert!(first <= 1000 && settled <= 100);
}

#[test]
fn times_are_close_through_usb_bursts() {
    let (first, settled) = errors_of_most(UART.jitter(ms(2)).bursts(ms(16)), 100, count_from("CLOCK_SEEDS", 20));
    assert!(first <= 2000 && settled <= 1000);
}

#[test]
fn a_clock_that_is_two_percent_off_is_followed() {
    let (first, settled) = errors_of_most(UART.jitter(ms(1)), 20_000, count_from("CLOCK_SEEDS", 8));
    assert!(first <= 10_000 && settled <= 200);
}

#[test]
fn times_stay_right_past_the_wrap_of_32_bits() {
    let start = Duration::from_micros((1 << 32) - 3_000_000);
    let pair = Pair::with(1, Board::mcu("board").drift_ppm(50).clock_start(start), UART);
    let record = Record::of(&pair.host, TICK);
    stream(&pair.board, TICK, 0, ms(1000));
    pair.sim.run_for(ms(80 * 60_000));
    assert!(record.len() >= 4799 && record.arrivals().iter().all(|arrival| arrival.time_error.abs() < 50));
    assert_eq!(pair.sessions(), 1);
}

#[test]
fn no_sample_has_a_wrong_time_after_a_suspend() {
    // A frame's own time repeats every 4194 ms.
    for asleep in [5, 20, 300, 690, 1000, 4194, 4195, 8389, 3_600_000] {
        for seed in 0..4 {
            let pair = Pair::with(seed, Board::mcu("board").drift_ppm(100), UART.jitter(ms(1))).up();
            let (up, down) = (Record::of(&pair.host, TICK), Record::of(&pair.board, TICK.instance(1)));
            stream(&pair.board, TICK, 0, ms(if asleep > 10_000 { 50 } else { 2 }));
            stream(&pair.host, TICK.instance(1), 0, ms(2));
            pair.sim.run_for(ms([3001, 507][seed as usize % 2]));
            pair.host.suspend(ms(asleep));
            pair.sim.run_for(ms(asleep));
            let woke_at = pair.sim.now();
            pair.sim.run_for(ms(1500));
            for record in [up, down] {
                assert!(record.has_sample_from_after(woke_at), "{asleep} ms");
                let arrivals = record.arrivals();
                let is_wrong = |arrival: &&Arrival| {
                    arrival.label.true_time + asleep * 1000 >= woke_at && arrival.time_error.abs() > 1000
                };
                let wrong = arrivals.iter().filter(is_wrong).max_by_key(|arrival| arrival.time_error.abs());
                assert!(wrong.is_none(), "asleep for {asleep} ms until {woke_at}, seed {seed}: {wrong:?}");
            }
        }
    }
}
