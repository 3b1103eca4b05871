//! Hands out static memory, and never takes it back.
#![allow(unsafe_code)]

use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use critical_section::Mutex;
use orbus_core::Capacity;
use orbus_core::platform::AtomicWord;

/// Invariant: the bytes from `used` on are zero, and nothing refers to them.
pub struct Arena<Bytes: ?Sized = [MaybeUninit<u8>]> {
    used: Mutex<Cell<usize>>,
    bytes: UnsafeCell<Bytes>,
}

// SAFETY: `used` is behind a critical section, and each range of `bytes` is handed out once.
unsafe impl<Bytes: ?Sized> Sync for Arena<Bytes> {}

impl<const N: usize> Arena<[MaybeUninit<u8>; N]> {
    pub const fn new() -> Self {
        Self { used: Mutex::new(Cell::new(0)), bytes: UnsafeCell::new([MaybeUninit::new(0); N]) }
    }
}

#[allow(clippy::mut_from_ref, reason = "each call returns memory that no other has")]
impl Arena {
    pub fn used(&self) -> usize {
        critical_section::with(|section| self.used.borrow(section).get())
    }

    /// Fails unless `len` more bytes are free, so that a caller with several parts wastes none.
    pub fn check_room(&self, len: usize) -> Result<(), Capacity> {
        match self.used().saturating_add(len).checked_sub(self.bytes.get().len()) {
            None | Some(0) => Ok(()),
            Some(lacking) => Err(Capacity::Arena { lacking: lacking.try_into().unwrap_or(u32::MAX) }),
        }
    }

    /// Zeroed and aligned memory for `count` values.
    fn take<T>(&self, count: usize) -> Result<*mut T, Capacity> {
        critical_section::with(|section| {
            let used = self.used.borrow(section);
            let free = self.bytes.get().cast::<u8>().wrapping_add(used.get());
            let padding = free.addr().wrapping_neg() & (align_of::<T>() - 1);
            let len = size_of::<T>().saturating_mul(count).saturating_add(padding);
            self.check_room(len)?;
            used.set(used.get() + len);
            Ok(free.wrapping_add(padding).cast())
        })
    }

    pub fn place<T>(&'static self, value: T) -> Result<&'static mut T, Capacity> {
        let place = self.take::<MaybeUninit<T>>(1)?;
        // SAFETY: `take` gives aligned memory inside the static arena that nothing else refers to.
        Ok(unsafe { &mut *place }.write(value))
    }

    pub fn bytes(&'static self, len: usize) -> Result<&'static mut [u8], Capacity> {
        let start = self.take(len)?;
        // SAFETY: as in `place`, and the memory is zeroed.
        Ok(unsafe { core::slice::from_raw_parts_mut(start, len) })
    }

    pub fn words(&'static self, count: usize) -> Result<&'static [AtomicWord], Capacity> {
        let start = self.take(count)?;
        // SAFETY: as in `place`, and zero is a valid atomic integer.
        Ok(unsafe { core::slice::from_raw_parts(start, count) })
    }

    pub fn copy(&'static self, bytes: &[u8]) -> Result<&'static [u8], Capacity> {
        let copy = self.bytes(bytes.len())?;
        copy.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        Ok(copy)
    }
}
