//! Walks the numbers of a sample without recursion, so that the walk can be an iterator.

use super::read::Input;
use super::{Kind, MAX_NESTING, Scalar, Type};

/// A run of numbers of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// Their type. An enum appears as its integer, and text as a length and bytes.
    pub scalar: Scalar,
    /// How many follow one another.
    pub count: usize,
}

/// A struct, array or vector that the walk is inside.
#[derive(Clone, Copy, Default)]
struct Level {
    left: u32,
    /// Where an item's type starts in the schema, or 0 in a struct.
    item: u16,
}

/// The numbers of a sample, in order.
#[derive(Clone)]
pub struct Leaves<'a> {
    schema: &'a [u8],
    input: Input<'a>,
    levels: [Level; MAX_NESTING + 1],
    depth: usize,
    text: usize,
}

impl<'a> Leaves<'a> {
    pub(super) fn new(root: Type<'a>) -> Self {
        let mut leaves = Self { schema: root.0.0, input: root.0, levels: Default::default(), depth: 0, text: 0 };
        if let Some(Kind::Struct(fields)) = leaves.input.kind() {
            leaves.levels[0].left = fields.left as u32;
        }
        leaves
    }

    fn enter(&mut self, count: usize, repeats: bool) -> Option<()> {
        let item = if repeats { self.schema.len() - self.input.0.len() } else { 0 };
        self.depth += 1;
        *self.levels.get_mut(self.depth)? = Level { left: count as u32, item: item as u16 };
        Some(())
    }
}

impl Iterator for Leaves<'_> {
    type Item = Leaf;

    fn next(&mut self) -> Option<Leaf> {
        const LENGTH: Leaf = Leaf { scalar: Scalar::U16, count: 1 };
        if self.text > 0 {
            return Some(Leaf { scalar: Scalar::U8, count: core::mem::take(&mut self.text) });
        }
        loop {
            let level = self.levels.get_mut(self.depth)?;
            if level.left == 0 {
                self.depth = self.depth.checked_sub(1)?;
                continue;
            }
            level.left -= 1;
            if level.item == 0 {
                self.input.field_head()?;
            } else {
                self.input = Input(self.schema.get(usize::from(level.item)..)?);
            }
            let start = self.input;
            match self.input.kind()? {
                Kind::Scalar(scalar) | Kind::Enum(scalar, _) => {
                    self.input = start;
                    self.input.skip_type(0)?;
                    let repeats = if level.item == 0 { 0 } else { core::mem::take(&mut level.left) };
                    return Some(Leaf { scalar, count: 1 + repeats as usize });
                }
                Kind::Text(capacity) => {
                    self.text = capacity;
                    return Some(LENGTH);
                }
                Kind::List(capacity, _) => return self.enter(capacity, true).map(|()| LENGTH),
                Kind::Array(length, _) => self.enter(length, true)?,
                Kind::Struct(fields) => self.enter(fields.left, false)?,
            }
        }
    }
}
