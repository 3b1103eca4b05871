//! The register map.

/// The watermark in entries: nine bits in two bytes, the low one first.
pub const FIFO_CTRL1: u8 = 0x07;
/// The rates at which the sensors are stored: the gyroscope's code in the high nibble, the accelerometer's in the low.
pub const FIFO_CTRL3: u8 = 0x09;

pub const FIFO_CTRL4: u8 = 0x0a;
/// This also empties it.
pub const FIFO_BYPASSED: u8 = 0;
pub const FIFO_DROPS_OLDEST: u8 = 0b110;
pub const STAMP_EVERY_SLOT: u8 = 0b01 << 6;

pub const INT1_CTRL: u8 = 0x0d;
pub const INT1_ON_WATERMARK: u8 = 1 << 3;

pub const WHO_AM_I: u8 = 0x0f;
pub const IDENTITY: u8 = 0x6c;

/// Rate in the high nibble, where 0 is off, and range in the low. CTRL2_G, which is alike, follows it.
pub const CTRL1_XL: u8 = 0x10;
pub const RATE_SHIFT: u8 = 4;
/// From the widest range to the narrowest. The chip's codes are in no such order.
pub const ACCEL_RANGES: [u8; 4] = [1 << 2, 3 << 2, 2 << 2, 0];
pub const GYRO_RANGES: [u8; 5] = [6 << 1, 4 << 1, 2 << 1, 0, 1 << 1];

pub const CTRL3_C: u8 = 0x12;
pub const SOFT_RESET: u8 = 1 << 0;
/// The only bit that a reset leaves set.
pub const AUTO_INCREMENT: u8 = 1 << 2;
/// Keeps the two bytes of a reading together.
pub const BLOCK_UPDATE: u8 = 1 << 6;

pub const CTRL4_C: u8 = 0x13;
pub const MARK_UNSETTLED: u8 = 1 << 3;

pub const CTRL5_C: u8 = 0x14;
pub const PUSH_ACCEL: u8 = 0b01;
pub const PUSH_GYRO: u8 = 0b01 << 2;

pub const CTRL9_XL: u8 = 0x18;
pub const I3C_OFF: u8 = 1 << 1;

pub const CTRL10_C: u8 = 0x19;
pub const COUNTER_ON: u8 = 1 << 5;

pub const TEMPERATURE: u8 = 0x20;
pub const GYRO_DATA: u8 = 0x22;
pub const ACCEL_DATA: u8 = 0x28;

/// Two bytes, the low one first.
pub const FIFO_STATUS: u8 = 0x3a;
pub const ENTRY_COUNT: u16 = 0x3ff;
/// The flag of an overflow that lasts, and the one that stays until it is read.
pub const OVERFLOWED: u16 = 1 << 14 | 1 << 11;

/// Four bytes, the low one first.
pub const COUNTER: u8 = 0x40;

/// A burst returns here after each entry.
pub const FIFO_DATA: u8 = 0x78;
