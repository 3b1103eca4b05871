//! The virtio device: it fills and empties the host's buffers.
//!
//! It gives each buffer back before it takes the next, so a ring's used index is also its place in the avail ring.
//! After a reboot it goes on from there, and an index that it did not write tells it of the host's reset.

use crate::memory::Words;
use crate::ring::{Descriptor, Ring, WRITABLE};
use crate::table::Status;
use crate::{Error, Hooks, Message, RingLayout, Setup, Transport, Window};

/// The end that a core under Linux's remoteproc has.
pub struct Remote<H> {
    setup: Setup,
    rings: Window,
    buffers: Window,
    hooks: H,
    running: Option<Running>,
    starts: u32,
}

struct Running {
    layout: [RingLayout; 2],
    to_host: Lane,
    to_remote: Lane,
}

struct Lane {
    ring: Ring,
    status: Status,
    cursor: u16,
}

impl Lane {
    fn new(ring: Ring, status: Status, hooks: &mut impl Hooks) -> Self {
        Self { ring, status, cursor: ring.used.index(hooks) }
    }

    fn check(&self, hooks: &mut impl Hooks) -> Result<(), Error> {
        let is_current = self.status.is_running(hooks) && self.ring.used.index(hooks) == self.cursor;
        if is_current { Ok(()) } else { Err(Error::Down) }
    }

    fn offered(&self, hooks: &mut impl Hooks) -> Result<u16, Error> {
        self.check(hooks)?;
        self.ring.ahead(hooks, self.ring.avail, self.cursor)
    }

    fn next(&self, hooks: &mut impl Hooks) -> Result<Option<(u16, Descriptor)>, Error> {
        (self.offered(hooks)? > 0).then(|| self.ring.offered(hooks, self.cursor)).transpose()
    }

    fn give_back(&mut self, hooks: &mut impl Hooks, id: u16, filled: u32) -> Result<(), Error> {
        // A host that was reset meanwhile may have used the buffer again.
        hooks.barrier();
        self.check(hooks)?;
        self.ring.give_back(hooks, self.cursor, id, filled);
        self.cursor = self.cursor.wrapping_add(1);
        self.ring.publish(hooks, self.ring.used, self.cursor);
        // Also for a buffer that was only read, as Linux may have a writer asleep for it.
        self.ring.notify(hooks, self.ring.avail);
        Ok(())
    }
}

fn buffer_of(descriptor: &Descriptor, flags: u16, window: Window) -> Result<Words, Error> {
    if descriptor.flags != flags {
        return Err(Error::Corrupt);
    }
    // Whole words are written, which must not reach beyond the buffer.
    let len = if flags == WRITABLE { descriptor.len & !3 } else { descriptor.len };
    window.translate(descriptor.address, len as usize)
}

impl<H: Hooks> Remote<H> {
    /// An end that waits for its host. It touches no memory but the setup's table and the two windows.
    ///
    /// `rings` translates the addresses in `setup`, and `buffers` those in descriptors, which are Linux's physical
    /// addresses. They may be the same window.
    pub fn new(setup: Setup, rings: Window, buffers: Window, hooks: H) -> Self {
        Self { setup, rings, buffers, hooks, running: None, starts: 0 }
    }
}

impl<H: Hooks> Transport for Remote<H> {
    const IS_HOST: bool = false;

    fn poll(&mut self) -> Result<u32, Error> {
        let (hooks, before) = (&mut self.hooks, self.running.take());
        if !self.setup.read(hooks)?.0.is_running(hooks) {
            return Err(Error::Down);
        }
        // The host writes the rings' addresses before the status, so only a read after it counts.
        hooks.barrier();
        let (status, layout) = self.setup.read(hooks)?;
        self.running = before.filter(|running| {
            running.layout == layout && running.to_host.check(hooks).and(running.to_remote.check(hooks)).is_ok()
        });
        if self.running.is_none() {
            let [to_host, to_remote] =
                layout.map(|layout| Ring::new(layout, self.rings).map(|ring| Lane::new(ring, status, hooks)));
            self.running = Some(Running { layout, to_host: to_host?, to_remote: to_remote? });
            self.starts = self.starts.wrapping_add(1);
        }
        if let Some(running) = &self.running {
            running.to_host.offered(hooks).and(running.to_remote.offered(hooks))?;
        }
        Ok(self.starts)
    }

    fn waiting(&mut self) -> usize {
        self.running.as_ref().and_then(|running| running.to_remote.offered(&mut self.hooks).ok()).unwrap_or(0).into()
    }

    fn receive<'a>(&mut self, into: &'a mut [u8]) -> Result<Option<Message<'a>>, Error> {
        let (hooks, lane) = (&mut self.hooks, &mut self.running.as_mut().ok_or(Error::Down)?.to_remote);
        let Some((id, descriptor)) = lane.next(hooks)? else { return Ok(None) };
        let message = buffer_of(&descriptor, 0, self.buffers)
            .and_then(|buffer| Message::read(hooks, buffer, descriptor.len, into));
        lane.give_back(hooks, id, 0)?;
        message.map(Some)
    }

    fn has_room(&mut self) -> bool {
        self.running.as_ref().is_some_and(|running| matches!(running.to_host.offered(&mut self.hooks), Ok(1..)))
    }

    fn send(&mut self, message: Message) -> Result<(), Error> {
        let (hooks, lane) = (&mut self.hooks, &mut self.running.as_mut().ok_or(Error::Down)?.to_host);
        let (id, descriptor) = lane.next(hooks)?.ok_or(Error::Full)?;
        let filled = message.write(hooks, buffer_of(&descriptor, WRITABLE, self.buffers)?)?;
        lane.give_back(hooks, id, filled)
    }
}
