//! The messages in a frame.
//!
//! The order of variants and fields is the wire format: golden tests pin it.
#![allow(missing_docs, reason = "docs/protocol.md specifies each field; comments here say only what names do not")]

use serde::{Deserialize, Serialize};

/// The version of the whole protocol. Nodes of different versions do not connect.
pub const VERSION: u8 = 1;
/// How many nodes links can join.
pub const MAX_NODES: usize = 16;
/// How many scales a stream can have.
pub const MAX_SCALES: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message<'a> {
    /// Every version keeps this first, with `version` as its first field.
    #[serde(borrow)]
    Hello(Hello<'a>),
    Probe(Probe),
    Ack(Ack),
    /// Asks for an `Ack` at once.
    Poll,
    Reach(Reach),
    Offer(Offer<'a>),
    Status(Channel, Status),
    Want(Want<'a>),
    Data(Data<'a>),
    /// A frame's last message, if that is one plain sample: its packed row is the rest of the frame.
    /// [`body`](crate::body) turns `Data` into this and back.
    Lone {
        channel: u16,
        turn: u8,
    },
    /// `Data` that is more than the next few slots of the ring.
    Marked(Detail, Data<'a>),
    Part(Part<'a>),
    Request(Request<'a>),
    Reply(Reply<'a>),
}

/// Starts a session.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello<'a> {
    pub version: u8,
    pub session: u32,
    /// The receiver's session as the sender knows it, or 0.
    pub echo: u32,
    /// Whether the sender has had its own session echoed.
    pub is_up: bool,
    pub node: u32,
    pub name: &'a str,
    /// The name that the sender's link gives the receiver, or nothing.
    pub calls_you: &'a str,
    /// 0 if the sender does not know it.
    pub baud: u32,
    pub max_body: u16,
    /// How many bytes of unpacked rows the sender takes in one message, unless one row is more.
    pub max_batch: u16,
    pub time: u64,
}

/// Measures the clocks. Times are their low 32 bits, so that all probes take equally long on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub sent: [u8; 4],
    /// The quickest probe received since the last one was sent: when it left, and when it came.
    pub echo: [[u8; 4]; 2],
    pub has_echo: bool,
    /// Whether the sender still needs probes in quick succession.
    pub is_eager: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ack {
    /// The number of the frame that is expected next.
    pub next: u8,
    /// Bit `n` is set if the frame `n + 1` before that never arrived.
    pub lost: u64,
}

/// What lies on the sender's side of the link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub standing: Standing,
    /// Whether the sender has other links.
    pub is_hub: bool,
    /// Whether the sender has the memory to be told of every topic.
    pub is_large: bool,
    /// Whether any node on that side has.
    pub has_large: bool,
    /// Whether any node on that side is a hub and not large, and so relays only the names that are sought.
    pub has_small_hub: bool,
    /// A Bloom filter of the topic names in use on that side.
    pub names: [u32; 16],
    /// Differs whenever those names do, even if the filter does not.
    pub names_digest: u32,
    /// The sender, and then the nodes behind it.
    pub nodes: heapless::Vec<Reached, MAX_NODES>,
    /// How many bytes the sender's arena lacked when this link first found it full.
    pub lacking: u32,
}

/// How far one end is from carrying topics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    #[default]
    Settling,
    Carrying,
    /// The link would close a cycle.
    Held,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reached {
    pub node: u32,
    pub name_hash: u32,
    /// The highest key among the links on the way to it.
    pub highest_link: u32,
}

/// One offered instance, as the offering side numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    pub number: u16,
    /// Changes when the instance gets another definition, owner or ring.
    pub edition: u8,
}

/// Says that an instance has a publisher on the sender's side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer<'a> {
    pub channel: Channel,
    pub name: &'a str,
    /// Its number on its owner's node, or on every node if it is shared.
    pub instance: u8,
    /// Its owner's node id, or 0 if it is shared.
    pub owner: u32,
    pub origin: &'a str,
    pub queue: u32,
    pub depth: u32,
    /// 0 none, 1 while published, 2 always.
    pub retention: u8,
    pub expiry: u32,
    pub repair: bool,
    pub status: Status,
    pub schema_hash: u64,
    /// Empty unless it was asked for.
    pub schema: &'a [u8],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub publishers: u32,
    /// The subscribers on the sender's side.
    pub audience: u32,
    /// Changes when the publisher of a sample that is retained only while published has gone.
    pub forgotten: u8,
}

/// The whole answer to an offer. It is sent again whenever it changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Want<'a> {
    pub channel: Channel,
    #[serde(borrow)]
    pub answer: Answer<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer<'a> {
    Idle,
    /// Asks for the offer again, with its schema.
    Schema,
    Refused {
        cause: Cause,
        field: &'a str,
    },
    Stream(Demand, Position),
}

/// Why an offer was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Cause {
    Mismatch,
    Taken,
    Ambiguous,
    Full,
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    pub subscribers: u32,
    /// 0 if none is set.
    pub interval: u32,
    pub latency: u32,
    pub every_sample: bool,
    pub wakeup: bool,
    /// When the oldest subscriber began, in the sender's clock.
    pub since: u64,
    /// Changes when the sender needs the retained sample again.
    pub lapses: u8,
}

/// Where the receiver of a stream is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// Changes when it wants to begin at the newest sample.
    pub stream: u8,
    /// Changes when it wants all after `mark` again.
    pub run: u8,
    pub mark: Mark,
}

/// A place in the sender's ring, counted from where the stream began. The receiver only reads `told`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub slots: u32,
    pub published: u32,
    pub own: u32,
    /// How many samples were sent or reported missed.
    pub told: u32,
}

impl Mark {
    /// The mark after `Data` of this many rows.
    pub fn after(self, rows: u8) -> Self {
        let [slots, published, told] = [self.slots, self.published, self.told].map(|sum| sum.wrapping_add(rows.into()));
        Self { slots, published, own: self.own, told }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Data<'a> {
    pub channel: u16,
    /// See [`turn`].
    pub turn: u8,
    pub count: u8,
    pub rows: &'a [u8],
}

/// The low two bits of a run, above the low six of a message's number within it.
pub const fn turn(run: u8, serial: u8) -> u8 {
    run << 6 | serial & 63
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub run: u8,
    pub kind: DataKind,
    /// The mark after this message.
    pub mark: Mark,
    /// Present if the last row is the retained sample.
    pub stamp: Option<Stamp>,
    /// The scales from this message on, if they change.
    pub scales: Option<heapless::Vec<ScaledColumns, MAX_SCALES>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataKind {
    Live,
    /// The retained sample, which was published before.
    Replay,
    /// No rows: the sender knows of a loss, and waits for a new run.
    Halted,
    /// The retained sample, which this stream has sent, reported missed or brought from the receiver.
    Correction,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub id: u32,
    pub rank: u32,
    pub at: u64,
    pub source: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScaledColumns {
    /// A bit for each of the first 32 columns.
    pub columns: u32,
    pub scale: crate::pack::Scale,
}

/// A piece of one message that is too long for a frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part<'a> {
    pub id: u8,
    pub total: u32,
    pub offset: u32,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request<'a> {
    pub channel: Channel,
    pub ticket: u32,
    /// In the sender's clock.
    pub deadline: u64,
    pub kind: u32,
    pub payload: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply<'a> {
    pub channel: u16,
    pub ticket: u32,
    #[serde(borrow)]
    pub outcome: Outcome<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome<'a> {
    Done(&'a [u8]),
    Refused(u8),
    /// It has not run, and may be sent again.
    Busy,
}
