//! How much of this machine a link's peer may use.

use super::roster::Roster;
use crate::{Capacity, NodeName};
use orbus_bridge::{Direction, Resources};
use orbus_core::schema::MAX_SAMPLE;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// How many topic instances a link carries each way.
pub const MAX_CHANNELS: u32 = 1024;
/// How many bytes of the bus's files a link's peers may cause, over all its sessions.
pub const LINK_BUDGET: u64 = 128 << 20;

/// The most that a file takes beyond the ring that was asked for: handles, schema and the default depth.
const FILE_OVERHEAD: u64 = 112 << 10;
/// Buffers hold one sample, and grow by half at a time.
const MAX_BUFFER: usize = 2 * MAX_SAMPLE;
const OVER_BUDGET: Capacity = Capacity::LinkBudget { mebibytes: (LINK_BUDGET >> 20) as u32 };

/// Whether a topic may cross, given the direction, the peer's name and its own.
pub type Filter = Box<dyn Fn(Direction, &str, &str) -> bool + Send + Sync>;

pub struct Allowance {
    filter: Filter,
    /// Set by whoever runs the link, as the peer names itself only once the link runs.
    pub peer: Arc<Mutex<NodeName>>,
    /// Files outlive sessions, so this never forgets.
    admitted: HashMap<(String, u8), u64>,
    spent: u64,
}

impl Allowance {
    pub fn new(filter: Filter) -> Self {
        Self { filter, peer: Arc::default(), admitted: HashMap::new(), spent: 0 }
    }
}

impl Resources for Allowance {
    const MAX_BODY: u16 = 8000;
    const MAX_BATCH: u16 = 16 << 10;
    type Table<T: 'static> = Roster<T>;
    type Place<T: 'static> = Box<T>;
    type Buffer = Vec<u8>;

    fn place<T: 'static>(&mut self, make: impl FnOnce() -> T) -> Result<Box<T>, Capacity> {
        Ok(Box::new(make()))
    }

    fn push<T: 'static>(&mut self, table: &mut Roster<T>, make: impl FnOnce() -> T) -> Result<(), Capacity> {
        table.push(make()).ok_or(Capacity::Channels { limit: MAX_CHANNELS })
    }

    fn buffer(&mut self, len: usize) -> Result<Vec<u8>, Capacity> {
        (len <= MAX_BUFFER).then(|| vec![0; len]).ok_or(OVER_BUDGET)
    }

    fn allows(&self, direction: Direction, topic: &str) -> bool {
        (self.filter)(direction, &self.peer.lock().unwrap_or_else(PoisonError::into_inner), topic)
    }

    fn admit(&mut self, topic: &str, instance: u8, bytes: u64) -> Result<(), Capacity> {
        let (key, cost) = ((topic.to_owned(), instance), bytes.saturating_add(FILE_OVERHEAD));
        let more = cost.saturating_sub(self.admitted.get(&key).copied().unwrap_or(0));
        if more > LINK_BUDGET - self.spent {
            return Err(OVER_BUDGET);
        }
        self.spent += more;
        *self.admitted.entry(key).or_default() += more;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiny_topics_use_up_the_budget_but_reconnecting_does_not() {
        let mut allowance = Allowance::new(Box::new(|_, _, _| true));
        let mut offer_all =
            || (0..5000).filter(|topic| allowance.admit(&format!("tiny{topic}"), 0, 256).is_ok()).count();
        let admitted = offer_all();
        assert!((MAX_CHANNELS as usize..1200).contains(&admitted), "{admitted}");
        assert_eq!(offer_all(), admitted);
    }

    #[test]
    fn a_ring_that_grows_pays_the_difference() {
        let mut allowance = Allowance::new(Box::new(|_, _, _| true));
        assert_eq!(allowance.admit("image", 0, LINK_BUDGET / 2), Ok(()));
        assert_eq!(allowance.admit("image", 0, LINK_BUDGET * 3 / 4), Ok(()));
        assert_eq!(allowance.admit("image", 1, LINK_BUDGET / 4), Err(OVER_BUDGET));
        assert_eq!(allowance.admit("image", 0, u64::MAX), Err(OVER_BUDGET));
    }
}
