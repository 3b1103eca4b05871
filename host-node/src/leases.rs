//! Until when each link of a bus stands for its peer.
//!
//! A frozen link cannot end its session, so whoever finds its lease run out marks it as lapsed. Its seats then
//! count for nothing, but stay taken: the link may thaw, and drops them when it finds the mark.

use orbus_core::link::MAX_LINKS;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

const NONE: u64 = 0;
/// Lapsed, but not announced yet, in case the one who found it dies.
const LAPSING: u64 = 1;
const LAPSED: u64 = 2;

fn is_lapsed(lease: u64) -> bool {
    matches!(lease, LAPSING | LAPSED)
}

/// For each link a time of the bus's clock, or one of the marks. Links write here often, so it shares no cache line.
#[repr(C, align(64))]
pub struct Leases([AtomicU64; MAX_LINKS as usize]);

impl Leases {
    #[inline]
    fn of(&self, link: u8) -> Option<&AtomicU64> {
        self.0.get(usize::from(link).checked_sub(1)?)
    }

    /// Returns false, and changes nothing, if it has lapsed.
    pub fn renew(&self, link: u8, until: u64) -> bool {
        let renewed = |lease| (lease != until && !is_lapsed(lease)).then_some(until);
        self.of(link).is_none_or(|lease| !lease.fetch_update(SeqCst, SeqCst, renewed).is_err_and(is_lapsed))
    }

    pub fn end(&self, link: u8) {
        self.of(link).into_iter().for_each(|lease| lease.store(NONE, SeqCst));
    }

    #[inline]
    pub fn has_lapsed(&self, link: u8) -> bool {
        self.of(link).is_some_and(|lease| is_lapsed(lease.load(SeqCst)))
    }

    /// Marks those that have run out, and announces each.
    pub fn lapse_overdue(&self, now: u64, announce: impl Fn()) {
        let lapsing = |lease| (lease != NONE && lease != LAPSED && lease <= now).then_some(LAPSING);
        for lease in self.0.iter().filter(|lease| lease.fetch_update(SeqCst, SeqCst, lapsing).is_ok()) {
            announce();
            let _ = lease.compare_exchange(LAPSING, LAPSED, SeqCst, SeqCst);
        }
    }
}
