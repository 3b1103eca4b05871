//! A handle that any thread or task may use, wait on or close.

use crate::errors::Closed;
use crate::process::Process;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Wake, Waker};

/// The bus keeps one waker for a handle. This one passes a wake-up on to all who wait.
#[derive(Default)]
struct Bell(Mutex<Vec<Weak<Waker>>>);

impl Bell {
    /// The waker is woken for as long as the result is kept.
    fn join(&self, waker: &Waker) -> Arc<Waker> {
        let (listener, mut listeners) =
            (Arc::new(waker.clone()), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        listener
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let listeners = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        listeners.iter().filter_map(Weak::upgrade).for_each(|waker| waker.wake_by_ref());
    }
}

/// No Python code may run while the handle is locked: a signal handler or a finalizer could use it again.
pub struct Shared<H> {
    pub topic: String,
    handle: Mutex<Option<H>>,
    bell: Waker,
    listeners: Arc<Bell>,
    has_company: AtomicBool,
    /// Checked before the lock, which a thread that a forked child lacks may hold.
    process: Process,
}

impl<H: Send> Shared<H> {
    pub fn new(topic: &str, handle: H) -> Arc<Self> {
        let (listeners, handle) = (Arc::<Bell>::default(), Mutex::new(Some(handle)));
        Arc::new(Self {
            topic: topic.into(),
            handle,
            bell: listeners.clone().into(),
            listeners,
            has_company: false.into(),
            process: Process::current(),
        })
    }

    #[inline]
    fn lock(&self, py: Python) -> MutexGuard<'_, Option<H>> {
        self.handle.try_lock().unwrap_or_else(|_| {
            self.has_company.store(true, Relaxed);
            self.handle.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
        })
    }

    #[inline]
    pub fn with<R>(&self, py: Python, action: impl FnOnce(&mut H) -> PyResult<R>) -> PyResult<R> {
        self.process.check()?;
        match self.lock(py).as_mut() {
            Some(handle) => action(handle),
            None => Err(Closed::new_err(format!("this handle on `{}` is closed", self.topic))),
        }
    }

    /// Runs a wait that keeps the handle locked, unless that has ever been in another's way. Returns whether it has.
    ///
    /// Such a wait is woken by the publisher itself, and [`Shared::until`] only through the bus's thread.
    pub fn sleep_if_alone(&self, py: Python, sleep: impl FnOnce(&mut H) + Send) -> bool {
        py.detach(|| {
            let mut handle = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
            handle.as_mut().filter(|_| !self.has_company.load(Relaxed)).map(sleep).is_some()
        })
    }

    /// Waits with the handle unlocked. The task must keep its waker.
    pub async fn until<R>(&self, mut poll: impl FnMut(&mut H, &mut Context) -> Poll<R>) -> PyResult<R> {
        self.process.check()?;
        self.has_company.store(true, Relaxed);
        let mut listener = None;
        poll_fn(|context| {
            listener.get_or_insert_with(|| self.listeners.join(context.waker()));
            let look = |handle: &mut H| Ok(poll(handle, &mut Context::from_waker(&self.bell)));
            Python::attach(|py| self.with(py, look))?.map(Ok)
        })
        .await
    }
}

impl<H> Drop for Shared<H> {
    fn drop(&mut self) {
        // The parent tells of its own losses.
        if !self.process.is_current() {
            std::mem::forget(self.handle.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}

pub trait Close: Send + Sync {
    /// Drops the handle, and ends every wait on it.
    fn close(&self, py: Python);
}

impl<H: Send> Close for Shared<H> {
    fn close(&self, py: Python) {
        if !self.process.is_current() {
            return;
        }
        let handle = self.lock(py).take();
        self.bell.wake_by_ref();
        drop(handle);
    }
}
