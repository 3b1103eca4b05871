//! When a module runs.

use crate::probe::{Hooks, INPUT, OUTPUT, Probe, Tick};
use crate::rig::Rig;
use orbus_mcu::module::Setup;
use orbus_mcu::{Publisher, Subscriber};
use std::time::Duration;

struct Bench {
    rig: Rig,
    input: Publisher<Tick>,
    output: Subscriber<Tick>,
    began: u64,
}

impl Bench {
    /// The module `timed` starts at once, so that its times are known.
    fn start(arguments: &'static str) -> Self {
        let rig = Rig::new();
        let bus = rig.board.bus();
        let (input, output) = (bus.advertise(INPUT).unwrap(), bus.subscribe(OUTPUT).unwrap());
        let worker = rig.modules.add(&bus, Setup::<Probe>::new("timed").started(arguments)).unwrap();
        rig.board.spawn(async { _ = worker.run(Hooks::default()).await });
        rig.sim.run_for(Duration::ZERO);
        Self { rig, input, output, began: bus.now() }
    }

    fn publish_after(&mut self, millis: u64) {
        self.rig.sim.run_for(Duration::from_millis(millis));
        self.input.publish(&Tick { timestamp: 0, samples: 0 }).unwrap();
    }

    /// Each run's time in milliseconds, and its samples.
    fn runs_after(&mut self, millis: u64) -> Vec<(f64, u32)> {
        self.rig.sim.run_for(Duration::from_millis(millis));
        let runs = std::iter::from_fn(|| self.output.try_recv().unwrap());
        runs.map(|run| ((run.timestamp - self.began) as f64 / 1e3, run.samples)).collect()
    }
}

#[test]
fn a_topic_wakes_it_for_each_sample_and_nothing_else_counts_as_a_run() {
    let mut bench = Bench::start("");
    [3, 0, 4].into_iter().for_each(|millis| bench.publish_after(millis));
    bench.rig.ok("timed status");
    assert_eq!(bench.runs_after(1000), [(3.0, 1), (3.0, 1), (7.0, 1)]);
    assert_eq!(bench.rig.summary("timed").runs, 3);
}

#[test]
fn it_waits_for_several_samples_or_for_a_timeout() {
    let mut bench = Bench::start("--count 3 --timeout 50");
    (0..7).for_each(|_| bench.publish_after(10));
    assert_eq!(bench.runs_after(100), [(30.0, 3), (60.0, 3), (110.0, 1), (160.0, 0)]);
}

#[test]
fn a_period_keeps_its_phase_through_commands_and_hold_ups() {
    let mut bench = Bench::start("--every 7");
    (0..3).for_each(|_| _ = bench.rig.ok("timed add 1"));
    let runs = bench.runs_after(500);
    assert_eq!(runs, Vec::from_iter((1..=runs.len()).map(|count| (7.0 * count as f64, 0))));
    bench.rig.board.freeze(Duration::from_millis(100));
    let runs = bench.runs_after(200);
    assert!((14..=16).contains(&runs.len()) && runs[1..].iter().all(|(time, _)| time % 7.0 == 0.0), "{runs:?}");
}

#[test]
fn a_module_that_always_has_work_lets_the_others_on_its_queue_run() {
    let mut bench = Bench::start("");
    let mut seen = bench.rig.board.bus().subscribe(OUTPUT).unwrap();
    let (tell, batches) = std::sync::mpsc::channel();
    bench.rig.board.spawn(async move {
        while seen.recv_async().await.is_ok() {
            tell.send(1 + std::iter::from_fn(|| seen.try_recv().unwrap()).count()).unwrap();
        }
    });
    bench.input.publish_batch(&[Tick { timestamp: 0, samples: 0 }; 20]).unwrap();
    assert_eq!(bench.runs_after(1).len(), 20);
    assert_eq!(Vec::from_iter(batches.try_iter()), [1; 20]);
}
