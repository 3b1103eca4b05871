//! What the bus says of its topics, as the records of `orbus._records`.

use orbus_host::{Instance, State};
use pyo3::prelude::*;

fn seconds(micros: u32) -> f64 {
    f64::from(micros) / 1e6
}

pub fn state(py: Python, State { publishers, demand, .. }: State) -> PyResult<Py<PyAny>> {
    let (interval, latency) = (demand.interval.map(seconds), seconds(demand.latency));
    let values = (publishers, demand.subscribers, interval, latency, demand.every_sample);
    Ok(py.import("orbus._records")?.call_method1("State", values)?.unbind())
}

pub fn topic(py: Python, found: Instance) -> PyResult<Py<PyAny>> {
    let values = (found.topic, found.instance, found.origin.as_deref(), state(py, found.state)?);
    Ok(py.import("orbus._records")?.call_method1("Topic", values)?.unbind())
}
