//! Reads the parts of a sample by its schema alone, for tools and bindings.

use super::Scalar;
#[cfg(feature = "alloc")]
pub use super::cells::{Cell, for_each_cell};
use crate::Field;
use core::ops::RangeInclusive;

/// A struct's fields as their author ordered them.
#[cfg(feature = "alloc")]
pub fn declared_fields(ty: super::Type) -> alloc::vec::Vec<super::FieldInfo> {
    let mut fields: alloc::vec::Vec<_> = ty.fields().collect();
    fields.sort_by_key(|field| field.position);
    fields
}

/// The items in use of a text or a vector. Its length may be anything, as a peer wrote it.
pub fn in_use(bytes: &[u8], item_size: usize) -> &[u8] {
    let Some((length, room)) = bytes.split_first_chunk() else { return &[] };
    room.get(..usize::from(u16::from_le_bytes(*length)).saturating_mul(item_size)).unwrap_or(room)
}

/// C text, up to its first zero.
pub fn c_text(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == 0).next().unwrap_or(bytes)
}

/// The integer or bool at the start of `bytes`.
pub fn integer(scalar: Scalar, bytes: &[u8]) -> i128 {
    let own = bytes.get(..scalar.size()).unwrap_or_default();
    match (scalar, own.iter().rfold(0, |value, byte| value << 8 | i128::from(*byte))) {
        (Scalar::Bool, value) => value.min(1),
        (_, value) if value > *range(scalar).end() => value - (1 << (8 * scalar.size())),
        (_, value) => value,
    }
}

/// Any number at the start of `bytes`, as nearly as an `f64` holds it.
pub fn number(scalar: Scalar, bytes: &[u8]) -> f64 {
    match scalar {
        Scalar::F32 => f32::decode(bytes).into(),
        Scalar::F64 => f64::decode(bytes),
        _ => integer(scalar, bytes) as f64,
    }
}

/// Whether a `u64` of this name is a time without being marked as one.
pub fn is_time_name(field: &str) -> bool {
    matches!(field, "timestamp" | "timestamp_sample")
}

/// The values of an integer type or of bool.
pub fn range(scalar: Scalar) -> RangeInclusive<i128> {
    let values = 1i128 << (8 * scalar.size());
    match scalar {
        Scalar::Bool => 0..=1,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => -values / 2..=values / 2 - 1,
        _ => 0..=values - 1,
    }
}
