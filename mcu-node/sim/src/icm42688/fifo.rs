//! The 2 KiB queue of packets.

use alloc::collections::VecDeque;

pub const PACKET_SIZE: usize = 16;
pub const CAPACITY: usize = 2048 / PACKET_SIZE;
/// What an empty FIFO reads as. Its top bit is the header's mark for "no packet".
const EMPTY: u8 = 0xff;

#[derive(Default)]
pub struct Fifo {
    packets: VecDeque<[u8; PACKET_SIZE]>,
    /// Bytes of the oldest packet that have been read.
    cursor: usize,
    pub lost: u64,
}

impl Fifo {
    pub fn len(&self) -> usize {
        self.packets.len()
    }

    pub fn push(&mut self, packet: [u8; PACKET_SIZE], stop_when_full: bool) {
        if self.len() == CAPACITY {
            self.lost += 1;
            if stop_when_full {
                return;
            }
            // A packet that a slow bus has begun to read stays whole.
            self.packets.remove(self.cursor.min(1));
        }
        self.packets.push_back(packet);
    }

    pub fn read(&mut self) -> u8 {
        let Some(byte) = self.packets.front().map(|packet| packet[self.cursor]) else {
            return EMPTY;
        };
        self.cursor = (self.cursor + 1) % PACKET_SIZE;
        if self.cursor == 0 {
            self.packets.pop_front();
        }
        byte
    }

    /// Goes back to the start of a packet that was read in part.
    pub fn rewind(&mut self) {
        self.cursor = 0;
    }

    pub fn flush(&mut self) {
        self.packets.clear();
        self.rewind();
    }
}
