//! A message's description in a few bytes, from which bridges and tools work.
//!
//! A sample holds `timestamp` first and then the other fields in order of name, packed and
//! little-endian. So the order in which fields are declared is no part of a type. The bytes are
//! specified in `docs/protocol.md`.

mod build;
#[cfg(feature = "alloc")]
mod cells;
mod check;
mod compare;
mod leaves;
mod read;
pub mod values;

pub use build::SchemaWriter;
#[doc(hidden)]
pub use build::{FieldTree, TypeTree};
pub use check::Invalid;
pub use compare::Difference;
pub(crate) use compare::{common_fields, first_difference};
#[doc(hidden)]
pub use leaves::{Leaf, Leaves};
pub use read::{FieldInfo, Fields, Kind, Type, Variants};

/// The largest sample in bytes.
pub const MAX_SAMPLE: usize = 256 * 1024;
/// The largest schema in bytes.
pub const MAX_SCHEMA: usize = 16 * 1024;
/// How deep structs, arrays and vectors may nest, counting the message itself.
pub const MAX_NESTING: usize = 8;

const TEXT: u8 = 16;
const ARRAY: u8 = 17;
const LIST: u8 = 18;
const STRUCT: u8 = 19;
const ENUM: u8 = 20;

/// A type without parts. The numbers are its code in a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "most are Rust's types of the same name")]
pub enum Scalar {
    Bool = 0,
    U8 = 1,
    U16 = 2,
    U32 = 3,
    U64 = 4,
    I8 = 5,
    I16 = 6,
    I32 = 7,
    I64 = 8,
    F32 = 9,
    F64 = 10,
    /// One byte of C text. As a type it equals `U8`.
    Char = 11,
    /// A `u64` of microseconds in the local clock, which links convert. As a type it equals `U64`.
    Time = 12,
}

impl Scalar {
    /// Its size in a sample.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 | Self::Char => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Time => 8,
        }
    }

    fn from_code(code: u8) -> Option<Self> {
        use Scalar::*;
        [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Char, Time].get(usize::from(code)).copied()
    }
}

/// A message's fields with their names, types and units.
#[derive(Clone, Copy, Debug)]
pub struct Schema<'a> {
    bytes: &'a [u8],
}

impl<'a> Schema<'a> {
    /// Checks bytes from anywhere.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Invalid> {
        check::message(bytes).map(|()| Self { bytes })
    }

    /// Wraps bytes that [`Schema::parse`] has accepted before. Others give wrong answers, but no panic.
    #[doc(hidden)]
    pub const fn parsed_before(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// Its bytes.
    pub fn as_bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The message as a type.
    pub fn root(self) -> Type<'a> {
        Type::at(self.bytes)
    }

    /// The fields in the order of the sample's bytes.
    pub fn fields(self) -> Fields<'a> {
        self.root().fields()
    }

    /// The size of a sample.
    pub fn size(self) -> usize {
        self.root().size()
    }

    /// Every number in a sample, in order, with arrays and nested messages unrolled.
    #[doc(hidden)]
    pub fn leaves(self) -> Leaves<'a> {
        Leaves::new(self.root())
    }

    /// A hash of field names, types and lengths. Two schemas are the same type when it is equal.
    pub fn type_hash(self) -> u64 {
        compare::hash(self.root())
    }
}
