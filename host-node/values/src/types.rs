//! Types as their authors have written them.

use orbus_core::schema::values::declared_fields;
use orbus_core::schema::{FieldInfo, Kind, Scalar, Type};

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
