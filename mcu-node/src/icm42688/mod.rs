//! A driver for the TDK InvenSense ICM-42688-P. See [`imu`](crate::imu) for what it does.

mod chip;
mod packet;
mod registers;

/// The chip's I²C address with AD0 low. With AD0 high it is one more.
pub const I2C_ADDRESS: u8 = 0x68;

/// The driver, for a bus, an interrupt pin and a delay.
pub type Icm42688<B, P, D> = crate::imu::Imu<chip::Icm42688Chip<B>, P, D>;
