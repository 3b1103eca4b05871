//! Opening and closing handles, and looking for topics.

use super::boundary::{bytes, call, given, record, shield, status, text};
use super::control::Info;
use super::samples::struct_size;
use crate::bus::bus;
use crate::endpoint::Endpoint;
use crate::failure::{Failure, Result};
use crate::metadata::Metadata;
use crate::{catalogue, descriptors, responder};
use libc::{c_char, c_int, c_uint};
use orbus_core::link::{split_address, withhold};
use orbus_host::{MAX_INSTANCES, Retention};

/// As in uORB, metadata that has opened a handle is never freed.
pub type Meta = Option<&'static Metadata>;

/// What `uORB.h` adds to the flags of `orb_open` where the program has written `O_RDONLY`, which is 0.
const OPEN_READ: c_int = 1 << 30;
/// In place of an instance's number.
const NEXT_FREE: c_int = -1;

unsafe extern "C-unwind" {
    /// `pthread_cancel` may unwind from it.
    fn close(fd: c_int) -> c_int;
}

fn instance_number(instance: impl Into<i64>) -> Result<u8> {
    let instance = instance.into();
    let number = u8::try_from(instance).ok().filter(|number| *number < MAX_INSTANCES);
    number.ok_or_else(|| Failure::invalid(format!("{instance} is no instance from 0 to 63 (MAX_INSTANCES)")))
}

fn no_instance(name: &str, instance: c_int) -> Failure {
    Failure::new(libc::ENOENT, format!("the bus has no instance {instance} of `{name}`"))
}

fn endpoint(meta: Meta, instance: impl Into<i64>) -> Result<Endpoint> {
    Endpoint::new(given(meta, "meta")?.topic()?, instance_number(instance)?)
}

fn open(meta: Meta, endpoint: Endpoint) -> Result<c_int> {
    descriptors::open(endpoint).inspect(|_| meta.into_iter().for_each(catalogue::remember))
}

fn subscribe(meta: Meta, instance: c_uint, wakes: bool) -> c_int {
    call(|| {
        let mut endpoint = endpoint(meta, instance)?;
        endpoint.subscribe()?.set_wakeup(wakes)?;
        open(meta, endpoint)
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_subscribe_multi(meta: Meta, instance: c_uint) -> c_int {
    subscribe(meta, instance, true)
}

#[unsafe(no_mangle)]
extern "C" fn orb_subscribe_multi_nonwakeup(meta: Meta, instance: c_uint) -> c_int {
    subscribe(meta, instance, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_advertise_within(
    meta: Meta,
    data: *const u8,
    room: usize,
    instance: Option<&mut c_int>,
    queue_size: c_uint,
    info: Option<&Info>,
    persists: bool,
) -> c_int {
    call(|| {
        let asked = instance.as_deref().copied().filter(|instance| *instance != NEXT_FREE);
        let mut endpoint = endpoint(meta, asked.unwrap_or(0))?;
        let size = (!data.is_null()).then(|| struct_size(&endpoint.topic, meta, room)).transpose()?;
        let settings = &mut endpoint.topic.settings;
        settings.queue = if queue_size == 0 { settings.queue } else { queue_size };
        settings.retention = if persists { Retention::Always } else { settings.retention };
        let publisher = endpoint.advertise(asked.is_none())?;
        if info.is_some() {
            publisher.accept_requests()?;
        }
        if let Some(size) = size {
            // SAFETY: it is a struct of that size.
            endpoint.publish(unsafe { bytes(data, size, "data") }?, false)?;
        }
        let (taken, fd) = (endpoint.instance, open(meta, endpoint)?);
        info.map_or(Ok(()), |info| responder::start(fd, &info.into())).inspect_err(|_| _ = orb_close(fd))?;
        if let Some(instance) = instance.filter(|_| asked.is_none()) {
            *instance = taken.into();
        }
        Ok(fd)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_open(name: *const c_char, instance: c_int, flags: c_int) -> c_int {
    call(|| {
        // SAFETY: it is C text.
        let name = unsafe { text(name, "name") }?;
        let topic = split_address(&name).1;
        let mut endpoint = endpoint(Some(catalogue::find(topic).or_else(|_| catalogue::find(&name))?), instance)?;
        match bus()?.lookup(&name, endpoint.instance, |found| found.settings)? {
            Some(settings) => endpoint.topic.settings = settings,
            None if topic != name => {}
            None => return Err(no_instance(&name, instance)),
        }
        endpoint.topic.name = name.to_string();
        let (reads, writes) = match flags & libc::O_ACCMODE {
            libc::O_RDONLY => (flags & OPEN_READ != 0, false),
            mode => (mode == libc::O_RDWR, true),
        };
        if writes {
            endpoint.advertise(false)?;
        }
        if reads {
            endpoint.subscribe()?;
        } else if !writes {
            endpoint.observe()?;
        }
        descriptors::open(endpoint)
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_close(fd: c_int) -> c_int {
    // SAFETY: the descriptor was the handle's.
    call(|| descriptors::release(fd).map(|()| unsafe { close(fd) }))
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn orb_close_any(fd: c_int) -> c_int {
    if descriptors::may_be_own_handle(fd) {
        let _ = shield(|| descriptors::release(fd));
    }
    // SAFETY: the program has asked for this.
    unsafe { close(fd) }
}

#[unsafe(no_mangle)]
extern "C" fn orb_exists(meta: Meta, instance: c_int) -> c_int {
    status(|| match bus()?.exists(&given(meta, "meta")?.name(), instance_number(instance)?)? {
        true => Ok(()),
        false => Err(Failure::new(libc::ENOENT, "this instance has no advertiser")),
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_unlink_multi(meta: Meta, instance: c_int) -> c_int {
    status(|| {
        let (name, number, bus) = (given(meta, "meta")?.name(), instance_number(instance)?, bus()?);
        bus.lookup(&name, number, |_| ())?.ok_or_else(|| no_instance(&name, instance))?;
        withhold(bus.observe(&name, number)?.block());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_group_count(meta: Meta) -> c_int {
    call(|| Ok(bus()?.instance_count(&given(meta, "meta")?.name())?.into()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_get_meta(name: *const c_char) -> Meta {
    // SAFETY: it is C text.
    shield(|| catalogue::find_with_instance(&unsafe { text(name, "name") }?)).map_err(record).ok()
}

#[unsafe(no_mangle)]
extern "C" fn orb_absolute_time() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000 + now.tv_nsec as u64 / 1000
}
