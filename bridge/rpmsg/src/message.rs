//! What a buffer holds.

use crate::memory::Words;
use crate::{Error, Hooks};

/// The size of Linux's buffers, and of a [`Host`](crate::Host)'s.
pub(crate) const BUFFER_LEN: usize = 512;
const HEADER_LEN: usize = 16;
/// The longest payload that Linux and a [`Host`](crate::Host) carry.
pub const MAX_PAYLOAD: usize = BUFFER_LEN - HEADER_LEN;
/// The address to which announcements go.
pub const NAME_SERVICE: u32 = 53;
/// Stands for an address that is not chosen yet.
pub(crate) const ANY: u32 = u32::MAX;
const NAME_LEN: usize = 32;

/// One message. Each core has addresses of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// The sender's address.
    pub source: u32,
    /// The receiver's address.
    pub destination: u32,
    /// Its bytes, which may be none.
    pub payload: &'a [u8],
}

impl<'a> Message<'a> {
    /// Returns how many bytes of `buffer` it has filled.
    pub(crate) fn write(self, hooks: &mut impl Hooks, buffer: Words) -> Result<u32, Error> {
        let room = buffer.byte_len().checked_sub(HEADER_LEN).ok_or(Error::Corrupt)?.min(u16::MAX.into());
        let len = self.payload.len();
        if len > room {
            return Err(Error::TooLong { len, room });
        }
        buffer.store(hooks, 0, [self.source, self.destination, 0, len as u32]);
        buffer.skip(HEADER_LEN / 4).write(hooks, self.payload);
        Ok((HEADER_LEN + len) as u32)
    }

    /// OpenAMP and rpmsg-lite give the whole buffer as `filled`, and keep private data in the reserved word.
    pub(crate) fn read(hooks: &mut impl Hooks, buffer: Words, filled: u32, into: &'a mut [u8]) -> Result<Self, Error> {
        let [source, destination, _reserved, len_and_flags] = buffer.load(hooks, 0);
        let (len, room) = (usize::from(len_and_flags as u16), into.len());
        if !(HEADER_LEN + len..=buffer.byte_len()).contains(&(filled as usize)) {
            return Err(Error::Corrupt);
        }
        let payload = into.get_mut(..len).ok_or(Error::TooLong { len, room })?;
        buffer.skip(HEADER_LEN / 4).read(hooks, payload);
        Ok(Self { source, destination, payload })
    }
}

/// A message of the name service: a channel has come or gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Announcement<'a> {
    /// The channel's name, of which 31 bytes count.
    pub name: &'a [u8],
    /// Its address on the announcing core.
    pub address: u32,
    /// Whether it has gone.
    pub is_withdrawn: bool,
}

impl<'a> Announcement<'a> {
    /// The announcement in `message`, if it is one.
    pub fn parse(message: Message<'a>) -> Option<Self> {
        let (name, rest) = message.payload.split_first_chunk::<NAME_LEN>()?;
        let (address, flags) = rest.split_first_chunk()?;
        let flags = u32::from_le_bytes(flags.try_into().ok()?);
        (message.destination == NAME_SERVICE).then_some(Self {
            name: significant(name),
            address: u32::from_le_bytes(*address),
            is_withdrawn: flags & 1 != 0,
        })
    }

    /// The payload to send to [`NAME_SERVICE`].
    pub fn to_bytes(self) -> [u8; NAME_LEN + 8] {
        let mut bytes = [0; NAME_LEN + 8];
        let numbers = [self.address, self.is_withdrawn.into()].map(u32::to_le_bytes);
        bytes.iter_mut().zip(significant(self.name)).for_each(|(to, from)| *to = *from);
        bytes[NAME_LEN..].copy_from_slice(numbers.as_flattened());
        bytes
    }
}

/// The part of a name that Linux keeps.
pub(crate) fn significant(name: &[u8]) -> &[u8] {
    let name = name.get(..NAME_LEN - 1).unwrap_or(name);
    name.split(|byte| *byte == 0).next().unwrap_or(name)
}
