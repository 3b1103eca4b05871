//! A legacy split virtqueue: descriptors and an avail ring that the host writes, and a used ring that the remote does.

use crate::memory::Words;
use crate::{Error, Hooks, Window};

/// In either ring's flags: its writer wants no doorbell.
const QUIET: u16 = 1;
/// A descriptor's flag for a buffer that the remote fills.
pub(crate) const WRITABLE: u16 = 2;

/// Where a ring lies. Of a pair, the first carries messages to the host and the second to the remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RingLayout {
    /// The address of its descriptors, or [`RingLayout::ANYWHERE`].
    pub address: u32,
    /// The alignment of its used ring.
    pub align: u32,
    /// How many descriptors it has: a power of two.
    pub size: u32,
    /// What [`Hooks::notify`] is told.
    pub notify_id: u32,
}

impl RingLayout {
    /// The address that leaves the choice to Linux.
    pub const ANYWHERE: u32 = u32::MAX;

    const fn used_address(self) -> u64 {
        let mask = (self.align as u64).saturating_sub(1);
        (self.address as u64 + 18 * self.size as u64 + 6 + mask) & !mask
    }

    /// The address after its last byte.
    pub const fn end(self) -> u64 {
        self.used_address() + 8 * self.size as u64 + 6
    }
}

pub(crate) struct Descriptor {
    pub address: u64,
    pub len: u32,
    pub flags: u16,
}

/// The half of a ring that one side writes: flags, an index that runs freely, and slots.
#[derive(Clone, Copy)]
pub(crate) struct Queue(Words);

impl Queue {
    pub fn index(self, hooks: &mut impl Hooks) -> u16 {
        self.0.load_half(hooks, 1)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Ring {
    pub size: u16,
    notify_id: u32,
    descriptors: Words,
    pub avail: Queue,
    pub used: Queue,
}

impl Ring {
    pub fn new(layout: RingLayout, window: Window) -> Result<Self, Error> {
        let RingLayout { address, align, size, notify_id } = layout;
        let size = u16::try_from(size).or(Err(Error::BadLayout))?;
        if !size.is_power_of_two() || !align.is_power_of_two() || align < 4 {
            return Err(Error::BadLayout);
        }
        // A table has only 32 bits for an address.
        let window = window.known_as((window.address as u32).into());
        let (address, count) = (u64::from(address), usize::from(size));
        Ok(Self {
            size,
            notify_id,
            descriptors: window.translate(address, 16 * count)?,
            avail: Queue(window.translate(address + 16 * u64::from(size), 2 * count + 6)?),
            used: Queue(window.translate(layout.used_address(), 8 * count + 6)?),
        })
    }

    fn slot(&self, index: u16) -> usize {
        (index & (self.size - 1)).into()
    }

    fn checked_id(&self, id: u32) -> Result<u16, Error> {
        u16::try_from(id).ok().filter(|id| *id < self.size).ok_or(Error::Corrupt)
    }

    /// How many entries the other side has put into `queue` beyond `cursor`. They may be read after this.
    pub fn ahead(&self, hooks: &mut impl Hooks, queue: Queue, cursor: u16) -> Result<u16, Error> {
        let count = queue.index(hooks).wrapping_sub(cursor);
        hooks.barrier();
        if count <= self.size { Ok(count) } else { Err(Error::Corrupt) }
    }

    /// Shows the other side all entries of `own` before `index`.
    pub fn publish(&self, hooks: &mut impl Hooks, own: Queue, index: u16) {
        hooks.barrier();
        own.0.store(hooks, 0, [u32::from(index) << 16]);
    }

    pub fn notify(&self, hooks: &mut impl Hooks, other: Queue) {
        // The other side clears its flag and then looks at the index, so this side must do the reverse.
        hooks.barrier();
        if other.0.load_half(hooks, 0) & QUIET == 0 {
            hooks.notify(self.notify_id);
        }
    }

    pub fn clear(&self, hooks: &mut impl Hooks) {
        for words in [self.avail.0, self.used.0, self.descriptors] {
            words.store(hooks, 0, core::iter::repeat(0));
        }
    }

    pub fn offer(&self, hooks: &mut impl Hooks, index: u16, id: u16, descriptor: Descriptor) {
        let Descriptor { address, len, flags } = descriptor;
        self.descriptors.store(hooks, 4 * usize::from(id), [address as u32, (address >> 32) as u32, len, flags.into()]);
        self.avail.0.store_half(hooks, 2 + self.slot(index), id);
    }

    pub fn offered(&self, hooks: &mut impl Hooks, index: u16) -> Result<(u16, Descriptor), Error> {
        let id = self.checked_id(self.avail.0.load_half(hooks, 2 + self.slot(index)).into())?;
        let [low, high, len, flags_and_next] = self.descriptors.load(hooks, 4 * usize::from(id));
        Ok((id, Descriptor { address: u64::from(high) << 32 | u64::from(low), len, flags: flags_and_next as u16 }))
    }

    pub fn give_back(&self, hooks: &mut impl Hooks, index: u16, id: u16, filled: u32) {
        self.used.0.store(hooks, 1 + 2 * self.slot(index), [id.into(), filled]);
    }

    pub fn given_back(&self, hooks: &mut impl Hooks, index: u16) -> Result<(u16, u32), Error> {
        let [id, filled] = self.used.0.load(hooks, 1 + 2 * self.slot(index));
        Ok((self.checked_id(id)?, filled))
    }
}
