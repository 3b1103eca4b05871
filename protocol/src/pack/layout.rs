//! How a batch divides into columns, blocks and words.

use super::Scale;

/// A column is packed this many rows at a time, which bounds the stack to 256 bytes of values.
pub(super) const BLOCK_ROWS: usize = 64;

/// What a field of a row holds, which decides how it is packed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    /// A `u64` of microseconds. 0 means unset, and stays 0.
    Time,
    /// A signed or unsigned integer; also a `bool`, an enum, a byte of text or an `f64`'s bits.
    Int {
        /// The size: 1, 2, 4 or 8.
        bytes: u8,
    },
    /// An `f32`, which travels as a count if it lies on the scale.
    Float(Option<Scale>),
}

impl Column {
    /// The bytes that this column takes in a row.
    pub const fn size(self) -> usize {
        match self {
            Self::Time => 8,
            Self::Int { bytes } => bytes as usize,
            Self::Float(_) => 4,
        }
    }
}

/// At most four bytes of a row. Longer fields are two words, to keep the arithmetic in 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub offset: usize,
    size: usize,
}

impl Word {
    /// The words of a column that starts at `offset`, unless no column has its size.
    pub fn split(column: Column, offset: usize) -> Option<(Self, Option<Self>)> {
        let word = |offset, size| Self { offset, size };
        match column.size() {
            size @ (1 | 2 | 4) => Some((word(offset, size), None)),
            8 => Some((word(offset, 4), Some(word(offset.checked_add(4)?, 4)))),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        self.size as u32 * 8
    }

    /// Reads this word of a row as a signed number.
    #[inline(always)]
    pub fn load(self, row: &[u8]) -> Option<i32> {
        Some(match self.size {
            4 => i32::from_le_bytes(*field(row, self.offset)?),
            2 => i16::from_le_bytes(*field(row, self.offset)?).into(),
            _ => i8::from_le_bytes(*field(row, self.offset)?).into(),
        })
    }

    /// Writes the low bytes of `value` to this word of a row.
    #[inline(always)]
    pub fn store(self, row: &mut [u8], value: i32) -> Option<()> {
        match self.size {
            4 => *field_mut(row, self.offset)? = value.to_le_bytes(),
            2 => *field_mut(row, self.offset)? = (value as i16).to_le_bytes(),
            _ => *field_mut(row, self.offset)? = (value as i8).to_le_bytes(),
        }
        Some(())
    }
}

#[inline(always)]
pub(super) fn field<const N: usize>(row: &[u8], offset: usize) -> Option<&[u8; N]> {
    row.get(offset..)?.first_chunk()
}

#[inline(always)]
pub(super) fn field_mut<const N: usize>(row: &mut [u8], offset: usize) -> Option<&mut [u8; N]> {
    row.get_mut(offset..)?.first_chunk_mut()
}

/// The bytes in a full block, unless `batch_len` is not a whole number of rows.
pub(super) fn block_len(row_size: usize, batch_len: usize) -> Option<usize> {
    (batch_len.checked_rem(row_size)? == 0).then_some(row_size.saturating_mul(BLOCK_ROWS))
}
