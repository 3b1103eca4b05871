//! The table from descriptors to handles.
//!
//! A handle's descriptor is an empty, sealed memory file. Its inode tells it from a later file with the same number.

use crate::endpoint::Endpoint;
use crate::failure::{Failure, Result};
use crate::listeners::Listeners;
use crate::lock;
use orbus_host::{Pollable, Source};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fstat, memfd_create};
use std::os::fd::{AsRawFd, BorrowedFd, IntoRawFd, RawFd};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Wake};
use std::thread::JoinHandle;

const PAGE: usize = 256;
/// The most descriptors that Linux gives a process, unless `fs.nr_open` is raised.
pub const MAX_DESCRIPTORS: usize = 1 << 20;

static PAGES: [OnceLock<Box<[Slot; PAGE]>>; MAX_DESCRIPTORS / PAGE] =
    [const { OnceLock::new() }; MAX_DESCRIPTORS / PAGE];

#[derive(Default)]
struct Slot {
    /// The process whose handle it holds, or 0. `close` and `poll` read it with no lock, as signal handlers call them.
    owner: AtomicU32,
    entry: Mutex<Option<Box<Entry>>>,
}

/// Empty only until the descriptor has been made, which may fail.
struct Watched(Option<Endpoint>);

impl Source for Watched {
    fn poll_ready(&mut self, context: &mut Context) -> Poll<()> {
        let ready = self.0.as_mut().map(|endpoint| endpoint.poll(libc::POLLIN | libc::POLLPRI, Some(context.waker())));
        if ready.is_some_and(|ready| ready != 0) { Poll::Ready(()) } else { Poll::Pending }
    }
}

struct Entry {
    file: Option<(u64, u64)>,
    listeners: Arc<Listeners>,
    /// It moves to `pollable` when there is one.
    endpoint: Option<Endpoint>,
    pollable: Option<Pollable<Watched>>,
    responder: Option<JoinHandle<()>>,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.listeners.wake_by_ref();
        let _ = self.responder.take().map(JoinHandle::join);
    }
}

impl Entry {
    #[inline]
    fn with<R>(&mut self, action: impl FnOnce(&mut Endpoint) -> Result<R>) -> Result<R> {
        match (&mut self.endpoint, &mut self.pollable) {
            (Some(endpoint), _) => action(endpoint),
            (_, Some(pollable)) => pollable.with(|watched| action(watched.0.as_mut().ok_or_else(no_handle)?)),
            _ => Err(no_handle()),
        }
    }
}

#[cold]
fn no_handle() -> Failure {
    Failure::new(libc::EBADF, "this descriptor is no open handle of a topic")
}

#[inline]
fn slot(fd: RawFd) -> Option<&'static Slot> {
    let index = usize::try_from(fd).ok()?;
    Some(&PAGES.get(index / PAGE)?.get()?[index % PAGE])
}

fn file_of(fd: RawFd) -> Option<(u64, u64)> {
    // SAFETY: the number is not -1, and `fstat` harms nothing if it has been closed.
    #[allow(unsafe_code)]
    let status = fstat(unsafe { BorrowedFd::borrow_raw(fd) }).ok()?;
    #[allow(clippy::useless_conversion, reason = "these are narrower on some targets")]
    Some((status.st_dev.into(), status.st_ino.into()))
}

impl Slot {
    /// Gives the old entry, to be dropped outside the lock. A forked child leaves its parent's alone.
    fn replace(&self, held: &mut Option<Box<Entry>>, new: Option<Box<Entry>>) -> Option<Box<Entry>> {
        let process = std::process::id();
        let owner = self.owner.swap(if new.is_some() { process } else { 0 }, Ordering::SeqCst);
        let mut old = std::mem::replace(held, new);
        std::mem::forget(old.take_if(|_| owner != process));
        old
    }
}

/// Gives a handle a descriptor.
pub fn open(endpoint: Endpoint) -> Result<RawFd> {
    let name = format!("orbus {}{}", endpoint.topic.name, endpoint.instance);
    let file = memfd_create(name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW)?;
    let (fd, index) = (file.as_raw_fd(), file.as_raw_fd() as usize);
    let page = PAGES.get(index / PAGE).ok_or(rustix::io::Errno::MFILE)?;
    let slot = &page.get_or_init(|| Box::new(std::array::from_fn(|_| Slot::default())))[index % PAGE];
    let listeners = endpoint.listeners.clone();
    let entry = Entry { file: file_of(fd), listeners, endpoint: Some(endpoint), pollable: None, responder: None };
    let _closed_unnoticed = slot.replace(&mut lock(&slot.entry), Some(Box::new(entry)));
    Ok(file.into_raw_fd())
}

/// False for every descriptor that is no handle, unless one of that number was closed behind the library's back.
pub fn may_be_handle(fd: RawFd) -> bool {
    slot(fd).is_some_and(|slot| slot.owner.load(Ordering::SeqCst) != 0)
}

/// A child must leave its parent's alone: their locks may be held for ever, and after `vfork` they are the parent's own.
pub fn may_be_own_handle(fd: RawFd) -> bool {
    may_be_handle(fd) && slot(fd).is_some_and(|slot| slot.owner.load(Ordering::SeqCst) == std::process::id())
}

/// Identifies a handle. Its entry is taken out if that is asked for, or if the descriptor is another file's by now.
fn verify(fd: RawFd, removes: bool) -> Option<Arc<Listeners>> {
    let slot = slot(fd)?;
    let mut held = lock(&slot.entry);
    let listeners = held.as_ref().filter(|entry| entry.file == file_of(fd)).map(|entry| entry.listeners.clone());
    let _removed = (removes || listeners.is_none()).then(|| slot.replace(&mut held, None));
    drop(held);
    listeners
}

/// What tells this handle from later ones, if the descriptor is one.
pub fn identify(fd: RawFd) -> Option<Arc<Listeners>> {
    verify(fd, false)
}

/// Ends the handle. The caller then closes the descriptor.
pub fn release(fd: RawFd) -> Result {
    verify(fd, true).map(drop).ok_or_else(no_handle)
}

#[inline]
fn with_entry<R>(fd: RawFd, action: impl FnOnce(&mut Entry) -> Result<R>) -> Result<R> {
    action(lock(&slot(fd).ok_or_else(no_handle)?.entry).as_mut().ok_or_else(no_handle)?)
}

/// Uses a handle, for one thread at a time and with no system call.
#[inline]
pub fn with<R>(fd: RawFd, action: impl FnOnce(&mut Endpoint) -> Result<R>) -> Result<R> {
    with_entry(fd, |entry| entry.with(action))
}

/// [`with`], unless the handle that [`identify`] found has been closed.
pub fn with_same<R>(fd: RawFd, same: &Arc<Listeners>, action: impl FnOnce(&mut Endpoint) -> Result<R>) -> Result<R> {
    with_entry(fd, |entry| if Arc::ptr_eq(&entry.listeners, same) { entry.with(action) } else { Err(no_handle()) })
}

/// Has closing the handle wait for this thread.
pub fn adopt(fd: RawFd, responder: JoinHandle<()>) -> Result {
    with_entry(fd, |entry| Ok(entry.responder.replace(responder))).map(drop)
}

/// A descriptor that the kernel can wait on.
pub fn pollable(fd: RawFd) -> Result<RawFd> {
    with_entry(fd, |entry| {
        if let Some(pollable) = &entry.pollable {
            return Ok(pollable.as_raw_fd());
        }
        let pollable = entry.pollable.insert(Pollable::new(Watched(None))?);
        pollable.with(|watched| watched.0 = entry.endpoint.take());
        Ok(pollable.as_raw_fd())
    })
}
