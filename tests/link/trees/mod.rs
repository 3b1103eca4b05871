//! Random trees of nodes under random workloads and faults.
//!
//! `TREE_CASES` and `TREE_SEED` make a longer run. Each case leaks its buses, so keep to a few thousand a process.

mod case;
mod clients;
mod device;
mod found;

use crate::rig::{count_from, ms};
use case::{Case, Event, Kind};
use device::Device;
use orbus_mcu::{Demand, LinkState};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;

impl Device {
    fn links(&self) -> impl Iterator<Item = orbus_mcu::LinkStatus> {
        self.edges.iter().flat_map(|edge| edge.ends.iter().map(|end| edge.cable.status(end).unwrap()))
    }

    fn check_demand(&self) {
        for link in self.links() {
            assert!(link.state == LinkState::Up && link.problem.is_none(), "{link:?}");
        }
        for source in self.live_sources() {
            let wishes = self.sinks.iter().filter(|sink| sink.kind == source.kind).map(|sink| sink.demand);
            let seen = source.publisher.borrow().as_ref().unwrap().demand();
            assert_eq!(seen, wishes.fold(Demand::default(), Demand::merge), "{:?} on n{}", source.kind, source.node);
        }
        for sink in &self.sinks {
            let publishers = self.live_sources().filter(|source| source.kind == sink.kind).count() as u32;
            assert_eq!(sink.subscriber.borrow().publishers(), publishers, "{:?} on n{}", sink.kind, sink.node);
        }
    }

    fn check_retained(&self, kind: Kind) {
        let sinks = self.sinks.iter().filter(|sink| sink.kind == kind);
        let values = Vec::from_iter(sinks.map(|sink| (sink.node, sink.subscriber.borrow_mut().latest_label())));
        let Some((_, value)) = values.first() else { return };
        assert!(values.iter().all(|(_, other)| other == value), "{kind:?} differs: {values:?}");

        let mut sources =
            Vec::from_iter(self.sources.iter().filter(|source| source.kind == kind && source.published.get() > 0));
        sources.sort_by_key(|source| std::cmp::Reverse(source.published_at.get()));
        let outlives = kind == Kind::Retained;
        assert!(
            outlives || value.is_none_or(|label| self.sources[label.source as usize].is_alive()),
            "{values:?} is dead"
        );
        let Some(last) = sources.first() else { return };
        let is_kept = last.is_alive() || (outlives && self.wiped_at[last.node] < last.published_at.get());
        // Clocks that drift cannot tell which of two close samples is younger.
        let lead = sources.get(1).map_or(u64::MAX, |other| last.published_at.get() - other.published_at.get());
        if is_kept && lead > 500_000 {
            assert_eq!(
                value.map(|label| (label.source, label.number + 1)),
                Some((last.id, last.published.get())),
                "{kind:?}"
            );
        }
    }

    /// A loss is reported with the next sample, so each source sends one more, which all must get.
    fn counts_after_a_last_word(&self) -> Vec<(u64, u64)> {
        let unthinned = || self.sinks.iter().filter(|sink| sink.demand.every_sample);
        for source in self.live_sources() {
            source.publish();
            let has_heard = |sink: &clients::Sink| {
                sink.heard.borrow().newest.get(&source.id) == Some(&(source.published.get() - 1))
            };
            let all_have = || unthinned().filter(|sink| sink.kind == source.kind).all(has_heard);
            assert!(self.sim.run_until(ms(3000), all_have), "{:?} from n{} is stuck", source.kind, source.node);
        }
        let published = |kind| {
            self.sources
                .iter()
                .filter(|source| source.kind == kind)
                .map(|source| u64::from(source.published.get()))
                .sum()
        };
        unthinned().map(|sink| (published(sink.kind), sink.heard.borrow().told)).collect()
    }

    /// Returns false if a link did not hold, so that there was nothing to check.
    fn check_accounts(&mut self, case: &Case) -> bool {
        let sessions = |device: &Self| Vec::from_iter(device.links().map(|link| (link.state, link.counters.sessions)));
        let (before, sessions_before) = (self.counts_after_a_last_word(), sessions(self));
        self.pause_sources(false);
        for (pause, trouble) in &case.troubles {
            self.suffer(*trouble);
            self.sim.run_for(ms(*pause));
        }
        self.pause_sources(true);
        self.heal();
        self.sim.run_for(ms(1000));
        if sessions(self) != sessions_before {
            return false;
        }
        let unthinned = self.sinks.iter().filter(|sink| sink.demand.every_sample);
        for ((before, after), sink) in before.iter().zip(self.counts_after_a_last_word()).zip(unthinned) {
            assert_eq!(after.1 - before.1, after.0 - before.0, "received + missed, and published, on n{}", sink.node);
        }
        true
    }
}

fn run(case: &Case) -> bool {
    let mut device = Device::new(case);
    for (pause, event) in &case.events {
        device.undergo(*event);
        device.sim.run_for(ms(*pause));
    }
    device.pause_sources(true);
    device.heal();
    for kind in [Kind::Retained, Kind::RetainedWhilePublished] {
        device.undergo(Event::Subscribe { node: case.seed as usize, kind, interval_millis: 0, latency_millis: 0 });
    }
    device.sim.run_for(ms(2000));
    device.check_demand();
    device.check_retained(Kind::Retained);
    device.check_retained(Kind::RetainedWhilePublished);

    let is_answered = device.request(case.seed as usize, (case.seed >> 8) as usize);
    assert!(device.sim.run_until(ms(1500), || is_answered.get()), "a request timed out on sound links");
    let has_held = device.check_accounts(case);
    for sink in &device.sinks {
        let mistimed_at = sink.heard.borrow().mistimed_at;
        assert!(mistimed_at.is_none_or(|at| at <= device.clocks_run_from), "a wrong time, from {mistimed_at:?}");
    }
    has_held
}

#[test]
fn every_tree_keeps_the_contract() {
    let (cases, rng_seed) = (count_from("TREE_CASES", 500) as u32, RngSeed::Fixed(count_from("TREE_SEED", 0)));
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let held = Cell::new(0);
    let outcome = TestRunner::new(config).run(&case::case(), |case| {
        held.set(held.get() + u32::from(run(&case)));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure:?}"));
    assert!(held.get() > cases * 3 / 4, "links held in only {} of {cases} cases", held.get());
}
