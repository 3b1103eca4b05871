//! The clock of firmware that runs on embassy.

use crate::Clock;
use core::task::Waker;
use embassy_time_driver::TICK_HZ;

const MILLION: u64 = 1_000_000;

/// The HAL's time driver as a [`Clock`]: `BUS.start(name, unique_id, &EmbassyClock)`.
///
/// Times are as fine as the driver's tick, so choose one of 32768 Hz or more.
pub struct EmbassyClock;

impl Clock for EmbassyClock {
    fn now(&self) -> u64 {
        micros(embassy_time_driver::now(), TICK_HZ)
    }

    fn wake_at(&self, at: u64, waker: &Waker) {
        embassy_time_driver::schedule_wake(first_tick_from(at, TICK_HZ), waker);
    }
}

/// Whole seconds are converted apart, as `ticks * MILLION` would overflow within days on a fast timer.
#[inline]
fn micros(ticks: u64, hertz: u64) -> u64 {
    if hertz == MILLION {
        return ticks;
    }
    (ticks / hertz).saturating_mul(MILLION).saturating_add(ticks % hertz * MILLION / hertz)
}

/// It rounds up: a task that woke before its time would spin until then.
#[inline]
fn first_tick_from(micros: u64, hertz: u64) -> u64 {
    if hertz == MILLION {
        return micros;
    }
    (micros / MILLION).saturating_mul(hertz).saturating_add((micros % MILLION * hertz).div_ceil(MILLION))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_wakes_on_the_first_tick_that_reads_its_time_even_after_a_century() {
        for hertz in [1000, 32_768, MILLION, 20_000_000, 480_000_000] {
            for at in [1, 30, 31, 999_999, MILLION, 1_000_001, 100 * 365 * 86_400 * MILLION + 7] {
                let tick = first_tick_from(at, hertz);
                assert!(micros(tick - 1, hertz) < at && at <= micros(tick, hertz), "{at} µs at {hertz} Hz");
            }
        }
        assert_eq!(micros(3 * 32_768 + 16_384, 32_768), 3_500_000);
        assert_eq!(first_tick_from(u64::MAX, 20_000_000), u64::MAX);
    }
}
