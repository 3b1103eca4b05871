//! A C struct's topic as the bus knows it.

use crate::failure::{Failure, Result, warn};
use crate::format::{Format, with_timestamp};
use crate::layout::{Layout, REST};
use orbus_host::schema::{Scalar, Schema};
use orbus_host::{Definition, Settings};
use orbus_msg::c::{Placed, in_struct};
use orbus_msg::{Field, Struct, Type};
use std::ops::Range;

/// How far this target aligns a scalar in a struct.
pub const MOST_ALIGNMENT: usize = align_of::<u64>();
/// A message has 256 fields, and may need two for a timestamp and the rest.
const MOST_FIELDS: usize = 254;

/// What the compiler tells of a struct.
pub struct Shape {
    pub size: usize,
    pub alignment: usize,
    /// For each byte, whether it is padding. Not every compiler tells.
    pub padding: Option<Vec<bool>>,
}

pub struct Topic {
    pub name: String,
    schema: Vec<u8>,
    pub settings: Settings,
    pub layout: Layout,
    /// For `sensor_accel_uncal` and its like, whose `layout` is that of the calibrated struct.
    with_biases: Option<Layout>,
}

/// The C struct of a message. What follows the rest is a timestamp that the publisher's struct lacks.
pub fn structure_of(schema: Schema) -> Struct {
    let mut layout = Struct::of("", schema.root());
    let end = layout.fields.iter().position(|field| field.name == REST).map_or(usize::MAX, |rest| rest + 1);
    layout.fields.truncate(end);
    layout
}

impl Shape {
    /// Drops the fields that do not fit.
    fn fit(&self, layout: &mut Struct) -> Placed {
        layout.fields.truncate(MOST_FIELDS);
        loop {
            let placed = in_struct(layout, self.alignment.min(MOST_ALIGNMENT));
            if placed.members.last().is_none_or(|last| last.offset + last.size() <= self.size) {
                return placed;
            }
            layout.fields.pop();
        }
    }

    /// All bytes outside the members, unless they are only padding.
    fn rest(&self, placed: &Placed) -> Vec<Range<usize>> {
        let ends = [0].into_iter().chain(placed.members.iter().map(|member| member.offset + member.size()));
        let starts = placed.members.iter().map(|member| member.offset).chain([self.size]);
        let gaps: Vec<_> = ends.zip(starts).map(|(end, start)| end..start).filter(|gap| !gap.is_empty()).collect();
        let is_padding = |byte: usize| match &self.padding {
            Some(padding) => padding[byte],
            None => byte < placed.size.next_multiple_of(self.alignment),
        };
        if gaps.iter().cloned().flatten().all(is_padding) { Vec::new() } else { gaps }
    }
}

impl Topic {
    /// For `ORB_DEFINE`. uORB needs no format to deliver, so a faulty one is used as far as it goes.
    pub fn from_format(name: &str, format: &str, shape: &Shape) -> Result<Self> {
        let format = Format::parse(format);
        let mut message = format.layout();
        let (described, placed) = (message.fields.len(), shape.fit(&mut message));
        if message.fields.len() < described {
            let fitting = message.fields.len();
            warn(format_args!(
                "the format of `{name}` has {described} fields, of which only {fitting} fit its struct of {} bytes \
                 and a message; note that a float is `%hf`",
                shape.size
            ));
        } else if !format.is_understood() {
            warn(format_args!("the format of `{name}` is not understood from `{}` on", format.tail.escape_debug()));
        }
        let rest = shape.rest(&placed);
        message.fields.retain(|field| !field.name.starts_with("_padding"));
        if !rest.is_empty() {
            message.fields.push(Field::new(REST, Type::Scalar(Scalar::U8), Some(rest.iter().map(Range::len).sum())));
        }
        let message = with_timestamp(message);
        let schema = message.schema();
        let schema = schema.map_err(|cause| Failure::invalid(format!("the format of `{name}` is no type: {cause}")))?;
        let layout = Layout::new(&placed.members, &rest, shape.size, &message);
        Ok(Self { name: name.into(), schema, settings: Settings::DEFAULT, layout, with_biases: None })
    }

    /// For a generated struct.
    pub fn from_definition(definition: Definition, size: usize, has_biases: bool) -> Result<Self> {
        let Definition { name, schema, settings, .. } = definition;
        let parsed = Schema::parse(schema);
        let parsed =
            parsed.map_err(|cause| Failure::invalid(format!("the schema of `{name}` is not valid: {cause}")))?;
        let (message, mut structure) = (Struct::of("", parsed.root()), structure_of(parsed));
        let layout_of = |structure: &Struct| {
            let Placed { members, size, .. } = in_struct(structure, MOST_ALIGNMENT);
            Layout::new(&members, &[], size, &message)
        };
        let mut layout = layout_of(&structure);
        if layout.size != size {
            let cause = format!("the struct of `{name}` has {size} bytes, where its fields take {}", layout.size);
            return Err(Failure::invalid(cause));
        }
        structure.fields.retain(|field| !field.name.ends_with("_bias"));
        let with_biases = has_biases.then(|| std::mem::replace(&mut layout, layout_of(&structure)));
        Ok(Self { name: name.into(), schema: schema.into(), settings, layout, with_biases })
    }

    pub fn definition(&self, instance: u8) -> Definition<'_> {
        Definition { instance, settings: self.settings, ..Definition::new(&self.name, &self.schema) }
    }

    /// The layout of the structs in `len` bytes. Where these are a whole number of either, `has_biases` decides.
    #[inline]
    pub fn layout_for(&self, len: usize, has_biases: bool) -> &Layout {
        let is_whole = |layout: &Layout| len.is_multiple_of(layout.size);
        let longer = self.with_biases.as_ref();
        longer.filter(|longer| has_biases || (is_whole(longer) && !is_whole(&self.layout))).unwrap_or(&self.layout)
    }

    #[cold]
    pub fn wrong_size(&self, len: usize) -> Failure {
        Failure::invalid(format!("the struct of `{}` has {} bytes, not {len}", self.name, self.layout.size))
    }
}

#[cfg(test)]
mod tests;
