//! Power, rates and batches.

use crate::*;

#[test]
fn the_chip_is_on_only_between_start_and_stop() {
    for (setup, part) in setups() {
        let mut rig = setup.rig(AT_REST);
        for _ in 0..2 {
            assert_eq!((rig.chip.is_powered(), rig.chip.output_rate_hz()), (false, None));
            rig.start(plan(part.usual(), 0)).unwrap();
            rig.run_batches(5).unwrap();
            assert_eq!((rig.chip.is_powered(), rig.chip.output_rate_hz()), (true, Some(1e6 / part.usual() as f32)));
            rig.stop().unwrap();
        }
        assert_eq!((rig.accel().samples.len(), rig.accel().missed), (10, 0));
    }
}

#[test]
fn a_new_driver_stops_a_chip_that_was_left_on() {
    for (setup, _) in setups() {
        let Rig { clock, chip, .. } = setup.running(AT_REST, None);
        let mut rig = setup.attach(clock, chip, |_| 0);
        rig.stop().unwrap();
        assert!(!rig.chip.is_powered());
    }
}

#[test]
fn the_rate_is_the_slowest_that_serves() {
    for (setup, part) in setups() {
        let mut rig = setup.rig(AT_REST);
        let mut period_for = |interval| {
            rig.start(plan(interval, 0)).unwrap();
            (1e6 / rig.chip.output_rate_hz().unwrap()).round() as u32
        };
        for pair in part.periods.windows(2) {
            assert_eq!([period_for(pair[0]), period_for(pair[0] - 1)], pair);
        }
        assert_eq!([period_for(u32::MAX), period_for(0)], [part.slowest(), part.fastest()]);
    }
}

#[test]
fn a_batch_follows_the_latency_and_the_largest_batch() {
    for (setup, part) in setups() {
        let period = part.usual();
        for (latency, max_batch, size) in
            [(0, 64, 1), (period * 21 / 2, 64, 10), (50_000, 8, 8), (u32::MAX, 999, part.largest_batch), (9_000, 0, 1)]
        {
            let rig = setup.running(AT_REST, Plan { max_batch, ..plan(period, latency) });
            assert_eq!(rig.accel().samples.len(), 20 * size);
            for batch in rig.accel().samples.chunk_by(|a, b| a.published_at == b.published_at) {
                assert_eq!(batch.len(), size);
                assert!(batch[0].published_at - batch[0].timestamp <= u64::from(latency).max(part.time_error));
            }
        }
    }
}

#[test]
fn a_change_loses_no_sample_and_leaves_no_gap() {
    for (setup, part) in setups() {
        let truth = TrueTimes::default();
        let mut rig = setup.held_up(truth.clone(), busy);
        rig.chip.set_oscillator_error_ppm(20_000);
        let usual = part.usual();
        let choices =
            [(usual, 0), (usual, 30_000), (part.fastest(), 2_000), (part.slowest(), 400_000), (part.moderate(), 0)];
        for (old, new) in choices.iter().flat_map(|&old| choices.map(|new| (old, new))) {
            rig.start(plan(old.0, old.1)).unwrap();
            rig.run(100).unwrap();
            let before = rig.accel().samples.len() - 1;
            rig.clock.advance(u64::from(old.0) * 5 / 2);
            rig.start(plan(new.0, new.1)).unwrap();
            rig.run(100).unwrap();
            let longest = rig.accel().intervals().skip(before).max().unwrap();
            assert!(longest <= old.0.max(new.0).into(), "{longest} µs from {old:?} to {new:?}");
        }
        assert_eq!(rig.accel().missed, 0);
        assert!(truth.worst_error(rig.accel()) <= 50);
    }
}
