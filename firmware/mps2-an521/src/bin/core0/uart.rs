//! UART 0, which holds one byte each way.

use core::convert::Infallible;
use cortex_m::peripheral::NVIC;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::pipe::Pipe;
use embassy_sync::signal::Signal;
use embedded_io_async::{ErrorType, Read, Write};
use mps2_an521::board::{CLOCK_HZ, Irq, UART_CLEAR, UART_CONTROL, UART_DATA, UART_DIVIDER, UART_STATE};

const BAUD: u32 = 921_600;
/// Each direction's bit in the state, where it means full, and in the interrupt status.
const TRANSMIT: u32 = 1;
const RECEIVE: u32 = 2;
const BOTH_WAYS_WITH_INTERRUPTS: u32 = 0b1111;

static RECEIVED: Pipe<CriticalSectionRawMutex, 1024> = Pipe::new();
static SENT: Signal<CriticalSectionRawMutex, ()> = Signal::new();

pub fn open() -> (impl Read, impl Write) {
    UART_DIVIDER.write(CLOCK_HZ / BAUD);
    UART_CONTROL.write(BOTH_WAYS_WITH_INTERRUPTS);
    Irq::UART_RECEIVED.enable();
    (&RECEIVED, Transmitter)
}

pub fn on_received() {
    UART_CLEAR.write(RECEIVE);
    while UART_STATE.read() & RECEIVE != 0 {
        // The link repairs what does not fit.
        let _ = RECEIVED.try_write(&[UART_DATA.read() as u8]);
    }
}

pub fn on_sent() {
    UART_CLEAR.write(TRANSMIT);
    NVIC::mask(Irq::UART_SENT);
    SENT.signal(());
}

struct Transmitter;

impl ErrorType for Transmitter {
    type Error = Infallible;
}

impl Write for Transmitter {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let Some(byte) = bytes.first() else { return Ok(0) };
        self.flush().await?;
        UART_DATA.write((*byte).into());
        Ok(1)
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        while UART_STATE.read() & TRANSMIT != 0 {
            Irq::UART_SENT.enable();
            SENT.wait().await;
        }
        Ok(())
    }
}
