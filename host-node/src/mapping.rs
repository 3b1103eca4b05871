//! Shared memory, and the kernel's locks on it. This is the crate's only unsafe code.
#![allow(unsafe_code)]

use orbus_core::platform::AtomicWord;
use rustix::io::{Errno, Result};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use std::marker::PhantomData;
use std::os::fd::{AsFd, AsRawFd};

/// A struct that other processes may write at any moment.
///
/// # Safety
/// It must hold nothing but atomic integers and padding, so that any bytes are a valid value.
unsafe trait AllAtomic: Sync {}

// SAFETY: its fields are atomic integers, and arrays and structs of them.
unsafe impl AllAtomic for crate::control::ControlFile {}
// SAFETY: as above, as are the header, seats, mailbox and fault record of orbus-core.
unsafe impl AllAtomic for crate::segment::SegmentFile {}

/// A file that is mapped whole: a `T`, and then words.
///
/// Invariant: `start` is the page-aligned start of `len` mapped bytes, which are at least a `T`. The
/// members of a bus are trusted not to truncate its files.
pub struct Mapping<T> {
    start: *mut u8,
    len: usize,
    head: PhantomData<T>,
}

// SAFETY: the memory is reached only through atomics, and stays mapped until the drop.
unsafe impl<T: Sync> Send for Mapping<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapping<T> {}

#[allow(private_bounds, reason = "no other module may claim that a type is all atomics")]
impl<T: AllAtomic> Mapping<T> {
    /// `None` if the file is too short for a `T`.
    pub fn new(file: impl AsFd) -> Result<Option<Self>> {
        let len = usize::try_from(rustix::fs::fstat(&file)?.st_size).map_err(|_| Errno::FBIG)?;
        if len < size_of::<T>() {
            return Ok(None);
        }
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel picks the address, so no existing memory is replaced.
        let start = unsafe { mmap(std::ptr::null_mut(), len, access, MapFlags::SHARED, file, 0) }?;
        Ok(Some(Self { start: start.cast(), len, head: PhantomData }))
    }

    #[inline]
    pub fn head(&self) -> &T {
        // SAFETY: by the invariant a `T` fits and is aligned, and any bytes are a valid one.
        unsafe { &*self.start.cast() }
    }

    #[inline]
    pub fn words(&self) -> &[AtomicWord] {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<AtomicWord>())) };
        let count = (self.len - size_of::<T>()) / size_of::<AtomicWord>();
        // SAFETY: the words lie inside the mapping, are aligned as asserted, and any bytes are valid ones.
        unsafe { std::slice::from_raw_parts(self.start.add(size_of::<T>()).cast(), count) }
    }
}

impl<T> Drop for Mapping<T> {
    fn drop(&mut self) {
        // SAFETY: every reference into the mapping borrows `self`, so none is left.
        let _ = unsafe { munmap(self.start.cast(), self.len) };
    }
}

/// Runs an `fcntl` lock command on one byte, and returns the kind of lock that it reports.
fn lock_command(file: impl AsFd, command: libc::c_int, byte: usize) -> Result<libc::c_int> {
    // SAFETY: `flock` is plain integers, for which zero is valid.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    (lock.l_type, lock.l_whence, lock.l_start, lock.l_len) = (libc::F_WRLCK as _, libc::SEEK_SET as _, byte as _, 1);
    // SAFETY: the descriptor is open, and these commands take a pointer to a `flock`.
    match unsafe { libc::fcntl(file.as_fd().as_raw_fd(), command, &raw mut lock) } {
        0 => Ok(lock.l_type.into()),
        _ => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)),
    }
}

/// Locks a byte until this open file is closed in every process. False if another holds it.
pub fn try_lock_byte(file: impl AsFd, byte: usize) -> Result<bool> {
    match lock_command(file, libc::F_OFD_SETLK, byte) {
        Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
        locked => locked.map(|_| true),
    }
}

/// Whether another open file may hold the lock on a byte.
pub fn is_byte_locked(file: impl AsFd, byte: usize) -> bool {
    lock_command(file, libc::F_OFD_GETLK, byte) != Ok(libc::F_UNLCK)
}
