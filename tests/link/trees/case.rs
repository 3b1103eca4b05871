//! What proptest draws: a tree of nodes, and what happens to it.

use crate::rig::ms;
use orbus_sim::Wire;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Queued,
    Latest,
    Unrepaired,
    /// Longer than a frame.
    Large,
    Retained,
    RetainedWhilePublished,
}

/// A node, and its cable to an earlier one. Like all numbers of nodes, `parent` counts modulo those that fit.
#[derive(Clone, Debug)]
pub struct Branch {
    pub parent: usize,
    pub is_large: bool,
    pub drift_ppm: i32,
    /// The baud rate, and the jitter and the period of bursts in milliseconds.
    pub wire: (u32, u64, u64),
}

impl Branch {
    pub fn wire(&self) -> Wire {
        Wire::uart(self.wire.0).jitter(ms(self.wire.1)).bursts(ms(self.wire.2))
    }
}

/// Trouble that a link should outlast.
#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    Damage { cable: usize, bit_error_rate: f64 },
    Loss { cable: usize, share: f64 },
    Calm { cable: usize },
    Freeze { node: usize, millis: u64 },
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Publish { node: usize, kind: Kind, period_millis: u64 },
    Unadvertise { which: usize },
    Subscribe { node: usize, kind: Kind, interval_millis: u64, latency_millis: u64 },
    Unsubscribe { which: usize },
    Request { from: usize, to: usize },
    Trouble(Trouble),
    Reset { node: usize },
    PowerOff { node: usize },
    Suspend { node: usize, millis: u64 },
    Unplug { cable: usize },
    Plug { cable: usize },
    RestartLink { cable: usize, at_parent: bool },
}

/// Each event or trouble comes after a pause in milliseconds.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub branches: Vec<Branch>,
    pub events: Vec<(u64, Event)>,
    pub troubles: Vec<(u64, Trouble)>,
}

fn branch() -> impl Strategy<Value = Branch> {
    let wire = (select(&[921_600, 115_200, 3_000_000][..]), select(&[0, 2][..]), select(&[0, 0, 16][..]));
    (0..4usize, any::<bool>(), -100..=100, wire).prop_map(|(parent, is_large, drift_ppm, wire)| Branch {
        parent,
        is_large,
        drift_ppm,
        wire,
    })
}

fn trouble(longest_freeze: u64) -> impl Strategy<Value = Trouble> {
    prop_oneof![
        (0..4usize, select(&[1e-5, 1e-4, 1e-3][..]))
            .prop_map(|(cable, bit_error_rate)| Trouble::Damage { cable, bit_error_rate }),
        (0..4usize, select(&[0.02, 0.3, 1.0][..])).prop_map(|(cable, share)| Trouble::Loss { cable, share }),
        (0..4usize).prop_map(|cable| Trouble::Calm { cable }),
        (0..5usize, 1..longest_freeze).prop_map(|(node, millis)| Trouble::Freeze { node, millis }),
    ]
}

fn event(kinds: Vec<Kind>) -> impl Strategy<Value = Event> {
    let (node, cable) = (|| 0..5usize, || 0..4usize);
    prop_oneof![
        6 => (node(), select(kinds.clone()), select(&[300, 40, 10, 3][..]))
            .prop_map(|(node, kind, period_millis)| Event::Publish { node, kind, period_millis }),
        2 => (0..8usize).prop_map(|which| Event::Unadvertise { which }),
        6 => (node(), select(kinds), select(&[0, 0, 0, 25, 100][..]), select(&[0, 0, 20][..])).prop_map(
            |(node, kind, interval_millis, latency_millis)| Event::Subscribe { node, kind, interval_millis, latency_millis }
        ),
        2 => (0..8usize).prop_map(|which| Event::Unsubscribe { which }),
        3 => (node(), node()).prop_map(|(from, to)| Event::Request { from, to }),
        4 => trouble(1200).prop_map(Event::Trouble),
        1 => node().prop_map(|node| Event::Reset { node }),
        1 => prop_oneof![
            node().prop_map(|node| Event::PowerOff { node }),
            (node(), 1..1200u64).prop_map(|(node, millis)| Event::Suspend { node, millis }),
        ],
        1 => cable().prop_map(|cable| Event::Unplug { cable }),
        1 => cable().prop_map(|cable| Event::Plug { cable }),
        1 => (cable(), any::<bool>()).prop_map(|(cable, at_parent)| Event::RestartLink { cable, at_parent }),
    ]
}

pub fn case() -> impl Strategy<Value = Case> {
    use Kind::*;
    // Few topics in a case, so that its publishers and subscribers meet.
    let kinds = vec(select(&[Queued, Latest, Unrepaired, Large, Retained, RetainedWhilePublished][..]), 1..=2);
    let pause = || prop_oneof![0..3u64, 0..40u64, 0..250u64];
    let events = kinds.prop_flat_map(move |kinds| vec((pause(), event(kinds)), 0..40));
    (any::<u64>(), vec(branch(), 2..=5), events, vec((pause(), trouble(200)), 0..8))
        .prop_map(|(seed, branches, events, troubles)| Case { seed, branches, events, troubles })
}
