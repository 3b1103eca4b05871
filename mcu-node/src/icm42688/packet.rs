//! The FIFO's 16-byte packets.

use crate::imu::chip::Packet;
use crate::imu::chip_clock::{CHIP_TIME_PER_MICRO, ChipTime};

pub const PACKET_SIZE: usize = 16;
/// The counter's tick is 32/30 µs on the internal clock.
pub const TICK: ChipTime = CHIP_TIME_PER_MICRO * 32 / 30;
/// A stamp is the top 16 of the counter's 20 bits.
pub const STAMP_STEP: ChipTime = TICK << 4;

/// Accelerometer, gyroscope, 16-bit values and a timestamp.
const HEADER: u8 = 0x68;
const RATE_CHANGED: u8 = 0b11;

/// `None` if the header is not the one that the driver has set the chip up for.
pub fn parse(bytes: &[u8]) -> Option<Packet> {
    let [header, ref axes @ .., temperature, stamp_high, stamp_low] = *bytes.first_chunk::<PACKET_SIZE>()?;
    (header & !RATE_CHANGED == HEADER).then_some(Packet {
        accel: parse_axes(*axes.first_chunk()?),
        gyro: parse_axes(*axes.last_chunk()?),
        temperature: Some(temperature as i8).filter(|&count| count != i8::MIN).map(i16::from),
        stamp: ChipTime::from(u16::from_be_bytes([stamp_high, stamp_low])) * STAMP_STEP,
    })
}

/// Three counts, or `None` if any is the no-data marker.
pub fn parse_axes([x1, x0, y1, y0, z1, z0]: [u8; 6]) -> Option<[i16; 3]> {
    let counts = [[x1, x0], [y1, y0], [z1, z0]].map(i16::from_be_bytes);
    (!counts.contains(&i16::MIN)).then_some(counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_counts_stay_negative() {
        let bytes = b"\x68\xff\xff\x08\x00\x80\x02\x7f\xff\xff\x00\x00\x80\xf6\xab\xcd";
        let expected = Packet {
            accel: Some([-1, 2048, -32766]),
            gyro: Some([32767, -256, 128]),
            temperature: Some(-10),
            stamp: 0xabcd * STAMP_STEP,
        };
        assert_eq!(parse(bytes), Some(expected));
    }

    #[test]
    fn no_data_markers_are_not_values() {
        let bytes = b"\x6b\x00\x01\x00\x02\x00\x03\x80\x00\x80\x00\x80\x00\x80\x00\x07";
        let expected = Packet { accel: Some([1, 2, 3]), gyro: None, temperature: None, stamp: 7 * STAMP_STEP };
        assert_eq!(parse(bytes), Some(expected));
    }

    #[test]
    fn other_headers_are_refused() {
        for header in [0x00, 0x40, 0x60, 0x78, 0x80, 0xff] {
            assert_eq!(parse(&[header; PACKET_SIZE]), None);
        }
    }
}
