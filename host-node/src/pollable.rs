//! A descriptor for `poll` and `epoll`.

use crate::{Error, Message, Publisher, RawPublisher, RawSubscriber, Subscriber};
use rustix::event::{EventfdFlags, eventfd};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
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

struct Signal {
    fd: OwnedFd,
    /// The descriptor's counter with the writes that are on their way, which saves system calls.
    count: AtomicU64,
}

impl Signal {
    fn is_raised(&self) -> bool {
        self.count.load(SeqCst) != 0
    }

    fn raise(&self) {
        self.count.fetch_add(1, SeqCst);
        // This fails only if the counter is full, and then it is readable anyway.
        let _ = rustix::io::write(&self.fd, &1u64.to_ne_bytes());
    }

    /// Returns whether it was raised.
    fn lower(&self) -> bool {
        let mut taken = [0; 8];
        let was_raised = self.is_raised() && rustix::io::read(&self.fd, &mut taken).is_ok();
        self.count.fetch_sub(u64::from_ne_bytes(taken), SeqCst);
        was_raised
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.raise();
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
        let fd = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let signal = Arc::new(Signal { fd, count: 0.into() });
        let mut pollable = Self { source, waker: signal.clone().into(), signal };
        pollable.with(|_| ());
        Ok(pollable)
    }

    /// Uses the handle, and then brings the descriptor up to date.
    pub fn with<R>(&mut self, action: impl FnOnce(&mut S) -> R) -> R {
        let result = action(&mut self.source);
        if self.look() {
            // Even if it is raised: the caller may have found nothing, and may now wait for an edge.
            self.signal.raise();
        }
        result
    }

    /// Says whether there is something to take, and lowers the signal if not.
    fn look(&mut self) -> bool {
        let mut is_ready = || self.source.poll_ready(&mut Context::from_waker(&self.waker)).is_ready();
        // Lowering may swallow a wake-up that has come since the first look.
        is_ready() || (self.signal.lower() && is_ready())
    }

    /// Gives the handle back, and closes the descriptor.
    pub fn into_inner(self) -> S {
        self.source
    }
}

impl<T: Message> Pollable<Subscriber<T>> {
    /// The next sample, if one is waiting.
    pub fn try_recv(&mut self) -> Result<Option<T>, Error> {
        let received = self.source.try_recv();
        // Whoever gets a sample asks again, so a backlog is drained without system calls.
        if self.look() && !(matches!(received, Ok(Some(_))) && self.signal.is_raised()) {
            self.signal.raise();
        }
        received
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
        self.signal.fd.as_fd()
    }
}

impl<S> AsRawFd for Pollable<S> {
    fn as_raw_fd(&self) -> RawFd {
        self.signal.fd.as_raw_fd()
    }
}
