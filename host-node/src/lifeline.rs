//! The kernel lock by which others know that a client lives, and what becomes of it in a forked child.
#![allow(unsafe_code)]

use rustix::io::{Errno, Result};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU32};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Tells a process from the children that it forks, with no system call.
#[derive(Clone, Copy)]
pub struct Process(u32);

impl Process {
    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

const FREE: i32 = -1;

/// The descriptors of all lifelines, in a list that only grows, so that a child can walk it with no lock.
struct Entry {
    fd: AtomicI32,
    next: OnceLock<Box<Entry>>,
}

static ENTRIES: Entry = Entry::new();

impl Entry {
    const fn new() -> Self {
        Self { fd: AtomicI32::new(FREE), next: OnceLock::new() }
    }

    fn close(&self) {
        let fd = self.fd.swap(FREE, SeqCst);
        if fd != FREE {
            // SAFETY: the entry owned this descriptor, and the swap took it out.
            unsafe { libc::close(fd) };
        }
    }
}

/// A child that kept the locks would keep its dead parent's sensors running.
extern "C" fn after_fork() {
    FORKS.fetch_add(1, Relaxed);
    std::iter::successors(Some(&ENTRIES), |entry| entry.next.get().map(Box::as_ref)).for_each(Entry::close);
}

/// An open file whose byte locks end with this process. Do not map it: a mapping would hold them too.
pub struct Lifeline {
    entry: &'static Entry,
    pub process: Process,
}

impl Lifeline {
    pub fn new(file: OwnedFd) -> Result<Self> {
        static HANDLER: OnceLock<libc::c_int> = OnceLock::new();
        // SAFETY: the handler uses only atomics and `close`, which a forked child may.
        if *HANDLER.get_or_init(|| unsafe { libc::pthread_atfork(None, None, Some(after_fork)) }) != 0 {
            return Err(Errno::NOMEM);
        }
        let (fd, mut entry) = (file.into_raw_fd(), &ENTRIES);
        while entry.fd.compare_exchange(FREE, fd, SeqCst, SeqCst).is_err() {
            entry = entry.next.get_or_init(|| Box::new(Entry::new()));
        }
        Ok(Self { entry, process: Process(FORKS.load(Relaxed)) })
    }

    /// Runs an `fcntl` lock command on one byte, and returns the kind of lock that it reports.
    fn command(&self, command: libc::c_int, byte: usize) -> Result<libc::c_int> {
        if !self.process.is_current() {
            return Err(Errno::BADF);
        }
        // SAFETY: `flock` is plain integers, for which zero is valid.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        (lock.l_type, lock.l_whence) = (libc::F_WRLCK as _, libc::SEEK_SET as _);
        (lock.l_start, lock.l_len) = (byte as _, 1);
        // SAFETY: in this process the descriptor is open until the drop, and these commands take a `flock`.
        match unsafe { libc::fcntl(self.entry.fd.load(SeqCst), command, &raw mut lock) } {
            0 => Ok(lock.l_type.into()),
            _ => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)),
        }
    }

    /// False if another holds the byte.
    pub fn try_lock(&self, byte: usize) -> Result<bool> {
        match self.command(libc::F_OFD_SETLK, byte) {
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
            locked => locked.map(|_| true),
        }
    }

    /// Whether another lifeline may hold the byte.
    pub fn is_locked(&self, byte: usize) -> bool {
        self.command(libc::F_OFD_GETLK, byte) != Ok(libc::F_UNLCK)
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        if self.process.is_current() {
            self.entry.close();
        }
    }
}
