//! The requests between a shell and a program's modules. `docs/protocol.md` describes them.

use crate::MAX_NAME;
use heapless::String;
use orbus_core::{Field, Message, RequestKind, TopicName};

const PREFIX: &str = "orbus-modules-";

/// The topic that takes requests for a node's modules, with an instance for each program. It has no samples.
///
/// Each node has a name of its own for it, so that an MCU takes no memory for other nodes' programs.
pub fn shell_topic(node: &str) -> TopicName {
    let mut name = TopicName::new();
    let _ = name.push_str(PREFIX).and_then(|()| name.push_str(node));
    name
}

/// The node whose [`shell_topic`] this is, if it is one.
pub fn shell_topic_node(topic: &str) -> Option<&str> {
    topic.strip_prefix(PREFIX)
}

#[derive(Message)]
pub struct Nothing {
    timestamp: u64,
}

/// A place, as one byte. The reply is the first module from there on as a [`Summary`] and its place, or empty.
pub const LIST: RequestKind = RequestKind::Driver(0);
/// A module's name, a command and its arguments, each with a zero after it. The reply is a page.
pub const BEGIN: RequestKind = RequestKind::Driver(1);
/// A [`Bookmark`]. The reply is a page.
pub const PAGE: RequestKind = RequestKind::Driver(2);

/// Where a reply goes on.
#[derive(Clone, Copy, Default, Field)]
pub struct Bookmark {
    pub job: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Field)]
pub enum Progress {
    /// Another command is under way, and this one has not begun.
    Busy,
    /// There is more, or will be.
    More,
    Done,
    /// The text is the cause.
    Failed,
}

/// What precedes the text of a page.
#[derive(Clone, Copy, Field)]
pub struct PageHead {
    pub progress: Progress,
    pub next: Bookmark,
}

/// Where a module is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Field)]
pub enum State {
    /// It has never run, or has ended well.
    Stopped,
    /// It has been started.
    Running,
    /// It has been asked to stop, and has not yet.
    Stopping,
    /// It has ended in a failure, which `status` gives.
    Failed,
}

/// What a program tells of a module without waiting for its queue. The figures are of its latest start.
#[derive(Clone, Debug, PartialEq, Eq, Field)]
#[non_exhaustive]
pub struct Summary {
    /// Its name.
    pub name: String<MAX_NAME>,
    /// Its queue's name.
    pub queue: String<MAX_NAME>,
    /// Its queue's priority.
    pub priority: u8,
    /// Where it is in its life.
    pub state: State,
    /// How often [`Context::wait`](crate::Context::wait) has woken it. It wraps.
    pub runs: u32,
    /// The most microseconds that it has kept its queue at a time, of up to 71 minutes.
    pub longest_run: u32,
    /// For how many microseconds it has been keeping its queue now, to the millisecond.
    pub present_run: u64,
}

/// The value that some bytes begin with, and the rest.
pub fn split<T: Field>(bytes: &[u8]) -> Option<(T, &[u8])> {
    bytes.split_at_checked(T::SIZE).filter(|(head, _)| T::is_valid(head)).map(|(head, rest)| (T::decode(head), rest))
}

/// A value and then some bytes, which the caller has cut to fit.
pub fn join<T: Field>(head: &T, rest: &[u8]) -> orbus_core::Payload {
    let mut payload = orbus_core::Payload::new();
    if payload.resize(T::SIZE, 0).is_ok() {
        head.encode(&mut payload);
    }
    let _ = payload.extend_from_slice(rest);
    payload
}
