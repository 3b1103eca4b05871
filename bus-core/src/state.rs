//! What the handles of an instance add up to.

use crate::block::{Role, Seat, Via};
use crate::platform::Block;
use crate::ring::START;
use crate::schema::Schema;
use crate::{NodeName, Settings};

/// What the subscribers of an instance want, over all nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// How many there are.
    pub subscribers: u32,
    /// The shortest interval that any has set, in microseconds.
    pub interval: Option<u32>,
    /// The shortest time that any lets samples wait, in microseconds.
    pub latency: u32,
    /// Whether any has no interval, and so wants every sample.
    pub every_sample: bool,
    /// Whether any is to be woken by a sample.
    pub wakeup: bool,
}

impl Demand {
    /// Adds other subscribers to these.
    pub fn merge(self, other: Self) -> Self {
        match (self.subscribers, other.subscribers) {
            (_, 0) => self,
            (0, _) => other,
            _ => Self {
                subscribers: self.subscribers.saturating_add(other.subscribers),
                interval: match (self.interval, other.interval) {
                    (Some(ours), Some(theirs)) => Some(ours.min(theirs)),
                    (ours, theirs) => ours.or(theirs),
                },
                latency: self.latency.min(other.latency),
                every_sample: self.every_sample || other.every_sample,
                wakeup: self.wakeup || other.wakeup,
            },
        }
    }
}

/// The figures of uORB's `orb_state`, over all nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// How many publishers are alive and in reach.
    pub publishers: u32,
    /// What the subscribers want.
    pub demand: Demand,
    /// The queue length.
    pub queue: u32,
    /// How many samples have reached this node. It wraps at 2³² on a 32-bit MCU.
    pub generation: u64,
}

impl State {
    /// The highest rate that a subscriber has asked for, in whole hertz, or 0.
    pub fn max_frequency(&self) -> u32 {
        self.demand.interval.and_then(|interval| 1_000_000u32.checked_div(interval)).unwrap_or(0)
    }

    pub(crate) fn of(block: &impl Block) -> Self {
        let (census, header) = (Census::of(block), block.header());
        #[allow(clippy::useless_conversion, reason = "a word has 32 bits on some chips")]
        let generation = header.head().wrapping_sub(START).into();
        let demand = Demand { subscribers: census.audience, ..census.demand };
        Self { publishers: census.publishers, demand, queue: header.settings().queue, generation }
    }
}

/// One instance of a topic, as looking at the bus shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance<'a> {
    /// The topic's name.
    pub topic: &'a str,
    /// The instance's number on this bus.
    pub instance: u8,
    /// The node of its owner or its latest publisher, if it has ever had one.
    pub origin: Option<NodeName>,
    /// Whether it has one owner.
    pub owned: bool,
    /// Its type.
    pub schema: Schema<'a>,
    /// How it is delivered.
    pub settings: Settings,
    /// How many samples its ring holds.
    pub depth: u32,
    /// Its publishers and subscribers.
    pub state: State,
}

/// A count of some of a block's handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// How many publishers they stand for.
    pub publishers: u32,
    /// What their subscribers want.
    pub demand: Demand,
    /// When the oldest of those subscribed.
    pub since: u64,
    /// Their subscribers, and those that a publisher behind a link serves on its own side.
    pub audience: u32,
    /// Whether a publisher answers requests.
    pub answers: bool,
    /// Whether any depends on the block's definition.
    pub pinned: bool,
    /// Whether a link is offered it, if only for a retained sample.
    pub is_imported: bool,
    /// Whether a client of this node observes it, and so may make a request.
    pub is_observed: bool,
}

impl Census {
    /// Counts all handles.
    #[cfg_attr(not(for_speed), inline(never))]
    pub fn of(block: &impl Block) -> Self {
        Self::among(block, &|_| true)
    }

    /// Counts the handles that act for someone whom `counts` accepts.
    pub fn among(block: &impl Block, counts: &dyn Fn(Via) -> bool) -> Self {
        let mut census = Self::default();
        for (_, seat) in block.seats() {
            let Some(role) = seat.role().filter(|_| counts(seat.via())) else { continue };
            let count = seat.count.get();
            census.pinned |= !seat.has(Seat::ADAPTS) && count > 0;
            census.is_observed |= role == Role::Observer && seat.via().link == 0;
            if role == Role::Publisher {
                census.publishers = census.publishers.saturating_add(count);
                census.is_imported |= seat.via().link != 0;
                census.answers |= count > 0 && seat.has(Seat::ANSWERS);
                let counted = |other: &Seat| other.role() == Some(Role::Subscriber) && other.via() == seat.via();
                if seat.audience.get() > 0 && !block.seats().any(|(_, other)| counted(other)) {
                    census.audience = census.audience.saturating_add(seat.audience.get());
                }
            } else if role == Role::Subscriber {
                let since = seat.since.get();
                census.since = if census.demand.subscribers == 0 { since } else { census.since.min(since) };
                census.audience = census.audience.saturating_add(count);
                census.demand = census.demand.merge(seat.demand());
            }
        }
        census
    }
}

impl Seat {
    pub(crate) fn demand(&self) -> Demand {
        Demand {
            subscribers: self.count.get(),
            interval: Some(self.interval.get()).filter(|interval| *interval > 0),
            latency: self.latency.get(),
            every_sample: self.has(Self::EVERY_SAMPLE),
            wakeup: self.has(Self::WAKEUP),
        }
    }

    pub(crate) fn set_demand(&self, demand: Demand) {
        self.count.set(demand.subscribers);
        self.interval.set(demand.interval.unwrap_or(0));
        self.latency.set(demand.latency);
        self.set_flag(Self::EVERY_SAMPLE, demand.every_sample);
        self.set_flag(Self::WAKEUP, demand.wakeup);
    }
}
