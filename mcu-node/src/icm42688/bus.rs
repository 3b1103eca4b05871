//! How the chip's registers are reached.

use embedded_hal_async::spi::{Operation, SpiDevice};

/// Access to the registers of the selected bank. Implement it to reach the chip by another bus.
// Firmware executors do not need their futures to be `Send`.
#[allow(async_fn_in_trait)]
pub trait RegisterBus {
    /// Why a transfer failed.
    type Error: core::fmt::Debug;

    /// Fills `bytes` in one burst that begins at `address`.
    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), Self::Error>;

    /// Writes `bytes` in one burst that begins at `address`.
    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), Self::Error>;
}

/// The chip on four-wire SPI.
pub struct SpiRegisters<S>(pub S);

impl<S: SpiDevice> RegisterBus for SpiRegisters<S> {
    type Error = S::Error;

    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), S::Error> {
        const READ: u8 = 0x80;
        self.0.transaction(&mut [Operation::Write(&[READ | address]), Operation::Read(bytes)]).await
    }

    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), S::Error> {
        self.0.transaction(&mut [Operation::Write(&[address]), Operation::Write(bytes)]).await
    }
}
