//! What both roles can do.

use crate::Message;

/// Why a message did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Error {
    #[error("the host has not started the rings, or has reset them")]
    Down,
    #[error("the other core has not said which address to send to")]
    NoPeer,
    #[error("the other core holds all buffers: try again after the doorbell")]
    Full,
    #[error("a payload of {len} bytes does not fit into {room}")]
    TooLong { len: usize, room: usize },
    #[error("the resource table has no RPMsg device with two rings")]
    BadTable,
    #[error("a ring's size must be a power of two up to 32768, and its alignment one from 4")]
    BadLayout,
    #[error("the {len} bytes at {address:#x} are unaligned or outside the window: check its size and address")]
    OutsideWindow { address: u64, len: usize },
    #[error("the other core has written an impossible index, descriptor or length")]
    Corrupt,
}

/// One core's end of a pair of rings.
pub trait Transport {
    /// Whether this end owns the rings.
    const IS_HOST: bool;

    /// Follows the other core's resets. Call it at the start and after each doorbell.
    ///
    /// It returns a number that changes when the rings have started anew, which voids all announcements.
    fn poll(&mut self) -> Result<u32, Error>;

    /// How many messages have arrived.
    fn waiting(&mut self) -> usize;

    /// Copies the next message into `buffer`. One that is too long for it is lost.
    fn receive<'a>(&mut self, buffer: &'a mut [u8]) -> Result<Option<Message<'a>>, Error>;

    /// Whether a buffer is free for sending.
    fn has_room(&mut self) -> bool;

    /// Sends a message whole, or not at all.
    fn send(&mut self, message: Message) -> Result<(), Error>;
}
