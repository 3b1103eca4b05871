//! Integers and C text in a sample's bytes.

use orbus_core::schema::Scalar;
use std::ops::RangeInclusive;

/// C text, up to its first zero.
pub fn c_text(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == 0).next().unwrap_or(bytes)
}

/// The integer or bool at the start of `bytes`.
pub fn integer(scalar: Scalar, bytes: &[u8]) -> i128 {
    let mut wide = [0; 16];
    wide[..scalar.size()].copy_from_slice(&bytes[..scalar.size()]);
    match (scalar, i128::from_le_bytes(wide)) {
        (Scalar::Bool, value) => value.min(1),
        (_, value) if value > *range(scalar).end() => value - (1 << (8 * scalar.size())),
        (_, value) => value,
    }
}

/// The values that an integer or a bool can have.
pub fn range(scalar: Scalar) -> RangeInclusive<i128> {
    let values = 1i128 << (8 * scalar.size());
    match scalar {
        Scalar::Bool => 0..=1,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => -values / 2..=values / 2 - 1,
        _ => 0..=values - 1,
    }
}
