//! `orbus.Subscriber`.

use crate::arrays::array_of;
use crate::errors::{About, Closed, Timeout};
use crate::inbox::{Batch, Inbox};
use crate::sample::Sample;
use crate::shared::{Close, Shared};
use crate::waiting::{block, block_on, coroutine, timed_out};
use crate::{arguments, records};
use orbus_host::{Error, RawSubscriber};
use pyo3::exceptions::{PyStopAsyncIteration, PyValueError};
use pyo3::prelude::*;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Receives a topic's samples: whole, in order and once. Iterating over it ends when it is closed.
#[pyclass(frozen, module = "orbus")]
#[derive(Clone)]
pub struct Subscriber {
    pub inbox: Arc<Shared<Inbox>>,
    /// The instance's number on this bus.
    #[pyo3(get)]
    pub instance: u8,
    pub missed_in_all: Arc<OnceLock<u64>>,
}

fn array(py: Python, Batch { layout, bytes }: Batch) -> PyResult<Py<PyAny>> {
    Ok(array_of(bytes, layout.dtype(py)?)?.into_any().unbind())
}

fn one(_: Python, inbox: &mut Inbox) -> Sample {
    inbox.take()
}

fn batch_of(limit: usize) -> PyResult<impl Fn(Python, &mut Inbox) -> Batch + Copy> {
    if limit == 0 {
        return Err(PyValueError::new_err("limit must be at least 1"));
    }
    Ok(move |py: Python, inbox: &mut Inbox| inbox.take_many(py, limit))
}

impl Subscriber {
    #[inline(always)]
    fn try_take<T>(&self, py: Python, take: impl Fn(Python, &mut Inbox) -> T) -> PyResult<Option<T>> {
        loop {
            let mut loss = None;
            let taken = self
                .inbox
                .with(py, |inbox| Ok(inbox.look(py, &mut loss).about(&self.inbox.topic)?.then(|| take(py, inbox))));
            let Some(loss) = loss else { return taken };
            loss.tell(py, &self.inbox.topic)?;
        }
    }

    #[inline(always)]
    fn take<T>(&self, py: Python, timeout: Duration, take: impl Fn(Python, &mut Inbox) -> T + Copy) -> PyResult<T> {
        block(py, timeout, || self.try_take(py, take), |time| self.sleep(py, time))?
            .ok_or_else(|| self.silence(py, timeout))
    }

    #[inline(never)]
    fn sleep(&self, py: Python, time: Duration) -> PyResult<()> {
        if !self.inbox.sleep_if_alone(py, |inbox| drop(inbox.subscriber.wait(time))) {
            block_on(py, time, self.inbox.until(Inbox::poll_ready))?;
        }
        Ok(())
    }

    #[cold]
    fn silence(&self, py: Python, timeout: Duration) -> PyErr {
        match self.inbox.with(py, |inbox| Ok(inbox.subscriber.has_publisher())) {
            Ok(false) => {
                Timeout::new_err(format!("no sample within {timeout:?}: `{}` has no publisher", self.inbox.topic))
            }
            _ => timed_out("sample", &self.inbox.topic, timeout),
        }
    }

    /// Nothing is awaited once a sample is taken, so cancelling loses none.
    async fn take_async<T>(self, take: impl Fn(Python, &mut Inbox) -> T + Copy) -> PyResult<T> {
        loop {
            if let Some(taken) = Python::attach(|py| self.try_take(py, take))? {
                return Ok(taken);
            }
            self.inbox.until(Inbox::poll_ready).await?;
        }
    }

    fn set(&self, py: Python, change: impl FnOnce(&mut RawSubscriber) -> Result<(), Error>) -> PyResult<()> {
        self.inbox.with(py, |inbox| change(&mut inbox.subscriber).about(&self.inbox.topic))
    }
}

#[pymethods]
impl Subscriber {
    /// Blocks until the next sample, or raises `Timeout`.
    #[pyo3(signature = (timeout=None))]
    fn recv(&self, py: Python, timeout: Option<f64>) -> PyResult<Sample> {
        self.take(py, arguments::timeout(timeout)?, one)
    }

    /// The next sample, if one is waiting.
    fn try_recv(&self, py: Python) -> PyResult<Option<Sample>> {
        self.try_take(py, one)
    }

    /// `recv` for asyncio. It is safe to cancel.
    fn recv_async<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        coroutine(py, self.clone().take_async(one))
    }

    /// Blocks until a sample is waiting, and gives up to `limit` as a structured array. It has no gap inside.
    #[pyo3(signature = (limit=1024, timeout=None))]
    fn recv_many(&self, py: Python, limit: usize, timeout: Option<f64>) -> PyResult<Py<PyAny>> {
        array(py, self.take(py, arguments::timeout(timeout)?, batch_of(limit)?)?)
    }

    /// `recv_many`, or `None` if no sample is waiting.
    #[pyo3(signature = (limit=1024))]
    fn try_recv_many(&self, py: Python, limit: usize) -> PyResult<Option<Py<PyAny>>> {
        self.try_take(py, batch_of(limit)?)?.map(|batch| array(py, batch)).transpose()
    }

    /// `recv_many` for asyncio. It is safe to cancel.
    #[pyo3(signature = (limit=1024))]
    fn recv_many_async<'py>(&self, py: Python<'py>, limit: usize) -> PyResult<Bound<'py, PyAny>> {
        let batch = self.clone().take_async(batch_of(limit)?);
        coroutine(py, async { batch.await.and_then(|batch| Python::attach(|py| array(py, batch))) })
    }

    /// The newest sample, also if it has been received before. Those that it skips count as missed, with no warning.
    fn latest(&self, py: Python) -> PyResult<Option<Sample>> {
        self.inbox.with(py, |inbox| inbox.latest(py).about(&self.inbox.topic))
    }

    /// Asks for this many samples a second on average. `None` asks for every sample.
    fn set_frequency(&self, py: Python, hz: Option<f64>) -> PyResult<()> {
        let interval = arguments::interval_of(hz)?;
        self.set(py, |subscriber| subscriber.set_interval(interval))
    }

    /// Asks for one sample in this many seconds on average. `None` asks for every sample.
    fn set_interval(&self, py: Python, seconds: Option<f64>) -> PyResult<()> {
        let interval = arguments::setting("interval", seconds)?;
        self.set(py, |subscriber| subscriber.set_interval(interval))
    }

    /// Lets samples wait this long in a sensor's FIFO or a link.
    fn set_batch_latency(&self, py: Python, seconds: Option<f64>) -> PyResult<()> {
        let latency = arguments::setting("batch_latency", seconds)?;
        self.set(py, |subscriber| subscriber.set_batch_latency(latency))
    }

    /// Makes a receive raise `Deadline` each time that nothing has come for this long.
    fn set_deadline(&self, py: Python, seconds: Option<f64>) -> PyResult<()> {
        let silence = arguments::setting("deadline", seconds)?;
        self.set(py, |subscriber| subscriber.set_deadline(silence))
    }

    /// The topic's name.
    #[getter]
    fn topic(&self) -> &str {
        &self.inbox.topic
    }

    /// How many samples it has lost so far: overwritten, expired, or lost on a link. Thinned ones do not count.
    #[getter]
    fn missed(&self, py: Python) -> PyResult<u64> {
        self.inbox
            .with(py, |inbox| Ok(inbox.missed()))
            .or_else(|closed| self.missed_in_all.get().copied().ok_or(closed))
    }

    /// The instance's publishers and subscribers, over all nodes.
    #[getter]
    fn state(&self, py: Python) -> PyResult<Py<PyAny>> {
        records::state(py, self.inbox.with(py, |inbox| Ok(inbox.subscriber.state()))?)
    }

    /// Withdraws its demand, and ends the waits of other threads and tasks.
    fn close(&self, py: Python) {
        self.inbox.close(py);
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python, _exception: &Bound<PyAny>) {
        self.close(py);
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Sample>> {
        match self.take(py, Duration::MAX, one) {
            Err(error) if error.is_instance_of::<Closed>(py) => Ok(None),
            next => next.map(Some),
        }
    }

    fn __aiter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __anext__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let next = self.clone().take_async(one);
        let is_closed = |error: &PyErr| Python::attach(|py| error.is_instance_of::<Closed>(py));
        let end = move |error| if is_closed(&error) { PyStopAsyncIteration::new_err(()) } else { error };
        coroutine(py, async move { next.await.map_err(end) })
    }

    fn __repr__(&self) -> String {
        format!("<orbus.Subscriber of {}>", self.inbox.topic)
    }
}
