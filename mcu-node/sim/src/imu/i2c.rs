//! The chip's side of I²C.

use embedded_hal::i2c::{ErrorKind, ErrorType, Operation};
use orbus_mcu::sleep_until;

use super::{BusFault, ImuModel};

/// Eight bits and an acknowledgement.
const CLOCKS_PER_BYTE: u64 = 9;

/// An I²C bus with an [`ImuModel`] on it.
pub struct I2c {
    model: ImuModel,
    hertz: Option<u32>,
}

impl embedded_hal::i2c::Error for BusFault {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }
}

impl I2c {
    pub(super) fn new(model: ImuModel) -> Self {
        Self { model, hertz: None }
    }

    /// Makes each byte take its time on a bus of this speed, while the chip goes on sampling.
    pub fn at_speed(self, hertz: u32) -> Self {
        Self { hertz: Some(hertz.max(1)), ..self }
    }
}

impl ErrorType for I2c {
    type Error = BusFault;
}

impl embedded_hal_async::i2c::I2c for I2c {
    async fn transaction(&mut self, address: u8, operations: &mut [Operation<'_>]) -> Result<(), BusFault> {
        let Self { model, hertz } = &*self;
        let (began, mut clocks) = (model.clock.now(), 0);
        let mut pass_byte = async || {
            clocks += CLOCKS_PER_BYTE;
            if let Some(hertz) = *hertz {
                sleep_until(model.clock, began + clocks * 1_000_000 / u64::from(hertz)).await;
            }
        };
        model.device().begin_transaction()?;
        if address != model.device().chip.i2c_address() {
            return Err(BusFault);
        }
        let (mut was_writing, mut has_register) = (None, false);
        for operation in operations {
            let writing = matches!(operation, Operation::Write(_));
            // Only a change of direction repeats the start and the chip's address.
            if was_writing.replace(writing) != Some(writing) {
                has_register = false;
                pass_byte().await;
            }
            match operation {
                Operation::Read(bytes) => {
                    for byte in bytes.iter_mut() {
                        *byte = model.device().read_next();
                        pass_byte().await;
                    }
                }
                Operation::Write(bytes) => {
                    for &byte in bytes.iter() {
                        pass_byte().await;
                        match core::mem::replace(&mut has_register, true) {
                            false => model.device().point_at(byte),
                            true => model.device().write_next(byte),
                        }
                    }
                }
            }
        }
        model.device().end_transaction();
        Ok(())
    }
}
