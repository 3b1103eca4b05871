//! State, demand and requests.

use super::boundary::{Out, bytes_mut, call, given, status};
use super::samples::orb_check;
use crate::descriptors;
use crate::endpoint::Endpoint;
use crate::failure::{Failure, Result};
use libc::{c_int, c_uint, c_ulong};
use orbus_host::{DeviceInfo, Error, Handle, MAX_PAYLOAD, Refusal, Request, RequestKind, heapless};
use std::mem::MaybeUninit;
use std::time::Duration;

/// A self-test or a calibration takes up to a second.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

#[repr(C)]
struct State {
    max_frequency: u32,
    min_batch_interval: u32,
    queue_size: u32,
    nsubscribers: u32,
    generation: u64,
}

/// `struct sensor_state_s`.
#[repr(C)]
struct SensorState {
    esize: u32,
    nbuffer: u32,
    min_latency: u32,
    min_interval: u32,
    nsubscribers: u32,
    nadvertisers: u32,
    generation: u64,
}

/// `orb_info_t`.
#[repr(C)]
pub struct Info {
    version: u32,
    power: f32,
    max_range: f32,
    resolution: f32,
    min_delay: i32,
    max_delay: i32,
    fifo_reserved_event_count: u32,
    fifo_max_event_count: u32,
    name: [u8; 32],
    vendor: [u8; 32],
}

/// Makes one of two structs from the other, whose numbers have the same names.
macro_rules! convert_info {
    ($from:ident, $text:expr) => {
        Self {
            version: $from.version,
            power: $from.power,
            max_range: $from.max_range,
            resolution: $from.resolution,
            min_delay: $from.min_delay,
            max_delay: $from.max_delay,
            fifo_reserved_event_count: $from.fifo_reserved_event_count,
            fifo_max_event_count: $from.fifo_max_event_count,
            name: $text(&$from.name),
            vendor: $text(&$from.vendor),
        }
    };
}

impl From<&Info> for DeviceInfo {
    fn from(info: &Info) -> Self {
        let text = |bytes: &[u8; 32]| {
            let used = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
            heapless::String::try_from(used.utf8_chunks().next().map_or("", |chunk| chunk.valid())).unwrap_or_default()
        };
        convert_info!(info, text)
    }
}

impl From<DeviceInfo> for Info {
    fn from(info: DeviceInfo) -> Self {
        let text = |text: &str| std::array::from_fn(|at| text.bytes().take(31).nth(at).unwrap_or(0));
        convert_info!(info, text)
    }
}

fn get<T>(fd: c_int, out: Out<T>, name: &str, read: impl FnOnce(&mut Endpoint) -> T) -> c_int {
    status(|| descriptors::with(fd, |endpoint| given(out, name).map(|out| _ = out.write(read(endpoint)))))
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_state(fd: c_int, state: Out<State>) -> c_int {
    get(fd, state, "state", |endpoint| {
        let state = endpoint.take_state();
        State {
            max_frequency: state.max_frequency(),
            min_batch_interval: state.demand.latency,
            queue_size: state.queue,
            nsubscribers: state.demand.subscribers,
            generation: state.generation,
        }
    })
}

fn sensor_state(endpoint: &mut Endpoint) -> SensorState {
    let state = endpoint.take_state();
    SensorState {
        esize: endpoint.topic.layout.size as u32,
        nbuffer: state.queue,
        min_latency: state.demand.latency,
        min_interval: state.demand.interval.unwrap_or(0),
        nsubscribers: state.demand.subscribers,
        nadvertisers: state.publishers,
        generation: state.generation,
    }
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_events(fd: c_int, events: Out<c_uint>) -> c_int {
    get(fd, events, "events", Endpoint::take_events)
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_interval(fd: c_int, interval: Out<c_uint>) -> c_int {
    get(fd, interval, "interval", |endpoint| endpoint.state().demand.interval.unwrap_or(0))
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_frequency(fd: c_int, frequency: Out<c_uint>) -> c_int {
    get(fd, frequency, "frequency", |endpoint| endpoint.state().max_frequency())
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_batch_interval(fd: c_int, batch_interval: Out<c_uint>) -> c_int {
    get(fd, batch_interval, "batch_interval", |endpoint| endpoint.state().demand.latency)
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_missed(fd: c_int, missed: Out<u64>) -> c_int {
    status(|| {
        descriptors::with(fd, |endpoint| Ok(given(missed, "missed")?.write(endpoint.subscriber()?.missed()))).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_set_interval(fd: c_int, interval: c_uint) -> c_int {
    let interval = Duration::from_micros(interval.into());
    status(|| descriptors::with(fd, |endpoint| Ok(endpoint.subscriber()?.set_interval(interval)?)))
}

#[unsafe(no_mangle)]
extern "C" fn orb_set_frequency(fd: c_int, frequency: c_uint) -> c_int {
    status(|| descriptors::with(fd, |endpoint| Ok(endpoint.subscriber()?.set_frequency(frequency)?)))
}

#[unsafe(no_mangle)]
extern "C" fn orb_set_batch_interval(fd: c_int, batch_interval: c_uint) -> c_int {
    let latency = Duration::from_micros(batch_interval.into());
    status(|| descriptors::with(fd, |endpoint| Ok(endpoint.subscriber()?.set_batch_latency(latency)?)))
}

fn asker(fd: c_int) -> Result<Handle> {
    descriptors::with(fd, |endpoint| endpoint.further_observer())
}

#[unsafe(no_mangle)]
extern "C" fn orb_get_info(fd: c_int, info: Out<Info>) -> c_int {
    status(|| {
        let mut asker = asker(fd)?;
        given(info, "info")?.write(asker.device_info(REQUEST_TIMEOUT)?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_flush(fd: c_int) -> c_int {
    status(|| {
        let (mut asker, identity) =
            descriptors::with(fd, |endpoint| Ok((endpoint.further_observer()?, endpoint.listeners.clone())))?;
        if asker.state().demand.subscribers == 0 {
            return Err(Failure::invalid("a topic without subscribers has nothing to flush"));
        }
        if asker.has_publisher() {
            asker.flush(REQUEST_TIMEOUT)?;
        }
        descriptors::with_same(fd, &identity, |endpoint| {
            endpoint.complete_flush();
            Ok(())
        })
    })
}

/// `struct sensor_ioctl_s`, whose bytes go on past its end.
#[repr(C)]
struct Exchange {
    len: u32,
    data: [u8; 0],
}

/// # Safety
/// `exchange` is null, or followed by `len` bytes.
unsafe fn request(fd: c_int, kind: RequestKind, exchange: *mut Exchange) -> Result {
    // SAFETY: the caller's promise.
    let len = unsafe { exchange.as_ref() }.map_or(0, |exchange| exchange.len as usize);
    if len > MAX_PAYLOAD {
        return Err(Failure::invalid(format!("`len` is {len}, and a request has at most 256 bytes (MAX_PAYLOAD)")));
    }
    // SAFETY: the caller's promise.
    let data = if len == 0 { &mut [] } else { unsafe { bytes_mut(exchange.add(1).cast(), len, "arg") }? };
    let payload = if kind == RequestKind::Calibrate { &[] } else { &*data };
    let request = Request { kind, payload: payload.iter().copied().collect() };
    let reply = asker(fd)?.request(&request, REQUEST_TIMEOUT).map_err(|error| match (kind, error) {
        (RequestKind::Driver(_), Error::Refused(Refusal::Unsupported)) => unknown_command(),
        (_, error) => error.into(),
    })?;
    if !exchange.is_null() {
        data.iter_mut().zip(&reply).for_each(|(place, byte)| *place = *byte);
        // SAFETY: the caller's promise.
        unsafe { (*exchange).len = reply.len() as u32 };
    }
    Ok(())
}

fn unknown_command() -> Failure {
    Failure::new(libc::ENOTTY, "neither the library nor the advertiser knows this command")
}

const SNIOC_SET_INTERVAL: c_int = 0x0a01;
const SNIOC_BATCH: c_int = 0x0a02;
const SNIOC_UPDATED: c_int = 0x0a03;
const SNIOC_GET_STATE: c_int = 0x0a04;
const SNIOC_GET_EVENTS: c_int = 0x0a05;
const SNIOC_GET_INFO: c_int = 0x0a06;
const SNIOC_FLUSH: c_int = 0x0a07;
const SNIOC_SELFTEST: c_int = 0x0a08;
const SNIOC_CALIBRATE: c_int = 0x0a09;
const SNIOC_SET_CALIBVALUE: c_int = 0x0a0a;
const ORB_IOCTL_DRIVER: std::ops::RangeInclusive<c_int> = 0x1_0000..=0x1_ffff;

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_ioctl(fd: c_int, command: c_int, argument: c_ulong) -> c_int {
    let pointer = std::ptr::with_exposed_provenance_mut::<Exchange>(argument as usize);
    #[allow(clippy::useless_conversion, reason = "a long has 32 bits on some targets")]
    let micros = argument.try_into().unwrap_or(c_uint::MAX);
    // SAFETY: a command that takes a pointer gets null or the type that the header names for it.
    unsafe {
        let ask = |kind, exchange| status(|| request(fd, kind, exchange));
        match command {
            SNIOC_SET_INTERVAL => orb_set_interval(fd, micros),
            SNIOC_BATCH => orb_set_batch_interval(fd, micros),
            SNIOC_UPDATED => orb_check(fd, pointer.cast::<MaybeUninit<_>>().as_mut()),
            SNIOC_GET_STATE => get(fd, pointer.cast::<MaybeUninit<_>>().as_mut(), "arg", sensor_state),
            SNIOC_GET_EVENTS => orb_get_events(fd, pointer.cast::<MaybeUninit<_>>().as_mut()),
            SNIOC_GET_INFO => orb_get_info(fd, pointer.cast::<MaybeUninit<_>>().as_mut()),
            SNIOC_FLUSH => orb_flush(fd),
            SNIOC_SELFTEST => ask(RequestKind::SelfTest, std::ptr::null_mut()),
            SNIOC_CALIBRATE => ask(RequestKind::Calibrate, pointer),
            SNIOC_SET_CALIBVALUE => ask(RequestKind::SetCalibration, pointer),
            _ if ORB_IOCTL_DRIVER.contains(&command) => ask(RequestKind::Driver(command as u16), pointer),
            _ => call(|| descriptors::with(fd, |_| Err(unknown_command()))),
        }
    }
}
