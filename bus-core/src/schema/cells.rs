//! A type as a flat list of named values, for tables and plots.

use super::values::declared_fields;
use super::{Kind, Scalar, Schema, Type};
use crate::Field;
use alloc::{format, string::String, vec::Vec};

/// A number, an enum or a text in a sample.
#[derive(Clone, Default)]
pub struct Cell {
    /// Such as `esc[0].rpm`. The names are a peer's, and may hold anything.
    pub path: String,
    /// The unit of its field, or else of the nearest one that it is in.
    pub unit: String,
    /// Where its bytes begin.
    pub offset: usize,
    /// For each vector that it is in, where that one's length is and how long it must be to hold this.
    pub vectors: Vec<(usize, u16)>,
}

impl Cell {
    /// Whether the vectors that it is in are long enough to hold it.
    pub fn is_in(&self, sample: &[u8]) -> bool {
        self.vectors.iter().all(|(at, least)| u16::decode(sample.get(*at..).unwrap_or_default()) >= *least)
    }

    fn walk(self, ty: Type, visit: &mut dyn FnMut(Self, Type)) {
        match ty.kind() {
            kind @ (Kind::Array(count, item) | Kind::List(count, item))
                if !matches!(item.kind(), Kind::Scalar(Scalar::Char)) =>
            {
                for index in 0..count {
                    let mut inner = Self { path: format!("{}[{index}]", self.path), ..self.clone() };
                    inner.offset += index * item.size();
                    if matches!(kind, Kind::List(..)) {
                        inner.offset += u16::SIZE;
                        inner.vectors.push((self.offset, index as u16 + 1));
                    }
                    inner.walk(item, visit);
                }
            }
            Kind::Struct(_) => {
                for field in declared_fields(ty) {
                    let path = format!("{}{}{}", self.path, if self.path.is_empty() { "" } else { "." }, field.name());
                    let unit = if field.unit().is_empty() { &self.unit } else { field.unit() }.into();
                    let (offset, vectors) = (self.offset + field.offset, self.vectors.clone());
                    Self { path, unit, offset, vectors }.walk(field.ty, visit);
                }
            }
            _ => visit(self, ty),
        }
    }
}

/// Shows `visit` each cell with its type, in the order of their declaration. An array of characters is one cell.
pub fn for_each_cell(schema: Schema, mut visit: impl FnMut(Cell, Type)) {
    Cell::default().walk(schema.root(), &mut visit);
}
