//! The register file.

pub const FIFO_CTRL1: u8 = 0x07;
pub const FIFO_CTRL2: u8 = 0x08;
pub const FIFO_CTRL3: u8 = 0x09;
pub const FIFO_CTRL4: u8 = 0x0a;
pub const INT1_CTRL: u8 = 0x0d;
pub const WHO_AM_I: u8 = 0x0f;
pub const CTRL1_XL: u8 = 0x10;
pub const CTRL2_G: u8 = 0x11;
pub const CTRL3_C: u8 = 0x12;
pub const CTRL4_C: u8 = 0x13;
pub const CTRL5_C: u8 = 0x14;
pub const CTRL9_XL: u8 = 0x18;
pub const CTRL10_C: u8 = 0x19;
pub const OUT_TEMP_L: u8 = 0x20;
pub const OUTX_L_G: u8 = 0x22;
pub const OUTX_L_A: u8 = 0x28;
pub const FIFO_STATUS1: u8 = 0x3a;
pub const FIFO_STATUS2: u8 = 0x3b;
pub const TIMESTAMP0: u8 = 0x40;
pub const TIMESTAMP3: u8 = 0x43;
pub const FIFO_DATA_OUT_TAG: u8 = 0x78;
pub const FIFO_DATA_OUT_Z_H: u8 = 0x7e;

pub struct Registers([u8; 128]);

impl Registers {
    pub fn after_reset() -> Self {
        let mut registers = Self([0; 128]);
        for (address, value) in [(WHO_AM_I, 0x6c), (CTRL3_C, 0x04), (CTRL9_XL, 0xe0)] {
            registers.store(address, &[value]);
        }
        registers
    }

    pub fn store(&mut self, address: u8, bytes: &[u8]) {
        self.0[address.into()..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Bits `high` down to `low`, as ST's tables give them.
    pub fn bits(&self, address: u8, high: u8, low: u8) -> u8 {
        self.0[usize::from(address)] << (7 - high) >> (7 - high + low)
    }

    pub fn bit(&self, address: u8, bit: u8) -> bool {
        self.bits(address, bit, bit) == 1
    }
}
