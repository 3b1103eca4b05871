//! One value, from text to a sample's bytes.

use super::columns::{Column, Content, LENGTH, length_at};
use super::quote;
use orbus_core::schema::Scalar;
use orbus_values::range;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::str::FromStr;

/// What a file has shown of its decimal mark. With two marks, one of them would separate thousands.
#[derive(Default)]
pub struct Marks {
    has_point: bool,
    has_comma: bool,
    /// Whether a comma is known to be the decimal mark.
    is_comma_decimal: bool,
    first_comma: Option<String>,
    /// Whether every point so far may separate thousands.
    is_point_in_doubt: bool,
    /// By their offsets, for as long as it is.
    columns: BTreeMap<usize, Spellings>,
}

/// How the numbers of one column are written.
#[derive(Default)]
struct Spellings {
    /// The first with a point, and where it is, for a message.
    with_point: Option<String>,
    has_whole: bool,
}

fn may_separate_thousands((whole, fraction): (&str, &str)) -> bool {
    let digits = whole.trim_start_matches(['-', '+']);
    let is_group = fraction.len() == 3 && fraction.bytes().all(|byte| byte.is_ascii_digit());
    is_group && (1..=3).contains(&digits.len()) && !digits.starts_with('0')
}

impl Marks {
    /// Where the comma is the decimal mark, a point may separate thousands.
    pub fn new(is_comma_decimal: bool) -> Self {
        Self { is_comma_decimal, is_point_in_doubt: is_comma_decimal, ..Self::default() }
    }

    fn weigh_point(&mut self, number: &str, column: &Column) {
        let spellings = self.columns.entry(column.offset).or_default();
        match number.split_once('.') {
            Some(parts) => {
                self.is_point_in_doubt &= may_separate_thousands(parts);
                spellings.with_point.get_or_insert_with(|| format!("{} in `{}`", quote(number), column.label));
            }
            None => spellings.has_whole = true,
        }
    }

    fn with_point<'a>(&mut self, number: &'a str, column: &Column) -> Result<Cow<'a, str>, String> {
        if !number.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,eE".contains(&byte)) {
            return Ok(number.into());
        }
        if self.is_point_in_doubt {
            self.weigh_point(number, column);
        }
        self.has_point |= number.contains('.');
        let parts = number.split_once(',');
        self.has_comma |= parts.is_some();
        if self.has_point && self.has_comma {
            return Err("mixes points and commas in the file's numbers: leave out separators of thousands".into());
        }
        let Some((whole, fraction)) = parts else { return Ok(number.into()) };
        self.is_comma_decimal |= !may_separate_thousands((whole, fraction));
        self.first_comma.get_or_insert_with(|| number.into());
        Ok(format!("{whole}.{fraction}").into())
    }

    /// Fails if every comma, or every point, in the whole file may as well separate thousands.
    pub fn check(&self) -> Result<(), String> {
        let mut mixed = self.columns.values().filter(|column| self.is_point_in_doubt && column.has_whole);
        if let Some(number) = mixed.find_map(|column| column.with_point.as_ref()) {
            return Err(format!(
                "the point of {number} may mark decimals or thousands, as the file has semicolons and that column \
                 also has whole numbers: save with decimal commas, and without separators of thousands"
            ));
        }
        self.first_comma.as_ref().filter(|_| !self.is_comma_decimal).map_or(Ok(()), |number| {
            Err(format!("the comma in {} may mark decimals or thousands: save with decimal points", quote(number)))
        })
    }
}

fn integer(text: &str, radix: u32) -> Option<i128> {
    if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        return i128::from_str_radix(digits, 16).ok();
    }
    // `5.0` is whole, but `5.000` may be five thousand.
    let is_whole = |(_, zeros): &(&str, &str)| zeros.len() != 3 && zeros.bytes().all(|digit| digit == b'0');
    i128::from_str_radix(text.split_once(['.', ',']).filter(is_whole).map_or(text, |(whole, _)| whole), radix).ok()
}

fn whole(text: &str, radix: u32, scalar: Scalar, names: &[(String, i64)]) -> Result<i128, String> {
    let truth = || ["false", "true"].iter().position(|name| name.eq_ignore_ascii_case(text));
    let named = || match scalar {
        Scalar::Bool => truth().map(|value| value as i128),
        _ => names.iter().find(|(name, _)| name == text).map(|(_, value)| (*value).into()),
    };
    let range = range(scalar);
    integer(text, radix).filter(|value| range.contains(value)).or_else(named).ok_or_else(|| match scalar {
        Scalar::Bool => "is not 0, 1, true or false".into(),
        Scalar::Time => "is not a whole number of microseconds, written in full".into(),
        _ if !names.is_empty() => {
            format!("is not one of {}", names.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", "))
        }
        _ => format!("is not a whole number from {} to {}", range.start(), range.end()),
    })
}

fn float<F: FromStr + Copy + Into<f64>>(text: &str, column: &Column, marks: &mut Marks) -> Result<F, String> {
    let value: F = marks.with_point(text, column)?.parse().map_err(|_| match text {
        "" => "is empty: write nan where there is no value",
        _ => "is not a number",
    })?;
    let has_overflowed = value.into().is_infinite() && text.contains(|letter: char| letter.is_ascii_digit());
    if has_overflowed { Err("is too large for its type".into()) } else { Ok(value) }
}

impl Column {
    /// Writes a value into a sample that began as zeros.
    pub fn put(&self, value: &[u8], radix: u32, marks: &mut Marks, sample: &mut [u8]) -> Result<(), String> {
        for (offset, length) in &self.vectors {
            let length = length_at(sample, *offset).max(*length);
            sample[*offset..][..LENGTH].copy_from_slice(&length.to_le_bytes());
        }
        let stored = self.store(value, radix, marks, &mut sample[self.offset..]);
        stored.map_err(|cause| format!("{} in `{}` {cause}", quote(&String::from_utf8_lossy(value)), self.label))
    }

    fn store(&self, value: &[u8], radix: u32, marks: &mut Marks, room: &mut [u8]) -> Result<(), String> {
        let text = || str::from_utf8(value).map_err(|_| "is not UTF-8: save the file as that");
        let mut write = |at: usize, bytes: &[u8]| room[at..][..bytes.len()].copy_from_slice(bytes);
        match &self.content {
            Content::Chars(capacity) | Content::Text(capacity) if value.len() > *capacity => {
                return Err(format!("is longer than {capacity} bytes"));
            }
            Content::Chars(_) => write(0, value),
            Content::Text(_) => {
                write(0, &(value.len() as u16).to_le_bytes());
                write(LENGTH, text()?.as_bytes());
            }
            Content::Number(Scalar::F32, _) => write(0, &float::<f32>(text()?, self, marks)?.to_le_bytes()),
            Content::Number(Scalar::F64, _) => write(0, &float::<f64>(text()?, self, marks)?.to_le_bytes()),
            Content::Number(scalar, names) => {
                write(0, &whole(text()?, radix, *scalar, names)?.to_le_bytes()[..scalar.size()]);
            }
        }
        Ok(())
    }
}
