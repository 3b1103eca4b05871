//! The register file.

/// A bank and an address in it.
pub type Register = (u8, u8);

pub const DEVICE_CONFIG: Register = (0, 0x11);
pub const INT_CONFIG: Register = (0, 0x14);
pub const FIFO_CONFIG: Register = (0, 0x16);
/// Temperature, then three axes of acceleration and three of rate, two bytes each.
pub const SENSOR_DATA: Register = (0, 0x1d);
pub const INT_STATUS: Register = (0, 0x2d);
pub const FIFO_COUNT_FIRST: Register = (0, 0x2e);
pub const FIFO_COUNT_SECOND: Register = (0, 0x2f);
pub const FIFO_DATA: Register = (0, 0x30);
pub const SIGNAL_PATH_RESET: Register = (0, 0x4b);
pub const INTF_CONFIG0: Register = (0, 0x4c);
pub const INTF_CONFIG1: Register = (0, 0x4d);
pub const PWR_MGMT0: Register = (0, 0x4e);
pub const GYRO_CONFIG0: Register = (0, 0x4f);
pub const ACCEL_CONFIG0: Register = (0, 0x50);
pub const TMST_CONFIG: Register = (0, 0x54);
pub const FIFO_CONFIG1: Register = (0, 0x5f);
pub const WATERMARK_LOW: Register = (0, 0x60);
pub const WATERMARK_HIGH: Register = (0, 0x61);
pub const INT_CONFIG1: Register = (0, 0x64);
pub const INT_SOURCE0: Register = (0, 0x65);
pub const LOST_PACKETS_LOW: Register = (0, 0x6c);
pub const LOST_PACKETS_HIGH: Register = (0, 0x6d);
pub const SELF_TEST_CONFIG: Register = (0, 0x70);
pub const WHO_AM_I: Register = (0, 0x75);
pub const GYRO_SELF_TEST_CODES: Register = (1, 0x5f);
pub const TMSTVAL: Register = (1, 0x62);
pub const ACCEL_SELF_TEST_CODES: Register = (2, 0x3b);
/// The same address in every bank.
pub const BANK_SELECT: u8 = 0x76;

// The bits of INT_STATUS and INT_SOURCE0.
pub const FIFO_FULL: u8 = 1 << 1;
pub const FIFO_WATERMARK: u8 = 1 << 2;
pub const DATA_READY: u8 = 1 << 3;
pub const RESET_DONE: u8 = 1 << 4;

pub const NO_DATA: i16 = i16::MIN;

pub struct Registers([[u8; 128]; 8]);

impl Registers {
    pub fn after_reset() -> Self {
        let mut registers = Self([[0; 128]; 8]);
        registers.store(SENSOR_DATA, &NO_DATA.to_be_bytes().repeat(7));
        registers.store(GYRO_SELF_TEST_CODES, &[188, 195, 191]);
        registers.store(ACCEL_SELF_TEST_CODES, &[128, 133, 120]);
        for (register, value) in [
            (INT_STATUS, RESET_DONE),
            (INTF_CONFIG0, 0x30),
            (INTF_CONFIG1, 0x91),
            (GYRO_CONFIG0, 0x06),
            (ACCEL_CONFIG0, 0x06),
            (TMST_CONFIG, 0x23),
            (INT_CONFIG1, 0x10),
            (INT_SOURCE0, RESET_DONE),
            (WHO_AM_I, 0x47),
        ] {
            registers[register] = value;
        }
        registers
    }

    pub fn store(&mut self, (bank, address): Register, bytes: &[u8]) {
        self.0[usize::from(bank)][address.into()..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn bit(&self, register: Register, bit: u8) -> bool {
        self[register] >> bit & 1 == 1
    }

    /// A reading or timestamp in the chosen byte order.
    pub fn data_bytes(&self, value: i16) -> [u8; 2] {
        if self.bit(INTF_CONFIG0, 4) { value.to_be_bytes() } else { value.to_le_bytes() }
    }
}

impl core::ops::Index<Register> for Registers {
    type Output = u8;

    fn index(&self, (bank, address): Register) -> &u8 {
        &self.0[usize::from(bank)][usize::from(address)]
    }
}

impl core::ops::IndexMut<Register> for Registers {
    fn index_mut(&mut self, (bank, address): Register) -> &mut u8 {
        &mut self.0[usize::from(bank)][usize::from(address)]
    }
}
