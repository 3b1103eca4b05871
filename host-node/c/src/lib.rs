//! orbus for C and C++, with the interface of NuttX's uORB. `docs/c.md` is the manual, and `include/` declares the calls.

#[allow(unsafe_code)]
mod api;
mod bus;
mod catalogue;
mod descriptors;
mod endpoint;
mod failure;
mod format;
mod layout;
mod listeners;
#[allow(unsafe_code)]
mod metadata;
mod poll_set;
mod responder;
#[rustfmt::skip]
#[allow(unsafe_code)]
mod standard;
mod topic;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A call that has panicked has failed, and must not make later ones fail.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
