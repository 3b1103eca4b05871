//! A sample's fields as JSON, read by its schema alone.

use orbus_core::Field;
use orbus_core::schema::values::{c_text, declared_fields, in_use, integer};
use orbus_core::schema::{FieldInfo, Kind, Scalar, Type};
use serde::{Serialize, Serializer};
use std::io::{self, Write};

/// A type, taken out of its schema once so that each sample is quick to read.
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Shape {
    Scalar(Scalar),
    Enum(Scalar, Vec<(String, i64)>),
    Text,
    Array(usize, Box<Shape>),
    List(usize, Box<Shape>),
    Struct(Vec<(String, std::ops::Range<usize>, Shape)>),
}

/// Bytes with their shape, ready to be serialised.
pub struct Value<'a> {
    shape: &'a Shape,
    bytes: &'a [u8],
}

impl Shape {
    /// The shape of a type, such as a schema's root.
    pub fn of(ty: Type) -> Self {
        match ty.kind() {
            Kind::Scalar(scalar) => Self::Scalar(scalar),
            Kind::Enum(scalar, names) => Self::Enum(scalar, names.map(|(name, value)| (name.into(), value)).collect()),
            Kind::Text(_) => Self::Text,
            Kind::Array(_, item) => Self::Array(item.size(), Box::new(Self::of(item))),
            Kind::List(_, item) => Self::List(item.size(), Box::new(Self::of(item))),
            Kind::Struct(_) => {
                let part = |field: FieldInfo| {
                    (field.name().into(), field.offset..field.offset + field.size, Self::of(field.ty))
                };
                Self::Struct(declared_fields(ty).into_iter().map(part).collect())
            }
        }
    }

    /// `bytes` must be as many as the type takes.
    pub fn value<'a>(&'a self, bytes: &'a [u8]) -> Value<'a> {
        Value { shape: self, bytes }
    }

    fn items<S: Serializer>(&self, size: usize, bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Scalar(Scalar::Char) => self.value(bytes).serialize(out),
            _ => out.collect_seq(bytes.chunks_exact(size).map(|bytes| self.value(bytes))),
        }
    }
}

/// JSON has no numbers for NaN and the infinities, so they are the strings that JavaScript and Python read as those.
fn float<S: Serializer>(value: impl Serialize + Into<f64> + Copy, out: S) -> Result<S::Ok, S::Error> {
    match value.into() {
        f64::INFINITY => out.serialize_str("Infinity"),
        f64::NEG_INFINITY => out.serialize_str("-Infinity"),
        wide if wide.is_nan() => out.serialize_str("NaN"),
        _ => value.serialize(out),
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let bytes = self.bytes;
        match self.shape {
            Shape::Scalar(Scalar::Bool) => out.serialize_bool(bool::decode(bytes)),
            Shape::Scalar(Scalar::F32) => float(f32::decode(bytes), out),
            Shape::Scalar(Scalar::F64) => float(f64::decode(bytes), out),
            Shape::Scalar(Scalar::Char) => out.serialize_str(&String::from_utf8_lossy(c_text(bytes))),
            Shape::Scalar(scalar) => out.serialize_i128(integer(*scalar, bytes)),
            Shape::Enum(scalar, names) => {
                let number = integer(*scalar, bytes);
                match names.iter().find(|(_, value)| number as i64 == *value) {
                    Some((name, _)) => out.serialize_str(name),
                    None => out.serialize_i128(number),
                }
            }
            Shape::Text => out.serialize_str(&String::from_utf8_lossy(in_use(bytes, 1))),
            Shape::Array(size, item) => item.items(*size, bytes, out),
            Shape::List(size, item) => item.items(*size, in_use(bytes, *size), out),
            Shape::Struct(fields) => {
                out.collect_map(fields.iter().map(|(name, place, shape)| (name, shape.value(&bytes[place.clone()]))))
            }
        }
    }
}

/// JSON lets DEL and the 8-bit controls stand in strings, and terminals obey some of them.
struct WithoutControls;

impl serde_json::ser::Formatter for WithoutControls {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|letter| match letter.is_control() {
            true => write!(out, "\\u{:04x}", u32::from(letter)),
            false => write!(out, "{letter}"),
        })
    }
}

/// Writes one line of JSON that is also safe on a terminal.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, WithoutControls))?;
    out.write_all(b"\n")
}
