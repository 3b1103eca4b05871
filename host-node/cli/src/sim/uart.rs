//! A buffered UART whose bytes take the time that the baud rate gives them, in both directions.

use super::clock::BoardClock;
use super::pty::Pty;
use embedded_io_async::{ErrorType, Read, Write};
use orbus_mcu::Clock;
use rustix::io::Errno;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::poll_fn;
use std::task::Poll;

/// The bytes that each direction holds. What the host sends beyond that waits in the pty.
const BUFFER: usize = 1024;
/// A start bit, eight bits and a stop bit.
const BITS_PER_BYTE: u64 = 10;
/// Bytes of a longer run are handed on this often, in nanoseconds, which saves a wake-up for each.
const HAND_ON: u64 = 1_000_000;

/// One direction: each byte, and when it will have crossed, in nanoseconds.
#[derive(Default)]
struct Wire(VecDeque<(u8, u64)>);

impl Wire {
    fn room(&self) -> usize {
        BUFFER - self.0.len()
    }

    fn send(&mut self, bytes: &[u8], byte_time: u64, now: u64) {
        let start = self.0.back().map_or(0, |(_, at)| *at).max(now * 1000);
        self.0.extend(bytes.iter().zip(1..).map(|(byte, count)| (*byte, start + count * byte_time)));
    }

    fn receive(&mut self, buffer: &mut [u8], now: u64) -> usize {
        let len = self.0.partition_point(|(_, at)| *at <= now * 1000).min(buffer.len());
        buffer.iter_mut().zip(self.0.drain(..len)).for_each(|(to, (byte, _))| *to = byte);
        len
    }

    /// When to receive next, in microseconds.
    fn due(&self) -> u64 {
        let ends = self.0.front().zip(self.0.back());
        ends.map_or(u64::MAX, |((_, first), (_, last))| (first + HAND_ON).min(*last).div_ceil(1000))
    }
}

pub struct Uart {
    clock: &'static BoardClock,
    baud: u32,
    /// In nanoseconds.
    byte_time: u64,
    incoming: RefCell<Wire>,
    outgoing: RefCell<Wire>,
}

impl Uart {
    pub fn new(clock: &'static BoardClock, baud: u32) -> Self {
        let byte_time = BITS_PER_BYTE * 1_000_000_000 / u64::from(baud);
        Self { clock, baud, byte_time, incoming: RefCell::default(), outgoing: RefCell::default() }
    }

    pub fn baud(&self) -> u32 {
        self.baud
    }

    pub fn can_receive(&self) -> bool {
        self.incoming.borrow().room() > 0
    }

    pub fn fill_from(&self, pty: &Pty) -> Result<(), Errno> {
        let (mut wire, mut bytes) = (self.incoming.borrow_mut(), [0; BUFFER]);
        let len = pty.read(&mut bytes[..wire.room()])?;
        wire.send(&bytes[..len], self.byte_time, self.clock.now());
        Ok(())
    }

    pub fn drain_to(&self, pty: &Pty) -> Result<(), Errno> {
        let (mut wire, mut bytes, now) = (self.outgoing.borrow_mut(), [0; BUFFER], self.clock.now());
        if wire.due() <= now {
            // The firmware may be waiting for the room.
            self.clock.set_alarm(if wire.room() == 0 { now } else { u64::MAX });
            let len = wire.receive(&mut bytes, now);
            pty.write(&bytes[..len])?;
        }
        self.clock.set_alarm(wire.due());
        Ok(())
    }
}

impl ErrorType for &Uart {
    type Error = Infallible;
}

impl Read for &Uart {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        poll_fn(|_| {
            let (mut wire, now) = (self.incoming.borrow_mut(), self.clock.now());
            if wire.due() <= now {
                return Poll::Ready(Ok(wire.receive(buffer, now)));
            }
            self.clock.set_alarm(wire.due());
            Poll::Pending
        })
        .await
    }
}

impl Write for &Uart {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        poll_fn(|_| {
            let mut wire = self.outgoing.borrow_mut();
            let len = bytes.len().min(wire.room());
            wire.send(&bytes[..len], self.byte_time, self.clock.now());
            if len == 0 && !bytes.is_empty() { Poll::Pending } else { Poll::Ready(Ok(len)) }
        })
        .await
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        poll_fn(|_| if self.outgoing.borrow().0.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending }).await
    }
}
