//! Runs the bus's futures for a blocked thread, or for asyncio. The bus's own thread never needs the GIL.

use crate::errors::Timeout;
use orbus_host::{Pollable, Source};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use std::os::fd::{AsRawFd, RawFd};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// Python runs signal handlers only when it is asked to, so a blocked thread comes back this often.
const SLICE: Duration = Duration::from_millis(50);

/// Calls `look` and `sleep` in turn, until there is an outcome, a signal's exception, or `None` after the timeout.
#[inline]
pub fn block<T>(
    py: Python,
    timeout: Duration,
    mut look: impl FnMut() -> PyResult<Option<T>>,
    mut sleep: impl FnMut(Duration) -> PyResult<()>,
) -> PyResult<Option<T>> {
    let mut started = None;
    loop {
        if let Some(outcome) = look()? {
            return Ok(Some(outcome));
        }
        let left = timeout.saturating_sub(started.get_or_insert_with(Instant::now).elapsed());
        if left.is_zero() {
            return Ok(None);
        }
        sleep(left.min(SLICE))?;
        py.check_signals()?;
    }
}

/// Sleeps without the GIL, at most for this long.
pub fn park(py: Python, time: Duration) -> PyResult<()> {
    py.detach(|| std::thread::park_timeout(time));
    Ok(())
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// [`block`] for a future.
pub fn block_on<T>(py: Python, timeout: Duration, future: impl Future<Output = PyResult<T>>) -> PyResult<Option<T>> {
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(std::thread::current()))));
    let look = || match future.as_mut().poll(&mut Context::from_waker(&waker)) {
        Poll::Ready(outcome) => outcome.map(Some),
        Poll::Pending => Ok(None),
    };
    block(py, timeout, look, |time| park(py, time))
}

pub fn timed_out(awaited: &str, topic: &str, timeout: Duration) -> PyErr {
    Timeout::new_err(format!("no {awaited} of `{topic}` within {timeout:?}"))
}

type Outcome = PyResult<Py<PyAny>>;

struct Job {
    future: Pin<Box<dyn Future<Output = Outcome> + Send>>,
    outcome: Option<Outcome>,
}

impl Source for Job {
    fn poll_ready(&mut self, context: &mut Context) -> Poll<()> {
        if self.outcome.is_none() {
            self.outcome = Some(std::task::ready!(self.future.as_mut().poll(context)));
        }
        Poll::Ready(())
    }
}

enum Stage {
    New(Job),
    Started(Pollable<Job>),
    Ended,
}

/// A future with a descriptor that is readable when it is worth polling, for `orbus._asyncio`.
#[pyclass(module = "orbus._orbus")]
pub struct Wait(Mutex<Stage>);

impl Wait {
    fn stage(&mut self) -> &mut Stage {
        self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[pymethods]
impl Wait {
    /// Advances it. Returns the descriptor to wait for, or `None` once there is a result.
    fn poll(&mut self) -> PyResult<Option<RawFd>> {
        let pollable = match std::mem::replace(self.stage(), Stage::Ended) {
            Stage::New(job) => Pollable::new(job)?,
            Stage::Started(mut pollable) => {
                pollable.with(|_| ());
                pollable
            }
            Stage::Ended => return Ok(None),
        };
        let descriptor = pollable.outcome.is_none().then(|| pollable.as_raw_fd());
        *self.stage() = Stage::Started(pollable);
        Ok(descriptor)
    }

    /// Ends it, and gives or raises its result if it has one.
    fn finish(&mut self) -> PyResult<Option<Py<PyAny>>> {
        match std::mem::replace(self.stage(), Stage::Ended) {
            Stage::Started(pollable) => pollable.into_inner().outcome.transpose(),
            _ => Ok(None),
        }
    }
}

/// The future as a coroutine, which does nothing until it is awaited.
pub fn coroutine<'py, T: for<'any> IntoPyObject<'any>>(
    py: Python<'py>,
    future: impl Future<Output = PyResult<T>> + Send + 'static,
) -> PyResult<Bound<'py, PyAny>> {
    let future = Box::pin(async { future.await.and_then(|outcome| Python::attach(|py| outcome.into_py_any(py))) });
    let wait = Wait(Mutex::new(Stage::New(Job { future, outcome: None })));
    py.import(pyo3::intern!(py, "orbus._asyncio"))?.call_method1(pyo3::intern!(py, "complete"), (wait,))
}
