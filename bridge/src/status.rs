//! What a link can say about itself.

use crate::Direction;
use orbus_core::{Error, Field, NodeName};
use orbus_protocol::message::{Cause, VERSION};

/// Whether a link works, and if not, what it hears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum LinkState {
    #[error("up")]
    Up,
    #[error("the peer has answered, and the link is starting")]
    Starting,
    #[error("held idle: it would close a cycle, or its peer has the unique id of another node")]
    Held,
    #[error("nothing is heard: check the power, the wiring and that the firmware runs its link")]
    Silent,
    #[error("only text is heard: this port seems to be a console, not an orbus link")]
    Text,
    #[error("only noise is heard: check that both ends use the same baud rate, and the ground wire")]
    Noise,
    #[error("the peer is heard but does not hear this node: check the wire from this node's TX")]
    OneWay,
    #[error("the peer speaks version {0} of the protocol and this node version {VERSION}: update the older one")]
    WrongVersion(u8),
}

/// Totals since the link was made.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Bytes sent, with framing.
    pub bytes_out: u64,
    /// Bytes of good frames received, with framing.
    pub bytes_in: u64,
    /// Frames that arrived damaged.
    pub errors: u32,
    /// Frames sent that the peer never got.
    pub frames_lost: u32,
    /// Times that samples were sent or asked for again.
    pub repairs: u32,
    /// Samples that could not be sent, or that the peer reported missed.
    pub missed: u64,
    /// Sessions that have come up.
    pub sessions: u32,
    /// Jumps of either clock, as after a suspend. Each ends a session.
    pub clock_jumps: u32,
}

/// The peer's clock against this node's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockStatus {
    /// The peer's time minus this node's, in microseconds.
    pub offset: i64,
    /// How much faster the peer's clock runs, in parts per million.
    pub drift_ppm: i32,
    /// The most that a converted time can be off, in microseconds, however unequal the two directions' delays.
    pub uncertainty: u32,
}

/// A link at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkStatus {
    /// Whether it works.
    pub state: LinkState,
    /// The name that it gives its peer, or else the one that the peer last gave.
    pub peer: NodeName,
    /// Its baud rate, if either end knows it.
    pub baud: Option<u32>,
    /// Its totals.
    pub counters: Counters,
    /// The time from sending a frame to its acknowledgement, in microseconds.
    pub round_trip: Option<u32>,
    /// The clocks, once they are measured.
    pub clock: Option<ClockStatus>,
    /// The last limit or failure that concerned no one topic's channel.
    pub problem: Option<Error>,
}

/// A topic that one end has refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refused<'a> {
    /// Its name.
    pub topic: &'a str,
    /// Which way it would have crossed.
    pub direction: Direction,
    /// Why.
    pub cause: Cause,
    /// The field that differs, or nothing.
    pub field: &'a str,
}
