//! Asking an instance's owner, and `orbus.Request` for answering.

use crate::arguments::{choice, name_of};
use crate::encode::encode;
use crate::errors::{About, Timeout, exception};
use crate::layout::Layout;
use crate::publisher::Outlet;
use crate::sample::Sample;
use crate::shared::Shared;
use orbus_host::schema::Schema;
use orbus_host::{Bus, DeviceInfo, Error, Field, Refusal, RequestKind, Ticket};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::sync::Arc;
use std::time::Duration;

const KINDS: [(&str, RequestKind); 5] = [
    ("info", RequestKind::Info),
    ("flush", RequestKind::Flush),
    ("self_test", RequestKind::SelfTest),
    ("calibrate", RequestKind::Calibrate),
    ("set_calibration", RequestKind::SetCalibration),
];
const REFUSALS: [(&str, Refusal); 4] = [
    ("unsupported", Refusal::Unsupported),
    ("invalid", Refusal::Invalid),
    ("failed", Refusal::Failed),
    ("denied", Refusal::Denied),
];

pub fn refusal_name(refusal: Refusal) -> &'static str {
    name_of(refusal, &REFUSALS)
}

/// A kind is a standard one's name, or the driver's number.
pub fn request_of(kind: &Bound<PyAny>, payload: Option<PyBackedBytes>) -> PyResult<orbus_host::Request> {
    let kind = match kind.extract::<u16>() {
        Ok(number) => RequestKind::Driver(number),
        Err(_) => choice("a kind that is no driver's number from 0 to 65535", &kind.to_string(), &KINDS)?,
    };
    let request = orbus_host::Request::with_payload(kind, payload.as_deref().unwrap_or_default());
    request.map_err(|limit| PyValueError::new_err(limit.to_string()))
}

/// Each request has a handle of its own, so that giving up withdraws it, and it is in no subscriber's way.
pub async fn ask(
    bus: Bus,
    (topic, instance): (String, u8),
    request: orbus_host::Request,
    timeout: Duration,
) -> PyResult<Vec<u8>> {
    let mut handle = bus.observe(&topic, instance).about(&topic)?;
    match handle.request_async(&request, timeout).await {
        Ok(reply) => Ok(reply.to_vec()),
        Err(Error::Timeout) => {
            let cause = if handle.has_publisher() { "the request may have run" } else { "it has no publisher" };
            Err(Timeout::new_err(format!("no reply of `{topic}` within {timeout:?}: {cause}")))
        }
        Err(error) => Err(exception(error, &topic)),
    }
}

fn info_layout(py: Python) -> Arc<Layout> {
    const LEN: usize = DeviceInfo::TYPE.schema_len(DeviceInfo::SIZE);
    Layout::of(py, Schema::parsed_before(&const { DeviceInfo::TYPE.schema::<LEN>() }))
}

pub fn device_info(py: Python, reply: Vec<u8>) -> Result<Sample, Error> {
    DeviceInfo::from_payload(&reply).ok_or(Error::Refused(Refusal::Failed))?;
    Ok(Sample { layout: info_layout(py), bytes: reply })
}

/// A request that a publisher has taken, and is to answer once.
#[pyclass(frozen, module = "orbus")]
pub struct Request {
    pub outlet: Arc<Shared<Outlet>>,
    pub ticket: Ticket,
    pub request: orbus_host::Request,
}

impl Request {
    fn answer(&self, py: Python, reply: Result<&[u8], Refusal>) -> PyResult<()> {
        self.outlet.with(py, |outlet| outlet.publisher.reply(self.ticket, reply).about(&self.outlet.topic))
    }
}

#[pymethods]
impl Request {
    /// A standard request's name, or the driver's number.
    #[getter]
    fn kind(&self, py: Python) -> PyResult<Py<PyAny>> {
        match self.request.kind {
            RequestKind::Driver(number) => number.into_py_any(py),
            standard => name_of(standard, &KINDS).into_py_any(py),
        }
    }

    /// Its argument.
    #[getter]
    fn payload(&self) -> &[u8] {
        &self.request.payload
    }

    /// Answers with up to 256 bytes. If the caller has given up, nothing happens.
    #[pyo3(signature = (payload=None))]
    fn reply(&self, py: Python, payload: Option<PyBackedBytes>) -> PyResult<()> {
        self.answer(py, Ok(payload.as_deref().unwrap_or_default()))
    }

    /// Answers "info" with a dict of the fields that `Bus.device_info` gives.
    fn reply_info(&self, py: Python, info: &Bound<PyAny>) -> PyResult<()> {
        let mut bytes = [0; DeviceInfo::SIZE];
        encode(&info_layout(py), info, &mut bytes).map_err(|misfit| misfit.about("info"))?;
        self.answer(py, Ok(&bytes))
    }

    /// Makes the caller raise `Refused`.
    #[pyo3(signature = (reason="unsupported"))]
    fn refuse(&self, py: Python, reason: &str) -> PyResult<()> {
        // Only a link denies.
        self.answer(py, Err(choice("reason", reason, &REFUSALS[..3])?))
    }
}
