//! The register map, and access that follows the selected bank.

use super::{Error, RegisterBus};

#[derive(Clone, Copy)]
pub struct Register {
    bank: u8,
    address: u8,
}

const fn at(bank: u8, address: u8) -> Register {
    Register { bank, address }
}

const BANK_SELECT: u8 = 0x76;

pub const WHO_AM_I: Register = at(0, 0x75);
pub const IDENTITY: u8 = 0x47;

pub const DEVICE_CONFIG: Register = at(0, 0x11);
pub const SOFT_RESET: u8 = 1 << 0;

pub const INT_CONFIG: Register = at(0, 0x14);
pub const INT1_ACTIVE_HIGH: u8 = 1 << 0;
pub const INT1_PUSH_PULL: u8 = 1 << 1;
pub const INT1_LATCHED: u8 = 1 << 2;

pub const FIFO_CONFIG: Register = at(0, 0x16);
pub const FIFO_DROPS_OLDEST: u8 = 0b01 << 6;

pub const ACCEL_DATA: Register = at(0, 0x1f);
pub const GYRO_DATA: Register = at(0, 0x25);

/// Reading it releases INT1. The FIFO's count follows it.
pub const INT_STATUS: Register = at(0, 0x2d);
pub const RESET_DONE: u8 = 1 << 4;

pub const FIFO_DATA: Register = at(0, 0x30);

pub const SIGNAL_PATH_RESET: Register = at(0, 0x4b);
pub const FLUSH_FIFO: u8 = 1 << 1;
pub const LATCH_COUNTER: u8 = 1 << 2;

pub const INTF_CONFIG0: Register = at(0, 0x4c);
pub const BIG_ENDIAN: u8 = 0b11 << 4;
pub const COUNT_PACKETS: u8 = 1 << 6;

pub const INTF_CONFIG1: Register = at(0, 0x4d);
pub const ADAPTIVE_RANGE_MASK: u8 = 0b11 << 6;
pub const ADAPTIVE_RANGE_OFF: u8 = 0b01 << 6;

pub const PWR_MGMT0: Register = at(0, 0x4e);
pub const BOTH_OFF: u8 = 0;
pub const BOTH_LOW_NOISE: u8 = 0x0f;

/// Range in the top three bits and rate in the low four. ACCEL_CONFIG0, which is alike, follows it.
pub const GYRO_CONFIG0: Register = at(0, 0x4f);
pub const RANGE_SHIFT: u8 = 5;

pub const TMST_CONFIG: Register = at(0, 0x54);
pub const TIMESTAMPS_ON: u8 = 1 << 0;
pub const TIMESTAMPS_COARSE: u8 = 1 << 3;
pub const COUNTER_READABLE: u8 = 1 << 4;

pub const FIFO_CONFIG1: Register = at(0, 0x5f);
pub const FIFO_ACCEL_GYRO_TEMPERATURE_TIME: u8 = 0x0f;
pub const REPEAT_WATERMARK: u8 = 1 << 5;

/// Two bytes, the low one first.
pub const FIFO_WATERMARK: Register = at(0, 0x60);

pub const INT_CONFIG1: Register = at(0, 0x64);
/// Both are required from 4 kHz up.
pub const SHORT_PULSE_NO_HOLD_OFF: u8 = 0b11 << 5;
pub const ASYNC_RESET: u8 = 1 << 4;

pub const INT_SOURCE0: Register = at(0, 0x65);
pub const INT1_ON_WATERMARK: u8 = 1 << 2;

pub const SELF_TEST_CONFIG: Register = at(0, 0x70);
pub const PUSH_GYRO: u8 = 0x07;
pub const PUSH_ACCEL: u8 = 0x78;

pub const GYRO_SELF_TEST_CODES: Register = at(1, 0x5f);
/// Twenty bits in three bytes, the low one first.
pub const LATCHED_COUNTER: Register = at(1, 0x62);
pub const ACCEL_SELF_TEST_CODES: Register = at(2, 0x3b);

pub struct Registers<B> {
    bus: B,
    /// `None` when the chip might be in any bank.
    bank: Option<u8>,
}

impl<B: RegisterBus> Registers<B> {
    pub fn new(bus: B) -> Self {
        Self { bus, bank: None }
    }

    pub fn forget_bank(&mut self) {
        self.bank = None;
    }

    pub async fn select_bank_of(&mut self, register: Register) -> Result<(), Error<B::Error>> {
        if self.bank != Some(register.bank) {
            self.bank = None;
            self.bus.write(BANK_SELECT, &[register.bank]).await.map_err(Error::Bus)?;
            self.bank = Some(register.bank);
        }
        Ok(())
    }

    pub async fn read_into(&mut self, register: Register, bytes: &mut [u8]) -> Result<(), Error<B::Error>> {
        self.select_bank_of(register).await?;
        self.bus.read(register.address, bytes).await.map_err(Error::Bus)
    }

    pub async fn read<const N: usize>(&mut self, register: Register) -> Result<[u8; N], Error<B::Error>> {
        let mut bytes = [0; N];
        self.read_into(register, &mut bytes).await?;
        Ok(bytes)
    }

    pub async fn write(&mut self, register: Register, bytes: &[u8]) -> Result<(), Error<B::Error>> {
        self.select_bank_of(register).await?;
        self.bus.write(register.address, bytes).await.map_err(Error::Bus)
    }

    /// Writes and reads back, as SPI itself acknowledges nothing.
    pub async fn set<const N: usize>(&mut self, register: Register, bytes: [u8; N]) -> Result<(), Error<B::Error>> {
        self.write(register, &bytes).await?;
        self.verify(register, bytes).await
    }

    pub async fn verify<const N: usize>(&mut self, register: Register, bytes: [u8; N]) -> Result<(), Error<B::Error>> {
        let read_back = self.read::<N>(register).await?;
        for ((written, found), address) in bytes.into_iter().zip(read_back).zip(register.address..) {
            if written != found {
                return Err(Error::SettingLost { address, written, found });
            }
        }
        Ok(())
    }

    /// Replaces the bits of `mask` with `bits`, and keeps the rest.
    pub async fn update(&mut self, register: Register, mask: u8, bits: u8) -> Result<(), Error<B::Error>> {
        let [old] = self.read(register).await?;
        self.set(register, [old & !mask | bits]).await
    }
}
