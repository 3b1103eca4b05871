//! How an instance's samples fare on this node, for tools that look at it.

use crate::block::{Role, Seat};
use crate::platform::{Block, Platform, ring};
use crate::state::Census;
use crate::{Error, fault};

/// How an instance's samples fare on this node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Health {
    /// The subscribers that this node serves: its own, and those that it sends the samples on to.
    pub served: u32,
    /// The most samples that one of this node's own subscribers has missed, up to `u32::MAX`. Only Linux keeps it.
    pub missed: u32,
    /// The timestamp of the newest sample, if there has been one.
    pub newest: Option<u64>,
    /// The mismatch for which a publisher was last refused, or that the name is ambiguous.
    pub fault: Option<Error>,
}

impl Health {
    pub(crate) fn of<P: Platform>(platform: &P, block: &P::Block) -> Self {
        let subscribers = block.seats().filter(|(_, seat)| seat.role() == Some(Role::Subscriber));
        // A quick publisher may overwrite the slot before it is read.
        let newest = (0..4).find_map(|_| ring(block).peek(block.header().head().wrapping_sub(1)));
        Self {
            served: Census::of(block).demand.subscribers,
            missed: subscribers.map(|(_, seat)| seat.audience.get()).max().unwrap_or(0),
            newest: newest.map(|(_, time)| time),
            fault: fault::latest(platform, block),
        }
    }
}

impl Seat {
    /// Shows other processes how many samples its subscriber has missed.
    pub(crate) fn show_missed(&self, missed: u64) {
        let missed = missed.try_into().unwrap_or(u32::MAX);
        // A store would take the seat from the publisher's cache.
        if self.audience.get() != missed {
            self.audience.set(missed);
        }
    }
}
