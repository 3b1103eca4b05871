//! The session target is worth running only while its links get as far as topics and requests.

use orbus_fuzz::session::{Baud, Client, Event, Fault, Kind, Scenario, Shape, run};

/// `body::Messages` reads it as `Data`.
const LONE: usize = 9;

#[test]
fn a_scenario_brings_every_kind_of_message_to_a_link_that_is_up() {
    for shape in [Shape::Pair, Shape::Chain, Shape::Cycle] {
        let wait = || Event::Wait { millis: 250 };
        // A new name brings a `Reach`, a publisher's end a `Status`, a loss a `Poll`, and a restart a `Hello`.
        let start = Event::Start { node: 1, client: Client::Subscribe { kind: Kind::Log, interval: 0, latency: 0 } };
        let stop = Event::Stop { node: 1, client: 1 };
        // Both happen on two cables, as a cycle holds one idle.
        let (lose, restart) = (|end| Event::Arm { end, fault: Fault::Lose(40) }, |end| Event::RestartLink { end });
        let events = vec![wait(), wait(), start, stop, wait(), lose(0), lose(2), wait(), restart(0), restart(2)];
        let tally = run(Scenario { shape, baud: Baud::Fast, is_early: false, events });
        let unseen: Vec<_> = (0..tally.messages.len()).filter(|tag| tally.messages[*tag] == 0).collect();
        assert_eq!(unseen, [LONE], "{shape:?}: {tally:?}");
        assert!(tally.samples > 0 && tally.replies > 0, "{shape:?}: {tally:?}");
    }
}
