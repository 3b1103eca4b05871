//! The chip's side of SPI.

use embedded_hal::spi::{ErrorKind, ErrorType, Operation};
use embedded_hal_async::spi::SpiDevice;

use super::{BusFault, Device, ImuModel};

const READ: u8 = 0x80;

/// An [`ImuModel`] as an SPI device.
pub struct Spi {
    model: ImuModel,
}

impl embedded_hal::spi::Error for BusFault {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }
}

impl Spi {
    pub(super) fn new(model: ImuModel) -> Self {
        Self { model }
    }
}

impl ErrorType for Spi {
    type Error = BusFault;
}

impl SpiDevice for Spi {
    async fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), BusFault> {
        let mut device = self.model.device();
        device.begin_transaction()?;
        let mut transaction = Transaction { device: &mut device, reading: None };
        for operation in operations {
            match operation {
                Operation::Read(read) => transaction.transfer(read, &[]),
                Operation::Write(write) => transaction.transfer(&mut [], write),
                Operation::Transfer(read, write) => transaction.transfer(read, write),
                Operation::TransferInPlace(bytes) => {
                    bytes.iter_mut().for_each(|byte| *byte = transaction.exchange(*byte));
                }
                Operation::DelayNs(_) => {}
            }
        }
        device.end_transaction();
        Ok(())
    }
}

/// The first byte gives direction and address.
struct Transaction<'a> {
    device: &'a mut Device,
    reading: Option<bool>,
}

impl Transaction<'_> {
    fn transfer(&mut self, read: &mut [u8], write: &[u8]) {
        for index in 0..read.len().max(write.len()) {
            let received = self.exchange(write.get(index).copied().unwrap_or(0));
            if let Some(byte) = read.get_mut(index) {
                *byte = received;
            }
        }
    }

    fn exchange(&mut self, sent: u8) -> u8 {
        match self.reading {
            Some(true) => return self.device.read_next(),
            Some(false) => self.device.write_next(sent),
            None => {
                self.reading = Some(sent & READ != 0);
                self.device.point_at(sent);
            }
        }
        0
    }
}
