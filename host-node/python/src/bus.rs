//! `orbus.Bus`.

use crate::arguments::{self, choice, interval_of, setting};
use crate::errors::{About, Closed, UnknownTopic};
use crate::inbox::Inbox;
use crate::layout::Layout;
use crate::process::Process;
use crate::publisher::{Outlet, Publisher};
use crate::request::{ask, device_info, request_of};
use crate::sample::Sample;
use crate::shared::{Close, Shared};
use crate::subscriber::Subscriber;
use crate::waiting::{block, block_on, coroutine, park};
use crate::{define, loss, records};
use orbus_core::link::split_address;
use orbus_host::schema::Schema;
use orbus_host::{Definition, MAX_QUEUE, RequestKind, Retention, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

struct Open {
    bus: orbus_host::Bus,
    process: Process,
    handles: Vec<Weak<dyn Close>>,
}

/// This machine's bus: the one with this name or folder, or else that of `ORBUS_BUS`, or else the user's own.
///
/// With `existing=True` it is an error if no other program has made it.
#[pyclass(frozen, module = "orbus")]
pub struct Bus(Mutex<Option<Open>>);

/// The schema and settings that a topic has on the bus or as a standard one, from its own instance if possible.
fn known_type(bus: &orbus_host::Bus, topic: &str, instance: u8) -> PyResult<Option<(Vec<u8>, Settings)>> {
    let mut known = Vec::new();
    let look = |found: Definition, is_leftover: bool| {
        if split_address(found.name).1 == split_address(topic).1 {
            let distance = (found.name != topic, found.instance != instance, is_leftover);
            known.push((distance, (found.schema.to_vec(), found.settings)));
        }
    };
    bus.for_each_definition(look).about(topic)?;
    Ok(known.into_iter().min_by_key(|(distance, _)| *distance).map(|(_, known)| known))
}

fn await_type(
    py: Python,
    bus: &orbus_host::Bus,
    (topic, instance): (&str, u8),
    timeout: Duration,
) -> PyResult<(Vec<u8>, Settings)> {
    // Links bring an addressed topic once its name is on the bus.
    let _observer = py.detach(|| bus.observe(topic, instance)).about(topic)?;
    block(py, timeout, || known_type(bus, topic, instance), |time| park(py, time))?.ok_or_else(|| {
        let folder = bus.folder().display();
        UnknownTopic::new_err(format!(
            "`{topic}` is neither on the bus {folder} nor a standard topic: give its fields, or a timeout to wait for it"
        ))
    })
}

fn retention(asked: Option<&Bound<PyAny>>, known: Retention) -> PyResult<Retention> {
    let choices =
        [("False", Retention::None), ("True", Retention::Always), ("while_published", Retention::WhilePublished)];
    match (asked, known) {
        (Some(asked), _) => choice("retained", &asked.to_string(), &choices),
        // No sample outlives its publisher unasked.
        (None, Retention::Always) => Ok(Retention::WhilePublished),
        (None, known) => Ok(known),
    }
}

impl Bus {
    fn lock(&self) -> MutexGuard<'_, Option<Open>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<R>(&self, action: impl FnOnce(&mut Open) -> R) -> PyResult<R> {
        self.lock().as_mut().map(action).ok_or_else(|| Closed::new_err("this bus is closed"))
    }

    fn bus(&self) -> PyResult<orbus_host::Bus> {
        self.with(|open| open.process.check().map(|()| open.bus.clone()))?
    }

    /// Has the handle closed with the bus.
    fn adopt<H: Send + 'static>(&self, topic: &str, handle: H) -> PyResult<Arc<Shared<H>>> {
        let shared = Shared::new(topic, handle);
        self.with(|open| {
            open.handles.retain(|handle| handle.strong_count() > 0);
            open.handles.push(Arc::downgrade(&shared) as _);
        })?;
        Ok(shared)
    }

    fn ask(
        &self,
        py: Python,
        of: (String, u8),
        request: orbus_host::Request,
        timeout: Option<f64>,
    ) -> PyResult<Vec<u8>> {
        let reply = ask(self.bus()?, of, request, arguments::timeout(timeout)?);
        Ok(block_on(py, Duration::MAX, reply)?.unwrap_or_default())
    }
}

#[pymethods]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
impl Bus {
    #[new]
    #[pyo3(signature = (name=None, *, existing=false))]
    fn new(py: Python, name: Option<PathBuf>, existing: bool) -> PyResult<Self> {
        let usual = || std::env::var_os("ORBUS_BUS").filter(|name| !name.is_empty()).unwrap_or("default".into());
        let open = if existing { orbus_host::Bus::open_existing } else { orbus_host::Bus::open_at };
        let name = name.map_or_else(usual, PathBuf::into_os_string);
        let bus = py.detach(|| open(name)).about("the bus")?;
        Ok(Self(Mutex::new(Some(Open { bus, process: Process::current(), handles: Vec::new() }))))
    }

    /// Subscribes to a topic of any type, which need not exist yet. This turns its publisher on.
    #[pyo3(signature = (
        topic, instance=0, *, hz=None, interval=None, batch_latency=None, deadline=None, backlog=None, on_loss="warn"
    ))]
    fn subscribe(
        &self,
        py: Python,
        topic: &str,
        instance: u8,
        hz: Option<f64>,
        interval: Option<f64>,
        batch_latency: Option<f64>,
        deadline: Option<f64>,
        backlog: Option<u32>,
        on_loss: &str,
    ) -> PyResult<Subscriber> {
        if hz.is_some() && interval.is_some() {
            return Err(PyValueError::new_err("give hz or interval, not both"));
        }
        let interval = interval_of(hz)?.max(setting("interval", interval)?);
        let (latency, deadline) = (setting("batch_latency", batch_latency)?, setting("deadline", deadline)?);
        let (bus, on_loss) = (self.bus()?, choice("on_loss", on_loss, &loss::POLICIES)?);
        let subscriber = py.detach(|| {
            let mut subscriber = bus.subscribe_raw_every(topic, instance, interval)?;
            subscriber.set_backlog(backlog.unwrap_or(MAX_QUEUE))?;
            subscriber.set_batch_latency(latency)?;
            subscriber.set_deadline(deadline).map(|()| subscriber)
        });
        let inbox = Inbox::new(py, bus, subscriber.about(topic)?, on_loss);
        Ok(Subscriber { missed_in_all: inbox.missed_in_all.clone(), instance, inbox: self.adopt(topic, inbox)? })
    }

    /// Publishes a topic with these fields, or else with those that it has on the bus or as a standard topic.
    ///
    /// `instance=None` takes the lowest free instance, as its only owner.
    #[pyo3(signature = (
        topic, fields=None, *, instance=0, owned=false, queue=None, depth=None, retained=None, expires=None,
        repair=None, accept_requests=false, timeout=0.0
    ))]
    fn advertise(
        &self,
        py: Python,
        topic: &str,
        fields: Option<&Bound<PyAny>>,
        instance: Option<u8>,
        owned: bool,
        queue: Option<u32>,
        depth: Option<u32>,
        retained: Option<&Bound<PyAny>>,
        expires: Option<f64>,
        repair: Option<bool>,
        accept_requests: bool,
        timeout: Option<f64>,
    ) -> PyResult<Publisher> {
        let (bus, number) = (self.bus()?, instance.unwrap_or(0));
        let (schema, known) = match fields {
            Some(fields) => (define::schema_of(topic, fields)?, Settings::DEFAULT),
            None => await_type(py, &bus, (topic, number), arguments::timeout(timeout)?)?,
        };
        let expiry = setting("expires", expires)?.as_nanos().div_ceil(1000) as u32;
        let settings = Settings {
            queue: queue.unwrap_or(known.queue),
            depth: depth.unwrap_or(known.depth),
            retention: retention(retained, known.retention)?,
            expiry: expires.map_or(known.expiry, |_| expiry),
            repair: repair.unwrap_or(known.repair),
        };
        let definition = Definition { instance: number, settings, ..Definition::new(topic, &schema) };
        let publisher = py.detach(|| {
            let mut publisher = match (instance, owned) {
                (None, _) => bus.advertise_raw_next(definition),
                (_, true) => bus.advertise_raw_owned(definition),
                (_, false) => bus.advertise_raw(definition),
            }?;
            accept_requests.then(|| publisher.accept_requests()).transpose().map(|_| publisher)
        });
        let (publisher, layout) = (publisher.about(topic)?, Layout::of(py, Schema::parsed_before(&schema)));
        let instance = publisher.instance();
        Ok(Publisher { outlet: self.adopt(topic, Outlet { publisher, bus })?, layout, instance, accept_requests })
    }

    /// Asks an instance's owner on any node, and gives its reply. The request runs at most once.
    #[pyo3(signature = (topic, kind, payload=None, *, instance=0, timeout=3.0))]
    fn request(
        &self,
        py: Python,
        topic: String,
        kind: &Bound<PyAny>,
        payload: Option<PyBackedBytes>,
        instance: u8,
        timeout: Option<f64>,
    ) -> PyResult<Vec<u8>> {
        self.ask(py, (topic, instance), request_of(kind, payload)?, timeout)
    }

    /// `request` for asyncio. One that is cancelled may have run.
    #[pyo3(signature = (topic, kind, payload=None, *, instance=0, timeout=3.0))]
    fn request_async<'py>(
        &self,
        topic: String,
        kind: &Bound<'py, PyAny>,
        payload: Option<PyBackedBytes>,
        instance: u8,
        timeout: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        coroutine(
            kind.py(),
            ask(self.bus()?, (topic, instance), request_of(kind, payload)?, arguments::timeout(timeout)?),
        )
    }

    /// Asks a sensor for its name, range, resolution and rates.
    #[pyo3(signature = (topic, *, instance=0, timeout=3.0))]
    fn device_info(&self, py: Python, topic: &str, instance: u8, timeout: Option<f64>) -> PyResult<Sample> {
        let reply = self.ask(py, (topic.into(), instance), orbus_host::Request::new(RequestKind::Info), timeout)?;
        device_info(py, reply).about(topic)
    }

    /// Every instance that the bus knows, by name and number. Looking turns nothing on.
    fn topics(&self, py: Python) -> PyResult<Vec<Py<PyAny>>> {
        let mut topics = std::collections::BTreeMap::new();
        let look = |found: orbus_host::Instance| {
            topics.insert((found.topic.to_owned(), found.instance), records::topic(py, found));
        };
        self.bus()?.for_each_instance(look).about("the bus")?;
        topics.into_values().collect()
    }

    /// Microseconds of the local clock, which timestamps are in.
    fn now(&self) -> PyResult<u64> {
        self.with(|open| open.bus.now())
    }

    /// The name by which other nodes address this one.
    #[getter]
    fn node(&self) -> PyResult<String> {
        Ok(self.bus()?.node_name().about("the bus")?.as_str().into())
    }

    /// The folder that holds the bus.
    #[getter]
    fn folder(&self) -> PyResult<PathBuf> {
        self.with(|open| open.bus.folder().into())
    }

    /// Closes its publishers and subscribers too. Merely dropping the bus leaves them open.
    fn close(&self, py: Python) {
        let open = self.lock().take();
        open.iter().flat_map(|open| &open.handles).filter_map(Weak::upgrade).for_each(|handle| handle.close(py));
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python, _exception: &Bound<PyAny>) {
        self.close(py);
    }
}
