//! `orbus.Subscriber`.

use crate::arrays::copy_of;
use crate::errors::{About, Closed, Timeout};
use crate::inbox::Inbox;
use crate::layout::Layout;
use crate::sample::Sample;
use crate::shared::{Close, Shared};
use crate::waiting::{block, block_on, coroutine, timed_out};
use crate::{arguments, records};
use orbus_host::{Error, RawSubscriber};
use pyo3::exceptions::{PyStopAsyncIteration, PyValueError};
use pyo3::prelude::*;
use std::sync::Arc;
use std::time::Duration;

const BATCH: usize = 1024;

/// Receives a topic's samples: whole, in order and once. Iterating over it ends when it is closed.
#[pyclass(frozen, module = "orbus")]
#[derive(Clone)]
pub struct Subscriber(pub Arc<Shared<Inbox>>);

fn array(py: Python, (layout, bytes): (Arc<Layout>, Vec<u8>)) -> PyResult<Py<PyAny>> {
    Ok(copy_of(&bytes, layout.dtype(py)?)?.into_any().unbind())
}

fn batch_of(limit: usize) -> PyResult<impl Fn(&mut Inbox) -> (Arc<Layout>, Vec<u8>) + Copy> {
    if limit == 0 {
        return Err(PyValueError::new_err("limit must be at least 1"));
    }
    Ok(move |inbox: &mut Inbox| inbox.take_many(limit))
}

impl Subscriber {
    #[inline]
    fn try_take<T>(&self, py: Python, take: impl Fn(&mut Inbox) -> T) -> PyResult<Option<T>> {
        loop {
            let look = |inbox: &mut Inbox| {
                Ok(inbox.look(py).about(&self.0.topic)?.map(|is_there| is_there.then(|| take(inbox))))
            };
            match self.0.with(py, look)? {
                Ok(taken) => return Ok(taken),
                Err(loss) => loss.tell(py, &self.0.topic)?,
            }
        }
    }

    #[inline]
    fn take<T>(&self, py: Python, timeout: Duration, take: impl Fn(&mut Inbox) -> T + Copy) -> PyResult<T> {
        block(py, timeout, || self.try_take(py, take), |time| self.sleep(py, time))?
            .ok_or_else(|| self.silence(py, timeout))
    }

    #[inline(never)]
    fn sleep(&self, py: Python, time: Duration) -> PyResult<()> {
        if !self.0.sleep_if_alone(py, |inbox| drop(inbox.subscriber.wait(time))) {
            block_on(py, time, self.0.until(Inbox::poll_ready))?;
        }
        Ok(())
    }

    #[cold]
    fn silence(&self, py: Python, timeout: Duration) -> PyErr {
        match self.0.with(py, |inbox| Ok(inbox.subscriber.has_publisher())) {
            Ok(false) => Timeout::new_err(format!("no sample within {timeout:?}: `{}` has no publisher", self.0.topic)),
            _ => timed_out("sample", &self.0.topic, timeout),
        }
    }

    /// Nothing is awaited once a sample is taken, so cancelling loses none.
    async fn take_async<T>(self, take: impl Fn(&mut Inbox) -> T + Copy) -> PyResult<T> {
        loop {
            if let Some(taken) = Python::attach(|py| self.try_take(py, take))? {
                return Ok(taken);
            }
            self.0.until(Inbox::poll_ready).await?;
        }
    }

    fn set(&self, py: Python, change: impl FnOnce(&mut RawSubscriber) -> Result<(), Error>) -> PyResult<()> {
        self.0.with(py, |inbox| change(&mut inbox.subscriber).about(&self.0.topic))
    }
}

#[pymethods]
impl Subscriber {
    /// Blocks until the next sample, or raises `Timeout`.
    #[pyo3(signature = (timeout=None))]
    fn recv(&self, py: Python, timeout: Option<f64>) -> PyResult<Sample> {
        self.take(py, arguments::timeout(timeout)?, Inbox::take)
    }

    /// The next sample, if one is waiting.
    fn try_recv(&self, py: Python) -> PyResult<Option<Sample>> {
        self.try_take(py, Inbox::take)
    }

    /// `recv` for asyncio. It is safe to cancel.
    fn recv_async<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        coroutine(py, self.clone().take_async(Inbox::take))
    }

    /// Blocks until a sample is waiting, and gives up to `limit` as a structured array. It has no gap inside.
    #[pyo3(signature = (limit=BATCH, timeout=None))]
    fn recv_many(&self, py: Python, limit: usize, timeout: Option<f64>) -> PyResult<Py<PyAny>> {
        array(py, self.take(py, arguments::timeout(timeout)?, batch_of(limit)?)?)
    }

    /// `recv_many`, or `None` if no sample is waiting.
    #[pyo3(signature = (limit=BATCH))]
    fn try_recv_many(&self, py: Python, limit: usize) -> PyResult<Option<Py<PyAny>>> {
        self.try_take(py, batch_of(limit)?)?.map(|batch| array(py, batch)).transpose()
    }

    /// `recv_many` for asyncio. It is safe to cancel.
    #[pyo3(signature = (limit=BATCH))]
    fn recv_many_async<'py>(&self, py: Python<'py>, limit: usize) -> PyResult<Bound<'py, PyAny>> {
        let batch = self.clone().take_async(batch_of(limit)?);
        coroutine(py, async { batch.await.and_then(|batch| Python::attach(|py| array(py, batch))) })
    }

    /// The newest sample, also if it has been received before. Those that it skips count as missed, with no warning.
    fn latest(&self, py: Python) -> PyResult<Option<Sample>> {
        self.0.with(py, |inbox| inbox.latest(py).about(&self.0.topic))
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
        &self.0.topic
    }

    /// The instance's number on this bus.
    #[getter]
    fn instance(&self, py: Python) -> PyResult<u8> {
        self.0.with(py, |inbox| Ok(inbox.subscriber.instance()))
    }

    /// How many samples it has lost so far: overwritten, expired, or lost on a link. Thinned ones do not count.
    #[getter]
    fn missed(&self, py: Python) -> PyResult<u64> {
        self.0.with(py, |inbox| Ok(inbox.missed()))
    }

    /// The instance's publishers and subscribers, over all nodes.
    #[getter]
    fn state(&self, py: Python) -> PyResult<Py<PyAny>> {
        records::state(py, self.0.with(py, |inbox| Ok(inbox.subscriber.state()))?)
    }

    /// Withdraws its demand, and ends the waits of other threads and tasks.
    fn close(&self, py: Python) {
        self.0.close(py);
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
        match self.take(py, Duration::MAX, Inbox::take) {
            Err(error) if error.is_instance_of::<Closed>(py) => Ok(None),
            next => next.map(Some),
        }
    }

    fn __aiter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __anext__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let next = self.clone().take_async(Inbox::take);
        let is_closed = |error: &PyErr| Python::attach(|py| error.is_instance_of::<Closed>(py));
        let end = move |error| if is_closed(&error) { PyStopAsyncIteration::new_err(()) } else { error };
        coroutine(py, async move { next.await.map_err(end) })
    }

    fn __repr__(&self) -> String {
        format!("<orbus.Subscriber of {}>", self.0.topic)
    }
}
