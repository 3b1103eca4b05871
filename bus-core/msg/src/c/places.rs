//! Where each field lies, in a C struct and in a sample.

use crate::layout::{Field, Struct, Type};
use orbus_core::schema::Scalar;

/// The largest C struct, as uORB's `o_size` has 16 bits.
pub const MAX_SIZE: usize = u16::MAX as usize;

/// A field that is no struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its name with those of the structs around it, as in `esc[2].rpm`.
    pub path: String,
    /// Its type, or that of its items.
    pub scalar: Scalar,
    /// How many items it has, if it is an array.
    pub length: Option<usize>,
    /// Where it starts.
    pub offset: usize,
}

impl Member {
    /// How many bytes it takes.
    pub fn size(&self) -> usize {
        self.scalar.size() * self.length.unwrap_or(1)
    }
}

/// The members of a type, in the order of their offsets.
#[derive(Clone, Debug)]
pub struct Placed {
    /// Those of nested structs too.
    pub members: Vec<Member>,
    /// With the padding at the end.
    pub size: usize,
    alignment: usize,
}

/// As a C compiler lays it out that aligns each scalar to its size, up to `most_alignment`.
pub fn in_struct(layout: &Struct, most_alignment: usize) -> Placed {
    place(layout.fields.iter(), most_alignment, &|nested| in_struct(nested, most_alignment))
}

/// As the bus holds it.
pub fn in_sample(layout: &Struct) -> Placed {
    place(layout.in_sample_order().into_iter().map(|(field, _)| field), 1, &in_sample)
}

fn place<'a>(
    fields: impl Iterator<Item = &'a Field>,
    most_alignment: usize,
    place_nested: &dyn Fn(&Struct) -> Placed,
) -> Placed {
    let mut placed = Placed { members: Vec::new(), size: 0, alignment: 1 };
    for Field { name, ty, length, .. } in fields {
        match ty {
            &Type::Scalar(scalar) => {
                let offset = placed.reserve(scalar.size() * length.unwrap_or(1), scalar.size().min(most_alignment));
                placed.members.push(Member { path: name.clone(), scalar, length: *length, offset });
            }
            Type::Struct(nested) => {
                let item = place_nested(nested);
                for index in 0..length.unwrap_or(1) {
                    let start = placed.reserve(item.size, item.alignment);
                    let outer = if length.is_some() { format!("{name}[{index}]") } else { name.clone() };
                    placed.members.extend(item.members.iter().map(|inner| Member {
                        path: format!("{outer}.{}", inner.path),
                        offset: start + inner.offset,
                        ..*inner
                    }));
                }
            }
        }
    }
    placed.reserve(0, placed.alignment);
    placed
}

impl Placed {
    /// Makes room at the end, and returns where it starts.
    fn reserve(&mut self, size: usize, alignment: usize) -> usize {
        let start = self.size.next_multiple_of(alignment);
        (self.size, self.alignment) = (start + size, self.alignment.max(alignment));
        start
    }
}
