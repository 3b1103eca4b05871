//! Shared memory that a test can read and write as the other core, and hooks that record.

use orbus_rpmsg::{Endpoint, Hooks, Host, Message, Remote, Setup, Transport, Window, memory_for};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Where the other core sees the memory.
pub const BASE: u32 = 0x1004_0000;

#[derive(Clone, Copy)]
pub struct Memory(pub &'static [AtomicU32]);

impl Memory {
    pub fn new(len: usize) -> Self {
        Self((0..len / 4).map(|_| AtomicU32::new(0)).collect::<Vec<_>>().leak())
    }

    pub fn window(self) -> Window {
        Window::new(self.0).known_as(BASE.into())
    }

    pub fn get(self, offset: usize, len: usize) -> Vec<u8> {
        (offset..offset + len).map(|at| self.0[at / 4].load(Relaxed).to_ne_bytes()[at % 4]).collect()
    }

    pub fn put(self, offset: usize, bytes: &[u8]) {
        for (at, byte) in (offset..).zip(bytes) {
            let mut word = self.0[at / 4].load(Relaxed).to_ne_bytes();
            word[at % 4] = *byte;
            self.0[at / 4].store(u32::from_ne_bytes(word), Relaxed);
        }
    }
}

#[derive(Clone, Default)]
pub struct Doorbell(Rc<RefCell<Vec<u32>>>);

impl Doorbell {
    pub fn take(&self) -> Vec<u32> {
        self.0.take()
    }
}

impl Hooks for Doorbell {
    fn notify(&mut self, notify_id: u32) {
        self.0.borrow_mut().push(notify_id);
    }
}

pub fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter_map(|digit| digit.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()
}

pub fn message(payload: &[u8]) -> Message<'_> {
    Message { source: 1024, destination: 1026, payload }
}

/// One core, with one endpoint.
pub struct Core<T>(pub T, pub Endpoint<'static>);

impl<T: Transport> Core<T> {
    /// What a core does at a doorbell. Returns the payloads that it got.
    pub fn serve(&mut self) -> Vec<Vec<u8>> {
        let _ = self.1.poll(&mut self.0);
        let count = self.0.waiting();
        (0..count).filter_map(|_| Some(self.1.receive(&mut self.0, &mut [0; 496]).ok()??.to_vec())).collect()
    }

    pub fn send(&mut self, payload: &[u8]) -> Result<(), orbus_rpmsg::Error> {
        self.1.send(&mut self.0, payload)
    }
}

pub fn boot_host<H: Hooks>(window: Window, size: u16, hooks: H) -> Core<Host<H>> {
    Core(Host::new(window, size, hooks).unwrap(), Endpoint::seek("test", 1026))
}

pub fn boot_remote<H: Hooks>(window: Window, hooks: H) -> Core<Remote<H>> {
    Core(Remote::new(Setup::Table(window), window, window, hooks), Endpoint::offer("test", 1024))
}

pub fn pair(size: u16) -> (Memory, Core<Host<Doorbell>>, Core<Remote<Doorbell>>) {
    let memory = Memory::new(memory_for(size));
    (memory, boot_host(memory.window(), size, Doorbell::default()), boot_remote(memory.window(), Doorbell::default()))
}

/// Lets the cores find each other, and passes a message each way.
#[track_caller]
pub fn assert_talks(host: &mut Core<impl Transport>, remote: &mut Core<impl Transport>) {
    for _ in 0..3 {
        remote.serve();
        host.serve();
    }
    host.send(b"there").unwrap();
    assert_eq!(remote.serve(), [b"there"]);
    remote.send(b"back").unwrap();
    assert_eq!(host.serve(), [b"back"]);
}
