//! What a module can wait for, beside a subscriber's own futures. All of these are safe to cancel.

use crate::select::{Either, select};
use crate::{Context, Platform};
use core::future::poll_fn;
use core::task::Poll;
use core::time::Duration;
use heapless::VecView;
use orbus_core::{Error, Message, Subscriber};

pub(crate) fn micros(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

/// Receives into `samples` until that holds `count`, or is full. What came before a timeout or an error stays there.
pub async fn gather<P: Platform, T: Message>(
    subscriber: &mut Subscriber<P, T>,
    samples: &mut VecView<T>,
    count: usize,
) -> Result<(), Error> {
    while samples.len() < count.min(samples.capacity()) {
        let _ = samples.push(subscriber.recv_async().await?);
    }
    Ok(())
}

/// Ticks at a fixed rate, without drift.
pub struct Ticker<'a, P: Platform> {
    context: &'a Context<'a, P>,
    period: u64,
    next: u64,
}

impl<P: Platform> Ticker<'_, P> {
    /// Waits for the next tick, and gives its time. Ticks that have gone by meanwhile count as one.
    pub async fn tick(&mut self) -> u64 {
        self.context.sleep_until(self.next).await;
        let late = self.context.bus().now().saturating_sub(self.next);
        let tick = self.next + if late < self.period { 0 } else { late - late % self.period };
        self.next = tick.saturating_add(self.period);
        tick
    }
}

impl<'a, P: Platform> Context<'a, P> {
    pub(crate) fn poll_time(&self, at: u64) -> Poll<()> {
        if self.bus().now() >= at {
            return Poll::Ready(());
        }
        self.alarm.set(self.alarm.get().min(at));
        Poll::Pending
    }

    /// Ready when the bus's clock reads `at`.
    pub fn sleep_until(&self, at: u64) -> impl Future<Output = ()> {
        poll_fn(move |_| self.poll_time(at))
    }

    /// Ready after `delay`, counted from this call.
    pub fn sleep(&self, delay: Duration) -> impl Future<Output = ()> {
        self.sleep_until(self.bus().now().saturating_add(micros(delay)))
    }

    /// Gives what `wake` does, or `None` after `timeout`.
    pub async fn within<T>(&self, timeout: Duration, wake: impl Future<Output = T>) -> Option<T> {
        match select(wake, self.sleep(timeout)).await {
            Either::First(outcome) => Some(outcome),
            Either::Second(()) => None,
        }
    }

    /// A ticker whose first tick is one period from now.
    pub fn every(&'a self, period: Duration) -> Ticker<'a, P> {
        let period = micros(period).max(1);
        Ticker { context: self, period, next: self.bus().now().saturating_add(period) }
    }

    /// Ready once after [`Module::command`](crate::Module::command) has succeeded, so that a run can act on it.
    pub fn commanded(&self) -> impl Future<Output = ()> {
        poll_fn(|_| if self.is_commanded.take() { Poll::Ready(()) } else { Poll::Pending })
    }
}
