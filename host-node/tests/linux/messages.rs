//! The messages and topics that the tests share.

use orbus_host::{Handle, Message, Topic};

#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Tick {
    pub timestamp: u64,
}
pub const TICK: Topic<Tick> = Topic::new("tick").queue(16);

pub fn tick(timestamp: u64) -> Tick {
    Tick { timestamp }
}

/// Another definition for the topics of [`Tick`].
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Rebuilt {
    pub timestamp: u64,
    pub added: u64,
}

/// 64 KiB, so that its publisher spends much of its time in the middle of a publish.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub timestamp: u64,
    pub writer: u64,
    pub fill: [u64; 8190],
}
pub const FRAME: Topic<Frame> = Topic::new("frame").queue(4);

impl Frame {
    pub fn new(writer: u64, timestamp: u64) -> Self {
        Self { timestamp, writer, fill: [writer << 40 | timestamp; 8190] }
    }

    pub fn assert_whole(&self) {
        assert!(*self == Self::new(self.writer, self.timestamp), "a torn sample");
    }
}

/// Whether some process is in the middle of a publish.
pub fn is_being_written(handle: &Handle) -> bool {
    orbus_core::platform::writer(handle.block()) != 0
}
