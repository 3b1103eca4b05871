//! The FIFO's seven-byte entries, three of which make a packet.

use crate::imu::chip::{Entry, Packet};
use crate::imu::chip_clock::{CHIP_TIME_PER_MICRO, ChipTime};

pub const ENTRY_SIZE: usize = 7;
pub const ENTRIES_PER_SLOT: u16 = 3;
pub const TICK: ChipTime = 25 * CHIP_TIME_PER_MICRO;

const GYRO: u8 = 1;
const ACCEL: u8 = 2;
const STAMP: u8 = 4;
/// An x from here up marks a sample that was taken before the sensor had settled.
const NO_DATA: i16 = 0x7ffd;

/// The entries so far of one moment, in whatever order they came.
#[derive(Default)]
pub struct Slot {
    /// Two bits of each tag, which count the moments.
    number: u8,
    gyro: Option<[u8; 6]>,
    accel: Option<[u8; 6]>,
    stamp: Option<u32>,
}

impl Slot {
    pub fn is_begun(&self) -> bool {
        self.gyro.is_some() || self.accel.is_some() || self.stamp.is_some()
    }

    pub fn add(&mut self, entry: &[u8], temperature: i16) -> Entry {
        let Some(&[tag, ref data @ ..]) = entry.first_chunk::<ENTRY_SIZE>() else {
            return Entry::Garbage;
        };
        let number = tag >> 1 & 0b11;
        if number != self.number {
            // An overflow drops entries, not slots, so what is left of one may never be completed.
            *self = Self { number, ..Self::default() };
        }
        match tag >> 3 {
            GYRO => self.gyro = Some(*data),
            ACCEL => self.accel = Some(*data),
            STAMP => self.stamp = data.first_chunk().copied().map(u32::from_le_bytes),
            _ => return Entry::Garbage,
        }
        let Self { gyro: Some(gyro), accel: Some(accel), stamp: Some(stamp), .. } = *self else {
            return Entry::Part;
        };
        *self = Self::default();
        Entry::Packet(Packet {
            accel: parse_axes(accel),
            gyro: parse_axes(gyro),
            temperature: Some(temperature),
            stamp: ChipTime::from(stamp) * TICK,
        })
    }
}

/// Three counts, or `None` for the no-data marker.
pub fn parse_axes([x0, x1, y0, y1, z0, z1]: [u8; 6]) -> Option<[i16; 3]> {
    let counts @ [x, ..] = [[x0, x1], [y0, y1], [z0, z1]].map(i16::from_le_bytes);
    (x < NO_DATA).then_some(counts)
}
