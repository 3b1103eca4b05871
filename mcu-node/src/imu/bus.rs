//! How a chip's registers are reached.

use embedded_hal_async::i2c::{self, I2c};
use embedded_hal_async::spi::{self, SpiDevice};

use super::Error;

/// Access to a chip's registers. Implement it to reach a chip by a bus other than SPI and I²C.
#[allow(async_fn_in_trait, reason = "firmware runs a sensor on one executor, so its futures need not be Send")]
pub trait RegisterBus {
    /// Why a transfer failed.
    type Error: core::fmt::Debug;
    /// The most samples a second that it carries, unless [`Imu::with_max_rate`](super::Imu::with_max_rate) says so.
    const MAX_RATE_HZ: u32 = u32::MAX;

    /// Fills `bytes` in one burst that begins at `address`.
    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), Self::Error>;

    /// Writes `bytes` in one burst that begins at `address`.
    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), Self::Error>;
}

/// A chip on four-wire SPI.
pub struct SpiRegisters<S>(pub S);

impl<S: SpiDevice> RegisterBus for SpiRegisters<S> {
    type Error = S::Error;

    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), S::Error> {
        const READ: u8 = 0x80;
        self.0.transaction(&mut [spi::Operation::Write(&[READ | address]), spi::Operation::Read(bytes)]).await
    }

    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), S::Error> {
        self.0.transaction(&mut [spi::Operation::Write(&[address]), spi::Operation::Write(bytes)]).await
    }
}

/// A chip on I²C, and its seven-bit address.
pub struct I2cRegisters<I>(pub I, pub u8);

impl<I: I2c> RegisterBus for I2cRegisters<I> {
    type Error = I::Error;
    /// At up to 29 bytes a sample, this takes about 60 % of a 400 kHz bus.
    const MAX_RATE_HZ: u32 = 1000;

    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), I::Error> {
        self.0.write_read(self.1, &[address], bytes).await
    }

    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), I::Error> {
        self.0.transaction(self.1, &mut [i2c::Operation::Write(&[address]), i2c::Operation::Write(bytes)]).await
    }
}

/// A bus, with the accesses that drivers are made of.
pub struct Registers<B>(pub B);

impl<B: RegisterBus> Registers<B> {
    pub async fn read_into(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), Error<B::Error>> {
        self.0.read(address, bytes).await.map_err(Error::Bus)
    }

    pub async fn read<const N: usize>(&mut self, address: u8) -> Result<[u8; N], Error<B::Error>> {
        let mut bytes = [0; N];
        self.read_into(address, &mut bytes).await?;
        Ok(bytes)
    }

    pub async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), Error<B::Error>> {
        self.0.write(address, bytes).await.map_err(Error::Bus)
    }

    /// Writes and reads back, as neither bus says whether a chip has taken a setting.
    pub async fn set<const N: usize>(&mut self, address: u8, bytes: [u8; N]) -> Result<(), Error<B::Error>> {
        self.write(address, &bytes).await?;
        self.verify(address, bytes).await
    }

    pub async fn verify<const N: usize>(&mut self, address: u8, bytes: [u8; N]) -> Result<(), Error<B::Error>> {
        let read_back = self.read::<N>(address).await?;
        for ((written, found), address) in bytes.into_iter().zip(read_back).zip(address..) {
            if written != found {
                return Err(Error::SettingLost { address, written, found });
            }
        }
        Ok(())
    }

    /// Replaces the bits of `mask` with `bits`, and keeps the rest.
    pub async fn update(&mut self, address: u8, mask: u8, bits: u8) -> Result<(), Error<B::Error>> {
        let [old] = self.read(address).await?;
        self.set(address, [old & !mask | bits]).await
    }

    /// Another part would take this chip's commands to mean something else.
    pub async fn identify(&mut self, who_am_i: u8, expected: u8) -> Result<(), Error<B::Error>> {
        let [found] = self.read(who_am_i).await?;
        if found == expected { Ok(()) } else { Err(Error::WrongIdentity { found, expected }) }
    }
}
