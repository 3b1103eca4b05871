//! A descriptor for `poll` and `epoll`.

use crate::{Error, Message, Publisher, RawPublisher, RawSubscriber, Subscriber};
use rustix::event::{EventfdFlags, eventfd};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

/// A handle that can be waited for: a subscriber for a sample or an error, a publisher for a change of state or a request.
pub trait Source {
    /// Ready for as long as there is something to take.
    fn poll_ready(&mut self, context: &mut Context) -> Poll<()>;
}

macro_rules! sources {
    ($([$($message:ident)?] $handle:ty),*) => {$(
        impl<$($message)?> Source for $handle {
            fn poll_ready(&mut self, context: &mut Context) -> Poll<()> {
                (**self).poll_ready(context)
            }
        }
    )*};
}
sources!([T] Subscriber<T>, [] RawSubscriber, [T] Publisher<T>, [] RawPublisher);

struct Signal(OwnedFd);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        // This fails only if the counter is full, and then it is readable anyway.
        let _ = rustix::io::write(&self.0, &1u64.to_ne_bytes());
    }
}

/// A handle with a descriptor that is readable while the handle has something to take.
///
/// It may be readable when there is nothing, until the next use of the handle.
pub struct Pollable<S> {
    source: S,
    signal: Arc<Signal>,
    waker: Waker,
}

impl<S: Source> Pollable<S> {
    /// Gives a subscriber or a publisher a descriptor.
    pub fn new(source: S) -> std::io::Result<Self> {
        let signal = Arc::new(Signal(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?));
        let mut pollable = Self { source, waker: signal.clone().into(), signal };
        pollable.with(|_| ());
        Ok(pollable)
    }

    /// Uses the handle, and then brings the descriptor up to date.
    pub fn with<R>(&mut self, action: impl FnOnce(&mut S) -> R) -> R {
        let result = action(&mut self.source);
        // An empty counter is the state that this asks for.
        let _ = rustix::io::read(&self.signal.0, &mut [0; 8]);
        if self.source.poll_ready(&mut Context::from_waker(&self.waker)).is_ready() {
            self.waker.wake_by_ref();
        }
        result
    }

    /// Gives the handle back, and closes the descriptor.
    pub fn into_inner(self) -> S {
        self.source
    }
}

impl<T: Message> Pollable<Subscriber<T>> {
    /// The next sample, if one is waiting.
    pub fn try_recv(&mut self) -> Result<Option<T>, Error> {
        self.with(Subscriber::try_recv)
    }
}

impl<S> std::ops::Deref for Pollable<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.source
    }
}

impl<S> AsFd for Pollable<S> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.signal.0.as_fd()
    }
}

impl<S> AsRawFd for Pollable<S> {
    fn as_raw_fd(&self) -> RawFd {
        self.signal.0.as_raw_fd()
    }
}
