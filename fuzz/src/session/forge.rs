//! Changes single fields of a real message, so that the rest still fits the session.

use arbitrary::Arbitrary;
use orbus_protocol::message::{Message, Part};
use postcard::ser_flavors::Flavor;

pub const TAGS: usize = 14;
const NAMES: [&str; 10] = ["", "linux", "hub", "board", "imu", "mode", "hub/imu", "board/motor", "linux/mode", "_link"];

/// A message of some kind, with edits.
#[derive(Arbitrary, Debug)]
pub struct Forgery<'a> {
    tag: u8,
    edits: Vec<(u8, Edit<'a>)>,
}

#[derive(Arbitrary, Debug)]
enum Edit<'a> {
    Add(i8),
    Set(u64),
    /// Near a power of two, where arithmetic overflows.
    Edge {
        bit: u8,
        offset: i8,
    },
    /// Replaces a length and the text that follows it.
    Name(u8),
    /// Replaces this field and all after it with a length and bytes, as most messages end.
    Tail(&'a [u8]),
    /// The same without a length.
    Raw(&'a [u8]),
}

/// Postcard writes each field with a call of its own, which shows where the fields are.
#[derive(Clone, Default)]
pub struct Fields(Vec<Field>);

#[derive(Clone)]
enum Field {
    Byte(u8),
    /// Mostly a varint.
    Bytes(Vec<u8>),
}

impl Flavor for Fields {
    type Output = Self;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(Field::Byte(byte));
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.push(Field::Bytes(bytes.into()));
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Self> {
        Ok(self)
    }
}

impl Field {
    fn varint(value: u64) -> Self {
        Self::Bytes(postcard::to_extend(&value, Vec::new()).unwrap())
    }

    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Byte(byte) => std::slice::from_ref(byte),
            Self::Bytes(bytes) => bytes,
        }
    }

    fn change(&mut self, change: impl FnOnce(u64) -> u64) {
        *self = match self {
            Self::Byte(byte) => Self::Byte(change((*byte).into()) as u8),
            Self::Bytes(bytes) => Self::varint(change(postcard::from_bytes(bytes).unwrap_or(0))),
        }
    }
}

impl Forgery<'_> {
    pub fn tag(&self) -> usize {
        usize::from(self.tag) % TAGS
    }

    /// The bytes of `model` after the edits.
    pub fn apply(&self, model: &Message) -> Vec<u8> {
        let Fields(mut fields) = postcard::serialize_with_flavor(model, Fields::default()).unwrap();
        for (place, edit) in &self.edits {
            let place = usize::from(*place) % fields.len();
            let mut replace = |count: usize, length: Option<usize>, bytes: &[u8]| {
                let new = length.map(|len| Field::varint(len as u64)).into_iter().chain([Field::Bytes(bytes.into())]);
                fields.splice(place..place.saturating_add(count).min(fields.len()), new);
            };
            match *edit {
                Edit::Add(step) => fields[place].change(|value| value.wrapping_add_signed(step.into())),
                Edit::Set(value) => fields[place].change(|_| value),
                Edit::Edge { bit, offset } => {
                    let power = 1u64.checked_shl(u32::from(bit) % 65).unwrap_or(0);
                    fields[place].change(|_| power.wrapping_add_signed(offset.into()));
                }
                Edit::Name(number) => {
                    let name = NAMES[usize::from(number) % NAMES.len()];
                    replace(2, Some(name.len()), name.as_bytes());
                }
                Edit::Tail(bytes) => replace(usize::MAX, Some(bytes.len()), bytes),
                Edit::Raw(bytes) => replace(usize::MAX, None, bytes),
            }
        }
        fields.iter().flat_map(Field::as_bytes).copied().collect()
    }
}

pub fn encode(message: &Message) -> Vec<u8> {
    postcard::to_extend(message, Vec::new()).unwrap()
}

pub fn tag_of(message: &Message) -> usize {
    match message {
        Message::Hello(_) => 0,
        Message::Probe(_) => 1,
        Message::Ack(_) => 2,
        Message::Poll => 3,
        Message::Reach(_) => 4,
        Message::Offer(_) => 5,
        Message::Status(..) => 6,
        Message::Want(_) => 7,
        Message::Data(_) => 8,
        Message::Lone { .. } => 9,
        Message::Marked(..) => 10,
        Message::Part(_) => 11,
        Message::Request(_) => 12,
        Message::Reply(_) => 13,
    }
}

/// A message's bytes as `Part`s.
pub fn split(message: &[u8], part_len: usize) -> impl Iterator<Item = Vec<u8>> {
    message.chunks(part_len).enumerate().map(move |(index, bytes)| {
        encode(&Message::Part(Part { id: 0, total: message.len() as u32, offset: (index * part_len) as u32, bytes }))
    })
}
