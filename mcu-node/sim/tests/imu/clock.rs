//! A clock that jumps to the next deadline.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use embedded_hal_async::delay::DelayNs;
use orbus_mcu::{Clock, sleep_until};

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

#[derive(Default)]
pub struct TestClock {
    now: AtomicU64,
    next_deadline: Mutex<Option<u64>>,
}

impl TestClock {
    pub fn leak() -> &'static Self {
        Box::leak(Box::default())
    }

    pub fn advance(&self, micros: u64) {
        self.now.fetch_add(micros, Relaxed);
    }

    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let mut future = pin!(future);
        let woken = Arc::new(Woken::default());
        let waker = Waker::from(woken.clone());
        loop {
            self.next_deadline.lock().unwrap().take();
            if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return value;
            }
            if woken.0.swap(false, Relaxed) {
                continue;
            }
            let deadline = self.next_deadline.lock().unwrap().expect("nothing would ever wake the task");
            self.now.fetch_max(deadline, Relaxed);
        }
    }
}

impl Clock for TestClock {
    fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    fn wake_at(&self, at: u64, _waker: &Waker) {
        let mut next = self.next_deadline.lock().unwrap();
        *next = Some(next.map_or(at, |other| other.min(at)));
    }
}

pub struct Delay(pub &'static TestClock);

impl DelayNs for Delay {
    async fn delay_ns(&mut self, nanos: u32) {
        sleep_until(self.0, self.0.now() + u64::from(nanos.div_ceil(1000))).await;
    }
}
