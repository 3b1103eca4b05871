//! The register map. An address is in bank 0, unless it is paired with another bank.

pub const BANK_SELECT: u8 = 0x76;

pub const WHO_AM_I: u8 = 0x75;
pub const IDENTITY: u8 = 0x47;

pub const DEVICE_CONFIG: u8 = 0x11;
pub const SOFT_RESET: u8 = 1 << 0;

pub const INT_CONFIG: u8 = 0x14;
pub const INT1_ACTIVE_HIGH: u8 = 1 << 0;
pub const INT1_PUSH_PULL: u8 = 1 << 1;
pub const INT1_LATCHED: u8 = 1 << 2;

pub const FIFO_CONFIG: u8 = 0x16;
pub const FIFO_DROPS_OLDEST: u8 = 0b01 << 6;

pub const ACCEL_DATA: u8 = 0x1f;
pub const GYRO_DATA: u8 = 0x25;

/// Reading it releases INT1. The FIFO's count follows it.
pub const INT_STATUS: u8 = 0x2d;
pub const RESET_DONE: u8 = 1 << 4;

pub const FIFO_DATA: u8 = 0x30;

pub const SIGNAL_PATH_RESET: u8 = 0x4b;
pub const FLUSH_FIFO: u8 = 1 << 1;
pub const LATCH_COUNTER: u8 = 1 << 2;

pub const INTF_CONFIG0: u8 = 0x4c;
pub const BIG_ENDIAN: u8 = 0b11 << 4;
pub const COUNT_PACKETS: u8 = 1 << 6;

pub const INTF_CONFIG1: u8 = 0x4d;
pub const ADAPTIVE_RANGE_MASK: u8 = 0b11 << 6;
pub const ADAPTIVE_RANGE_OFF: u8 = 0b01 << 6;

pub const PWR_MGMT0: u8 = 0x4e;
pub const BOTH_OFF: u8 = 0;
pub const BOTH_LOW_NOISE: u8 = 0x0f;

/// Range in the top three bits and rate in the low four. ACCEL_CONFIG0, which is alike, follows it.
pub const GYRO_CONFIG0: u8 = 0x4f;
pub const RANGE_SHIFT: u8 = 5;

pub const TMST_CONFIG: u8 = 0x54;
pub const TIMESTAMPS_ON: u8 = 1 << 0;
pub const TIMESTAMPS_COARSE: u8 = 1 << 3;
pub const COUNTER_READABLE: u8 = 1 << 4;

pub const FIFO_CONFIG1: u8 = 0x5f;
pub const FIFO_ACCEL_GYRO_TEMPERATURE_TIME: u8 = 0x0f;
pub const REPEAT_WATERMARK: u8 = 1 << 5;

/// Two bytes, the low one first.
pub const FIFO_WATERMARK: u8 = 0x60;

pub const INT_CONFIG1: u8 = 0x64;
/// Both are required from 4 kHz up.
pub const SHORT_PULSE_NO_HOLD_OFF: u8 = 0b11 << 5;
pub const ASYNC_RESET: u8 = 1 << 4;

pub const INT_SOURCE0: u8 = 0x65;
pub const INT1_ON_WATERMARK: u8 = 1 << 2;

pub const SELF_TEST_CONFIG: u8 = 0x70;
pub const PUSH_GYRO: u8 = 0x07;
pub const PUSH_ACCEL: u8 = 0x78;

pub const GYRO_SELF_TEST_CODES: (u8, u8) = (1, 0x5f);
/// Twenty bits in three bytes, the low one first.
pub const LATCHED_COUNTER: (u8, u8) = (1, 0x62);
pub const ACCEL_SELF_TEST_CODES: (u8, u8) = (2, 0x3b);
