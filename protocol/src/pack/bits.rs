//! Streams of bit fields, least significant bit first.
//!
//! Both run on past the end of their buffer and tell at `finish`, so the hot loops have no errors
//! to pass on, and a batch that does not fit still learns its size.

/// The lowest `width` bits, for a width of 0 to 32.
#[inline(always)]
pub(super) fn low_bits(value: u32, width: u32) -> u32 {
    value & !u32::MAX.unbounded_shl(width)
}

pub(super) struct BitWriter<'a> {
    out: &'a mut [u8],
    flushed_bytes: usize,
    pending: u32,
    /// Always below 32.
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(out: &'a mut [u8]) -> Self {
        Self { out, flushed_bytes: 0, pending: 0, pending_bits: 0 }
    }

    pub fn flag(&mut self, flag: bool) {
        self.field(flag.into(), 1);
    }

    /// Appends a value that fits `width` bits, at most 32.
    #[inline(never)]
    pub fn field(&mut self, value: u32, width: u32) {
        self.fields(core::iter::once(value), width);
    }

    /// Appends values that each fit `width` bits, at most 32.
    #[inline(always)]
    pub fn fields(&mut self, values: impl Iterator<Item = u32>, width: u32) {
        let (mut pending, mut pending_bits) = (self.pending, self.pending_bits);
        for value in values {
            pending |= value << pending_bits;
            pending_bits += width;
            if pending_bits >= 32 {
                self.flush(pending);
                pending_bits -= 32;
                pending = value.unbounded_shr(width - pending_bits);
            }
        }
        (self.pending, self.pending_bits) = (pending, pending_bits);
    }

    /// Pads to a byte and returns the length, which is beyond the buffer if that was too short.
    pub fn finish(mut self) -> usize {
        let len = self.flushed_bytes + self.pending_bits.div_ceil(8) as usize;
        if let Some(tail) = self.out.get_mut(self.flushed_bytes..len) {
            for byte in tail {
                *byte = self.pending as u8;
                self.pending >>= 8;
            }
        }
        len
    }

    #[inline(always)]
    fn flush(&mut self, word: u32) {
        if let Some(slot) = super::layout::field_mut(self.out, self.flushed_bytes) {
            *slot = word.to_le_bytes();
        }
        self.flushed_bytes += 4;
    }
}

pub(super) struct BitReader<'a> {
    input: &'a [u8],
    loaded_bytes: usize,
    unread: u32,
    /// Always below 32.
    unread_bits: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, loaded_bytes: 0, unread: 0, unread_bits: 0 }
    }

    pub fn flag(&mut self) -> bool {
        self.field(1) == 1
    }

    /// Takes `width` bits, at most 32. Those beyond the input read as zeros.
    #[inline]
    pub fn field(&mut self, width: u32) -> u32 {
        let mut value = self.unread;
        if width <= self.unread_bits {
            self.unread >>= width;
            self.unread_bits -= width;
        } else {
            let word = self.load();
            let lacking = width - self.unread_bits;
            value |= word << self.unread_bits;
            self.unread = word.unbounded_shr(lacking);
            self.unread_bits = 32 - lacking;
        }
        low_bits(value, width)
    }

    /// The bytes consumed, unless the input was too short.
    pub fn finish(self) -> Option<usize> {
        let len = self.loaded_bytes - (self.unread_bits / 8) as usize;
        (len <= self.input.len()).then_some(len)
    }

    fn load(&mut self) -> u32 {
        let rest = self.input.get(self.loaded_bytes..).unwrap_or_default();
        self.loaded_bytes += 4;
        match rest.first_chunk() {
            Some(word) => u32::from_le_bytes(*word),
            None => (rest.iter()).rfold(0, |word, &byte| word << 8 | u32::from(byte)),
        }
    }
}
