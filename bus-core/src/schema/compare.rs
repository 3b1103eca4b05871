//! Whether two schemas are one type, and where they differ.

use super::{ARRAY, ENUM, FieldInfo, Kind, LIST, STRUCT, Scalar, TEXT, Type};
use crate::name::push_printable;
use heapless::String;

/// How a field of one definition differs from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Difference {
    #[error("is only in the first")]
    Missing = 1,
    #[error("is only in the second")]
    Extra = 2,
    #[error("has another type or length")]
    Type = 3,
}

/// 64-bit FNV-1a, continued from `hash`.
#[cfg_attr(not(for_speed), inline(never))]
fn mix(hash: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(hash, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3))
}

#[cfg_attr(not(for_speed), inline(never))]
fn tagged(code: u8, number: u64) -> u64 {
    mix(mix(0xcbf2_9ce4_8422_2325, &[code]), &number.to_le_bytes())
}

pub(super) fn hash(ty: Type) -> u64 {
    match ty.kind() {
        Kind::Scalar(Scalar::Time) => tagged(Scalar::U64 as u8, 0),
        Kind::Scalar(Scalar::Char) => tagged(Scalar::U8 as u8, 0),
        Kind::Scalar(scalar) => tagged(scalar as u8, 0),
        Kind::Text(capacity) => tagged(TEXT, capacity as u64),
        Kind::Array(length, item) => mix(tagged(ARRAY, length as u64), &hash(item).to_le_bytes()),
        Kind::List(capacity, item) => mix(tagged(LIST, capacity as u64), &hash(item).to_le_bytes()),
        Kind::Struct(fields) => {
            fields.fold(tagged(STRUCT, 0), |sum, field| mix(mix(sum, field.name), &hash(field.ty).to_le_bytes()))
        }
        // A sum, so that the order of the variants does not count.
        Kind::Enum(scalar, variants) => variants.raw().fold(tagged(ENUM, scalar as u64), |sum, (name, value)| {
            sum.wrapping_add(mix(tagged(ENUM, value as u64), name))
        }),
    }
}

fn same_name<'a>(field: &FieldInfo, within: Type<'a>) -> Option<FieldInfo<'a>> {
    within.fields().find(|other| other.name == field.name)
}

/// The items' types, if both are arrays or vectors of one length.
fn items<'a, 'b>(first: Type<'a>, second: Type<'b>) -> Option<(usize, usize, Type<'a>, Type<'b>)> {
    match (first.kind(), second.kind()) {
        (Kind::Array(a, first), Kind::Array(b, second)) if a == b => Some((0, a, first, second)),
        (Kind::List(a, first), Kind::List(b, second)) if a == b => Some((crate::message::LENGTH, a, first, second)),
        _ => None,
    }
}

fn are_structs(first: Type, second: Type) -> bool {
    matches!((first.kind(), second.kind()), (Kind::Struct(_), Kind::Struct(_)))
}

/// Finds the first field that differs and appends its path. With `by_name`, absent fields do not count.
pub(crate) fn first_difference(
    first: Type,
    second: Type,
    by_name: bool,
    path: &mut String<64, u8>,
) -> Option<Difference> {
    if let Some((_, _, first, second)) = items(first, second) {
        return first_difference(first, second, by_name, path);
    }
    if !are_structs(first, second) {
        return (hash(first) != hash(second)).then_some(Difference::Type);
    }
    let parent = path.len();
    for (own, other, absent) in [(first, second, Difference::Missing), (second, first, Difference::Extra)] {
        for field in own.fields() {
            push_printable(path, if parent == 0 { b"" } else { b"." });
            push_printable(path, field.name);
            let found = match same_name(&field, other) {
                None => (!by_name).then_some(absent),
                Some(twin) if absent == Difference::Missing => first_difference(field.ty, twin.ty, by_name, path),
                Some(_) => None,
            };
            if found.is_some() {
                return found;
            }
            while path.len() > parent {
                path.pop();
            }
        }
    }
    None
}

/// Calls `copy(from, to, len)` for each run of bytes that two types with no difference by name share.
pub(crate) fn common_fields(source: Type, target: Type, at: (usize, usize), copy: &mut dyn FnMut(usize, usize, usize)) {
    if are_structs(source, target) {
        for field in target.fields() {
            if let Some(twin) = same_name(&field, source) {
                common_fields(twin.ty, field.ty, (at.0 + twin.offset, at.1 + field.offset), copy);
            }
        }
    } else if let Some((prefix, count, source, target)) = items(source, target).filter(|_| hash(source) != hash(target))
    {
        copy(at.0, at.1, prefix);
        let sizes = (source.size(), target.size());
        for index in 0..count {
            common_fields(source, target, (at.0 + prefix + index * sizes.0, at.1 + prefix + index * sizes.1), copy);
        }
    } else {
        copy(at.0, at.1, target.size());
    }
}
