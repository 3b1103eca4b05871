//! A sample's fields as JSON, read by its schema alone.

use orbus_host::Field;
use orbus_host::schema::values::{c_text, declared_fields, in_use, integer};
use orbus_host::schema::{FieldInfo, Kind, Scalar, Type};
use serde::{Serialize, Serializer};

/// A type, taken out of its schema once so that each sample is quick to read.
pub enum Shape {
    Scalar(Scalar),
    Enum(Scalar, Vec<(String, i64)>),
    Text,
    Array(usize, Box<Shape>),
    List(usize, Box<Shape>),
    Struct(Vec<(String, std::ops::Range<usize>, Shape)>),
}

pub struct Value<'a> {
    shape: &'a Shape,
    bytes: &'a [u8],
}

impl Shape {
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

/// A type in Rust's notation.
pub fn type_name(ty: Type) -> String {
    let list = |parts: Vec<String>| parts.join(", ");
    match ty.kind() {
        Kind::Scalar(Scalar::Time) => "u64".into(),
        Kind::Scalar(scalar) => format!("{scalar:?}").to_lowercase(),
        Kind::Text(capacity) => format!("String<{capacity}>"),
        Kind::Array(length, item) => format!("[{}; {length}]", type_name(item)),
        Kind::List(capacity, item) => format!("Vec<{}, {capacity}>", type_name(item)),
        Kind::Enum(_, variants) => format!("enum {{{}}}", list(variants.map(|(name, _)| name.into()).collect())),
        Kind::Struct(_) => {
            let declare = |field: &FieldInfo| format!("{}: {}", field.name(), type_name(field.ty));
            format!("{{{}}}", list(declared_fields(ty).iter().map(declare).collect()))
        }
    }
}
