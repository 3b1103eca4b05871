//! `orb_loop`: callbacks on top of `orb_poll`, which other threads may add and remove while it runs.

use super::boundary::{Out, finish, given, shield, status};
use super::poll::wait;
use crate::failure::{Failure, Result};
use crate::lock;
use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI, c_int, c_short, c_void, pollfd};
use rustix::event::{EventfdFlags, eventfd};
use std::collections::BTreeMap;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

type Callback = Option<unsafe extern "C-unwind" fn(*mut Handle, *mut c_void) -> c_int>;

/// `struct orb_handle_s`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Handle {
    events: c_int,
    fd: c_int,
    argument: *mut c_void,
    callbacks: [Callback; 4],
}

/// What each of the callbacks is for.
const EVENTS: [c_short; 4] = [POLLIN, POLLOUT, POLLPRI, POLLERR | POLLHUP];

/// `struct orb_loop_s`.
#[repr(C)]
struct LoopName {
    is_open: c_int,
    exit: RawFd,
}

#[derive(Clone, Copy)]
struct Started {
    /// Tells it from one that starts later with the same descriptor.
    number: u32,
    address: *mut Handle,
    /// As it was when it started.
    handle: Handle,
}

// SAFETY: its pointers are only handed back to the program.
unsafe impl Send for Started {}

struct Loop {
    exit: OwnedFd,
    change: OwnedFd,
    handles: Mutex<BTreeMap<RawFd, Started>>,
    running: Mutex<()>,
}

/// By their `exit`. A running loop outlives its place here.
static LOOPS: Mutex<BTreeMap<RawFd, Arc<Loop>>> = Mutex::new(BTreeMap::new());
static STARTS: AtomicU32 = AtomicU32::new(0);

fn exit_of(name: Option<&LoopName>) -> Result<RawFd> {
    Some(given(name, "loop")?)
        .filter(|name| name.is_open == 1 && name.exit >= 0)
        .map(|name| name.exit)
        .ok_or_else(no_loop)
}

fn no_loop() -> Failure {
    Failure::invalid("the loop is not initialised")
}

fn find(name: Option<&LoopName>) -> Result<Arc<Loop>> {
    lock(&LOOPS).get(&exit_of(name)?).cloned().ok_or_else(no_loop)
}

fn ring(bell: impl std::os::fd::AsFd) -> Result {
    Ok(rustix::io::write(bell, &1u64.to_ne_bytes()).map(drop)?)
}

fn has_rung(bell: &OwnedFd, polled: pollfd) -> bool {
    polled.revents != 0 && rustix::io::read(bell, &mut [0; 8]).is_ok()
}

impl Loop {
    /// An event without a callback is not waited for, as nothing would end it.
    fn list(&self) -> (Vec<pollfd>, Vec<u32>) {
        let bells =
            [&self.exit, &self.change].map(|bell| (pollfd { fd: bell.as_raw_fd(), events: POLLIN, revents: 0 }, 0));
        let handles = lock(&self.handles);
        let started = handles.iter().map(|(&fd, Started { number, handle, .. })| {
            let served = EVENTS.iter().zip(handle.callbacks).filter(|(_, callback)| callback.is_some());
            let events = handle.events as c_short & served.map(|(event, _)| event).sum::<c_short>();
            (pollfd { fd, events, revents: 0 }, *number)
        });
        bells.into_iter().chain(started).unzip()
    }

    fn dispatch(&self, pollfd { fd, events, mut revents }: pollfd, number: u32) {
        let started = || lock(&self.handles).get(&fd).copied().filter(|started| started.number == number);
        // As in epoll, a descriptor that is closed leaves the loop.
        if revents & POLLNVAL != 0 && started().is_some() {
            lock(&self.handles).remove(&fd);
        }
        // A reader learns of an end by reading.
        if revents & POLLHUP != 0 {
            revents |= events & POLLIN;
        }
        for index in (0..EVENTS.len()).filter(|index| revents & EVENTS[*index] != 0) {
            if let Some(Started { address, handle, .. }) = started()
                && let Some(callback) = handle.callbacks[index]
            {
                // SAFETY: these are the function and the arguments that the program gave for this.
                unsafe { callback(address, handle.argument) };
            }
        }
    }

    fn run(&self) -> Result<c_int> {
        let _running = match self.running.try_lock() {
            Err(std::sync::TryLockError::WouldBlock) => {
                return Err(Failure::new(libc::EBUSY, "the loop is running already"));
            }
            running => running,
        };
        loop {
            let (mut fds, numbers) = self.list();
            match wait(&mut fds, None, None) {
                Err(failure) if failure.errno == libc::EINTR => continue,
                waited => waited?,
            };
            if has_rung(&self.exit, fds[0]) {
                return Ok(0);
            }
            has_rung(&self.change, fds[1]);
            fds.into_iter().zip(numbers).skip(2).for_each(|(polled, number)| self.dispatch(polled, number));
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn orb_loop_init(name: Out<LoopName>, kind: c_int) -> c_int {
    status(|| {
        let name = given(name, "loop")?;
        if kind != 0 {
            return Err(Failure::invalid("the only type of loop is ORB_EPOLL_TYPE"));
        }
        let bell = || eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK);
        let new = Loop { exit: bell()?, change: bell()?, handles: Mutex::default(), running: Mutex::default() };
        let exit = name.write(LoopName { is_open: 1, exit: new.exit.as_raw_fd() }).exit;
        lock(&LOOPS).insert(exit, Arc::new(new));
        Ok(())
    })
}

/// A callback may throw, or end its thread, so it is outside [`shield`].
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn orb_loop_run(name: *const LoopName) -> c_int {
    // SAFETY: it is null or a loop. The reference ends here, as another thread may end the loop while it runs.
    finish(shield(|| find(unsafe { name.as_ref() })).and_then(|found| {
        let ended = found.run();
        shield(|| {
            drop(found);
            ended
        })
    }))
}

/// It takes no lock, so that a signal handler may call it.
#[unsafe(no_mangle)]
extern "C" fn orb_loop_exit_async(name: Option<&LoopName>) -> c_int {
    // SAFETY: an open loop has this descriptor.
    status(|| ring(unsafe { BorrowedFd::borrow_raw(exit_of(name)?) }))
}

#[unsafe(no_mangle)]
extern "C" fn orb_loop_deinit(name: Option<&mut LoopName>) -> c_int {
    status(|| {
        let ended = lock(&LOOPS).remove(&exit_of(name.as_deref())?).ok_or_else(no_loop)?;
        given(name, "loop")?.is_open = 0;
        lock(&ended.handles).clear();
        ring(&ended.exit)
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_handle_init(
    handle: Out<Handle>,
    fd: c_int,
    events: c_int,
    argument: *mut c_void,
    on_input: Callback,
    on_output: Callback,
    on_priority: Callback,
    on_error: Callback,
) -> c_int {
    status(|| {
        if fd < 0 {
            return Err(rustix::io::Errno::BADF.into());
        }
        given(handle, "handle")?.write(Handle {
            events,
            fd,
            argument,
            callbacks: [on_input, on_output, on_priority, on_error],
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_handle_start(name: Option<&LoopName>, address: *mut Handle) -> c_int {
    status(|| {
        // SAFETY: it is null or a handle.
        let (found, handle) = (find(name)?, *given(unsafe { address.as_ref() }, "handle")?);
        // SAFETY: this command takes no argument, and changes nothing.
        if unsafe { libc::fcntl(handle.fd, libc::F_GETFD) } < 0 {
            return Err(rustix::io::Errno::BADF.into());
        }
        let mut handles = lock(&found.handles);
        if handles.contains_key(&handle.fd) {
            return Err(Failure::new(libc::EEXIST, "the loop has a handle with this descriptor"));
        }
        handles.insert(handle.fd, Started { number: STARTS.fetch_add(1, Ordering::Relaxed), address, handle });
        ring(&found.change)
    })
}

#[unsafe(no_mangle)]
extern "C" fn orb_handle_stop(name: Option<&LoopName>, handle: Option<&Handle>) -> c_int {
    status(|| {
        let (found, fd) = (find(name)?, given(handle, "handle")?.fd);
        let stopped = lock(&found.handles).remove(&fd);
        stopped.ok_or_else(|| Failure::new(libc::ENOENT, "the handle is not in this loop"))?;
        ring(&found.change)
    })
}
