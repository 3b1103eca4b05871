//! Decides whether bytes from a peer or a file are a schema.

use super::read::Input;
use super::{Kind, MAX_SAMPLE, MAX_SCHEMA, Scalar, Type};

/// Why bytes are no schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Invalid {
    #[error("it is cut short or damaged, or nests more than 8 deep (MAX_NESTING)")]
    Malformed,
    #[error("it is over 16 KiB (MAX_SCHEMA), or its sample over 256 KiB (MAX_SAMPLE)")]
    TooLarge,
    #[error("it does not begin with the time field `timestamp`")]
    NoTimestamp,
    #[error("a name is not an ASCII identifier, or a unit is not printable")]
    BadName,
    #[error("its fields are repeated or not in order of name")]
    Unordered,
}

pub(super) fn message(bytes: &[u8]) -> Result<(), Invalid> {
    if bytes.len() > MAX_SCHEMA {
        return Err(Invalid::TooLarge);
    }
    let mut input = Input(bytes);
    let size = input.skip_type(0).filter(|_| input.0.is_empty()).ok_or(Invalid::Malformed)?;
    if size > MAX_SAMPLE {
        return Err(Invalid::TooLarge);
    }
    match Type::at(bytes).fields().next() {
        Some(first) if first.name == b"timestamp" && matches!(first.ty.kind(), Kind::Scalar(Scalar::Time)) => {
            parts(Type::at(bytes))
        }
        _ => Err(Invalid::NoTimestamp),
    }
}

fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

/// Rules out C0 controls and, as UTF-8 writes them, C1 controls.
fn is_printable(unit: &[u8]) -> bool {
    !unit.iter().any(u8::is_ascii_control) && !unit.windows(2).any(|pair| matches!(pair, [0xc2, 0x80..0xa0]))
}

fn parts(ty: Type) -> Result<(), Invalid> {
    match ty.kind() {
        Kind::Text(capacity) | Kind::List(capacity, _) if capacity > usize::from(u16::MAX) => Err(Invalid::TooLarge),
        Kind::Scalar(_) | Kind::Text(_) => Ok(()),
        Kind::Array(_, item) | Kind::List(_, item) => parts(item),
        Kind::Enum(scalar, _) if !(Scalar::U8 as u8..=Scalar::I64 as u8).contains(&(scalar as u8)) => {
            Err(Invalid::Malformed)
        }
        Kind::Enum(_, variants) => {
            variants.raw().all(|(name, _)| is_identifier(name)).then_some(()).ok_or(Invalid::BadName)
        }
        Kind::Struct(fields) => {
            let mut previous = None;
            for field in fields {
                if !is_identifier(field.name) || !is_printable(field.unit) {
                    return Err(Invalid::BadName);
                }
                let order = Some((field.name != b"timestamp", field.name));
                if order <= previous {
                    return Err(Invalid::Unordered);
                }
                previous = order;
                parts(field.ty)?;
            }
            Ok(())
        }
    }
}
