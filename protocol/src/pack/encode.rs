//! Chooses a form for each block of each column, and writes it.

use core::slice::ChunksExact;

use super::bits::{BitWriter, low_bits};
use super::form::Form;
use super::layout::{BLOCK_ROWS, Column, Word, block_len, field};
use super::scale::Counter;
use super::series::Series;

/// Writes every column, or gives up if they do not describe the rows.
pub(super) fn write_columns(
    writer: &mut BitWriter,
    columns: &mut dyn Iterator<Item = Column>,
    row_size: usize,
    batch: &[u8],
    base_time: u64,
) -> Option<()> {
    let block_len = block_len(row_size, batch.len())?;
    let mut scratch = [0; BLOCK_ROWS];
    let mut offset = 0;
    for column in columns {
        let (low, high) = Word::split(column, offset)?;
        offset = offset.checked_add(column.size())?;
        let counter = match column {
            Column::Float(Some(scale)) => Some(Counter::new(scale)),
            _ => None,
        };
        for block in batch.chunks(block_len) {
            let rows = block.chunks_exact(row_size);
            let values = scratch.get_mut(..rows.len())?;
            let converted = match (column, &counter) {
                (Column::Time, _) => load_times(rows.clone(), low.offset, base_time, values),
                (_, Some(counter)) => load_counts(rows.clone(), low.offset, counter, values),
                _ => None,
            };
            if converted.is_some()
                && let Some(series) = plan_if_shorter(values, 32, column.size() as u32 * 8)
            {
                Form::Converted.write(writer);
                series.write(writer);
                continue;
            }
            write_word(writer, rows.clone(), low, values)?;
            if let Some(high) = high {
                write_word(writer, rows, high, values)?;
            }
        }
    }
    (offset == row_size).then_some(())
}

/// Fills `values` with times relative to `base_time`, unless one is too far from it.
fn load_times(rows: ChunksExact<u8>, offset: usize, base_time: u64, values: &mut [i32]) -> Option<()> {
    for (value, row) in values.iter_mut().zip(rows) {
        let time = u64::from_le_bytes(*field(row, offset)?);
        *value = i32::try_from(time.wrapping_sub(base_time) as i64).ok()?;
    }
    Some(())
}

/// Fills `values` with counts, unless a float is off the scale.
fn load_counts(rows: ChunksExact<u8>, offset: usize, counter: &Counter, values: &mut [i32]) -> Option<()> {
    for (value, row) in values.iter_mut().zip(rows) {
        *value = counter.count(u32::from_le_bytes(*field(row, offset)?))?;
    }
    Some(())
}

/// Writes one word of each row: as a series if that is shorter, or else verbatim.
fn write_word(writer: &mut BitWriter, rows: ChunksExact<u8>, word: Word, values: &mut [i32]) -> Option<()> {
    for (value, row) in values.iter_mut().zip(rows) {
        *value = word.load(row)?;
    }
    let width = word.bits();
    if let Some(series) = plan_if_shorter(values, width, width) {
        Form::Series.write(writer);
        series.write(writer);
    } else {
        Form::Verbatim.write(writer);
        writer.fields(values.iter().map(|&value| low_bits(value as u32, width)), width);
    }
    Some(())
}

/// Plans a series if, with its longer tag, it beats `verbatim_bits` for each row.
fn plan_if_shorter(values: &[i32], word_bits: u32, verbatim_bits: u32) -> Option<Series<'_>> {
    Series::plan(values, word_bits).filter(|series| series.bits + 1 < verbatim_bits * values.len() as u32)
}
