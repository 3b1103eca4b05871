//! The version of a bus's files. Any change to what is in them needs a new one.

use orbus_core::platform::AtomicWord;
use std::os::fd::OwnedFd;

const VERSION: u8 = 1;
const WORD: u8 = size_of::<AtomicWord>() as u8;

/// The first bytes of every file in every version: `orb`, and then the size of a word above the version.
pub const MAGIC: u32 = u32::from_le_bytes([b'o', b'r', b'b', WORD << 4 | VERSION]);

#[derive(Debug, thiserror::Error)]
pub enum OtherLayout {
    #[error(
        "the bus has version {0} of the layout, and this program version {VERSION} \
         (update the older side, then stop the bus's programs and remove its folder)"
    )]
    Version(u8),
    #[error("a {0}-bit program has made the bus, and this one cannot share it (build all of them for one word size)")]
    Word(u8),
}

/// Fails for a file of another layout, whose size means nothing. One that is damaged is left to its reader.
pub fn check(file: OwnedFd) -> Result<(), OtherLayout> {
    let mut magic = [0; 4];
    match (rustix::io::pread(file, &mut magic, 0), magic) {
        (Ok(4), [b'o', b'r', b'b', mark]) if mark & 15 != VERSION => Err(OtherLayout::Version(mark & 15)),
        (Ok(4), [b'o', b'r', b'b', mark]) if mark >> 4 != WORD => Err(OtherLayout::Word(8 * (mark >> 4))),
        _ => Ok(()),
    }
}
