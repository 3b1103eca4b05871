//! A fixed-size view onto a stream, for looking ahead without seeking.

use std::io::{self, ErrorKind, Read};

use crate::message;

const CAPACITY: usize = 4 * message::MAX_SIZE;

pub struct Window<R> {
    source: R,
    buffer: Box<[u8]>,
    start: usize,
    end: usize,
    position: u64,
    exhausted: bool,
}

impl<R: Read> Window<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: vec![0; CAPACITY].into(), start: 0, end: 0, position: 0, exhausted: false }
    }

    /// Reads until `wanted` bytes lie ahead, or the stream ends.
    pub fn fill(&mut self, wanted: usize) -> io::Result<()> {
        while self.end - self.start < wanted && !self.exhausted {
            if self.end == CAPACITY {
                self.buffer.copy_within(self.start.., 0);
                (self.start, self.end) = (0, self.end - self.start);
            }
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// The last `count` bytes passed, which last until the next [`Self::fill`].
    pub fn behind(&self, count: usize) -> &[u8] {
        &self.buffer[self.start - count..self.start]
    }

    pub fn advance(&mut self, count: usize) {
        self.start += count;
        self.position += count as u64;
    }

    /// Bytes passed since the start of the stream.
    pub fn position(&self) -> u64 {
        self.position
    }
}
