//! What a scenario runs on, and the few helpers that all scenarios use.

mod far;
mod linux;
mod simulated;
mod stage;

pub use far::FarPublisher;
pub use linux::{folder, two_connections, two_processes};
pub use simulated::{host_to_mcu, mcu_to_host, mcu_to_mcu_through_host, static_bus};

use orbus_core::platform::Platform;
use orbus_core::{Bus, Message, Subscriber, Topic};
use stage::{Answer, Order};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

/// The message of most scenarios.
#[derive(Message, Clone, Copy, Debug, Default, PartialEq)]
pub struct Count {
    pub timestamp: u64,
    pub value: u32,
}

pub const LATEST: Topic<Count> = Topic::new("count");
pub const QUEUED: Topic<Count> = LATEST.queue(16).depth(64);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// The far side and the time.
trait World {
    fn obey(&self, order: Order) -> Answer;
    /// Advances a virtual clock, or sleeps.
    fn pass(&self, time: Duration);
}

pub struct Rig<P> {
    /// The subscribers' side.
    pub bus: Bus<P>,
    pub has_virtual_clock: bool,
    /// How long anything may take to cross from one side to the other. Zero unless a link is between them.
    pub transit: Duration,
    world: Box<dyn World>,
}

impl<P: Platform> Rig<P> {
    pub fn is_linked(&self) -> bool {
        !self.transit.is_zero()
    }

    pub fn pass(&self, time: Duration) {
        self.world.pass(time);
    }

    /// Lets all that is on its way arrive.
    pub fn settle(&self) {
        if self.is_linked() {
            self.pass(self.transit);
        }
    }

    /// Lets time pass until `look` gives something.
    #[track_caller]
    pub fn until_some<R>(&self, mut look: impl FnMut() -> Option<R>) -> R {
        let limit = self.bus.now() + 10_000_000;
        loop {
            if let Some(found) = look() {
                return found;
            }
            assert!(self.bus.now() < limit, "it did not happen within 10 s");
            self.pass(Duration::from_micros(250));
        }
    }

    #[track_caller]
    pub fn until(&self, mut condition: impl FnMut() -> bool) {
        self.until_some(|| condition().then_some(()));
    }

    #[track_caller]
    pub fn subscribe<T: Message>(&self, topic: Topic<T>) -> Subscriber<P, T> {
        self.bus.subscribe(topic).unwrap()
    }

    /// Subscribes, and gives a retained sample the time to arrive.
    #[track_caller]
    pub fn subscribe_late<T: Message>(&self, topic: Topic<T>) -> Subscriber<P, T> {
        let subscriber = self.subscribe(topic);
        self.settle();
        subscriber
    }
}

/// The values of all samples that are waiting.
#[track_caller]
pub fn drain<P: Platform>(subscriber: &mut Subscriber<P, Count>) -> Vec<u32> {
    std::iter::from_fn(|| subscriber.try_recv().unwrap()).map(|sample| sample.value).collect()
}

pub fn values(range: impl IntoIterator<Item = u32>) -> Vec<u32> {
    range.into_iter().collect()
}

pub const NOTHING: [u32; 0] = [];

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// Stands in for a task, and remembers being woken.
pub struct Task {
    flag: Arc<Flag>,
    waker: Waker,
}

impl Task {
    pub fn new() -> Self {
        let flag = Arc::new(Flag::default());
        Self { waker: flag.clone().into(), flag }
    }

    /// A context to poll with. Earlier wake-ups are forgotten.
    pub fn context(&self) -> Context<'_> {
        self.flag.0.store(false, Ordering::SeqCst);
        Context::from_waker(&self.waker)
    }

    pub fn is_woken(&self) -> bool {
        self.flag.0.load(Ordering::SeqCst)
    }
}
