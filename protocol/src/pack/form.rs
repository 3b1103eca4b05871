//! The tag that says how a word of a block was written.

use super::bits::{BitReader, BitWriter};

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The word's bits from each row.
    Verbatim,
    /// A series of the word's values.
    Series,
    /// A series of counts or of relative times, which stands for the whole column.
    Converted,
}

impl Form {
    pub fn write(self, writer: &mut BitWriter) {
        match self {
            Self::Verbatim => writer.field(0b0, 1),
            Self::Series => writer.field(0b01, 2),
            Self::Converted => writer.field(0b11, 2),
        }
    }

    pub fn read(reader: &mut BitReader) -> Self {
        if !reader.flag() {
            Self::Verbatim
        } else if reader.flag() {
            Self::Converted
        } else {
            Self::Series
        }
    }
}
