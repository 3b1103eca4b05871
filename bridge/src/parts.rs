//! Splits a message that is too long for a frame, and joins it again.
//!
//! One short and one long message can be on their way at a time, so that a short one never waits for a long one.

use crate::delivery::Frames;
use crate::resources::{Resources, ensure};
use orbus_core::Capacity;
use orbus_core::schema::MAX_SAMPLE;
use orbus_protocol::body::Writer;
use orbus_protocol::message::{Message, Part};

/// More than any message takes beside its sample or schema.
pub const MESSAGE_ROOM: usize = 224;
/// The most that a `Part` takes beside its bytes.
const PART_ROOM: usize = 10;

/// The most bytes of sample or schema in a short message.
const SHORT: usize = 2048;

/// The lane for a message with this many bytes of sample or schema.
pub fn lane_for(len: usize) -> usize {
    (len > SHORT).into()
}

/// Whose message is being split. It sends nothing else meanwhile, so that its messages keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    Reach,
    Offer(u16),
    Stream(u16),
}

#[derive(Default)]
pub struct Splitter<B> {
    pub buffer: B,
    pub sender: Option<Sender>,
    /// Its lowest bit is the lane.
    id: u8,
    total: usize,
    part_len: usize,
    pub next_part: usize,
    /// The frames with the parts since the last rewind.
    pub frames: Frames,
}

impl<B: AsRef<[u8]> + Default> Splitter<B> {
    pub fn lanes() -> [Self; 2] {
        [0, 1].map(|id| Self { id, ..Self::default() })
    }

    /// Begins to send the first `total` bytes of the buffer.
    pub fn begin(&mut self, sender: Sender, total: usize, frame_room: usize) {
        (self.sender, self.id, self.total) = (Some(sender), self.id.wrapping_add(2), total);
        (self.part_len, self.next_part, self.frames) =
            (frame_room.saturating_sub(PART_ROOM).max(1), 0, Frames::default());
    }

    pub fn has_parts(&self) -> bool {
        self.sender.is_some() && self.next_part * self.part_len < self.total
    }

    /// Adds the next part, if it fits. A frame takes one at most, so that frames count parts.
    pub fn send(&mut self, writer: &mut Writer, limit: usize, frame: u32) -> bool {
        let offset = self.next_part * self.part_len;
        let bytes = self.buffer.as_ref().get(offset..self.total.min(offset + self.part_len)).unwrap_or_default();
        let part = Part { id: self.id, total: self.total as u32, offset: offset as u32, bytes };
        let is_sent = self.has_parts() && !self.frames.contains(frame) && writer.push(&Message::Part(part), limit);
        if is_sent {
            self.next_part += 1;
            self.frames.add(frame);
        }
        is_sent
    }

    pub fn handle_ack(&mut self, lost: Frames, first_unresolved: u32) {
        let wasted = self.frames.count_from_first_of(lost) as usize;
        if wasted > 0 {
            (self.next_part, self.frames) = (self.next_part.saturating_sub(wasted), Frames::default());
        } else if !self.has_parts() && self.frames.are_resolved(first_unresolved) {
            self.sender = None;
        }
    }
}

#[derive(Default)]
pub struct Joiner<B> {
    pub buffer: B,
    id: u8,
    total: usize,
    len: usize,
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> Joiner<B> {
    pub fn reset(&mut self) {
        (self.total, self.len) = (0, 0);
    }

    /// Returns the message's length once it is whole in the buffer.
    pub fn add(&mut self, part: Part, resources: &mut impl Resources<Buffer = B>) -> Result<Option<usize>, Capacity> {
        let total = part.total as usize;
        if part.offset == 0 && total <= MAX_SAMPLE + MESSAGE_ROOM {
            self.reset();
            ensure(resources, &mut self.buffer, total)?;
            (self.id, self.total) = (part.id, total);
        }
        let end = self.len + part.bytes.len();
        let is_next = (part.id, total, part.offset as usize) == (self.id, self.total, self.len) && end <= total;
        let Some(room) = self.buffer.as_mut().get_mut(self.len..end).filter(|_| is_next) else { return Ok(None) };
        room.copy_from_slice(part.bytes);
        self.len = end;
        if end < total {
            return Ok(None);
        }
        self.reset();
        Ok(Some(total))
    }
}
