//! A topic's name, type and settings.

use crate::Message;
use core::marker::PhantomData;
use core::time::Duration;

/// How many instances a topic can have.
pub const MAX_INSTANCES: u8 = 64;
/// The longest queue, and the deepest ring.
pub const MAX_QUEUE: u32 = 65536;

/// What a subscriber that comes late gets first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retention {
    /// Nothing: it sees later samples only.
    #[default]
    None,
    /// The newest sample, as long as its publisher lives. PX4's topics are like this.
    WhilePublished,
    /// The newest sample, even after its publisher has exited. uORB calls this "persist".
    Always,
}

/// How a topic is delivered. Settings are no part of its type, and its publishers' prevail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How far behind a subscriber may be by default. 1 means the latest value.
    pub queue: u32,
    /// The fewest samples that the ring must hold, or 0 for the node's default.
    pub depth: u32,
    /// What a late subscriber gets first.
    pub retention: Retention,
    /// The age in microseconds past which a sample is not delivered, or 0.
    pub expiry: u32,
    /// Whether links resend what they lose.
    pub repair: bool,
}

impl Settings {
    /// The latest value, not retained, never expiring, and repaired.
    pub const DEFAULT: Self = Self { queue: 1, depth: 0, retention: Retention::None, expiry: 0, repair: true };
}

/// One instance of a topic, with its type as a schema.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    /// The topic's name, which may begin with `node/`.
    pub name: &'a str,
    /// The node to address, if the name does not give one.
    pub node: Option<&'a str>,
    /// The instance.
    pub instance: u8,
    /// The bytes of its [`Schema`](crate::schema::Schema).
    pub schema: &'a [u8],
    /// How it is delivered.
    pub settings: Settings,
}

impl<'a> Definition<'a> {
    /// Instance 0 of a topic with default settings.
    pub const fn new(name: &'a str, schema: &'a [u8]) -> Self {
        Self { name, node: None, instance: 0, schema, settings: Settings::DEFAULT }
    }
}

/// A topic whose samples are `T`. It is a constant that costs nothing until it is used.
pub struct Topic<'a, T> {
    definition: Definition<'a>,
    message: PhantomData<fn() -> T>,
}

impl<T> Clone for Topic<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Topic<'_, T> {}

impl<'a, T: Message> Topic<'a, T> {
    /// Instance 0 of a topic that holds the latest value. A name that begins with `_` stays on its node.
    pub const fn new(name: &'a str) -> Self {
        Self { definition: Definition::new(name, T::SCHEMA), message: PhantomData }
    }

    /// Lets a subscriber be this many samples behind before it misses one.
    pub const fn queue(mut self, length: u32) -> Self {
        self.definition.settings.queue = length;
        self
    }

    /// Makes the ring hold at least this many samples, for batches and for repairing a link's losses.
    pub const fn depth(mut self, samples: u32) -> Self {
        self.definition.settings.depth = samples;
        self
    }

    /// Gives a new subscriber the newest sample, even after its publisher has exited.
    pub const fn retained(mut self) -> Self {
        self.definition.settings.retention = Retention::Always;
        self
    }

    /// Gives a new subscriber the newest sample, as long as its publisher lives.
    pub const fn retained_while_published(mut self) -> Self {
        self.definition.settings.retention = Retention::WhilePublished;
        self
    }

    /// Counts a sample as missed once its timestamp is older than `age`, which is at most 71 minutes.
    pub const fn expires(mut self, age: Duration) -> Self {
        self.definition.settings.expiry = micros(age);
        self
    }

    /// Counts what a link loses as missed, instead of sending it again.
    pub const fn without_repair(mut self) -> Self {
        self.definition.settings.repair = false;
        self
    }

    /// Another instance of this topic.
    pub const fn instance(mut self, instance: u8) -> Self {
        self.definition.instance = instance;
        self
    }

    /// This topic on one node alone, as in `left/motor`.
    pub const fn on(mut self, node: &'a str) -> Self {
        self.definition.node = Some(node);
        self
    }

    /// The topic without its Rust type.
    pub const fn definition(&self) -> Definition<'a> {
        self.definition
    }
}

/// Rounds up, so that a very short time does not become 0, which means "none".
pub(crate) const fn micros(time: Duration) -> u32 {
    let micros = time.as_secs().saturating_mul(1_000_000).saturating_add(time.subsec_nanos().div_ceil(1000) as u64);
    if micros > u32::MAX as u64 { u32::MAX } else { micros as u32 }
}
