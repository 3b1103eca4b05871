//! The simulated board's timer. The firmware is one task, so one alarm serves all its waits.

use embedded_hal_async::delay::DelayNs;
use orbus_mcu::{Clock, sleep_until};
use rustix::time::{ClockId, clock_gettime};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Wake, Waker};

/// When the firmware next has to run.
struct Alarm(AtomicU64);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.store(0, Relaxed);
    }
}

/// Real time, from 0 at the board's start.
pub struct BoardClock {
    started_at: u64,
    alarm: Arc<Alarm>,
}

fn host_time() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000
}

impl BoardClock {
    /// The clock, and the waker to poll the firmware with.
    pub fn start() -> (&'static Self, Waker) {
        let alarm = Arc::new(Alarm(0.into()));
        (Box::leak(Box::new(Self { started_at: host_time(), alarm: alarm.clone() })), alarm.into())
    }

    /// Its time 0 in the host's clock, which is the truth that a link has to find.
    pub fn started_at(&self) -> u64 {
        self.started_at
    }

    pub fn set_alarm(&self, at: u64) {
        self.alarm.0.fetch_min(at, Relaxed);
    }

    pub fn take_alarm(&self) -> u64 {
        self.alarm.0.swap(u64::MAX, Relaxed)
    }
}

impl Clock for BoardClock {
    fn now(&self) -> u64 {
        host_time() - self.started_at
    }

    fn wake_at(&self, at: u64, _firmware: &Waker) {
        self.set_alarm(at);
    }
}

pub struct Delay(pub &'static dyn Clock);

impl DelayNs for Delay {
    async fn delay_ns(&mut self, nanos: u32) {
        sleep_until(self.0, self.0.now() + u64::from(nanos.div_ceil(1000))).await;
    }
}
