//! Frames on a byte stream: `0x00`, COBS(body, then its CRC-32C in little-endian order), `0x00`.
//!
//! The leading zero ends whatever came before, so text that firmware prints between frames costs
//! no frame.

use cobs::{DecodeResult, DecoderState};
use crc::{CRC_32_ISCSI, Crc, Table};

/// The bytes of checksum that follow a frame's body.
const CRC_LEN: usize = 4;

/// Where [`encode_in_place`] takes a body from: after a delimiter and a COBS code.
pub const BODY_START: usize = 2;

const DELIMITER: u8 = 0;
/// The most bytes that one COBS code covers.
const LONGEST_RUN: usize = 254;

// A static, so that flash holds one copy of the 1 KiB table.
static CRC_32C: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

static WIDE_CRC_32C: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISCSI);

/// Whether so many bytes are worth a table of 16 KiB and `memmove`, for which firmware has no flash.
const fn is_bulk(len: usize) -> bool {
    cfg!(not(target_os = "none")) && len > 2 * LONGEST_RUN
}

/// The checksum of any body followed by its own checksum.
const CRC_OF_INTACT_FRAME: u32 = CRC_32_ISCSI.residue ^ CRC_32_ISCSI.xorout;

/// The most bytes that a body of this length takes on the wire, with both delimiters.
pub const fn encoded_len(body_len: usize) -> usize {
    let checked_len = body_len.saturating_add(CRC_LEN);
    checked_len.saturating_add(cobs::max_encoding_overhead(checked_len) + 2)
}

/// Writes `body` to `out` as a frame and returns its length, or `None` if `out` is too small.
///
/// [`encoded_len`] bytes are always enough.
pub fn encode(body: &[u8], out: &mut [u8]) -> Option<usize> {
    out.get_mut(BODY_START..)?.get_mut(..body.len())?.copy_from_slice(body);
    encode_in_place(out, body.len())
}

/// As [`encode`], for a body that lies in `frame` from [`BODY_START`] on.
pub fn encode_in_place(frame: &mut [u8], body_len: usize) -> Option<usize> {
    let (body, rest) = frame.get_mut(BODY_START..)?.split_at_mut_checked(body_len)?;
    *rest.first_chunk_mut()? = checksum(body).to_le_bytes();
    *frame.first_mut()? = DELIMITER;
    // COBS replaces each zero with the distance to the next. `cobs` cannot do that in place, nor by words.
    let (mut code_at, mut end) = (BODY_START - 1, BODY_START + body_len + CRC_LEN);
    while code_at < end {
        let (code, after) = frame.get_mut(code_at..end)?.split_first_mut()?;
        let run = len_before_zero(after.get(..LONGEST_RUN).unwrap_or(after));
        *code = run as u8 + 1;
        code_at += run + 1;
        if run == LONGEST_RUN && code_at < end {
            // No zero is there for the next code to replace.
            end += 1;
            let rest = frame.get_mut(code_at..end)?;
            if is_bulk(rest.len()) {
                rest.copy_within(..rest.len() - 1, 1);
            } else {
                rest.iter_mut().fold(0, |carried, byte| core::mem::replace(byte, carried));
            }
        }
    }
    *frame.get_mut(end)? = DELIMITER;
    Some(end + 1)
}

/// As `CRC_32C.checksum`, but it loads words, which saves a third of the instructions.
fn checksum(bytes: &[u8]) -> u32 {
    if is_bulk(bytes.len()) {
        return WIDE_CRC_32C.checksum(bytes);
    }
    let [table] = CRC_32C.table();
    let shift_byte = |crc: u32| table[usize::from(crc as u8)] ^ crc >> 8;
    let shift_word = |crc| shift_byte(shift_byte(shift_byte(shift_byte(crc))));
    let (words, rest) = bytes.as_chunks();
    let crc = words.iter().fold(CRC_32_ISCSI.init, |crc, word| shift_word(crc ^ u32::from_le_bytes(*word)));
    rest.iter().fold(crc, |crc, &byte| shift_byte(crc ^ u32::from(byte))) ^ CRC_32_ISCSI.xorout
}

fn len_before_zero(bytes: &[u8]) -> usize {
    const ONES: u32 = 0x0101_0101;
    let has_zero = |word: u32| word.wrapping_sub(ONES) & !word & ONES << 7 != 0;
    let skipped = 4 * bytes.as_chunks().0.iter().take_while(|word| !has_zero(u32::from_ne_bytes(**word))).count();
    skipped + bytes.iter().skip(skipped).take_while(|byte| **byte != 0).count()
}

/// What a [`Decoder`] found between two delimiters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chunk<'a> {
    /// The body of a frame whose checksum is right.
    Frame(&'a [u8]),
    /// Not a frame, but printable UTF-8, which may hold tabs, line ends and ANSI escapes.
    /// Text that outgrows the buffer comes in several chunks, split between characters.
    Text(&'a [u8]),
    /// This many bytes were damaged, or too long for the buffer.
    Noise(usize),
}

/// Splits a byte stream into frames, text and noise, however its reads are cut.
#[derive(Debug)]
pub struct Decoder<B> {
    buffer: B,
    progress: Progress,
}

impl<B> Decoder<B> {
    /// Makes a decoder over `buffer`, which needs [`encoded_len`] bytes for the longest body.
    pub const fn new(buffer: B) -> Self {
        Self { buffer, progress: Progress::START }
    }

    /// Forgets the bytes fed since the last chunk, as when a port is reopened.
    pub fn reset(&mut self) {
        self.progress = Progress::START;
    }
}

impl<B: AsMut<[u8]> + AsRef<[u8]>> Decoder<B> {
    /// Consumes `input` up to the end of the next chunk, or all of it if none ends there.
    ///
    /// Returns the bytes consumed and the chunk. Call it again with the rest of the input.
    pub fn feed(&mut self, input: &[u8]) -> (usize, Option<Chunk<'_>>) {
        self.progress.feed(self.buffer.as_mut(), input)
    }
}

/// The decoder apart from its storage, so that its code is not repeated for each kind of buffer.
#[derive(Debug)]
struct Progress {
    /// The bytes of the current chunk so far. Those beyond the buffer are only counted.
    len: usize,
    /// The bytes at the front of the buffer that the last call handed out as text.
    delivered: usize,
}

impl Progress {
    const START: Self = Self { len: 0, delivered: 0 };

    fn feed<'a>(&mut self, buffer: &'a mut [u8], input: &[u8]) -> (usize, Option<Chunk<'a>>) {
        self.drop_delivered(buffer);
        for (index, &byte) in input.iter().enumerate() {
            if byte == DELIMITER {
                let len = core::mem::take(&mut self.len);
                if len > 0 {
                    let chunk = buffer.get_mut(..len).map_or(Chunk::Noise(len), classify);
                    return (index + 1, Some(chunk));
                }
                continue;
            }
            if let Some(slot) = buffer.get_mut(self.len) {
                *slot = byte;
            }
            self.len = self.len.saturating_add(1);
            // A frame never fills the buffer, whose size allows for delimiters that are not stored.
            if self.len == buffer.len()
                && let Some(text_len @ 1..) = whole_characters_len(buffer)
            {
                self.delivered = text_len;
                return (index + 1, buffer.get(..text_len).map(Chunk::Text));
            }
        }
        (input.len(), None)
    }

    /// Keeps only the start of a character that the end of the buffer cut short.
    fn drop_delivered(&mut self, buffer: &mut [u8]) {
        let delivered = core::mem::take(&mut self.delivered);
        if let Some((front, kept)) = buffer.split_at_mut_checked(delivered) {
            // At most three bytes move, which is not worth linking `memmove` for.
            front.iter_mut().zip(kept).for_each(|(to, from)| *to = *from);
            self.len -= delivered;
        }
    }
}

fn classify(stuffed: &mut [u8]) -> Chunk<'_> {
    let len = stuffed.len();
    // Decoding in place would spoil text, and a frame can happen to be printable.
    if whole_characters_len(stuffed) == Some(len) && !has_valid_crc(stuffed) {
        return Chunk::Text(stuffed);
    }
    decode_in_place(stuffed).map_or(Chunk::Noise(len), Chunk::Frame)
}

fn decode_in_place(stuffed: &mut [u8]) -> Option<&[u8]> {
    let len = cobs::decode_in_place(stuffed).ok()?;
    let (body, crc) = stuffed.get(..len)?.split_last_chunk::<CRC_LEN>()?;
    (checksum(body) == u32::from_le_bytes(*crc)).then_some(body)
}

/// Slower than [`decode_in_place`], but leaves the bytes as they are.
fn has_valid_crc(stuffed: &[u8]) -> bool {
    let mut cobs = DecoderState::Idle;
    let mut digest = CRC_32C.digest();
    for &byte in stuffed {
        if let Ok(DecodeResult::DataContinue(decoded)) = cobs.feed(byte) {
            digest.update(&[decoded]);
        }
    }
    digest.finalize() == CRC_OF_INTACT_FRAME
}

/// If `bytes` is printable text, its length without an unfinished last character.
fn whole_characters_len(bytes: &[u8]) -> Option<usize> {
    const ESCAPE: u8 = 0x1b;
    let is_printable = |byte: &u8| !byte.is_ascii_control() || matches!(*byte, b'\t' | b'\n' | b'\r' | ESCAPE);
    if !bytes.iter().all(is_printable) {
        return None;
    }
    match core::str::from_utf8(bytes) {
        Ok(text) => Some(text.len()),
        Err(error) => error.error_len().is_none().then_some(error.valid_up_to()),
    }
}
