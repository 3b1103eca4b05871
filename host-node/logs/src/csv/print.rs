//! Samples as NuttX writes them: `timestamp:101081,x:0.100000,y:9.700000`.

use super::columns::{Column, Content, LENGTH, columns, length_at};
use orbus_core::Field;
use orbus_core::schema::{Scalar, Schema};
use orbus_values::{c_text, integer, range};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use std::fmt::Display;
use std::io::{self, Write};

/// Text in a recording must not end its cell, look like a label or become a formula.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'/');
const DECIMALS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Terminal,
    Recording,
}

fn digits(out: &mut impl Write, value: impl itoa::Integer) -> io::Result<()> {
    out.write_all(itoa::Buffer::new().format(value).as_bytes())
}

/// What `{:.6}` gives, but sooner. An `f32` times a million is exact in an `f64`.
fn six_decimals(out: &mut impl Write, value: f32) -> io::Result<()> {
    let millionths = (f64::from(value.abs()) * 1e6).round_ties_even() as u64;
    out.write_all(if value.is_sign_negative() { b"-" } else { b"" })?;
    digits(out, millionths / 1_000_000)?;
    out.write_all(b".")?;
    // The leading 1 keeps the zeros.
    out.write_all(&itoa::Buffer::new().format(1_000_000 + millionths % 1_000_000).as_bytes()[1..])
}

fn float(out: &mut impl Write, value: impl Display + Into<f64> + ryu::Float, style: Style) -> io::Result<()> {
    match value.into() {
        wide if wide.is_nan() => out.write_all(b"nan"),
        wide if wide.is_infinite() || style == Style::Terminal => write!(out, "{value:.DECIMALS$}"),
        // Six decimals as in NuttX, and more where the value needs them.
        _ => match ryu::Buffer::new().format_finite(value) {
            shortest if shortest.contains('e') => padded(out, &value.to_string()),
            shortest => padded(out, shortest),
        },
    }
}

fn padded(out: &mut impl Write, number: &str) -> io::Result<()> {
    let point_and_decimals = number.bytes().skip_while(|byte| *byte != b'.').count();
    out.write_all(number.as_bytes())?;
    out.write_all(b".000000".get(point_and_decimals..).unwrap_or_default())
}

fn text(out: &mut impl Write, bytes: &[u8], style: Style) -> io::Result<()> {
    match style {
        Style::Terminal => write!(out, "{:?}", String::from_utf8_lossy(bytes)),
        Style::Recording => write!(out, "{}", percent_encode(bytes, ESCAPED)),
    }
}

impl Column {
    fn print(&self, out: &mut impl Write, sample: &[u8], style: Style) -> io::Result<()> {
        let bytes = &sample[self.offset..];
        match &self.content {
            Content::Chars(length) => text(out, c_text(&bytes[..*length]), style),
            Content::Text(capacity) => {
                let used = &bytes[LENGTH..][..usize::from(length_at(bytes, 0)).min(*capacity)];
                text(out, used, style)
            }
            Content::Number(Scalar::F32, _) => match f32::decode(bytes) {
                value if style == Style::Terminal && value.abs() < 1e12 => six_decimals(out, value),
                value => float(out, value, style),
            },
            Content::Number(Scalar::F64, _) => float(out, f64::decode(bytes), style),
            Content::Number(scalar, names) => {
                let value = integer(*scalar, bytes);
                match names.iter().find(|(_, named)| style == Style::Terminal && *named == value as i64) {
                    Some((name, _)) => out.write_all(name.as_bytes()),
                    None => digits(out, value),
                }
            }
        }
    }

    /// Its conversion in a format string of a 64-bit NuttX, and its size and alignment in C.
    fn in_c(&self) -> (String, usize, usize) {
        let scalar = match self.content {
            Content::Chars(length) | Content::Text(length) => return (format!("%{length}s"), length, 1),
            Content::Number(scalar, _) => scalar,
        };
        let length = ["hh", "h", "", "l"][scalar.size().ilog2() as usize];
        let conversion = match scalar {
            Scalar::F32 => "%hf".into(),
            Scalar::F64 => "%lf".into(),
            _ => format!("%{length}{}", if *range(scalar).start() < 0 { 'd' } else { 'u' }),
        };
        (conversion, scalar.size(), scalar.size())
    }
}

/// Prints the samples of one type as `uorb_listener` does. What it prints is safe on a terminal.
pub struct Printer {
    columns: Vec<Column>,
    style: Style,
}

impl Printer {
    /// For samples of this type.
    pub fn new(schema: Schema) -> Self {
        Self { columns: columns(schema), style: Style::Terminal }
    }

    /// Writes a sample's values, and ends the line.
    pub fn print(&self, out: &mut impl Write, sample: &[u8]) -> io::Result<()> {
        let is_used = |column: &&Column| column.vectors.iter().all(|(at, length)| length_at(sample, *at) >= *length);
        for (index, column) in self.columns.iter().filter(is_used).enumerate() {
            out.write_all(if index == 0 { b"" } else { b"," })?;
            out.write_all(column.label.as_bytes())?;
            out.write_all(b":")?;
            column.print(out, sample, self.style)?;
        }
        out.write_all(b"\n")
    }
}

/// Writes one instance in the format of `uorb_listener -s`, with the line ends that `uorb_generator` needs.
pub struct Writer<W> {
    out: W,
    printer: Printer,
}

impl<W: Write> Writer<W> {
    /// Writes the first line.
    pub fn new(mut out: W, topic: &str, instance: u8, schema: Schema) -> io::Result<Self> {
        let (printer, mut size) = (Printer { style: Style::Recording, ..Printer::new(schema) }, 0usize);
        for column in &printer.columns {
            let (conversion, bytes, alignment) = column.in_c();
            size = size.next_multiple_of(alignment) + bytes;
            write!(out, "{}:{conversion},", column.label)?;
        }
        writeln!(out, "{},{instance},{topic}", size.next_multiple_of(size_of::<u64>()))?;
        Ok(Self { out, printer })
    }

    /// Writes one sample.
    pub fn write(&mut self, sample: &[u8]) -> io::Result<()> {
        self.printer.print(&mut self.out, sample)
    }

    /// What it writes to.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }
}
