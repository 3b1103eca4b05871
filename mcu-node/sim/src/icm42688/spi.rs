//! The chip's side of SPI.

use embedded_hal::spi::{ErrorKind, ErrorType, Operation};
use embedded_hal_async::spi::SpiDevice;

use super::{Chip, Icm42688Model};

const READ: u8 = 0x80;

/// An [`Icm42688Model`] as an SPI device.
pub struct Spi {
    model: Icm42688Model,
}

/// The error of a bus that a test has told to fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BusFault;

impl embedded_hal::spi::Error for BusFault {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }
}

impl Spi {
    pub(super) fn new(model: Icm42688Model) -> Self {
        Self { model }
    }
}

impl ErrorType for Spi {
    type Error = BusFault;
}

impl SpiDevice for Spi {
    async fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), BusFault> {
        let mut chip = self.model.chip();
        if let Some(left) = &mut chip.faults.transactions_left {
            *left = left.checked_sub(1).ok_or(BusFault)?;
        }
        let mut transaction = Transaction { chip: &mut chip, command: None };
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
        chip.end_transaction();
        Ok(())
    }
}

/// The first byte gives direction and address. Each later one moves on to the next register, except
/// at the FIFO's port.
struct Transaction<'a> {
    chip: &'a mut Chip,
    command: Option<u8>,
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
        let Some(command) = self.command else {
            self.command = Some(sent);
            return 0;
        };
        let (direction, address) = (command & READ, command & !READ);
        if !self.chip.is_fifo_port(address) {
            self.command = Some(direction | ((address + 1) & !READ));
        }
        if direction == READ {
            return self.chip.read(address);
        }
        self.chip.write(address, sent);
        0
    }
}
