//! Packs a list of 32-bit values: as offsets from the least of them, which suits noise, or as
//! differences offset from the least difference, which suits times, counters and smooth signals.

use super::bits::{BitReader, BitWriter};

/// A width of 0 to 32 takes five bits, because 31 is rounded up to 32.
const WIDTH_BITS: u32 = 5;

/// The shorter way to write some values, found in one pass over them.
pub(super) struct Series<'a> {
    first: i32,
    rest: &'a [i32],
    /// The high bits that the word does not have, for differences to wrap as the word does.
    spare_bits: u32,
    by_difference: bool,
    span: Span,
    /// The length that [`Self::write`] will have.
    pub bits: u32,
}

impl<'a> Series<'a> {
    /// Plans for values that were sign-extended from `word_bits`. There must be at least one.
    pub fn plan(values: &'a [i32], word_bits: u32) -> Option<Self> {
        let (&first, rest) = values.split_first()?;
        let spare_bits = 32 - word_bits;
        let (mut least, mut greatest) = (first, first);
        let (mut least_difference, mut greatest_difference) = (i32::MAX, i32::MIN);
        for (&previous, &value) in values.iter().zip(rest) {
            let difference = difference(previous, value, spare_bits);
            least = least.min(value);
            greatest = greatest.max(value);
            least_difference = least_difference.min(difference);
            greatest_difference = greatest_difference.max(difference);
        }

        let span = Span::new(least, greatest);
        let mut series = Self { first, rest, spare_bits, by_difference: false, span, bits: span.bits(values.len()) };
        if !rest.is_empty() {
            let span = Span::new(least_difference, greatest_difference);
            let bits = number_bits(first) + span.bits(rest.len());
            if bits < series.bits {
                (series.by_difference, series.span, series.bits) = (true, span, bits);
            }
            series.bits += 1;
        }
        Some(series)
    }

    pub fn write(&self, writer: &mut BitWriter) {
        let Span { least, width } = self.span;
        if self.rest.is_empty() {
            return write_number(writer, self.first);
        }
        writer.flag(self.by_difference);
        if self.by_difference {
            write_number(writer, self.first);
        }
        write_number(writer, least);
        if self.by_difference && self.rest.len() == 1 {
            return;
        }
        write_width(writer, width);
        if width == 0 {
            return;
        }
        let offset = |value: i32| value.wrapping_sub(least) as u32;
        if self.by_difference {
            let mut previous = self.first;
            let offsets = self.rest.iter().map(|&value| {
                let previous = core::mem::replace(&mut previous, value);
                offset(difference(previous, value, self.spare_bits))
            });
            writer.fields(offsets, width);
        } else {
            writer.field(offset(self.first), width);
            writer.fields(self.rest.iter().copied().map(offset), width);
        }
    }
}

/// Fills `values` from a series. Only the bits that the word has are meaningful.
pub(super) fn read(reader: &mut BitReader, values: &mut [i32]) {
    if let [first, rest @ ..] = values
        && !rest.is_empty()
        && reader.flag()
    {
        *first = read_number(reader);
        read_span(reader, rest);
        let mut sum = *first;
        for value in rest {
            sum = sum.wrapping_add(*value);
            *value = sum;
        }
    } else {
        read_span(reader, values);
    }
}

fn difference(previous: i32, value: i32, spare_bits: u32) -> i32 {
    value.wrapping_sub(previous) << spare_bits >> spare_bits
}

/// The least of some values, and the bits that their offsets from it need.
#[derive(Clone, Copy)]
struct Span {
    least: i32,
    width: u32,
}

impl Span {
    fn new(least: i32, greatest: i32) -> Self {
        let width = width_of(greatest.wrapping_sub(least) as u32);
        Self { least, width }
    }

    fn bits(self, count: usize) -> u32 {
        match count {
            1 => number_bits(self.least),
            _ => number_bits(self.least) + WIDTH_BITS + self.width * count as u32,
        }
    }
}

fn read_span(reader: &mut BitReader, values: &mut [i32]) {
    let least = read_number(reader);
    if let [only] = values {
        *only = least;
        return;
    }
    let width = read_width(reader);
    for value in values {
        *value = least.wrapping_add_unsigned(reader.field(width));
    }
}

fn width_of(value: u32) -> u32 {
    round_width(32 - value.leading_zeros())
}

fn round_width(width: u32) -> u32 {
    if width == 31 { 32 } else { width }
}

fn write_width(writer: &mut BitWriter, width: u32) {
    writer.field(width.min(31), WIDTH_BITS);
}

fn read_width(reader: &mut BitReader) -> u32 {
    round_width(reader.field(WIDTH_BITS))
}

/// A number's top bit, which its width implies, and the count of bits that are written.
fn implied_and_written(width: u32) -> (u32, u32) {
    match width {
        1..32 => (1 << (width - 1), width - 1),
        _ => (0, width),
    }
}

fn zigzag(number: i32) -> u32 {
    (number << 1 ^ number >> 31) as u32
}

fn number_bits(number: i32) -> u32 {
    WIDTH_BITS + implied_and_written(width_of(zigzag(number))).1
}

fn write_number(writer: &mut BitWriter, number: i32) {
    let width = width_of(zigzag(number));
    let (implied, written) = implied_and_written(width);
    write_width(writer, width);
    writer.field(zigzag(number) ^ implied, written);
}

fn read_number(reader: &mut BitReader) -> i32 {
    let (implied, written) = implied_and_written(read_width(reader));
    let zigzag = implied | reader.field(written);
    (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32)
}
