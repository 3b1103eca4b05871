//! A frame's body: three bytes of header, and then messages.

use crate::codec::{Input, Wire};
use crate::message::{Data, Message, VERSION};

/// The bytes before a body's messages.
pub const HEADER_LEN: usize = 3;
/// The longest body that every node takes. A request and its reply fit in it.
pub const MIN_BODY: usize = 320;
/// Frames are numbered modulo this.
pub const NUMBERS: u8 = 128;
/// A header's time counts this many microseconds.
pub const TICK: u64 = 64;

/// What every body begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Whether this frame takes a number, and so is acknowledged.
    pub is_numbered: bool,
    /// Its number, or else the one that the next numbered frame will have.
    pub number: u8,
    /// The sender's clock in [`TICK`]s, wrapped.
    pub ticks: u16,
}

impl Header {
    /// Splits a body into its header and its messages.
    pub fn split(body: &[u8]) -> Option<(Self, Messages<'_>)> {
        let (&[first, low, high], rest) = body.split_first_chunk()?;
        let ticks = u16::from_le_bytes([low, high]);
        Some((Self { is_numbered: first >= NUMBERS, number: first % NUMBERS, ticks }, Messages(rest)))
    }

    /// Its bytes.
    pub fn to_bytes(self) -> [u8; HEADER_LEN] {
        let [low, high] = self.ticks.to_le_bytes();
        [u8::from(self.is_numbered) * NUMBERS + self.number % NUMBERS, low, high]
    }

    /// The sender's time, rounded down to a tick, given an estimate that is within two seconds.
    pub fn time_near(self, estimate: u64) -> u64 {
        let near = estimate / TICK;
        near.wrapping_add_signed(i64::from(self.ticks.wrapping_sub(near as u16) as i16)).wrapping_mul(TICK)
    }
}

/// Why a message could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Unreadable {
    /// It is the `Hello` of this other version.
    #[error("the peer speaks version {0} of the protocol, and this node version {VERSION}")]
    Version(u8),
    /// It is no message of this version.
    #[error("a message is malformed")]
    Malformed,
}

/// Reads messages, and stops after the first that is unreadable.
#[derive(Clone, Copy, Debug)]
pub struct Messages<'a>(pub &'a [u8]);

impl<'a> Iterator for Messages<'a> {
    type Item = Result<Message<'a>, Unreadable>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut input = Input(Some(core::mem::take(&mut self.0)).filter(|bytes| !bytes.is_empty()));
        let mut after_tag = input.0?;
        // A varint may be padded, so a tag of 0 is not always one byte.
        if let (Some(0), &[version, ..]) = (u32::take_from(&mut after_tag), after_tag)
            && version != VERSION
        {
            return Some(Err(Unreadable::Version(version)));
        }
        let message = read_message(&mut input);
        Some(match (&message, input.0) {
            (_, None) => Err(Unreadable::Malformed),
            (&Message::Lone { channel, turn }, Some(rows)) => Ok(Message::Data(Data { channel, turn, count: 1, rows })),
            (_, Some(rest)) => {
                self.0 = rest;
                Ok(message)
            }
        })
    }
}

/// Out of line, its fields are written once, and not copied one by one.
#[inline(never)]
fn read_message<'a>(input: &mut Input<'a>) -> Message<'a> {
    Message::read(input)
}

/// Writes messages one after the other.
#[derive(Debug)]
pub struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
    /// If the last message is one plain sample: where it starts, where its row starts, its channel and its turn.
    lone: Option<(usize, usize, u16, u8)>,
}

/// Moves all after the first `gap` bytes to the front. `copy_within` would link 1.5 KB of `memmove`.
#[inline(never)]
fn close_gap(mut bytes: &mut [u8], gap: usize) {
    const STEP: usize = 8;
    if gap == 0 {
        return;
    }
    while let Some(&chunk) = bytes.get(gap..).and_then(<[u8]>::first_chunk::<STEP>)
        && let Some((front, rest)) = core::mem::take(&mut bytes).split_first_chunk_mut()
    {
        (*front, bytes) = (chunk, rest);
    }
    while let Some(&byte) = bytes.get(gap)
        && let Some(front) = bytes.split_off_first_mut()
    {
        *front = byte;
    }
}

impl<'a> Writer<'a> {
    /// Writes from the start of `buffer`.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0, lone: None }
    }

    /// How many bytes are written.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing is written.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn room(&mut self, limit: usize) -> &mut [u8] {
        let end = limit.min(self.buffer.len());
        self.buffer.get_mut(self.len..end).unwrap_or_default()
    }

    /// Adds a message, unless the total would then be over `limit` bytes.
    pub fn push(&mut self, message: &Message, limit: usize) -> bool {
        let Some(len) = message.encode(self.room(limit)) else { return false };
        (self.len, self.lone) = (self.len + len, None);
        true
    }

    /// Adds a message whose last field is empty bytes, and has `fill` write those bytes in place.
    ///
    /// `fill` returns their length. `Err(None)` means that not even the message fits in `limit`.
    pub fn push_with<E>(
        &mut self,
        message: &Message,
        limit: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<(), Option<E>> {
        let room = self.room(limit);
        let head = message.encode(room).and_then(|len| len.checked_sub(1)).ok_or(None)?;
        // As many bytes as the longest length that fits would take, so that a full batch need not be moved.
        let start = head + if room.len() <= 1 << 14 { 2 } else { 3 };
        let len = fill(room.get_mut(start..).ok_or(None)?)?.min(room.len() - start);
        let length = (len as u32).encode(room.get_mut(head..start).ok_or(None)?).ok_or(None)?;
        close_gap(room.get_mut(head + length..start + len).ok_or(None)?, start - head - length);
        self.lone = match message {
            Message::Data(data) if data.count == 1 => {
                Some((self.len, self.len + head + length, data.channel, data.turn))
            }
            _ => None,
        };
        self.len += head + length + len;
        Ok(())
    }

    /// Shortens the last message if it can, and returns the total length.
    pub fn finish(self) -> usize {
        let Some((start, row, channel, turn)) = self.lone else { return self.len };
        let head = self.buffer.get_mut(start..row).and_then(|room| Message::Lone { channel, turn }.encode(room));
        let Some(head) = head else { return self.len };
        close_gap(self.buffer.get_mut(start + head..self.len).unwrap_or_default(), row - start - head);
        start + head + self.len - row
    }
}
