//! What a link gets from its node beside the bus: memory, and rules for what it may carry.

use core::task::Waker;
use orbus_core::Capacity;

/// Which way a topic crosses a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Direction {
    /// From the peer to this node.
    In,
    /// From this node to the peer.
    Out,
}

/// A list that grows through [`Resources::push`].
///
/// A long one may let entries rest, so that idle topics cost nothing. An entry wakes when it is lent out.
pub trait Table<T>: Default {
    /// Its entries, in the order of their pushing.
    fn entries<'a>(&'a mut self) -> impl Iterator<Item = &'a mut T>
    where
        T: 'a;

    /// The entries that `is_wanted` accepts.
    fn matching<'a>(&'a mut self, is_wanted: impl Fn(&T) -> bool) -> impl Iterator<Item = &'a mut T>
    where
        T: 'a,
    {
        self.entries().filter(move |entry| is_wanted(entry))
    }

    /// The entries that do not rest.
    fn awake<'a>(&'a mut self) -> impl Iterator<Item = &'a mut T>
    where
        T: 'a,
    {
        self.entries()
    }

    /// Gives each entry that is awake a waker for itself and `task`. It may then rest if it is idle.
    fn arm(&mut self, task: &Waker, mut arm: impl FnMut(&mut T, &Waker), _is_idle: impl Fn(&mut T) -> bool) {
        self.entries().for_each(|entry| arm(entry, task));
    }

    /// Drops all entries.
    fn clear(&mut self);
}

#[cfg(feature = "alloc")]
impl<T> Table<T> for alloc::vec::Vec<T> {
    fn entries<'a>(&'a mut self) -> impl Iterator<Item = &'a mut T>
    where
        T: 'a,
    {
        self.iter_mut()
    }

    fn clear(&mut self) {
        self.truncate(0);
    }
}

/// A link's memory and rules.
pub trait Resources {
    /// The longest frame body that it sends or takes, at least [`MIN_BODY`](orbus_protocol::body::MIN_BODY).
    const MAX_BODY: u16;
    /// How many bytes of unpacked samples it handles at a time.
    const MAX_BATCH: u16;
    /// Its lists.
    type Table<T: 'static>: Table<T>;
    /// Owns one value, as a `Box` does.
    type Place<T: 'static>: core::ops::DerefMut<Target = T>;
    /// Its buffers. The default one is empty.
    type Buffer: AsRef<[u8]> + AsMut<[u8]> + Default;

    /// Memory for one value that is too large to be moved about with the link.
    fn place<T: 'static>(&mut self, make: impl FnOnce() -> T) -> Result<Self::Place<T>, Capacity>;
    /// Adds to a list. The entry is made only once there is room, so that it need not pass over the stack.
    fn push<T: 'static>(&mut self, table: &mut Self::Table<T>, make: impl FnOnce() -> T) -> Result<(), Capacity>;
    /// A buffer of at least `len` bytes.
    fn buffer(&mut self, len: usize) -> Result<Self::Buffer, Capacity>;

    /// Whether a topic may cross in this direction.
    fn allows(&self, _direction: Direction, _topic: &str) -> bool {
        true
    }

    /// Whether the peer may make this node hold a ring of about `bytes` for an instance, by its number here.
    fn admit(&mut self, _topic: &str, _instance: u8, _bytes: u64) -> Result<(), Capacity> {
        Ok(())
    }
}

/// Makes a buffer at least `len` long, and keeps its contents.
pub(crate) fn ensure<R: Resources>(resources: &mut R, buffer: &mut R::Buffer, len: usize) -> Result<(), Capacity> {
    let has = buffer.as_ref().len();
    if has < len {
        // Firmware cannot free the old one, so growing by half at least bounds the waste.
        let mut grown = resources.buffer(len.max(has + has / 2))?;
        grown.as_mut().iter_mut().zip(buffer.as_ref()).for_each(|(to, from)| *to = *from);
        *buffer = grown;
    }
    Ok(())
}
