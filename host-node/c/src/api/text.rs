//! Prints and reads a struct by its format, which NuttX's `printf` does and Linux's cannot.

use super::boundary::{bytes, bytes_mut, call, given, status, text};
use crate::failure::{Failure, Result};
use crate::format::{Conversion, Format};
use crate::standard::STANDARD;
use crate::topic::MOST_ALIGNMENT;
use libc::{FILE, c_char, c_int};
use orbus_host::schema::Scalar;
use orbus_msg::c::in_struct;
use std::ffi::{CStr, CString};
use std::ops::Range;
use std::ptr::NonNull;

/// Where each conversion's bytes are in the struct, and where the last ones end.
fn places(format: &Format) -> (Vec<Range<usize>>, usize) {
    let members = in_struct(&format.layout(), MOST_ALIGNMENT).members;
    let mut bytes = members.iter().flat_map(|member| member.offset..member.offset + member.size());
    let place = |conversion: &Conversion| {
        let size = conversion.scalar.size() * conversion.length.unwrap_or(1);
        bytes.nth(size - 1).map_or(0..0, |last| last + 1 - size..last + 1)
    };
    let places: Vec<_> = format.conversions.iter().map(place).collect();
    let end = places.last().map_or(0, |place| place.end);
    (places, end)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_format_with_biases(format: *const c_char) -> *const c_char {
    // SAFETY: it is null or C text.
    let given = (!format.is_null()).then(|| unsafe { CStr::from_ptr(format) });
    let longer = STANDARD.iter().filter(|meta| meta.format() == given).find_map(|meta| meta.with_biases?.format());
    longer.map_or(format, CStr::as_ptr)
}

/// Returns what `fprintf` does.
fn print(stream: NonNull<FILE>, Conversion { text, style, letter, scalar, .. }: &Conversion, value: &[u8]) -> c_int {
    let (stream, with) = (stream.as_ptr(), |end: &str| CString::new(format!("{text}%{end}")).unwrap_or_default());
    let word = u64::from_le_bytes(std::array::from_fn(|at| value.get(at).copied().unwrap_or(0)));
    let unused_bits = 64 - 8 * scalar.size();
    // SAFETY: the stream is open, and each format has one conversion, which fits its arguments.
    unsafe {
        let float = |number: f64| libc::fprintf(stream, with(&format!("{style}{letter}")).as_ptr(), number);
        let integer = |letter, number: u64| libc::fprintf(stream, with(&format!("{style}ll{letter}")).as_ptr(), number);
        match (scalar, letter) {
            (Scalar::Char, _) => libc::fprintf(stream, with(".*s").as_ptr(), value.len() as c_int, value.as_ptr()),
            (Scalar::F32, _) => float(f32::from_bits(word as u32).into()),
            (Scalar::F64, _) => float(f64::from_bits(word)),
            (Scalar::Bool, _) => integer('u', word),
            (_, 'd' | 'i') => integer('d', ((word << unused_bits) as i64 >> unused_bits) as u64),
            _ => integer(*letter, word),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_fprintf_within(
    stream: Option<NonNull<FILE>>,
    format: *const c_char,
    data: *const u8,
    room: usize,
) -> c_int {
    call(|| {
        // SAFETY: it is C text.
        let (stream, format) = (given(stream, "stream")?, unsafe { text(format, "format") }?);
        let format = Format::parse(&format);
        let (places, size) = places(&format);
        if size > room {
            return Err(Failure::invalid(format!("the format describes {size} bytes, and the struct has {room}")));
        }
        // SAFETY: it is the struct that the format describes.
        let data = unsafe { bytes(data, size, "data") }?;
        let tail = CString::new(format.tail.replace("%%", "%")).unwrap_or_default();
        let counts =
            format.conversions.iter().zip(places).map(|(conversion, place)| print(stream, conversion, &data[place]));
        // SAFETY: the stream is open, and the argument is C text.
        let tail = std::iter::once_with(|| unsafe { libc::fprintf(stream.as_ptr(), c"%s".as_ptr(), tail.as_ptr()) });
        counts
            .chain(tail)
            .map(|count| if count < 0 { Err(std::io::Error::last_os_error().into()) } else { Ok(count) })
            .sum()
    })
}

fn scan(Conversion { letter, scalar, .. }: &Conversion, word: &str, value: &mut [u8]) -> Option<()> {
    let bytes = match (scalar, letter) {
        (Scalar::Char, _) => Some(word.as_bytes().to_vec()).filter(|bytes| bytes.len() <= value.len())?,
        (Scalar::F32, _) => word.parse::<f32>().ok()?.to_le_bytes().into(),
        (Scalar::F64, _) => word.parse::<f64>().ok()?.to_le_bytes().into(),
        _ => {
            let bits = if *scalar == Scalar::Bool { 1 } else { 8 * scalar.size() };
            let (number, least) = match letter {
                'x' | 'X' => (i128::from_str_radix(word.trim_start_matches("0x"), 16), 0),
                'o' => (i128::from_str_radix(word, 8), 0),
                'd' | 'i' => (word.parse(), -(1 << (bits - 1))),
                _ => (word.parse(), 0),
            };
            number.ok().filter(|number| (least..least + (1 << bits)).contains(number))?.to_le_bytes().into()
        }
    };
    value.iter_mut().zip(bytes.into_iter().chain(std::iter::repeat(0))).for_each(|(place, byte)| *place = byte);
    Some(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_sscanf(input: *const c_char, format: *const c_char, data: *mut u8) -> c_int {
    status(|| {
        // SAFETY: both are C text.
        let (input, format) = unsafe { (text(input, "buf")?, text(format, "format")?) };
        let (format, mut rest) = (Format::parse(&format), &*input);
        let (places, size) = places(&format);
        // SAFETY: it is the struct that the format describes.
        let data = unsafe { bytes_mut(data, size, "data") }?;
        format.conversions.iter().zip(places).try_for_each(|(conversion, place)| -> Result {
            let label = conversion.text.trim();
            let unread = || Failure::invalid(format!("expected `{label}` and a value that fits, at `{rest}`"));
            let value = rest.trim_start().strip_prefix(label).ok_or_else(unread)?.trim_start();
            let is_end = |letter: char| {
                letter == ',' || letter == '\n' || (letter.is_whitespace() && conversion.length.is_none())
            };
            let (word, after) = value.split_at(value.find(is_end).unwrap_or(value.len()));
            scan(conversion, word, &mut data[place]).ok_or_else(unread)?;
            rest = after;
            Ok(())
        })
    })
}
