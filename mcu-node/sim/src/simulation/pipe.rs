//! One direction of a cable, and the two halves of a UART on it.

use super::Wire;
use super::clock::Timeline;
use embedded_io_async::{ErrorType, Read, Write};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

/// What a receiver that does not read holds, as a Linux tty does. Later bytes are lost.
const RECEIVE_BUFFER: usize = 20_000;

/// The bytes of one write.
struct Piece {
    bytes: Vec<u8>,
    /// When the first leaves, in nanoseconds.
    leaves_at: u64,
    /// When the receiver gets all of them, in microseconds.
    arrives_at: u64,
}

pub struct Pipe {
    pub wire: Wire,
    pub is_plugged: bool,
    pub bytes_sent: u64,
    timeline: Arc<Timeline>,
    random: SmallRng,
    burst_phase: u64,
    /// When the wire is free, in nanoseconds.
    idle_at: u64,
    on_the_way: VecDeque<Piece>,
    arrived: VecDeque<u8>,
    reader: Option<Waker>,
}

impl Pipe {
    pub fn new(wire: Wire, timeline: Arc<Timeline>, seeds: &mut SmallRng) -> Self {
        let (random, burst_phase) = (SmallRng::from_rng(seeds), seeds.random::<u32>().into());
        let (on_the_way, arrived) = Default::default();
        Self {
            wire,
            is_plugged: true,
            bytes_sent: 0,
            timeline,
            random,
            burst_phase,
            idle_at: 0,
            on_the_way,
            arrived,
            reader: None,
        }
    }

    fn nanos_a_byte(&self) -> u64 {
        10_000_000_000u64.div_ceil(self.wire.baud.into())
    }

    fn damage(&mut self, bytes: &mut [u8]) {
        let mut bit = 0;
        while self.wire.bit_error_rate > 0.0 {
            // The good bits before a bad one follow a geometric distribution.
            let good = (1.0 - self.random.random::<f64>()).ln() / (-self.wire.bit_error_rate.min(1.0)).ln_1p();
            bit = (good as usize).saturating_add(bit);
            let Some(byte) = bytes.get_mut(bit / 8) else { return };
            *byte ^= 1 << (bit % 8);
            bit += 1;
        }
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.bytes_sent += bytes.len() as u64;
        let leaves_at = self.idle_at.max(self.timeline.now() * 1000);
        self.idle_at = leaves_at + bytes.len() as u64 * self.nanos_a_byte();
        if !self.is_plugged || self.random.random::<f64>() < self.wire.loss {
            return;
        }
        let mut bytes = bytes.to_vec();
        self.damage(&mut bytes);
        let ready_at = self.idle_at.div_ceil(1000) + self.wire.delay + self.random.random_range(0..=self.wire.jitter);
        let arrives_at = (ready_at + self.burst_phase).next_multiple_of(self.wire.burst.max(1)) - self.burst_phase;
        self.on_the_way.push_back(Piece { bytes, leaves_at, arrives_at });
        if let Some(reader) = self.reader.take() {
            self.timeline.wake_at(arrives_at, &reader);
        }
    }

    /// Drops what has not left yet.
    pub fn cut(&mut self) {
        let (now, nanos_a_byte) = (self.timeline.now() * 1000, self.nanos_a_byte());
        for piece in &mut self.on_the_way {
            piece.bytes.truncate((now.saturating_sub(piece.leaves_at) / nanos_a_byte) as usize);
        }
        self.on_the_way.retain(|piece| !piece.bytes.is_empty());
        self.idle_at = self.idle_at.min(now);
    }

    fn collect(&mut self) {
        let due = self.on_the_way.iter().take_while(|piece| piece.arrives_at <= self.timeline.now()).count();
        self.on_the_way.drain(..due).for_each(|piece| self.arrived.extend(piece.bytes));
        self.arrived.truncate(RECEIVE_BUFFER);
    }

    #[cfg(unix)]
    pub fn take_arrived(&mut self) -> Vec<u8> {
        self.collect();
        std::mem::take(&mut self.arrived).into()
    }

    fn poll_read(&mut self, buffer: &mut [u8], waker: &Waker) -> Poll<usize> {
        self.collect();
        let len = buffer.len().min(self.arrived.len());
        buffer.iter_mut().zip(self.arrived.drain(..len)).for_each(|(to, byte)| *to = byte);
        match self.on_the_way.front() {
            _ if len > 0 => return Poll::Ready(len),
            Some(next) => self.timeline.wake_at(next.arrives_at, waker),
            None => {}
        }
        self.reader = Some(waker.clone());
        Poll::Pending
    }

    fn poll_write(&mut self, bytes: &[u8], waker: &Waker) -> Poll<usize> {
        let len = bytes.len().min(self.wire.buffer);
        let has_room_at =
            self.idle_at.saturating_sub((self.wire.buffer - len) as u64 * self.nanos_a_byte()).div_ceil(1000);
        if has_room_at > self.timeline.now() {
            self.timeline.wake_at(has_room_at, waker);
            return Poll::Pending;
        }
        self.send(&bytes[..len]);
        Poll::Ready(len)
    }
}

pub struct Receiver<'a>(&'a RefCell<Pipe>);

impl<'a> Receiver<'a> {
    /// What came before a port was opened is lost.
    pub fn open(pipe: &'a RefCell<Pipe>) -> Self {
        pipe.borrow_mut().collect();
        pipe.borrow_mut().arrived.clear();
        Self(pipe)
    }
}

impl ErrorType for Receiver<'_> {
    type Error = Infallible;
}

impl Read for Receiver<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        Ok(poll_fn(|context| self.0.borrow_mut().poll_read(buffer, context.waker())).await)
    }
}

pub struct Transmitter<'a>(pub &'a RefCell<Pipe>);

impl ErrorType for Transmitter<'_> {
    type Error = Infallible;
}

impl Write for Transmitter<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        Ok(poll_fn(|context| self.0.borrow_mut().poll_write(bytes, context.waker())).await)
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl Drop for Transmitter<'_> {
    fn drop(&mut self) {
        self.0.borrow_mut().cut();
    }
}
