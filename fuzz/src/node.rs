//! A static bus and its clock, in memory that is given back: a fuzzer boots millions of them.

use orbus_mcu::{Bus, Clock, StaticBus};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Waker;

/// Small enough that a peer can fill it.
const ARENA: usize = 48 << 10;

/// A clock that is set by hand. It wakes nobody, as clients are polled.
#[derive(Default)]
pub struct ManualClock(AtomicU64);

impl ManualClock {
    pub fn advance(&self, micros: u64) {
        self.0.fetch_add(micros, Relaxed);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn wake_at(&self, _: u64, _: &Waker) {}
}

/// One boot of a node. Dropping it frees the bus.
pub struct Node {
    pub bus: Bus,
    pub clock: &'static ManualClock,
    memory: *mut (StaticBus<ARENA>, ManualClock),
}

impl Node {
    /// Starts an empty bus, whose clock reads `time`.
    ///
    /// # Safety
    /// Nothing that comes from `bus` or `clock` may be used or dropped after the node is dropped.
    pub unsafe fn boot(name: &str, time: u64) -> Self {
        let memory = Box::into_raw(Box::new((StaticBus::new(), ManualClock(time.into()))));
        // SAFETY: it lives until `drop`, and the caller ends all use before then.
        let (bus, clock) = unsafe { &*memory };
        Self { bus: bus.start(name, name.as_bytes(), clock).unwrap(), clock, memory }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and by `boot`'s contract nothing refers to it any more.
        drop(unsafe { Box::from_raw(self.memory) });
    }
}
