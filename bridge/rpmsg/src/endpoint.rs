//! A named channel's end, which finds its peer's address.

use crate::message::{ANY, significant};
use crate::{Announcement, Error, Message, NAME_SERVICE, Transport};

/// One address on this core, and the one on the other that it talks to.
///
/// Several can share a transport: take each message from that, and show it to each with [`Endpoint::accept`].
#[derive(Clone, Debug)]
pub struct Endpoint<'a> {
    name: &'a str,
    address: u32,
    is_offered: bool,
    peer: Option<u32>,
    /// The start of the rings in which it was announced, or in which it listens.
    start: Option<u32>,
}

impl<'a> Endpoint<'a> {
    /// An endpoint that announces itself. Nobody answers an announcement, so it cannot send until it was sent to.
    ///
    /// It answers whoever wrote last, as a Linux program may have another address each time that it opens the channel.
    pub const fn offer(name: &'a str, address: u32) -> Self {
        Self { name, address, is_offered: true, peer: None, start: None }
    }

    /// An endpoint that waits for the other core to announce `name`.
    pub const fn seek(name: &'a str, address: u32) -> Self {
        Self { is_offered: false, ..Self::offer(name, address) }
    }

    /// The address that it sends to, once it knows one.
    pub fn peer(&self) -> Option<u32> {
        self.peer
    }

    /// Makes an offered endpoint wait to be written to again. Linux queues or logs what is sent to a program that has left.
    pub fn forget_caller(&mut self) {
        self.peer.take_if(|_| self.is_offered);
    }

    /// Polls the transport, and announces an offered endpoint after each start of the rings.
    ///
    /// Call it at the start and after each doorbell, before receiving.
    pub fn poll(&mut self, transport: &mut impl Transport) -> Result<(), Error> {
        let start = transport.poll().inspect_err(|_| self.peer = None)?;
        if self.start != Some(start) {
            self.peer = None;
            if self.is_offered {
                self.announce(transport, false)?;
            }
            self.start = Some(start);
        }
        Ok(())
    }

    /// Tells the other core that an offered endpoint has gone. Polling it offers it again.
    pub fn withdraw(&mut self, transport: &mut impl Transport) -> Result<(), Error> {
        if self.is_offered {
            self.announce(transport, true)?;
            (self.peer, self.start) = (None, None);
        }
        Ok(())
    }

    fn announce(&self, transport: &mut impl Transport, is_withdrawn: bool) -> Result<(), Error> {
        let payload = &Announcement { name: self.name.as_bytes(), address: self.address, is_withdrawn }.to_bytes();
        transport.send(Message { source: self.address, destination: NAME_SERVICE, payload })
    }

    /// Learns its peer from `message`, and returns the payload if that is for this endpoint.
    pub fn accept<'m>(&mut self, message: Message<'m>) -> Option<&'m [u8]> {
        if let Some(Announcement { name, address, is_withdrawn }) = Announcement::parse(message) {
            if !self.is_offered && name == significant(self.name.as_bytes()) {
                self.peer = (!is_withdrawn && address != ANY).then_some(address);
            }
            return None;
        }
        if message.destination != self.address {
            return None;
        }
        if self.is_offered && message.source != ANY {
            self.peer = Some(message.source);
        }
        Some(message.payload)
    }

    /// Takes one message from a transport that has no other endpoint, and returns its payload if it is for this one.
    ///
    /// Call it as many times as [`Transport::waiting`] says.
    pub fn receive<'m>(
        &mut self,
        transport: &mut impl Transport,
        buffer: &'m mut [u8],
    ) -> Result<Option<&'m [u8]>, Error> {
        Ok(transport.receive(buffer)?.and_then(|message| self.accept(message)))
    }

    /// Sends to its peer.
    pub fn send(&self, transport: &mut impl Transport, payload: &[u8]) -> Result<(), Error> {
        transport.send(Message { source: self.address, destination: self.peer.ok_or(Error::NoPeer)?, payload })
    }
}
