//! A handle wakes one waker, and several threads may wait on a descriptor.

use crate::lock;
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};

/// The wakers that wait on one handle. Each stays until its owner removes it.
#[derive(Default)]
pub struct Listeners(Mutex<Vec<Waker>>);

impl Listeners {
    pub fn add(&self, waker: &Waker) {
        let mut wakers = lock(&self.0);
        if !wakers.iter().any(|known| known.data() == waker.data()) {
            wakers.push(waker.clone());
        }
    }

    pub fn remove(&self, waker: &Waker) {
        lock(&self.0).retain(|known| known.data() != waker.data());
    }
}

impl Wake for Listeners {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        lock(&self.0).iter().for_each(Waker::wake_by_ref);
    }
}
