//! Notices that this machine has been suspended, which stops its monotonic clock and not the peer's.

use crate::platform::micros;
use rustix::time::ClockId;

/// Well above the rounding of three readings, and well below any suspend. In microseconds.
const TOLERANCE: u64 = 100;

pub struct SuspendWatch {
    /// The most that the machine can have slept so far.
    slept_at_most: u64,
}

impl SuspendWatch {
    pub const fn new() -> Self {
        Self { slept_at_most: u64::MAX }
    }

    /// The bus's time, and whether the machine has slept since the last call.
    pub fn now(&mut self) -> (u64, bool) {
        let [before, with_sleep, now] = [ClockId::Monotonic, ClockId::Boottime, ClockId::Monotonic].map(micros);
        (now, self.has_slept(before, with_sleep, now))
    }

    /// Two readings enclose the other clock's, so that being preempted between them is not taken for sleep.
    fn has_slept(&mut self, before: u64, with_sleep: u64, after: u64) -> bool {
        // In a time namespace either clock may be ahead.
        let slept_if_read_at = |time: u64| with_sleep.wrapping_sub(time).wrapping_add(1 << 63);
        let has_slept = slept_if_read_at(after) > self.slept_at_most.saturating_add(TOLERANCE);
        self.slept_at_most = slept_if_read_at(before).min(if has_slept { u64::MAX } else { self.slept_at_most });
        has_slept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suspend_is_noticed_once_and_preemption_never() {
        let mut watch = SuspendWatch::new();
        let mut read = |[before, at, after]: [u64; 3], slept| watch.has_slept(before, at + slept, after);
        assert!(!read([0, 1, 50_000], 700));
        assert!(!read([60_000, 90_000, 90_001], 700));
        assert!(!read([100_000, 100_001, 100_002], 700));
        assert!(read([101_000, 101_001, 101_002], 5700));
        assert!(!read([102_000, 102_001, 102_002], 5700));
    }
}
