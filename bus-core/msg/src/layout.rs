//! A type as a file declares it, and the schema that it has on the bus.

use orbus_core::schema::values::is_time_name;
use orbus_core::schema::{Invalid, MAX_NESTING, MAX_SCHEMA, Scalar, Schema, SchemaWriter};
use std::sync::Arc;

/// The names that .msg files have for scalars.
const SCALARS: [(&str, Scalar); 12] = [
    ("bool", Scalar::Bool),
    ("char", Scalar::Char),
    ("uint8", Scalar::U8),
    ("uint16", Scalar::U16),
    ("uint32", Scalar::U32),
    ("uint64", Scalar::U64),
    ("int8", Scalar::I8),
    ("int16", Scalar::I16),
    ("int32", Scalar::I32),
    ("int64", Scalar::I64),
    ("float32", Scalar::F32),
    ("float64", Scalar::F64),
];

/// The scalar that a .msg file means by this name.
pub fn scalar_named(name: &str) -> Option<Scalar> {
    SCALARS.iter().find(|(own, _)| *own == name).map(|(_, scalar)| *scalar)
}

/// A scalar's name in a .msg file.
pub fn scalar_name(scalar: Scalar) -> &'static str {
    SCALARS.iter().find(|(_, own)| *own == scalar).map_or("uint64", |(name, _)| name)
}

/// What a field or each item of an array is.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A number, a bool or a character. [`Scalar::Time`] marks a `u64` that links convert.
    Scalar(Scalar),
    /// A nested message.
    Struct(Arc<Struct>),
}

/// One field.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type, or that of its items.
    pub ty: Type,
    /// How many items it has, if it is an array.
    pub length: Option<usize>,
    /// Its unit, or nothing.
    pub unit: String,
    /// Its comment.
    pub doc: String,
}

impl Field {
    /// A field with no unit. A `u64` named `timestamp` or `timestamp_sample` is a time, as in a derived message.
    pub fn new(name: &str, ty: Type, length: Option<usize>) -> Self {
        let ty = match (is_time_name(name), ty) {
            (true, Type::Scalar(Scalar::U64)) => Type::Scalar(Scalar::Time),
            (_, ty) => ty,
        };
        Self { name: name.into(), ty, length, unit: String::new(), doc: String::new() }
    }
}

/// The value of a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Literal {
    Bool(bool),
    Integer(i128),
    Float(f64),
}

/// A named value, which takes no room in a sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// Its type.
    pub scalar: Scalar,
    /// Its value, which fits that type.
    pub value: Literal,
    /// Its comment.
    pub doc: String,
}

/// A message or a part of one, with its fields as they were declared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Struct {
    /// Its name, which is no part of its schema.
    pub name: String,
    /// Its fields.
    pub fields: Vec<Field>,
    /// Its constants.
    pub constants: Vec<Constant>,
    /// Its comment.
    pub doc: String,
}

/// Why a [`Struct`] cannot be a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum LayoutError {
    #[error("a struct in a message has from 1 to 256 fields")]
    Fields,
    #[error("an array has at least one item")]
    EmptyArray,
    #[error("messages and arrays nest at most 8 deep (MAX_NESTING)")]
    Nesting,
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl Struct {
    /// The bytes of its [`Schema`], which also tells where each field lies in a sample.
    pub fn schema(&self) -> Result<Vec<u8>, LayoutError> {
        let mut bytes = vec![0; MAX_SCHEMA];
        let mut writer = SchemaWriter::new(&mut bytes);
        self.write(&mut writer, 0)?;
        let len = writer.written();
        bytes.truncate(len);
        bytes.shrink_to_fit();
        Schema::parse(&bytes)?;
        Ok(bytes)
    }

    /// Its fields in the order of a sample's bytes, each with its place in the declaration.
    pub(crate) fn in_sample_order(&self) -> Vec<(&Field, usize)> {
        let mut fields: Vec<_> = self.fields.iter().zip(0..).collect();
        fields.sort_by_key(|(field, _)| (field.name != "timestamp", &field.name));
        fields
    }

    fn write(&self, writer: &mut SchemaWriter, depth: usize) -> Result<(), LayoutError> {
        if !(1..=256).contains(&self.fields.len()) {
            return Err(LayoutError::Fields);
        }
        let fields = self.in_sample_order();
        writer.begin_struct(fields.len());
        for (field, position) in fields {
            let depth = depth + 1 + usize::from(field.length.is_some());
            if depth > MAX_NESTING {
                return Err(LayoutError::Nesting);
            }
            writer.begin_field(&field.name, &field.unit, position as u8);
            match field.length {
                Some(0) => return Err(LayoutError::EmptyArray),
                Some(length) => writer.begin_array(length),
                None => {}
            }
            match &field.ty {
                Type::Scalar(scalar) => writer.scalar(*scalar),
                Type::Struct(nested) => nested.write(writer, depth)?,
            }
            // Checked as it goes, because a few small files can nest to a vast type.
            if writer.written() > MAX_SCHEMA {
                return Err(Invalid::TooLarge.into());
            }
        }
        Ok(())
    }
}
