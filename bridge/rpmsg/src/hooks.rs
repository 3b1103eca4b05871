//! What depends on the chip.

use core::sync::atomic::{AtomicU32, Ordering, fence};

/// The doorbell, barrier and caches of a chip. A closure that rings the doorbell is enough for uncached memory.
pub trait Hooks {
    /// Interrupts the other core about the ring with this id. On ARM, run `dsb` before writing to the mailbox.
    fn notify(&mut self, notify_id: u32);

    /// Orders all accesses before it against all after it, as the other core sees them.
    ///
    /// The default is `dmb sy` on Cortex-M. On Cortex-A and R it covers only the inner shareable domain.
    fn barrier(&mut self) {
        fence(Ordering::SeqCst);
    }

    /// Drops the cache lines that hold `words`, which are about to be read.
    ///
    /// With caches, align the rings to a cache line at least, so that no line has two writers.
    fn invalidate(&mut self, _words: &[AtomicU32]) {}

    /// Writes back the cache lines that hold `words`, which were just written.
    fn clean(&mut self, _words: &[AtomicU32]) {}
}

impl<F: FnMut(u32)> Hooks for F {
    fn notify(&mut self, notify_id: u32) {
        self(notify_id);
    }
}
