//! Cases that long runs have found, and that the usual few hundred do not draw.

use super::case::{Branch, Case, Event::*, Kind::*};
use super::run;

fn board(parent: usize, wire: (u32, u64, u64)) -> Branch {
    Branch { parent, is_large: false, drift_ppm: 0, wire }
}

#[test]
fn nodes_agree_on_a_setpoint_after_a_brief_publisher_on_a_relay() {
    let (kind, period_millis) = (RetainedWhilePublished, 300);
    let events = vec![
        (48, Publish { node: 2, kind, period_millis }),
        (9, Subscribe { node: 1, kind, interval_millis: 0, latency_millis: 0 }),
        (0, Publish { node: 0, kind, period_millis }),
        (0, Unadvertise { which: 1 }),
    ];
    assert!(run(&Case { seed: 2, branches: vec![board(0, (921_600, 0, 0)); 3], events, troubles: vec![] }));
}

#[test]
fn a_retained_sample_that_returns_to_its_node_is_not_delivered_again() {
    let (kind, period_millis) = (Retained, 300);
    let branches = vec![
        Branch { is_large: true, ..board(0, (921_600, 0, 0)) },
        Branch { drift_ppm: 12, ..board(0, (3_000_000, 2, 16)) },
        Branch { is_large: true, ..board(0, (115_200, 0, 16)) },
        Branch { is_large: true, ..board(0, (921_600, 0, 0)) },
        board(1, (921_600, 0, 16)),
    ];
    let events = vec![
        (89, Plug { cable: 0 }),
        (4, Subscribe { node: 4, kind, interval_millis: 0, latency_millis: 0 }),
        (197, Publish { node: 2, kind, period_millis }),
        (0, Publish { node: 0, kind, period_millis }),
        (0, Subscribe { node: 3, kind, interval_millis: 0, latency_millis: 0 }),
        (54, PowerOff { node: 2 }),
        (0, RestartLink { cable: 3, at_parent: false }),
    ];
    assert!(run(&Case { seed: 16_954_911_464_976_081_273, branches, events, troubles: vec![] }));
}
