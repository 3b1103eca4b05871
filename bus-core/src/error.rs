//! What can go wrong, and what to do about it.

use crate::schema::Difference;
use crate::{NodeName, Refusal, TopicName};
use core::fmt::{self, Display, Formatter};
use heapless::String;

/// Why a call on the bus failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
// With a whole word for its tag it is copied by words.
#[repr(u32)]
pub enum Error {
    #[error(
        "{name} is not a topic name: use up to 63 letters, digits, `_` and `-`, after an optional `node/` of up to 24"
    )]
    BadName { name: Subject },
    #[error("the schema of {topic} is not valid: {cause}")]
    BadSchema { topic: Subject, cause: crate::schema::Invalid },
    #[error("{0}")]
    Mismatch(HeldMismatch),
    #[error("{topic} fits two nodes: give each its own name, or name them in the bridge's links (`left=serial:…`)")]
    Ambiguous { topic: Subject },
    #[error("instance {instance} of {topic} is taken by a publisher that cannot share it: advertise the next free one")]
    Taken { topic: Subject, instance: u8 },
    #[error("{topic} is past a limit: {capacity}")]
    Full { topic: Subject, capacity: Capacity },
    #[error("a sample of {topic} has {expected} bytes, not {found}")]
    WrongSize { topic: Subject, expected: usize, found: usize },
    #[error("{topic} has no float field of that name among its first 32 values")]
    NoSuchField { topic: Subject },
    #[error("another process has stopped in the middle of using {topic}: resume or kill it")]
    Frozen { topic: Subject },
    #[error("{topic} was removed or damaged while this handle used it: make the handle again")]
    Lost { topic: Subject },
    #[error("nothing has arrived within the subscriber's deadline")]
    Deadline,
    #[error("timed out")]
    Timeout,
    #[error("the request was refused: {0}")]
    Refused(Refusal),
    #[error("the bus has not been started: call `start` on it first")]
    NotStarted,
    #[cfg(not(target_os = "none"))]
    #[error("{0}")]
    System(String<240, u8>),
}

#[cfg(all(target_os = "none", target_pointer_width = "32"))]
const _: () = assert!(size_of::<Error>() == 12, "firmware copies an error at every `?`");

/// The name that an error is about. Bare-metal firmware leaves it out, so that an [`Error`] takes three words there.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject(#[cfg(not(target_os = "none"))] TopicName);

impl From<&str> for Subject {
    #[inline]
    fn from(_name: &str) -> Self {
        #[cfg(not(target_os = "none"))]
        return Self(crate::name::truncated(_name));
        #[cfg(target_os = "none")]
        Self()
    }
}

impl Display for Subject {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        #[cfg(not(target_os = "none"))]
        return write!(formatter, "`{}`", self.0);
        #[cfg(target_os = "none")]
        formatter.write_str("this topic")
    }
}

/// A [`Mismatch`] as an error holds it. It has that one's fields.
#[derive(Clone, Debug, PartialEq)]
pub enum HeldMismatch {
    /// In the arena of a static bus.
    Static(&'static Mismatch),
    /// Nowhere, as a static bus had no room for it. Its names are empty.
    Untold,
    /// In the error itself.
    #[cfg(not(target_os = "none"))]
    Inline(Mismatch),
}

impl core::ops::Deref for HeldMismatch {
    type Target = Mismatch;

    fn deref(&self) -> &Mismatch {
        static BLANK: Mismatch = Mismatch {
            topic: String::new(),
            field: String::new(),
            difference: Difference::Type,
            existing: String::new(),
            refused: String::new(),
        };
        match self {
            Self::Static(mismatch) => mismatch,
            Self::Untold => &BLANK,
            #[cfg(not(target_os = "none"))]
            Self::Inline(mismatch) => mismatch,
        }
    }
}

impl Display for HeldMismatch {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Untold => {
                formatter.write_str("two definitions of this topic differ, and this board has no room to say how")
            }
            _ => Mismatch::fmt(self, formatter),
        }
    }
}

/// Two definitions of one topic that differ.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "`{topic}` is defined differently on `{existing}` and `{refused}`: field `{field}` {difference}; {}",
    remedy(*.difference)
)]
pub struct Mismatch {
    /// The topic.
    pub topic: TopicName,
    /// The first field that differs, such as `position.x`.
    pub field: String<64, u8>,
    /// How the refused definition differs from the existing one.
    pub difference: Difference,
    /// The node whose definition is in use.
    pub existing: NodeName,
    /// The node whose definition was refused.
    pub refused: NodeName,
}

/// One text serves whoever is told, also a subscriber that reads by field name and is held up by one that does not.
fn remedy(difference: Difference) -> &'static str {
    match difference {
        Difference::Type => "rebuild one of them",
        _ => "rebuild one of them, or have every subscriber on this bus read it by field name",
    }
}

/// A limit that was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Capacity {
    #[error("the bus's arena lacks {lacking} bytes; raise N in `StaticBus<N>`, or lower the topic's depth")]
    Arena { lacking: u32 },
    #[error("a topic has at most 64 instances (MAX_INSTANCES); spread them over more topics")]
    Instances,
    #[error("an instance has at most {limit} handles (MAX_HANDLES); drop some, or share one between threads")]
    Handles { limit: u32 },
    #[error("a bus holds at most {limit} instances (MAX_BLOCKS); use a second bus")]
    Blocks { limit: u32 },
    #[error("a queue holds 1 to 65536 samples (MAX_QUEUE) and a ring at most 64 MiB; ask for fewer")]
    Queue,
    #[error("a publisher states at most 4 scales (MAX_SCALES); give fields with the same step in one call")]
    Scales,
    #[error("a request holds at most 256 bytes (MAX_PAYLOAD); send it in parts")]
    Payload,
    #[error("a link carries at most {limit} instances each way (MAX_CHANNELS); narrow it with --allow or --deny")]
    Channels { limit: u32 },
    #[error("a link creates at most {mebibytes} MiB of topics (LINK_BUDGET); narrow it with --allow or --deny")]
    LinkBudget { mebibytes: u32 },
    #[error("a bus runs at most 64 links (MAX_LINKS); leave out the ports that have no peer, or use a second bus")]
    Links,
    #[error("links join at most 16 nodes (MAX_NODES); split the device's bus in two")]
    Nodes,
}

impl Error {
    /// The error for a topic that has reached a limit.
    #[doc(hidden)]
    pub fn full(topic: &str, capacity: Capacity) -> Self {
        Self::Full { topic: topic.into(), capacity }
    }
}
