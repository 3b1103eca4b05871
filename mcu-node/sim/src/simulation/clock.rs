//! The true time, and each node's own reading of it.

use embedded_hal_async::delay::DelayNs;
use orbus_mcu::{Clock, sleep_until};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Waker;
use std::time::Duration;

const MILLION: u128 = 1_000_000;

pub fn micros(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

#[derive(Default)]
pub struct Timeline {
    now: AtomicU64,
    /// One for each task, as in embassy, so that a task which relies on more is caught.
    timers: Mutex<Vec<(u64, Waker)>>,
}

impl Timeline {
    pub fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    pub fn wake_at(&self, at: u64, waker: &Waker) {
        if at <= self.now() {
            return waker.wake_by_ref();
        }
        let mut timers = self.timers.lock().unwrap_or_else(PoisonError::into_inner);
        match timers.iter_mut().find(|(_, known)| known.will_wake(waker)) {
            Some((due, _)) => *due = at.min(*due),
            None => timers.push((at, waker.clone())),
        }
    }

    /// Jumps to the next timer, or to `limit` if that comes first.
    pub fn advance(&self, limit: u64) {
        let mut timers = self.timers.lock().unwrap_or_else(PoisonError::into_inner);
        let now = timers.iter().map(|(due, _)| *due).fold(limit, u64::min);
        self.now.store(now, Relaxed);
        timers.extract_if(.., |(due, _)| *due <= now).for_each(|(_, waker)| waker.wake());
    }
}

/// A node's clock, from one boot to the next. A reference to it is also a driver's `DelayNs`.
pub struct VirtualClock {
    timeline: Arc<Timeline>,
    /// Its microseconds in a true second.
    speed: u128,
    /// The true time from which it runs, and its reading until then.
    runs_from: AtomicU64,
    reading: AtomicU64,
    asleep: AtomicU64,
}

impl VirtualClock {
    pub(super) fn new(timeline: Arc<Timeline>, reading: u64, drift_ppm: i32) -> Self {
        let speed = MILLION.saturating_add_signed(drift_ppm.into()).max(1);
        Self { runs_from: timeline.now().into(), reading: reading.into(), asleep: 0.into(), speed, timeline }
    }

    pub(super) fn stop_until(&self, true_time: u64) {
        self.reading.store(self.now(), Relaxed);
        let stopped_at = self.runs_from.swap(true_time, Relaxed).max(self.timeline.now());
        self.asleep.fetch_add(true_time.saturating_sub(stopped_at), Relaxed);
    }

    /// The true time at which it started, or last went on after a stop.
    pub(super) fn runs_from(&self) -> u64 {
        self.runs_from.load(Relaxed)
    }

    /// The true time in microseconds, for a test to compare timestamps with.
    pub fn true_time(&self) -> u64 {
        self.timeline.now()
    }

    /// What it read at a true time since it last stood still.
    pub fn reading_at(&self, true_time: u64) -> u64 {
        let elapsed = u128::from(true_time.saturating_sub(self.runs_from.load(Relaxed)));
        self.reading.load(Relaxed) + (elapsed * self.speed / MILLION) as u64
    }

    /// Waits for this long by this clock.
    pub async fn sleep(&self, time: Duration) {
        sleep_until(self, self.now().saturating_add(micros(time))).await;
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> u64 {
        self.reading_at(self.timeline.now())
    }

    fn time_asleep(&self) -> u64 {
        self.asleep.load(Relaxed)
    }

    fn wake_at(&self, at: u64, waker: &Waker) {
        let elapsed = (u128::from(at.saturating_sub(self.reading.load(Relaxed))) * MILLION).div_ceil(self.speed);
        let elapsed = elapsed.try_into().unwrap_or(u64::MAX);
        self.timeline.wake_at(self.runs_from.load(Relaxed).saturating_add(elapsed), waker);
    }
}

impl DelayNs for &VirtualClock {
    async fn delay_ns(&mut self, nanos: u32) {
        self.sleep(Duration::from_micros(nanos.div_ceil(1000).into())).await;
    }
}
