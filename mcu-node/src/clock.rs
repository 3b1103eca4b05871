//! The time, which the firmware supplies.

use core::task::{Poll, Waker};

/// A monotonic clock that can wake tasks. The two that it needs are those of `embassy-time-driver`.
pub trait Clock: Sync {
    /// Microseconds since boot.
    fn now(&self) -> u64;

    /// Wakes `waker` at `at` or soon after. For each task, only the earliest time need be kept.
    fn wake_at(&self, at: u64, waker: &Waker);

    /// For how many microseconds since boot it has stood still, if the board knows. Retained samples age by it too.
    fn time_asleep(&self) -> u64 {
        0
    }
}

/// Waits until `clock` reads `at`.
pub async fn sleep_until(clock: &dyn Clock, at: u64) {
    core::future::poll_fn(|context| {
        if clock.now() >= at {
            return Poll::Ready(());
        }
        clock.wake_at(at, context.waker());
        Poll::Pending
    })
    .await;
}
