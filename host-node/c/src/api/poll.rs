//! `poll` for handles and other descriptors together.
//!
//! `pthread_cancel` may unwind from the sleep, so that alone is outside [`shield`].

use super::boundary::{call, finish, shield};
use crate::descriptors::{self, MAX_DESCRIPTORS};
use crate::failure::{Failure, Result};
use crate::poll_set::PollSet;
use libc::{c_int, nfds_t, pollfd, sigset_t, timespec};
use orbus_host::Pollable;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

unsafe extern "C-unwind" {
    fn poll(fds: *mut pollfd, count: nfds_t, timeout: c_int) -> c_int;
    fn ppoll(fds: *mut pollfd, count: nfds_t, timeout: *const timespec, mask: Option<&sigset_t>) -> c_int;
}

fn sleep(fds: &mut [pollfd], time: Option<Duration>, mask: Option<&sigset_t>) -> Result {
    let time = time.map(|time| timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ });
    let time = time.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: the pointers are those of references.
    match unsafe { ppoll(fds.as_mut_ptr(), fds.len() as nfds_t, time, mask) } {
        -1 => Err(std::io::Error::last_os_error().into()),
        _ => Ok(()),
    }
}

fn sleep_until_ready(
    set: &mut Pollable<PollSet>,
    (others, fds): (&mut Vec<pollfd>, &mut [pollfd]),
    end: Option<Instant>,
    mask: Option<&sigset_t>,
) -> Result<usize> {
    others.push(pollfd { fd: set.as_raw_fd(), events: libc::POLLIN, revents: 0 });
    loop {
        sleep(others, end.map(|end| end.saturating_duration_since(Instant::now())), mask)?;
        match shield(|| Ok(set.report(others, fds)))? {
            0 if end.is_none_or(|end| Instant::now() < end) => shield(|| set.with(|_| Ok(())))?,
            ready => return Ok(ready),
        }
    }
}

/// Returns how many descriptors are ready.
pub fn wait(fds: &mut [pollfd], timeout: Option<Duration>, mask: Option<&sigset_t>) -> Result<usize> {
    let (set, mut others) = shield(|| Ok(PollSet::split(fds)))?;
    let ready = shield(|| Ok(set.report(&others, fds)))?;
    if ready > 0 || timeout == Some(Duration::ZERO) {
        if others.iter().all(|other| other.fd < 0) {
            return Ok(ready);
        }
        sleep(&mut others, Some(Duration::ZERO), mask)?;
        let kernels = fds.iter_mut().zip(&others).filter(|(_, other)| other.revents != 0);
        return Ok(ready + kernels.map(|(fd, other)| fd.revents = other.revents).count());
    }
    let end = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut set = shield(|| Ok(Pollable::new(set)?))?;
    let ready = sleep_until_ready(&mut set, (&mut others, fds), end, mask);
    // Closing a descriptor is a cancellation point.
    shield(|| {
        drop(set);
        ready
    })
}

/// The list, if it has a handle. The system deals with any other, also with a faulty one.
///
/// # Safety
/// `fds` is null, or has `count` items.
unsafe fn with_handles<'a>(fds: *mut pollfd, count: nfds_t) -> Option<&'a mut [pollfd]> {
    let count = usize::try_from(count).ok().filter(|count| !fds.is_null() && *count <= MAX_DESCRIPTORS)?;
    // SAFETY: the caller's promise.
    let fds = unsafe { std::slice::from_raw_parts_mut(fds, count) };
    fds.iter().any(|fd| descriptors::may_be_handle(fd.fd)).then_some(fds)
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn orb_poll(fds: *mut pollfd, count: nfds_t, timeout: c_int) -> c_int {
    // SAFETY: the arguments are those of `poll`.
    let Some(fds) = (unsafe { with_handles(fds, count) }) else { return unsafe { poll(fds, count, timeout) } };
    finish(wait(fds, timeout.try_into().ok().map(Duration::from_millis), None).map(|ready| ready as c_int))
}

fn duration(time: &timespec) -> Result<Duration> {
    match (time.tv_sec.try_into(), time.tv_nsec.try_into()) {
        (Ok(seconds), Ok(nanoseconds @ ..1_000_000_000)) => Ok(Duration::new(seconds, nanoseconds)),
        _ => Err(Failure::invalid("the timeout is no time")),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn orb_ppoll(
    fds: *mut pollfd,
    count: nfds_t,
    timeout: *const timespec,
    mask: Option<&sigset_t>,
) -> c_int {
    // SAFETY: the arguments are those of `ppoll`.
    let Some(fds) = (unsafe { with_handles(fds, count) }) else { return unsafe { ppoll(fds, count, timeout, mask) } };
    // SAFETY: as above.
    let timeout = unsafe { timeout.as_ref() }.map(duration).transpose();
    finish(timeout.and_then(|timeout| wait(fds, timeout, mask)).map(|ready| ready as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn orb_pollable_fd(fd: c_int) -> c_int {
    call(|| descriptors::pollable(fd))
}
