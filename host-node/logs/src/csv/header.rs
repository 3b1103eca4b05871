//! The line that names a file's columns, and what it tells of the topic and its type.

use super::cell::Marks;
use super::columns::{Column, Content, Finder, flat_name, listed};
use super::pairs::Pairs;
use super::row::{Row, Rows, Samples, Slot};
use super::table::{Table, splitter};
use super::{MAX_ROW, fault, quote};
use crate::{Channel, Error, Source};
use encoding_rs_io::DecodeReaderBytesBuilder;
use orbus_core::MAX_INSTANCES;
use orbus_core::link::is_topic_name;
use orbus_core::schema::{Scalar, Schema};
use orbus_msg::{Field, Struct, Type, c};
use std::io::{BufReader, Cursor, Read};

/// How many lines of titles, comments and blanks may come before the header.
const MAX_PREAMBLE: usize = 100;
const DELIMITERS: [u8; 4] = *b",;\t|";

struct Heading {
    name: String,
    /// In a table, what follows the name in brackets.
    unit: String,
    /// In a recording, what follows the `%`.
    conversion: String,
}

impl Heading {
    fn in_table(cell: &str) -> Self {
        let is_unit = |(_, unit): &(&str, &str)| !unit.bytes().all(|byte| byte.is_ascii_digit());
        let bracketed = cell.strip_suffix([')', ']']).and_then(|cell| cell.rsplit_once(['(', '['])).filter(is_unit);
        let (name, unit) = bracketed.unwrap_or((cell, ""));
        Self { name: name.trim().into(), unit: unit.into(), conversion: String::new() }
    }

    fn in_recording(cell: &str) -> Option<Self> {
        let (name, format) = cell.split_once(':')?;
        Some(Self { name: name.trim().into(), unit: String::new(), conversion: format.split_once('%')?.1.into() })
    }

    fn is_timestamp(&self) -> bool {
        self.name.eq_ignore_ascii_case("timestamp")
    }

    /// pandas leaves its row numbers unnamed, and pyulog may show a log's padding.
    fn is_data(&self, index: usize) -> bool {
        !(self.name.is_empty() && index == 0 || self.name.contains("_padding"))
    }

    /// `long` is how many bytes that C type has on the recorder.
    fn field(&self, long: usize) -> Result<Field, String> {
        use Scalar::*;
        let unknown = || format!("{} has the unknown format {}", quote(&self.name), quote(&self.conversion));
        let (length, letter) =
            self.conversion.split_at_checked(self.conversion.len().saturating_sub(1)).ok_or_else(unknown)?;
        let (scalar, items) = match letter {
            _ if self.is_timestamp() => return Ok(Field::new("timestamp", Type::Scalar(U64), None)),
            "" if self.name == "timestamp_sample" => (U64, None),
            "f" if length == "h" => (F32, None),
            "" | "f" => (F64, None),
            "s" => (Char, Some(length.parse().map_err(|_| unknown())?)),
            _ => (letter.parse().ok().and_then(|letter| c::integer(length, letter, long)).ok_or_else(unknown)?, None),
        };
        Ok(Field { unit: self.unit.clone(), ..Field::new(&flat_name(&self.name), Type::Scalar(scalar), items) })
    }

    fn check_unit(&self, column: &Column) -> Result<(), String> {
        let spelling = |unit: &str| unit.replace('²', "2").replace(['µ', 'μ'], "u").replace(['^', '°'], "");
        let own = if matches!(column.content, Content::Number(Scalar::Time, _)) { "µs" } else { &column.unit };
        if self.unit.is_empty() || own.is_empty() || spelling(&self.unit) == spelling(own) {
            return Ok(());
        }
        Err(format!("{} is in {}, but its field is in {own}", quote(&self.name), quote(&self.unit)))
    }
}

/// A line's cells, without empty ones at its end, and the delimiter that gives the most of them.
fn split(line: &[u8]) -> (u8, Vec<String>) {
    let line = line.strip_prefix(b"#").unwrap_or(line);
    let cells = |delimiter: u8| {
        let record = splitter(delimiter).from_reader(line).into_byte_records().flatten().next().unwrap_or_default();
        let mut cells: Vec<_> = record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        (delimiter, cells)
    };
    let present = DELIMITERS.into_iter().rev().filter(|delimiter| line.contains(delimiter));
    present.map(cells).max_by_key(|(_, cells)| cells.len()).unwrap_or_else(|| cells(b','))
}

fn recorded_instance(cells: &[String]) -> Result<(String, u8), String> {
    let [_size, instance, topic] = cells else {
        return Err("a recording's first line ends with the sample's size, the instance and the topic".into());
    };
    let number = instance.parse().ok().filter(|instance| *instance < MAX_INSTANCES);
    let instance = number.ok_or_else(|| format!("{} is not an instance from 0 to 63", quote(instance)))?;
    is_topic_name(topic)
        .then(|| (topic.clone(), instance))
        .ok_or_else(|| format!("{} is not a topic's name", quote(topic)))
}

/// How a file's columns match the fields of a type. The names are ready for a message.
#[derive(Debug, PartialEq, Eq)]
pub enum Fit {
    /// One for one.
    Exact,
    /// These fields have no column, and are zero.
    Lacks(String),
    /// These columns have no field.
    PassesOver(String),
}

/// A file that has been read up to its first sample.
pub struct Header<'a> {
    headings: Vec<Heading>,
    recorded: Option<(String, u8)>,
    delimiter: u8,
    line_end: u8,
    line: u64,
    rows: Box<dyn Read + 'a>,
}

impl<'a> Header<'a> {
    /// Finds the header, which is the first line with a column `timestamp`.
    pub fn read(file: impl Read + 'a) -> Result<Self, Error> {
        let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let (mut start, mut end) = (Vec::new(), 0);
        input.by_ref().take(MAX_ROW).read_to_end(&mut start)?;
        let line_end = if start.contains(&b'\n') { b'\n' } else { b'\r' };
        for (text, line) in start.split_inclusive(|byte| *byte == line_end).take(MAX_PREAMBLE).zip(1..) {
            end += text.len();
            if end as u64 == MAX_ROW {
                return Err(fault(line, super::TOO_LONG));
            }
            if !String::from_utf8_lossy(text).to_ascii_lowercase().contains("timestamp") {
                continue;
            }
            let (delimiter, cells) = split(text);
            let formats: Vec<_> = cells.iter().map_while(|cell| Heading::in_recording(cell)).collect();
            let (headings, recorded) = match formats.iter().any(Heading::is_timestamp) {
                true => {
                    let recorded = recorded_instance(&cells[formats.len()..]).map_err(|cause| fault(line, cause))?;
                    (formats, Some(recorded))
                }
                false => (cells.iter().map(|cell| Heading::in_table(cell)).collect(), None),
            };
            if headings.iter().any(Heading::is_timestamp) {
                let rows = Box::new(Cursor::new(start.split_off(end)).chain(input));
                return Ok(Self { headings, recorded, delimiter, line_end, line, rows });
            }
        }
        let first = start.trim_ascii().split(|byte| *byte == line_end).next().filter(|line| !line.is_empty());
        Err(Error::content(first.map_or("the file is empty".into(), |line| {
            let line = quote(String::from_utf8_lossy(line).trim());
            format!("no header row has a column `timestamp`, in microseconds; the file begins with {line}")
        })))
    }

    /// The topic and the instance, if the file is a recording. A table does not tell.
    pub fn recorded(&self) -> Option<(&str, u8)> {
        self.recorded.as_ref().map(|(topic, instance)| (topic.as_str(), *instance))
    }

    /// A schema with a field for each column: of its format's type in a recording, and an `f64` in a table.
    pub fn own_schema(&self) -> Result<Vec<u8>, Error> {
        let is_64_bit = self.headings.iter().any(|heading| heading.is_timestamp() && heading.conversion == "lu");
        let data = self.headings.iter().enumerate().filter(|(index, heading)| heading.is_data(*index));
        let fields = data.map(|(_, heading)| heading.field(if is_64_bit { 8 } else { 4 })).collect::<Result<_, _>>();
        let layout = Struct { fields: fields.map_err(|cause| fault(self.line, cause))?, ..Struct::default() };
        layout.schema().map_err(|cause| fault(self.line, format!("its columns make no type: {cause}")))
    }

    /// Reads the rest as samples of a channel.
    pub fn samples(self, channel: Channel) -> Result<(impl Source + 'a, Fit), Error> {
        let schema = Schema::parse(&channel.schema).map_err(Error::content)?;
        let (mut finder, mut extra) = (Finder::new(schema), Vec::new());
        let slot = |(index, heading): (usize, Heading)| {
            let (is_data, is_field) = (heading.is_data(index), finder.has(&heading.name));
            extra.extend((is_data && !is_field).then(|| heading.name.clone()));
            let column = is_field.then(|| finder.take(&heading.name)).transpose()?;
            column.iter().try_for_each(|column| heading.check_unit(column))?;
            let radix = if heading.conversion.ends_with(['x', 'X']) { 16 } else { 10 };
            Ok(Slot { name: heading.name, column, radix })
        };
        let slots: Result<Vec<_>, String> = self.headings.into_iter().enumerate().map(slot).collect();
        let slots = slots.map_err(|cause| fault(self.line, cause))?;
        let fit = match (listed(finder.left().map(|column| &column.label)), extra.first()) {
            (absent, None) if absent.is_empty() => Fit::Exact,
            (absent, None) => Fit::Lacks(absent),
            (absent, Some(_)) if absent.is_empty() => Fit::PassesOver(listed(extra.iter().map(|name| quote(name)))),
            // With both, a name is mistyped or the file is another topic's.
            (_, Some(name)) => return Err(fault(self.line, finder.unknown(name))),
        };
        let rows: Box<dyn Rows> = match self.recorded {
            Some(_) => Box::new(Pairs::new(BufReader::new(self.rows), &slots, self.line)?),
            None => Box::new(Table::new(self.rows, self.delimiter, self.line_end, self.line)),
        };
        // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
        let row = Row { slots, marks: Marks::new(self.delimiter == b';'), sample: vec![0; schema.size()] };
        Ok((Samples { channel: Some(channel), rows, row }, fit))
    }
}
