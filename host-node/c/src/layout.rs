//! Copies between a C struct, which is aligned and in its author's order, and a sample, which is packed and sorted.

use orbus_msg::Struct;
use orbus_msg::c::{Member, in_sample};
use std::collections::HashMap;
use std::ops::Range;

const _: () = assert!(cfg!(target_endian = "little"), "a struct's numbers are copied to samples as they are");

/// The field of a sample that holds the bytes which a format does not cover.
pub const REST: &str = "_rest";

struct Run {
    in_struct: usize,
    in_sample: usize,
    len: usize,
}

pub struct Layout {
    /// The size of the struct.
    pub size: usize,
    pub sample_size: usize,
    /// Whether the struct lacks the sample's `timestamp`.
    pub needs_time: bool,
    runs: Vec<Run>,
}

/// Most runs are a few fields, for which a call of `memcpy` costs more than the copy.
#[inline(always)]
fn copy(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..].copy_from_slice(&from[last..]);
    }
    match from.len() {
        4..8 => both_ends::<4>(to, from),
        8..=16 => both_ends::<8>(to, from),
        _ => to.copy_from_slice(from),
    }
}

impl Layout {
    /// Matches the members of a struct of `size` bytes to a message's by name. `rest` goes to its field [`REST`].
    pub fn new(members: &[Member], rest: &[Range<usize>], size: usize, message: &Struct) -> Self {
        let sample = in_sample(message);
        let offsets: HashMap<_, _> = sample.members.iter().map(|member| (&*member.path, member.offset)).collect();
        let needs_time = !members.iter().any(|member| member.path == "timestamp");
        let mut layout = Self { size, sample_size: sample.size, needs_time, runs: Vec::new() };
        for member in members {
            if let Some(&in_sample) = offsets.get(&*member.path) {
                layout.add(Run { in_struct: member.offset, in_sample, len: member.size() });
            }
        }
        let mut in_sample = offsets.get(REST).copied().unwrap_or_default();
        for range in rest {
            layout.add(Run { in_struct: range.start, in_sample, len: range.len() });
            in_sample += range.len();
        }
        layout
    }

    fn add(&mut self, run: Run) {
        match self.runs.last_mut() {
            Some(last) if (last.in_struct + last.len, last.in_sample + last.len) == (run.in_struct, run.in_sample) => {
                last.len += run.len;
            }
            _ => self.runs.push(run),
        }
    }

    /// Leaves the fields that the struct lacks as they are.
    #[inline]
    pub fn pack(&self, structure: &[u8], sample: &mut [u8]) {
        for &Run { in_struct, in_sample, len } in &self.runs {
            copy(&mut sample[in_sample..][..len], &structure[in_struct..][..len]);
        }
    }

    /// Leaves the struct's padding as it is.
    #[inline]
    pub fn unpack(&self, sample: &[u8], structure: &mut [u8]) {
        for &Run { in_struct, in_sample, len } in &self.runs {
            copy(&mut structure[in_struct..][..len], &sample[in_sample..][..len]);
        }
    }
}
