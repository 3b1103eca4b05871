//! What a node supplies: storage, a clock, locks and wake-ups. Everything else is shared.

use crate::ring::Ring;
use crate::schema::Schema;
use crate::sync::Ordering;
use crate::{Error, Mismatch, NodeName, Settings};
use core::task::Waker;

pub use crate::block::{Header, Seat, Shape};
pub use crate::fault::FaultRecord;
pub use crate::mailbox::Mailbox;
pub use crate::sync::{AtomicU32, AtomicWord, Shared, Word, load_bytes, store_bytes};
pub use crate::wake::{Sleeper, is_overlooked, touch};

/// A reference to the memory of one topic instance.
pub trait Block: Clone {
    /// Names one of its seats.
    type SeatId: Copy;

    /// The topic's name.
    fn name(&self) -> &str;
    /// The instance's number.
    fn instance(&self) -> u8;
    /// The schema that it was created with.
    fn schema(&self) -> Schema<'_>;
    /// The shape that it was created with.
    fn shape(&self) -> Shape;
    /// Its header.
    fn header(&self) -> &Header;
    /// [`Shape::words`] words for its rings.
    fn words(&self) -> &[AtomicWord];
    /// One seat.
    fn seat(&self, id: Self::SeatId) -> &Seat;
    /// The seats of living clients. Free ones may be among them.
    fn seats(&self) -> impl Iterator<Item = (Self::SeatId, &Seat)>;
    /// [`Block::seats`] and those of links whose lease has lapsed, which must still find theirs to free them.
    fn held_seats(&self) -> impl Iterator<Item = (Self::SeatId, &Seat)> {
        self.seats()
    }
    /// Its mailbox, once [`Platform::reserve`] has made room for it.
    fn mailbox(&self) -> Option<&Mailbox>;
    /// Its fault record, once [`Platform::reserve`] has made room for it.
    fn fault(&self) -> Option<&FaultRecord>;

    /// Whether cores pass its memory between their caches, which decides how rings are laid out and read.
    const IS_CACHED: bool = true;

    /// Copies a sample into its ring. A platform may have a quicker way than word by word.
    #[inline]
    fn store_bytes(words: &[AtomicWord], bytes: &[u8]) {
        store_bytes(words, bytes);
    }
    /// Copies a sample out of its ring, while it may be overwritten.
    #[inline]
    fn load_bytes(words: &[AtomicWord], bytes: &mut [u8]) {
        load_bytes(words, bytes);
    }
}

/// The parts of a block that most topics never use.
#[derive(Clone, Copy, Debug)]
pub enum Extra {
    /// For requests.
    Mailbox,
    /// For telling subscribers why they get nothing.
    Fault,
}

/// How long to wait for a lock that another process holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// Until the holder is plainly frozen.
    Client,
    /// As long as a publish may wait.
    Publisher,
    /// Hardly at all: a bridge has other topics to serve, and tries again.
    Bridge,
    /// Not at all.
    None,
}

impl Patience {
    #[inline]
    pub(crate) fn of(via: crate::block::Via) -> Self {
        if via.link == 0 { Self::Client } else { Self::Bridge }
    }
}

/// A node's identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Unique among the nodes of a device, and never 0.
    pub id: u32,
    /// What users call it.
    pub name: NodeName,
}

impl Node {
    /// The bit that marks an id which does not outlive a boot, as on Linux.
    pub const TRANSIENT: u32 = 1 << 31;
}

/// Names one seat of a platform's blocks.
pub type SeatId<P> = <<P as Platform>::Block as Block>::SeatId;

/// One kind of node. Code that is generic over it runs both in firmware and on Linux.
///
/// Only orbus implements it, and its items may change in any release.
pub trait Platform: Clone {
    /// Its blocks.
    type Block: Block;
    /// Whether the writer lock masks interrupts, so that it must not be held for more than one sample.
    const LOCK_MASKS_INTERRUPTS: bool = false;
    /// Whether its clients can die or freeze one by one, at any point.
    const HAS_PROCESSES: bool = true;

    /// Microseconds of the local clock.
    fn now(&self) -> u64;
    /// For how many microseconds that clock has stood still in suspends, which age retained samples too.
    fn time_asleep(&self) -> u64 {
        0
    }
    /// The local clock plus [`Platform::time_asleep`].
    fn time_since_boot(&self) -> u64 {
        self.now().wrapping_add(self.time_asleep())
    }
    /// This node.
    fn node(&self) -> Result<&Node, Error>;
    /// How many slots it gives a ring, before the topic's own depth and rounding.
    fn default_depth(&self, size: usize, settings: &Settings) -> u32;

    /// The error that reports a mismatch.
    fn error_for(&self, mismatch: &Mismatch) -> Error;

    /// Runs `change` while nobody else creates, replaces or claims an instance of `name`.
    fn with_directory<R>(
        &self,
        name: &str,
        patience: Patience,
        change: impl FnOnce() -> Result<R, Error>,
    ) -> Result<R, Error>;
    /// The current block of an instance.
    fn find(&self, name: &str, instance: u8) -> Result<Option<Self::Block>, Error>;
    /// Makes a zeroed block, lets `prepare` fill it, and only then lets it be found, in place of any other.
    fn create(
        &self,
        name: &str,
        instance: u8,
        schema: Schema,
        shape: Shape,
        prepare: &dyn Fn(&Self::Block) -> Result<(), Error>,
    ) -> Result<Self::Block, Error>;
    /// Visits every current block.
    fn each_block(&self, visit: &mut dyn FnMut(&Self::Block)) -> Result<(), Error>;
    /// Makes room for a part of a block, unless it is there.
    fn reserve(&self, block: &Self::Block, extra: Extra) -> Result<(), Error>;
    /// Takes a free seat, which has no role yet.
    fn claim_seat(&self, block: &Self::Block) -> Result<SeatId<Self>, Error>;
    /// Frees a seat, and forgets its waker.
    fn release_seat(&self, block: &Self::Block, seat: SeatId<Self>);

    /// Runs `write` while nobody else writes to the block. `None` if another writer does not let go.
    fn with_writer_lock<R>(&self, block: &Self::Block, patience: Patience, write: impl FnOnce() -> R) -> Option<R>;

    /// Remembers whom [`Platform::wake`] wakes for a seat, and also wakes them at `until`.
    fn register(&self, block: &Self::Block, seat: SeatId<Self>, waker: &Waker, until: Option<u64>);
    /// Wakes whoever waits on a seat, in any process.
    fn wake(&self, block: &Self::Block, seat: SeatId<Self>, sleeper: Sleeper);
    /// Runs `steps`, which leave a sleeper [overlooked](is_overlooked) for as long as they are stopped halfway.
    #[inline]
    fn waking(&self, steps: impl FnOnce()) {
        steps();
    }
    /// A number that differs after any block has been created or has changed.
    fn changes(&self) -> u32;
    /// Advances [`Platform::changes`], and wakes those who watch it.
    fn announce_change(&self);
    /// Wakes the waker registered for this seat at the next change of any block.
    fn watch(&self, block: &Self::Block, seat: SeatId<Self>);

    /// Lets a link's seats count until a time, unless its lease has lapsed. Returns whether it holds.
    ///
    /// Only a platform on which a link can freeze while other clients run needs leases.
    fn renew_lease(&self, _link: u8, _until: u64) -> bool {
        true
    }
    /// Ends a link's lease, lapsed or not, once the link has no seats.
    fn end_lease(&self, _link: u8) {}
    /// Whether a link's lease has lapsed, so that [`Block::seats`] leaves its seats out.
    fn has_lapsed(&self, _link: u8) -> bool {
        false
    }
}

/// A platform whose threads can sleep.
pub trait Blocking: Platform {
    /// Sleeps while `word` is `expected`, until woken or until that time. It may return early.
    fn sleep(&self, word: &AtomicU32, expected: u32, until: Option<u64>);
}

#[inline]
pub(crate) fn ring(block: &impl Block) -> Ring<'_> {
    sized_ring(block, block.shape().size)
}

/// The ring, for a caller to which the size of its samples may be a constant.
#[inline]
pub(crate) fn sized_ring<B: Block>(block: &B, size: usize) -> Ring<'_> {
    Ring::new::<B>(block.words(), size, block.shape().depth)
}

/// The writer lock of platforms where a writer can die or freeze. Its word names the holder.
#[cfg(target_has_atomic = "32")]
pub struct WriterLock<'a>(&'a AtomicU32);

#[cfg(target_has_atomic = "32")]
impl<'a> WriterLock<'a> {
    /// Takes the lock for `holder`, which is not 0, or says who has it.
    #[inline]
    pub fn try_take(block: &'a impl Block, holder: u32) -> Result<Self, u32> {
        Self::replace(block, 0, holder)
    }

    /// Takes the lock from a holder that is dead, and finishes its publish if the sample was whole.
    pub fn take_over(block: &'a impl Block, dead: u32, holder: u32) -> Result<Self, u32> {
        let lock = Self::replace(block, dead, holder)?;
        let header = block.header();
        // Readers may have taken that sample already, so its number cannot be used again.
        if ring(block).slot(header.head()).is_some() {
            header.writing.published.fetch_add(1, Ordering::Release);
        }
        Ok(lock)
    }

    #[inline]
    fn replace(block: &'a impl Block, from: u32, to: u32) -> Result<Self, u32> {
        let word = &block.header().writing.lock;
        // This is also the barrier between a sleeper's arming and the writer's look at it: see `wake`.
        word.compare_exchange(from, to, Ordering::SeqCst, Ordering::Relaxed)?;
        // loom models only fences as sequentially consistent.
        #[cfg(loom)]
        crate::sync::fence(Ordering::SeqCst);
        Ok(Self(word))
    }
}

#[cfg(target_has_atomic = "32")]
impl Drop for WriterLock<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(0, Ordering::Release);
    }
}

/// Retires a block that has no handles and no retained sample, so that it can be removed. Hold the directory lock.
pub fn retire_if_unused(block: &impl Block) -> bool {
    block.header().retired.store(1, Ordering::SeqCst);
    let is_unused = block.seats().all(|(_, seat)| seat.role().is_none()) && crate::retained::kept(block).is_none();
    if !is_unused {
        block.header().reinstate();
    }
    is_unused
}

/// Who holds a block's writer lock, or 0.
pub fn writer(block: &impl Block) -> u32 {
    block.header().writing.lock.load(Ordering::Acquire)
}
