//! Where a type's fields lie in its samples.

use std::sync::Arc;

/// A type's fields. They are packed and little-endian.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// The type's name, which for a topic is also the topic's.
    pub name: String,
    /// The fields in order, without those that are only padding.
    pub fields: Vec<Field>,
    /// Bytes in one value, with all its padding.
    pub size: usize,
    /// Bytes up to the end of the last field. A logger may leave out the padding after that.
    pub unpadded_size: usize,
    /// Levels of nested types below this one.
    pub(crate) nesting: usize,
}

impl Layout {
    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

/// One field of a [`Layout`].
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    /// The field's name.
    pub name: String,
    /// Its type, or for an array that of its elements.
    pub element: FieldType,
    /// Its length if it is an array, which is at least 1.
    pub array_len: Option<usize>,
    /// Bytes from the start of the type that holds it.
    pub offset: usize,
}

/// What a field holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FieldType {
    /// A built-in type.
    Scalar(Scalar),
    /// Another of the log's types.
    Nested(Arc<Layout>),
}

impl FieldType {
    /// Bytes in one element.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Nested(layout) => layout.size,
        }
    }

    pub(crate) fn trailing_padding(&self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            Self::Nested(layout) => layout.size - layout.unpadded_size,
        }
    }
}

/// ULog's built-in types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    /// `bool`, one byte.
    Bool,
    /// `char`, one byte of text.
    Char,
    /// `int8_t`
    I8,
    /// `uint8_t`
    U8,
    /// `int16_t`
    I16,
    /// `uint16_t`
    U16,
    /// `int32_t`
    I32,
    /// `uint32_t`
    U32,
    /// `int64_t`
    I64,
    /// `uint64_t`
    U64,
    /// `float`
    F32,
    /// `double`
    F64,
}

impl Scalar {
    /// Bytes in one value.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::Char | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "char" => Self::Char,
            "int8_t" => Self::I8,
            "uint8_t" => Self::U8,
            "int16_t" => Self::I16,
            "uint16_t" => Self::U16,
            "int32_t" => Self::I32,
            "uint32_t" => Self::U32,
            "int64_t" => Self::I64,
            "uint64_t" => Self::U64,
            "float" => Self::F32,
            "double" => Self::F64,
            _ => return None,
        })
    }
}
