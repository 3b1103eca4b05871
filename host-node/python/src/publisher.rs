//! `orbus.Publisher`.

use crate::arrays::copy_out;
use crate::encode::{Misfit, admit, encode, packed, put_struct, set_fields};
use crate::errors::{About, Error};
use crate::layout::Layout;
use crate::request::Request;
use crate::shared::{Close, Shared};
use crate::waiting::{block_on, coroutine, timed_out};
use crate::{arguments, records};
use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use orbus_host::{Bus, Field, RawPublisher};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Arc;

pub struct Outlet {
    pub publisher: RawPublisher,
    /// For its clock.
    pub bus: Bus,
}

/// Publishes samples of one instance of a topic.
#[pyclass(frozen, module = "orbus")]
pub struct Publisher {
    pub outlet: Arc<Shared<Outlet>>,
    pub layout: Arc<Layout>,
    /// The instance's number on this bus.
    #[pyo3(get)]
    pub instance: u8,
    pub accept_requests: bool,
}

async fn state_change(outlet: Arc<Shared<Outlet>>) -> PyResult<Py<PyAny>> {
    let state = outlet.until(|outlet, context| outlet.publisher.poll_state_change(context)).await?;
    Python::attach(|py| records::state(py, state))
}

impl Publisher {
    fn await_request(&self) -> PyResult<impl Future<Output = PyResult<Request>> + use<>> {
        let outlet = self.outlet.clone();
        if !self.accept_requests {
            return Err(Error::new_err(format!("`{}` was advertised without accept_requests=True", outlet.topic)));
        }
        Ok(async move {
            let next = outlet.until(|outlet, context| outlet.publisher.poll_next_request(context)).await?;
            let (ticket, request) = next.about(&outlet.topic)?;
            Ok(Request { outlet, ticket, request })
        })
    }

    /// Gives the present time to those samples that have none.
    fn send(&self, py: Python, samples: &mut [u8]) -> PyResult<()> {
        self.outlet.with(py, |Outlet { publisher, bus }| {
            let mut now = None;
            for sample in samples.chunks_exact_mut(self.layout.size()).filter(|sample| u64::decode(sample) == 0) {
                now.get_or_insert_with(|| bus.now()).encode(sample);
            }
            publisher.publish(samples).about(&self.outlet.topic)
        })
    }

    /// Writes all of `bytes`, whatever they held.
    fn put(
        &self,
        sample: Option<&Bound<PyAny>>,
        fields: Option<&Bound<PyDict>>,
        bytes: &mut [u8],
    ) -> Result<(), Misfit> {
        match (sample, fields) {
            (Some(sample), fields) => {
                encode(&self.layout, sample, bytes)?;
                fields.map_or(Ok(()), |fields| set_fields(&self.layout, fields, bytes))
            }
            (None, Some(fields)) => put_struct(&self.layout, fields, bytes),
            (None, None) => {
                bytes.copy_from_slice(&self.layout.blank);
                Ok(())
            }
        }
    }

    fn bytes_of_all(&self, samples: &Bound<PyAny>) -> Result<Vec<u8>, Misfit> {
        if let Some(packed) = packed(&self.layout, samples)? {
            let mut bytes = vec![0; packed.shape()[0] * self.layout.size()];
            copy_out(&packed, &mut bytes);
            for (index, sample) in bytes.chunks_exact(self.layout.size()).enumerate() {
                admit(&self.layout, sample).map_err(|misfit| misfit.within(format_args!("[{index}]")))?;
            }
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        for (index, sample) in samples.try_iter()?.enumerate() {
            let start = bytes.len();
            bytes.resize(start + self.layout.size(), 0);
            encode(&self.layout, &sample?, &mut bytes[start..])
                .map_err(|misfit| misfit.within(format_args!("[{index}]")))?;
        }
        Ok(bytes)
    }
}

#[pymethods]
impl Publisher {
    /// Publishes a dict, a dataclass or a received sample, with `fields` in place of its own.
    ///
    /// Fields that are left out are zero, and a timestamp of zero becomes the present.
    #[pyo3(signature = (sample=None, /, **fields))]
    fn publish(&self, py: Python, sample: Option<&Bound<PyAny>>, fields: Option<&Bound<PyDict>>) -> PyResult<()> {
        let mut bytes = self.layout.room();
        bytes.resize(self.layout.size(), 0);
        self.put(sample, fields, &mut bytes).map_err(|misfit| misfit.about(&self.outlet.topic))?;
        self.send(py, &mut bytes).map(|()| self.layout.swap_spare(&mut bytes))
    }

    /// Publishes a structured array, or any samples that `publish` takes, as one burst. If one is wrong, none goes.
    fn publish_batch(&self, py: Python, samples: &Bound<PyAny>) -> PyResult<()> {
        let mut bytes = self.bytes_of_all(samples).map_err(|misfit| misfit.about(&self.outlet.topic))?;
        if bytes.is_empty() { Ok(()) } else { self.send(py, &mut bytes) }
    }

    /// Blocks until the publishers or the demand differ from when this last returned, or raises `Timeout`.
    #[pyo3(signature = (timeout=None))]
    fn state_change(&self, py: Python, timeout: Option<f64>) -> PyResult<Py<PyAny>> {
        let timeout = arguments::timeout(timeout)?;
        let state = block_on(py, timeout, state_change(self.outlet.clone()))?;
        state.ok_or_else(|| timed_out("change", &self.outlet.topic, timeout))
    }

    /// `state_change` for asyncio. It is safe to cancel.
    fn state_change_async<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        coroutine(py, state_change(self.outlet.clone()))
    }

    /// Blocks until a request comes, or raises `Timeout`. It needs `accept_requests=True`.
    #[pyo3(signature = (timeout=None))]
    fn next_request(&self, py: Python, timeout: Option<f64>) -> PyResult<Request> {
        let timeout = arguments::timeout(timeout)?;
        let request = block_on(py, timeout, self.await_request()?)?;
        request.ok_or_else(|| timed_out("request", &self.outlet.topic, timeout))
    }

    /// `next_request` for asyncio. It is safe to cancel.
    fn next_request_async<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        coroutine(py, self.await_request()?)
    }

    /// The topic's name.
    #[getter]
    fn topic(&self) -> &str {
        &self.outlet.topic
    }

    /// The dtype of the arrays that `publish_batch` takes without converting them.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        self.layout.dtype(py).cloned()
    }

    /// The instance's publishers and subscribers, over all nodes.
    #[getter]
    fn state(&self, py: Python) -> PyResult<Py<PyAny>> {
        records::state(py, self.outlet.with(py, |outlet| Ok(outlet.publisher.state()))?)
    }

    /// Unadvertises, and ends the waits of other threads and tasks.
    fn close(&self, py: Python) {
        self.outlet.close(py);
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python, _exception: &Bound<PyAny>) {
        self.close(py);
    }

    fn __repr__(&self) -> String {
        format!("<orbus.Publisher of {}>", self.outlet.topic)
    }
}
