//! A vhost-user back end, which stands in for remoteproc and the mailbox. rust-vmm's refuses this kernel's memory table.

use crate::process::await_some;
use orbus_mcu::rpmsg::{Hooks, RingLayout, Window};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::mm::{MapFlags, ProtFlags, mmap};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use std::io::{IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::rc::Rc;
use std::time::Duration;

const GET_FEATURES: u32 = 1;
const SET_MEMORY: u32 = 5;
const SET_RING_SIZE: u32 = 8;
const SET_RING_ADDRESS: u32 = 9;
const SET_KICK: u32 = 12;
const SET_CALL: u32 = 13;
const GET_PROTOCOL_FEATURES: u32 = 15;
const SET_RING_ENABLED: u32 = 18;
const SET_REQUEST_CHANNEL: u32 = 21;
/// The name service, and that there are protocol features.
const FEATURES: u64 = 1 | 1 << 30;
/// The request channel. Without it the kernel gives the device its timer's interrupt.
const PROTOCOL_FEATURES: u64 = 1 << 5;
const REPLY_FLAGS: u32 = 5;

/// Interrupts the kernel.
#[derive(Clone, Default)]
pub struct Calls([Option<Rc<OwnedFd>>; 2]);

impl Hooks for Calls {
    fn notify(&mut self, ring: u32) {
        // A pipe that is full has an interrupt pending, and one that is closed belongs to a ring that has gone.
        let _ = rustix::io::write(self.0[ring as usize].as_ref().unwrap(), &1u64.to_ne_bytes());
    }
}

pub struct Device {
    socket: UnixStream,
    request_channel: Option<OwnedFd>,
    kicks: [Option<OwnedFd>; 2],
    pub calls: Calls,
    pub memory: Window,
    pub rings: [RingLayout; 2],
}

#[allow(unsafe_code)]
fn map(file: OwnedFd, [address, len, _, offset]: [u64; 4]) -> Window {
    let (len, access) = (len as usize, ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: the mapping is new and page-aligned. It is never removed, and only the window reaches it.
    unsafe {
        let start = mmap(std::ptr::null_mut(), len, access, MapFlags::SHARED, file, offset).unwrap();
        Window::from_raw(start.cast(), len).known_as(address)
    }
}

impl Device {
    pub fn accept(listener: &UnixListener) -> Self {
        listener.set_nonblocking(true).unwrap();
        Self {
            socket: await_some("the kernel to connect", || listener.accept().ok()).0,
            request_channel: None,
            kicks: [None, None],
            calls: Calls::default(),
            memory: Window::new(&[]),
            rings: [0, 1].map(|notify_id| RingLayout { address: 0, align: 4096, size: 0, notify_id }),
        }
    }

    /// Waits for the kernel, and returns whether it has rung the doorbell. Its first ring says that the rings run.
    pub fn serve(&mut self, timeout: Duration, stop_core: impl FnOnce()) -> bool {
        let mut sources = vec![PollFd::new(&self.socket, PollFlags::IN)];
        sources.extend(self.kicks.iter().flatten().map(|kick| PollFd::new(kick, PollFlags::IN)));
        poll(&mut sources, Some(&timeout.try_into().unwrap())).unwrap();
        let is_ready = |source: &&PollFd| !source.revents().is_empty();
        if is_ready(&&sources[0]) {
            self.handle_request(stop_core);
            return false;
        }
        sources.iter().filter(is_ready).map(|kick| rustix::io::read(kick, &mut [0; 8]).unwrap()).sum::<usize>() > 0
    }

    /// The request's number, its body as words, and the descriptor that came with it.
    fn read_request(&mut self) -> (u32, Vec<u32>, Option<OwnedFd>) {
        let words = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect::<Vec<_>>();
        let (mut header, mut space) = ([0; 12], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))]);
        let mut ancillary = RecvAncillaryBuffer::new(&mut space);
        let received = recvmsg(&self.socket, &mut [IoSliceMut::new(&mut header)], &mut ancillary, RecvFlags::WAITALL);
        assert_eq!(received.unwrap().bytes, header.len(), "the kernel has ended");
        let file = ancillary.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        let header = words(&header);
        let mut body = vec![0; header[2] as usize];
        self.socket.read_exact(&mut body).unwrap();
        (header[0], words(&body), file)
    }

    fn handle_request(&mut self, stop_core: impl FnOnce()) {
        let (request, body, file) = self.read_request();
        let mut reply = |value: u64| {
            let header = [request, REPLY_FLAGS, 8].map(u32::to_ne_bytes);
            self.socket.write_all(&[header.as_flattened(), &value.to_ne_bytes()].concat()).unwrap();
        };
        let long = |at: usize| u64::from(body[at]) | u64::from(body[at + 1]) << 32;
        let ring = || body[0] as usize;
        match request {
            GET_FEATURES => reply(FEATURES),
            GET_PROTOCOL_FEATURES => reply(PROTOCOL_FEATURES),
            SET_REQUEST_CHANNEL => self.request_channel = file,
            SET_MEMORY => self.memory = map(file.unwrap(), [2, 4, 6, 8].map(long)),
            SET_RING_SIZE => self.rings[ring()].size = body[1],
            SET_RING_ADDRESS => self.rings[ring()].address = long(2).try_into().unwrap(),
            SET_KICK => self.kicks[ring()] = file,
            SET_CALL => self.calls.0[ring()] = file.map(Rc::new),
            // The kernel frees the rings only after the reply to its next request.
            SET_RING_ENABLED if body[1] == 0 => {
                self.kicks = [None, None];
                stop_core();
            }
            _ => {}
        }
    }
}
