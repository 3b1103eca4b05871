//! A declaration for a type that is known only by its schema.

use crate::layout::{Field, Struct, Type};
use orbus_core::schema::{self, Kind, Scalar};

fn holding(name: &str, fields: Vec<Field>) -> Type {
    Type::Struct(Struct { name: name.into(), fields, ..Struct::default() }.into())
}

/// The items of an array, which are structs if they are arrays themselves.
fn item(name: &str, ty: schema::Type) -> Type {
    match field(name, ty) {
        Field { ty, length: None, .. } => ty,
        array => holding(name, vec![Field { name: "items".into(), ..array }]),
    }
}

fn field(name: &str, ty: schema::Type) -> Field {
    let counted = |items, capacity| {
        let count = Field::new("count", Type::Scalar(Scalar::U16), None);
        holding(name, vec![count, Field::new("items", items, Some(capacity))])
    };
    let (ty, length) = match ty.kind() {
        Kind::Scalar(scalar) | Kind::Enum(scalar, _) => (Type::Scalar(scalar), None),
        Kind::Array(length, items) => (item(name, items), Some(length)),
        Kind::Text(capacity) => (counted(Type::Scalar(Scalar::Char), capacity), None),
        Kind::List(capacity, items) => (counted(item(name, items), capacity), None),
        Kind::Struct(_) => (Type::Struct(Struct::of(name, ty).into()), None),
    };
    Field::new(name, ty, length)
}

impl Struct {
    /// A struct whose samples have the same bytes as those of `ty`. A nested one is named after its field.
    ///
    /// An enum becomes its integer, and text or a vector a struct of `count` and `items`.
    pub fn of(name: &str, ty: schema::Type) -> Self {
        let mut fields: Vec<_> = ty.fields().collect();
        fields.sort_by_key(|info| info.position);
        let fields = fields.iter().map(|info| Field { unit: info.unit().into(), ..field(info.name(), info.ty) });
        Self { name: name.into(), fields: fields.collect(), ..Self::default() }
    }
}
