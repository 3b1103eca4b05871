//! A driver for the ST LSM6DSO and LSM6DSOX. See [`imu`](crate::imu) for what it does.

mod chip;
mod registers;
mod slot;

/// The chip's I²C address with SA0 low. With SA0 high it is one more.
pub const I2C_ADDRESS: u8 = 0x6a;

/// The driver, for a bus, an interrupt pin and a delay.
pub type Lsm6dso<B, P, D> = crate::imu::Imu<chip::Lsm6dsoChip<B>, P, D>;
