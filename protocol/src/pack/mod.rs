//! Packs a batch of samples by column, and unpacks it bit for bit.
//!
//! A row is one sample: a fixed number of little-endian bytes, which a list of [`Column`]s covers
//! in order. Both ends must pass the same columns, row count and base time, as none of them is
//! written. The format is in `docs/protocol.md`.

mod bits;
mod decode;
mod encode;
mod form;
mod layout;
mod scale;
mod series;

use bits::{BitReader, BitWriter};
pub use layout::Column;
pub use scale::Scale;

/// The most rows in one batch, so that their count fits a byte.
pub const MAX_ROWS: usize = 255;

/// The first byte of a batch whose rows follow unchanged. A packed batch starts with a set bit.
const RAW_BATCH: u8 = 0;

/// The rows do not fit the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("these samples need {needed} bytes; pack fewer at a time")]
pub struct TooBig {
    /// The bytes that these rows need.
    pub needed: usize,
}

/// The input ends early, or is not a batch of these columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("packed samples are cut short or do not match their columns")]
pub struct Malformed;

/// The most bytes that a single row packs to.
pub const fn max_lone_len(row_size: usize) -> usize {
    row_size.saturating_add(1)
}

/// Packs 1 to [`MAX_ROWS`] rows of `row_size` bytes into `out`, and returns the bytes written.
///
/// That is at most one more than `rows.len()`. Times cost least when they are near `base_time`.
/// Rows that `columns` does not describe are sent raw. After an error, `out` holds nothing of use.
pub fn pack(
    mut columns: impl Iterator<Item = Column>,
    row_size: usize,
    rows: &[u8],
    base_time: u64,
    out: &mut [u8],
) -> Result<usize, TooBig> {
    pack_batch(&mut columns, row_size, rows, base_time, out)
}

/// Fills `rows` with what was given to [`pack`], and returns the bytes of `input` consumed.
///
/// The length of `rows` gives the row count. After an error, `rows` holds nothing of use.
pub fn unpack(
    mut columns: impl Iterator<Item = Column>,
    row_size: usize,
    input: &[u8],
    base_time: u64,
    rows: &mut [u8],
) -> Result<usize, Malformed> {
    unpack_batch(&mut columns, row_size, input, base_time, rows)
}

fn pack_batch(
    columns: &mut dyn Iterator<Item = Column>,
    row_size: usize,
    rows: &[u8],
    base_time: u64,
    out: &mut [u8],
) -> Result<usize, TooBig> {
    let mut writer = BitWriter::new(out);
    writer.flag(true);
    let described = encode::write_columns(&mut writer, columns, row_size, rows, base_time);
    let needed = writer.finish();
    if described.is_some() && needed <= rows.len() {
        return out.get(..needed).map(<[u8]>::len).ok_or(TooBig { needed });
    }
    pack_raw(rows, out)
}

/// Writes rows as they are, for a link on which packing would take longer than sending.
pub fn pack_raw(rows: &[u8], out: &mut [u8]) -> Result<usize, TooBig> {
    let needed = rows.len() + 1;
    let Some([form, raw @ ..]) = out.get_mut(..needed) else {
        return Err(TooBig { needed });
    };
    *form = RAW_BATCH;
    raw.copy_from_slice(rows);
    Ok(needed)
}

fn unpack_batch(
    columns: &mut dyn Iterator<Item = Column>,
    row_size: usize,
    input: &[u8],
    base_time: u64,
    rows: &mut [u8],
) -> Result<usize, Malformed> {
    if let [RAW_BATCH, raw @ ..] = input {
        rows.copy_from_slice(raw.get(..rows.len()).ok_or(Malformed)?);
        return Ok(rows.len() + 1);
    }
    let mut reader = BitReader::new(input);
    if !reader.flag() {
        return Err(Malformed);
    }
    decode::read_columns(&mut reader, columns, row_size, rows, base_time).ok_or(Malformed)?;
    reader.finish().ok_or(Malformed)
}
