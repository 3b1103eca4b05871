//! The FIFO's 16-byte packets.

pub const PACKET_SIZE: usize = 16;

/// Accelerometer, gyroscope, 16-bit values and a timestamp.
const HEADER: u8 = 0x68;
const RATE_CHANGED: u8 = 0b11;

#[derive(Debug, PartialEq, Eq)]
pub struct Packet {
    /// `None` where the chip wrote its no-data marker, as for the next two.
    pub accel: Option<[i16; 3]>,
    pub gyro: Option<[i16; 3]>,
    pub temperature: Option<i8>,
    /// The top 16 bits of the chip's counter.
    pub stamp: u16,
}

impl Packet {
    /// `None` if the header is not the one that the driver has set the chip up for.
    pub fn parse(bytes: &[u8; PACKET_SIZE]) -> Option<Self> {
        let [header, ref axes @ .., temperature, stamp_high, stamp_low] = *bytes;
        (header & !RATE_CHANGED == HEADER).then_some(Self {
            accel: parse_axes(*axes.first_chunk()?),
            gyro: parse_axes(*axes.last_chunk()?),
            temperature: Some(temperature as i8).filter(|&count| count != i8::MIN),
            stamp: u16::from_be_bytes([stamp_high, stamp_low]),
        })
    }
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
            stamp: 0xabcd,
        };
        assert_eq!(Packet::parse(bytes), Some(expected));
    }

    #[test]
    fn no_data_markers_are_not_values() {
        let bytes = b"\x6b\x00\x01\x00\x02\x00\x03\x80\x00\x80\x00\x80\x00\x80\x00\x07";
        let expected = Packet { accel: Some([1, 2, 3]), gyro: None, temperature: None, stamp: 7 };
        assert_eq!(Packet::parse(bytes), Some(expected));
    }

    #[test]
    fn other_headers_are_refused() {
        for header in [0x00, 0x40, 0x60, 0x78, 0x80, 0xff] {
            assert_eq!(Packet::parse(&[header; PACKET_SIZE]), None);
        }
    }
}
