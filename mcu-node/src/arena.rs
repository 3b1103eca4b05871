//! Hands out static memory, and never takes it back.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicUsize, Ordering};
use orbus_core::Capacity;
use orbus_core::platform::AtomicWord;

/// Invariant: the bytes from `used` on are zero, and nothing refers to them.
pub struct Arena<Bytes: ?Sized = [MaybeUninit<u8>]> {
    used: AtomicUsize,
    bytes: UnsafeCell<Bytes>,
}

// SAFETY: `used` changes only in a critical section, and each range of `bytes` is handed out once.
unsafe impl<Bytes: ?Sized> Sync for Arena<Bytes> {}

impl<const N: usize> Arena<[MaybeUninit<u8>; N]> {
    pub const fn new() -> Self {
        Self { used: AtomicUsize::new(0), bytes: UnsafeCell::new([MaybeUninit::new(0); N]) }
    }
}

#[allow(clippy::mut_from_ref, reason = "each call returns memory that no other has")]
impl Arena {
    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// Fails unless `len` more bytes are free, so that a caller with several parts wastes none.
    pub fn check_room(&self, len: usize) -> Result<(), Capacity> {
        match self.used().saturating_add(len).saturating_sub(self.bytes.get().len()) {
            0 => Ok(()),
            lacking => {
                #[cfg(feature = "defmt")]
                crate::log::full_arena(lacking);
                Err(Capacity::Arena { lacking: lacking.try_into().unwrap_or(u32::MAX) })
            }
        }
    }

    /// Zeroed memory at a multiple of `align`, which is a power of two.
    #[inline(never)]
    fn take(&self, len: usize, align: usize) -> Result<*mut u8, Capacity> {
        critical_section::with(|_| {
            let free = self.bytes.get().cast::<u8>().wrapping_add(self.used());
            let padding = free.addr().wrapping_neg() & (align - 1);
            self.check_room(len.saturating_add(padding))?;
            self.used.store(self.used() + len + padding, Ordering::Relaxed);
            Ok(free.wrapping_add(padding))
        })
    }

    /// It makes the value only once there is room, so that it need not pass over the stack.
    pub fn place<T>(&'static self, make: impl FnOnce() -> T) -> Result<&'static mut T, Capacity> {
        let place = self.take(size_of::<T>(), align_of::<T>())?.cast::<MaybeUninit<T>>();
        // SAFETY: `take` gives aligned memory inside the static arena that nothing else refers to.
        Ok(unsafe { &mut *place }.write(make()))
    }

    pub fn bytes(&'static self, len: usize) -> Result<&'static mut [u8], Capacity> {
        let start = self.take(len, 1)?;
        // SAFETY: as in `place`, and the memory is zeroed.
        Ok(unsafe { core::slice::from_raw_parts_mut(start, len) })
    }

    pub fn words(&'static self, count: usize) -> Result<&'static [AtomicWord], Capacity> {
        let start = self.take(size_of::<AtomicWord>().saturating_mul(count), align_of::<AtomicWord>())?;
        // SAFETY: as in `place`, and zero is a valid atomic integer.
        Ok(unsafe { core::slice::from_raw_parts(start.cast(), count) })
    }

    pub fn copy(&'static self, bytes: &[u8]) -> Result<&'static [u8], Capacity> {
        let copy = self.bytes(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(copy)
    }

    pub fn copy_text(&'static self, text: &str) -> Result<&'static str, Capacity> {
        // SAFETY: these are all the bytes of a `str`.
        self.copy(text.as_bytes()).map(|copy| unsafe { str::from_utf8_unchecked(copy) })
    }
}
