//! A sample's fields, read by its schema alone.

use orbus_host::Field;
use orbus_host::schema::{FieldInfo, Kind, Scalar, Type};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt::{self, Display};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    Bool(bool),
    Integer(i128),
    /// Kept apart from `Double`, so that it is printed with no more digits than it has.
    Float(f32),
    Double(f64),
    Text(Cow<'a, str>),
    Variant(&'a str),
    Items(Vec<Value<'a>>),
    #[serde(serialize_with = "as_object")]
    Fields(Vec<(FieldInfo<'a>, Value<'a>)>),
}

fn as_object<S: Serializer>(fields: &[(FieldInfo, Value)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(fields.iter().map(|(field, value)| (field.name(), value)))
}

/// A struct's fields as their author ordered them.
pub fn declared_fields(ty: Type) -> Vec<FieldInfo> {
    let mut fields: Vec<_> = ty.fields().collect();
    fields.sort_by_key(|field| field.position);
    fields
}

/// The items in use of a text or a vector. Its length may be anything, as a peer wrote it.
fn in_use(bytes: &[u8], item_size: usize) -> &[u8] {
    let room = &bytes[u16::SIZE..];
    &room[..room.len().min(usize::from(u16::decode(bytes)).saturating_mul(item_size))]
}

impl<'a> Value<'a> {
    /// `bytes` must be as many as the type takes.
    pub fn read(ty: Type<'a>, bytes: &'a [u8]) -> Self {
        match ty.kind() {
            Kind::Scalar(scalar) => Self::scalar(scalar, bytes),
            Kind::Text(_) => Self::Text(String::from_utf8_lossy(in_use(bytes, 1))),
            Kind::Array(_, item) => Self::items(item, bytes),
            Kind::List(_, item) => Self::items(item, in_use(bytes, item.size())),
            Kind::Struct(_) => {
                let read = |field: FieldInfo<'a>| (field, Self::read(field.ty, &bytes[field.offset..][..field.size]));
                Self::Fields(declared_fields(ty).into_iter().map(read).collect())
            }
            Kind::Enum(scalar, mut variants) => {
                let number = Self::scalar(scalar, bytes);
                let named = variants.find(|(_, value)| matches!(number, Self::Integer(own) if own as i64 == *value));
                named.map_or(number, |(name, _)| Self::Variant(name))
            }
        }
    }

    fn items(item: Type<'a>, bytes: &'a [u8]) -> Self {
        match item.kind() {
            Kind::Scalar(Scalar::Char) => Self::scalar(Scalar::Char, bytes),
            _ => Self::Items(bytes.chunks_exact(item.size()).map(|bytes| Self::read(item, bytes)).collect()),
        }
    }

    fn scalar(scalar: Scalar, bytes: &'a [u8]) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool(bool::decode(bytes)),
            Scalar::U8 => Self::Integer(u8::decode(bytes).into()),
            Scalar::U16 => Self::Integer(u16::decode(bytes).into()),
            Scalar::U32 => Self::Integer(u32::decode(bytes).into()),
            Scalar::U64 | Scalar::Time => Self::Integer(u64::decode(bytes).into()),
            Scalar::I8 => Self::Integer(i8::decode(bytes).into()),
            Scalar::I16 => Self::Integer(i16::decode(bytes).into()),
            Scalar::I32 => Self::Integer(i32::decode(bytes).into()),
            Scalar::I64 => Self::Integer(i64::decode(bytes).into()),
            Scalar::F32 => Self::Float(f32::decode(bytes)),
            Scalar::F64 => Self::Double(f64::decode(bytes)),
            Scalar::Char => Self::Text(String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or(bytes))),
        }
    }
}

/// With `{:#}`, a struct has no braces.
impl Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Bool(value) => write!(out, "{value}"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Float(value) => write!(out, "{value:?}"),
            Self::Double(value) => write!(out, "{value:?}"),
            Self::Text(text) => write!(out, "{text:?}"),
            Self::Variant(name) => write!(out, "{}", name.escape_debug()),
            Self::Items(items) => {
                out.write_str("[")?;
                items.iter().enumerate().try_for_each(|(index, item)| write!(out, "{}{item}", comma(index)))?;
                out.write_str("]")
            }
            Self::Fields(fields) => {
                let [open, close] = if out.alternate() { ["", ""] } else { ["{", "}"] };
                out.write_str(open)?;
                for (index, (field, value)) in fields.iter().enumerate() {
                    let (name, unit) = (field.name().escape_debug(), field.unit().escape_debug());
                    let space = if field.unit().is_empty() { "" } else { " " };
                    write!(out, "{}{name}: {value}{space}{unit}", comma(index))?;
                }
                out.write_str(close)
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
