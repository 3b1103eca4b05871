//! Shared memory, and the translation of the other core's addresses.
//!
//! Every access is an atomic load or store of an aligned word. So the other core can cause no data race, and
//! memory that is mapped as a device works too. No word of a ring has two writers, so no store needs a lock.

use crate::{Error, Hooks};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Memory that both cores reach, and the address by which rings and tables refer to it.
#[derive(Clone, Copy)]
pub struct Window {
    pub(crate) words: Words,
    pub(crate) address: u64,
}

impl Window {
    /// Memory that has the same address on both cores.
    pub fn new(words: &'static [AtomicU32]) -> Self {
        Self { words: Words(words), address: words.as_ptr().addr() as u64 }
    }

    /// The `len` bytes at `start`, which have the same address on both cores.
    ///
    /// # Safety
    /// They must stay readable and writable for ever, and this program must reach them only through
    /// windows or as `AtomicU32`. `start` must be aligned and not null.
    #[allow(unsafe_code)]
    pub unsafe fn from_raw(start: *mut u32, len: usize) -> Self {
        // SAFETY: the caller vouches for the memory, and any bits are a valid `AtomicU32`.
        Self::new(unsafe { core::slice::from_raw_parts(start.cast(), len / 4) })
    }

    /// The same memory, whose first byte the other core knows as `address`.
    pub fn known_as(self, address: u64) -> Self {
        Self { address, ..self }
    }

    /// The words that hold `len` bytes at the other core's `address`.
    pub(crate) fn translate(self, address: u64, len: usize) -> Result<Words, Error> {
        let offset = address.checked_sub(self.address).filter(|offset| offset % 4 == 0);
        let words = offset.and_then(|offset| self.words.part(usize::try_from(offset / 4).ok()?, len.div_ceil(4)));
        words.ok_or(Error::OutsideWindow { address, len })
    }
}

/// Little-endian words that were checked to lie in a window. Beyond their end, loads give 0 and stores do nothing.
#[derive(Clone, Copy)]
pub(crate) struct Words(&'static [AtomicU32]);

impl Words {
    pub fn part(self, first: usize, count: usize) -> Option<Self> {
        self.0.get(first..)?.get(..count).map(Self)
    }

    pub fn skip(self, count: usize) -> Self {
        Self(self.0.get(count..).unwrap_or_default())
    }

    pub fn byte_len(self) -> usize {
        size_of_val(self.0)
    }

    pub fn load<const N: usize>(self, hooks: &mut impl Hooks, first: usize) -> [u32; N] {
        let mut values = [0; N];
        if let Some(Self(words)) = self.part(first, N) {
            hooks.invalidate(words);
            values.iter_mut().zip(words).for_each(|(value, word)| *value = u32::from_le(word.load(Relaxed)));
        }
        values
    }

    pub fn store(self, hooks: &mut impl Hooks, first: usize, values: impl IntoIterator<Item = u32>) {
        let Self(words) = self.skip(first);
        let count = words.iter().zip(values).map(|(word, value)| word.store(value.to_le(), Relaxed)).count();
        hooks.clean(words.get(..count).unwrap_or_default());
    }

    pub fn load_half(self, hooks: &mut impl Hooks, half: usize) -> u16 {
        let [word] = self.load(hooks, half / 2);
        (word >> (half % 2 * 16)) as u16
    }

    pub fn store_half(self, hooks: &mut impl Hooks, half: usize, value: u16) {
        let ([word], shift) = (self.load(hooks, half / 2), half % 2 * 16);
        self.store(hooks, half / 2, [word & !(0xffff << shift) | u32::from(value) << shift]);
    }

    pub fn read(self, hooks: &mut impl Hooks, bytes: &mut [u8]) {
        let words = self.0.get(..bytes.len().div_ceil(4)).unwrap_or_default();
        hooks.invalidate(words);
        for (chunk, word) in bytes.chunks_mut(4).zip(words) {
            chunk.iter_mut().zip(word.load(Relaxed).to_ne_bytes()).for_each(|(to, from)| *to = from);
        }
    }

    pub fn write(self, hooks: &mut impl Hooks, bytes: &[u8]) {
        let word = |chunk: &[u8]| chunk.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte));
        self.store(hooks, 0, bytes.chunks(4).map(word));
    }
}
