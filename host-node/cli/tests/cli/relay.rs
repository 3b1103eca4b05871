//! Stands in for a serial server between two ends of a link, and may alter what crosses.

use crate::process::{Process, await_some};
use crate::rig::Rig;
use orbus_protocol::frame::{Chunk, Decoder, encode, encoded_len};
use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;

pub fn frame(body: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0; encoded_len(body.len())];
    let len = encode(body, &mut bytes).unwrap();
    bytes.truncate(len);
    bytes
}

/// Waits for a bridge to connect to `unix:NAME`.
pub fn accept_unix(rig: &Rig, name: &str) -> File {
    let listener = UnixListener::bind(rig.path(name)).unwrap();
    listener.set_nonblocking(true).unwrap();
    OwnedFd::from(await_some("a connection", || listener.accept().ok()).0).into()
}

pub fn accept_tcp(listener: &TcpListener) -> File {
    listener.set_nonblocking(true).unwrap();
    let (stream, _) = await_some("a connection", || listener.accept().ok());
    stream.set_nodelay(true).unwrap();
    OwnedFd::from(stream).into()
}

pub fn open_port(rig: &Rig, name: &str) -> File {
    use rustix::fs::{Mode, OFlags, open};
    open(rig.path(name), OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap().into()
}

fn forward(mut from: File, mut to: File, mut rewrite: impl FnMut(&[u8]) -> Vec<u8>) -> std::io::Result<()> {
    let (mut decoder, mut buffer) = (Decoder::new([0; 8192]), [0; 4096]);
    while let len @ 1.. = from.read(&mut buffer)? {
        let mut bytes = &buffer[..len];
        while !bytes.is_empty() {
            let (used, chunk) = decoder.feed(bytes);
            bytes = &bytes[used..];
            if let Some(Chunk::Frame(body)) = chunk {
                to.write_all(&rewrite(body))?;
            }
        }
    }
    Ok(())
}

/// Joins two ends until they close. `rewrite` turns the body of each frame from `far` into bytes for `near`.
pub fn join(far: File, near: File, rewrite: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static) {
    let (to_far, to_near) = (far.try_clone().unwrap(), near.try_clone().unwrap());
    std::thread::spawn(move || forward(far, to_near, rewrite));
    std::thread::spawn(move || forward(near, to_far, frame));
}

/// Bridges two buses, and returns the near bridge and the far one.
pub fn bridge_buses(far: &Rig, near: &Rig, rewrite: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static) -> [Process; 2] {
    bridge_buses_at("socket", far, near, rewrite)
}

/// [`bridge_buses`] through sockets of this name, for buses with several links.
pub fn bridge_buses_at(
    socket: &str,
    far: &Rig,
    near: &Rig,
    rewrite: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static,
) -> [Process; 2] {
    let bridges = [near.start(&format!("bridge far=unix:{socket}")), far.start(&format!("bridge near=unix:{socket}"))];
    join(accept_unix(far, socket), accept_unix(near, socket), rewrite);
    bridges
}
