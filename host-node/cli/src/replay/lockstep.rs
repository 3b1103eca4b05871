//! Holds a replay back until its subscribers have caught up.
//!
//! Each sample is held until every subscriber waits for one, and so is done with all before it. One that polls, or
//! waits elsewhere, would hold the replay for ever, and so may instead be as far behind as its queue allows.

use super::outlets::Outlets;
use super::pace::Pace;
use crate::output::note;
use indicatif::ProgressBar;
use orbus_core::platform::Block;
use orbus_host::{Progress, RawPublisher};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// How long a subscriber may be busy before it is taken to be one that does not wait for each sample.
const PATIENCE: Duration = Duration::from_secs(1);
/// A quick subscriber is done sooner than a sleep would be.
const SPIN: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(10);
const TELL_AFTER: Duration = Duration::from_secs(3);

#[derive(Default)]
struct Follower {
    busy_since: Option<Instant>,
    has_waited: bool,
    /// Whether it may be a queue's length behind.
    is_loose: bool,
}

#[derive(Default)]
struct Followers {
    by_id: BTreeMap<u32, Follower>,
    published: u32,
}

pub struct Lockstep {
    /// For each outlet.
    followers: Vec<Followers>,
    progress: ProgressBar,
}

fn queue_of(publisher: &RawPublisher) -> u32 {
    publisher.block().header().settings().queue
}

fn waits_on_any(outlets: &Outlets, client: u32) -> bool {
    let publishers = (0..outlets.count()).filter_map(|outlet| outlets.publisher(outlet));
    publishers.flat_map(|publisher| publisher.progress()).any(|other| other.client == client && other.is_waiting)
}

impl Lockstep {
    pub fn new(outlets: &Outlets, progress: ProgressBar) -> Self {
        let followers = (0..outlets.count()).map(|_| Followers::default()).collect();
        let mut lockstep = Self { followers, progress };
        // With one look at all now, the subscribers that poll use up their patience together.
        (0..outlets.count()).for_each(|outlet| _ = lockstep.is_clear(outlets, outlet));
        lockstep
    }

    /// Whether all of an outlet's subscribers can take another sample.
    fn is_clear(&mut self, outlets: &Outlets, outlet: usize) -> bool {
        let Some(publisher) = outlets.publisher(outlet) else { return true };
        let (Followers { by_id, published }, mut is_clear) = (&mut self.followers[outlet], true);
        by_id.retain(|id, _| publisher.progress().any(|seen| seen.id == *id));
        for Progress { id, client, is_waiting, unread, .. } in publisher.progress() {
            let (follower, unread) = (by_id.entry(id).or_default(), unread.min(*published));
            if is_waiting {
                (follower.has_waited, follower.busy_since) = (true, None);
                continue;
            }
            let is_overdue = follower.busy_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
            if is_overdue && !follower.is_loose {
                follower.is_loose = !follower.has_waited || waits_on_any(outlets, client);
            }
            is_clear &= if follower.is_loose { unread < queue_of(publisher) } else { is_overdue && unread == 0 };
        }
        is_clear
    }

    /// Returns false if the replay is stopped meanwhile.
    fn wait(&mut self, outlets: &Outlets, outlet: usize, pace: &mut Pace) -> bool {
        if self.is_clear(outlets, outlet) {
            return true;
        }
        let (since, mut has_told) = (Instant::now(), false);
        while !self.is_clear(outlets, outlet) {
            let waited = since.elapsed();
            if waited < SPIN {
                std::thread::yield_now();
            } else if !pace.pause((waited / 8).min(LONGEST_NAP)) {
                return false;
            }
            if waited > TELL_AFTER && !std::mem::replace(&mut has_told, true) {
                let topic = outlets.publisher(outlet).map_or("", |publisher| publisher.topic());
                self.progress
                    .suspend(|| note(format_args!("holding until each subscriber of `{topic}` takes its samples")));
            }
        }
        pace.resume();
        true
    }

    /// Waits until an outlet may publish a sample, and counts that. Returns false if the replay is stopped meanwhile.
    pub fn admit(&mut self, outlets: &Outlets, outlet: usize, pace: &mut Pace) -> bool {
        let goes_on = self.wait(outlets, outlet, pace);
        self.followers[outlet].published = self.followers[outlet].published.saturating_add(1);
        goes_on
    }
}
