//! How far this node's subscribers have read, for a publisher that waits for them, as a replay in lockstep does.

use crate::Error;
use crate::block::{Role, Seat};
use crate::platform::{Block, Platform, is_overlooked};
use crate::publisher::Publication;
use crate::ring::low;
use crate::sync::{Ordering, Word};

/// One subscriber on this node, as one look shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Tells it from every other subscriber that the instance has had.
    pub id: u32,
    /// The same for all handles of one connection to the bus, which as a rule is one process.
    pub client: u32,
    /// Whether it sleeps until the next sample that is due for it.
    pub is_waiting: bool,
    /// How many samples it has not looked at. This is too high until its first receive after
    /// [`Publication::follow_progress`].
    pub unread: u32,
}

impl<P: Platform> Publication<P> {
    /// Has subscribers show how far they have read, for as long as this publisher lives. It slows their receives.
    pub fn follow_progress(&mut self) -> Result<(), Error> {
        self.seat().set_flag(Seat::FOLLOWS_PROGRESS, true);
        self.handle.announce()
    }

    /// The subscribers on this node.
    pub fn progress(&self) -> impl Iterator<Item = Progress> {
        let (block, head) = (&self.block, low(self.block.header().head()));
        let is_local = |seat: &&Seat| seat.role() == Some(Role::Subscriber) && seat.via().link == 0;
        block.seats().map(|(_, seat)| seat).filter(is_local).map(move |seat| Progress {
            id: seat.epoch.get(),
            client: seat.owner.load(Ordering::SeqCst),
            is_waiting: !is_overlooked(block, seat),
            // A subscriber may read a slot just before the head passes it.
            unread: Some(head.wrapping_sub(seat.cursor.get())).filter(|unread| *unread != u32::MAX).unwrap_or(0),
        })
    }
}

/// Whether any publisher wants to see the subscribers' cursors.
pub(crate) fn is_followed(block: &impl Block) -> bool {
    block.seats().any(|(_, seat)| seat.role() == Some(Role::Publisher) && seat.has(Seat::FOLLOWS_PROGRESS))
}

impl Seat {
    pub(crate) fn show_cursor(&self, cursor: Word) {
        self.cursor.set(low(cursor));
    }
}
