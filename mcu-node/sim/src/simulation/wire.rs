//! How a cable treats the bytes on it.

use super::clock::micros;
use std::time::Duration;

/// The speed and the faults of a cable, or of one of its directions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wire {
    pub(super) baud: u32,
    pub(super) is_baud_known: bool,
    pub(super) buffer: usize,
    pub(super) delay: u64,
    pub(super) jitter: u64,
    pub(super) burst: u64,
    pub(super) loss: f64,
    pub(super) bit_error_rate: f64,
}

impl Wire {
    /// A flawless UART with ten bits a byte and 256 bytes of buffer to send from.
    pub const fn uart(baud: u32) -> Self {
        assert!(baud > 0, "a wire needs a baud rate above 0");
        Self { baud, is_baud_known: true, buffer: 256, delay: 0, jitter: 0, burst: 0, loss: 0.0, bit_error_rate: 0.0 }
    }

    /// Tells neither end the speed, as with a serial server or a radio.
    pub const fn unknown_baud(self) -> Self {
        Self { is_baud_known: false, ..self }
    }

    /// Lets the sender queue this many bytes. A Linux tty takes about 20,000.
    pub fn buffer(self, bytes: usize) -> Self {
        Self { buffer: bytes.max(1), ..self }
    }

    /// Delays every byte.
    pub fn delay(self, time: Duration) -> Self {
        Self { delay: micros(time), ..self }
    }

    /// Delays each write by a random time up to this, and those behind it as far as their order needs.
    pub fn jitter(self, most: Duration) -> Self {
        Self { jitter: micros(most), ..self }
    }

    /// Hands bytes over only once in each period, as a USB adapter's latency timer does.
    pub fn bursts(self, period: Duration) -> Self {
        Self { burst: micros(period), ..self }
    }

    /// Drops this share of writes whole, from 0 to 1.
    pub const fn loss(self, share: f64) -> Self {
        Self { loss: share, ..self }
    }

    /// Flips this share of bits, from 0 to 1.
    pub const fn bit_error_rate(self, share: f64) -> Self {
        Self { bit_error_rate: share, ..self }
    }
}
