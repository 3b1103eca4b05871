//! The virtio driver: it sets the rings up and lends the remote its buffers.

use crate::memory::Words;
use crate::message::BUFFER_LEN;
use crate::ring::{Descriptor, Ring, WRITABLE};
use crate::table::Status;
use crate::{Error, Hooks, Message, ResourceTable, RingLayout, Setup, Transport, Window};

/// The longest cache line of the cores that this is for.
const ALIGN: u32 = 64;

/// The rings that follow a table at `start`, and the address of the buffers that follow them.
const fn pack(start: u32, size: u16) -> ([RingLayout; 2], u64) {
    const fn ring(after: u64, size: u16, notify_id: u32) -> RingLayout {
        RingLayout { address: after.next_multiple_of(ALIGN as u64) as u32, align: ALIGN, size: size as u32, notify_id }
    }
    let first = ring(start as u64 + size_of::<ResourceTable>() as u64, size, 0);
    let second = ring(first.end(), size, 1);
    ([first, second], second.end().next_multiple_of(ALIGN as u64))
}

/// How many bytes [`Host::new`] needs for `size` buffers each way, wherever they start.
pub const fn memory_for(size: u16) -> usize {
    pack(0, size).1 as usize + 2 * size as usize * BUFFER_LEN + ALIGN as usize
}

/// The end that Linux has, for a core that takes its place. When it finds the rings damaged, its next poll starts them anew.
pub struct Host<H> {
    setup: Setup,
    /// What it writes into the table, if that is its own.
    own_layout: Option<[RingLayout; 2]>,
    rings: Window,
    buffers: Window,
    hooks: H,
    running: Option<Running>,
    starts: u32,
}

struct Running {
    status: Status,
    to_host: Lane,
    to_remote: Lane,
}

struct Lane {
    ring: Ring,
    /// Descriptor n always has the nth buffer of these, so nothing that the remote writes is taken for an address.
    buffers: Window,
    /// The avail index.
    lent: u16,
    /// How many buffers were never lent.
    fresh: u16,
}

impl Lane {
    fn new(ring: Ring, window: Window, address: u64) -> Result<Self, Error> {
        let words = window.translate(address, usize::from(ring.size) * BUFFER_LEN)?;
        Ok(Self { ring, buffers: Window { words, address }, lent: 0, fresh: ring.size })
    }

    fn address(&self, id: u16) -> u64 {
        self.buffers.address.saturating_add(u64::from(id) * BUFFER_LEN as u64)
    }

    fn buffer(&self, id: u16) -> Result<Words, Error> {
        self.buffers.translate(self.address(id), BUFFER_LEN)
    }

    /// The first entry of the used ring whose buffer was not lent again.
    fn cursor(&self) -> u16 {
        self.lent.wrapping_sub(self.ring.size - self.fresh)
    }

    fn returned(&self, hooks: &mut impl Hooks) -> Result<u16, Error> {
        let count = self.ring.ahead(hooks, self.ring.used, self.cursor())?;
        let is_sound = count <= self.ring.size - self.fresh && self.ring.avail.index(hooks) == self.lent;
        if is_sound { Ok(count) } else { Err(Error::Corrupt) }
    }

    /// The buffer to lend next, and how much of it the remote has filled. The remote may return them in any order.
    fn next(&self, hooks: &mut impl Hooks) -> Result<Option<(u16, u32)>, Error> {
        if self.fresh > 0 {
            return Ok(Some((self.ring.size - self.fresh, 0)));
        }
        (self.returned(hooks)? > 0).then(|| self.ring.given_back(hooks, self.cursor())).transpose()
    }

    fn lend(&mut self, hooks: &mut impl Hooks, id: u16, len: u32, flags: u16) {
        self.ring.offer(hooks, self.lent, id, Descriptor { address: self.address(id), len, flags });
        (self.lent, self.fresh) = (self.lent.wrapping_add(1), self.fresh.saturating_sub(1));
        self.ring.publish(hooks, self.ring.avail, self.lent);
    }

    fn notify(&self, hooks: &mut impl Hooks) {
        self.ring.notify(hooks, self.ring.used);
    }
}

impl<H: Hooks> Host<H> {
    /// Starts rings with `size` buffers each way in `shared`, which has [`memory_for`] that size.
    ///
    /// It writes a resource table at the window's start, so the remote needs to know only the window.
    pub fn new(shared: Window, size: u16, hooks: H) -> Result<Self, Error> {
        let (layout, buffers_at) = pack(shared.address as u32, size);
        let address = shared.address.wrapping_add(buffers_at.wrapping_sub((shared.address as u32).into()));
        let buffers = Window { words: shared.translate(address, 2 * usize::from(size) * BUFFER_LEN)?, address };
        Self::start(Setup::Table(shared), Some(layout), shared, buffers, hooks)
    }

    /// Starts the rings that a remote was built for. `buffers` holds 512 bytes for each descriptor of both.
    pub fn with_setup(setup: Setup, rings: Window, buffers: Window, hooks: H) -> Result<Self, Error> {
        Self::start(setup, None, rings, buffers, hooks)
    }

    fn start(
        setup: Setup,
        own_layout: Option<[RingLayout; 2]>,
        rings: Window,
        buffers: Window,
        hooks: H,
    ) -> Result<Self, Error> {
        let mut host = Self { setup, own_layout, rings, buffers, hooks, running: None, starts: 0 };
        host.reset().map(|()| host)
    }

    /// Starts the rings anew, and loses the messages in them.
    pub fn reset(&mut self) -> Result<(), Error> {
        let hooks = &mut self.hooks;
        self.running = None;
        if let (Setup::Table(table), Some(layout)) = (self.setup, self.own_layout) {
            ResourceTable::write(layout, table, hooks)?;
        }
        let (status, [first, second]) = self.setup.read(hooks)?;
        let mut to_host = Lane::new(Ring::new(first, self.rings)?, self.buffers, self.buffers.address)?;
        let to_remote = Lane::new(Ring::new(second, self.rings)?, self.buffers, to_host.address(to_host.ring.size))?;
        status.set_running(hooks, false);
        to_host.ring.clear(hooks);
        to_remote.ring.clear(hooks);
        (0..to_host.ring.size).for_each(|id| to_host.lend(hooks, id, BUFFER_LEN as u32, WRITABLE));
        status.set_running(hooks, true);
        to_host.notify(hooks);
        self.running = Some(Running { status, to_host, to_remote });
        self.starts = self.starts.wrapping_add(1);
        Ok(())
    }

    /// Stops if `action` finds the rings damaged. Only a poll starts them anew, so that no endpoint overlooks it.
    fn guarded<T>(&mut self, action: impl FnOnce(&mut Running, &mut H) -> Result<T, Error>) -> Result<T, Error> {
        let outcome = action(self.running.as_mut().ok_or(Error::Down)?, &mut self.hooks);
        if matches!(outcome, Err(Error::Corrupt)) {
            self.running = None;
        }
        outcome
    }
}

impl<H: Hooks> Transport for Host<H> {
    const IS_HOST: bool = true;

    fn poll(&mut self) -> Result<u32, Error> {
        let hooks = &mut self.hooks;
        let is_sound = self.running.as_ref().is_some_and(|Running { status, to_host, to_remote }| {
            status.is_running(hooks) && to_host.returned(hooks).and(to_remote.returned(hooks)).is_ok()
        });
        if !is_sound {
            self.reset()?;
        }
        Ok(self.starts)
    }

    fn waiting(&mut self) -> usize {
        self.guarded(|running, hooks| running.to_host.returned(hooks)).unwrap_or(0).into()
    }

    fn receive<'a>(&mut self, into: &'a mut [u8]) -> Result<Option<Message<'a>>, Error> {
        self.guarded(|Running { to_host: lane, .. }, hooks| {
            let Some((id, filled)) = lane.next(hooks)? else { return Ok(None) };
            let message = Message::read(hooks, lane.buffer(id)?, filled, into);
            lane.lend(hooks, id, BUFFER_LEN as u32, WRITABLE);
            lane.notify(hooks);
            message.map(Some)
        })
    }

    fn has_room(&mut self) -> bool {
        matches!(self.guarded(|running, hooks| running.to_remote.next(hooks)), Ok(Some(_)))
    }

    fn send(&mut self, message: Message) -> Result<(), Error> {
        self.guarded(|Running { to_remote: lane, .. }, hooks| {
            let (id, _) = lane.next(hooks)?.ok_or(Error::Full)?;
            let filled = message.write(hooks, lane.buffer(id)?)?;
            lane.lend(hooks, id, filled, 0);
            lane.notify(hooks);
            Ok(())
        })
    }
}
