//! Waits for a lock whose holder may be slow, dead or frozen.

use crate::control::Control;
use std::time::{Duration, Instant};

const SPINS: u32 = 200;
const YIELDS: u32 = 8;
/// Sleeping, unlike yielding, lets a holder of lower priority run.
const NAP: Duration = Duration::from_micros(50);

/// Calls `take(from)` with 0, or with the token of a holder that is dead, until it succeeds.
///
/// `take` fails with the present holder. `None` if a living one keeps the lock for `patience` while
/// `progress` stands still: a holder that is merely busy is not frozen.
#[cold]
pub fn acquire<G, P: PartialEq>(
    control: &Control,
    patience: Duration,
    progress: impl Fn() -> P,
    mut take: impl FnMut(u32) -> Result<G, u32>,
) -> Option<G> {
    for _ in 0..SPINS {
        match take(0) {
            Ok(guard) => return Some(guard),
            Err(_) => std::hint::spin_loop(),
        }
    }
    let (mut seen, mut since, mut yields) = (None, Instant::now(), 0..YIELDS);
    loop {
        // The clock is read first, so that a stop of this thread is not held against the holder.
        let now = Instant::now();
        let holder = match take(0).or_else(|holder| if control.is_alive(holder) { Err(holder) } else { take(holder) }) {
            Ok(guard) => return Some(guard),
            Err(holder) => holder,
        };
        let state = Some((holder, progress()));
        if state != seen {
            (seen, since) = (state, Instant::now());
        }
        if yields.next().is_some() {
            std::thread::yield_now();
        } else if now.saturating_duration_since(since) < patience {
            std::thread::sleep(NAP);
        } else {
            return None;
        }
    }
}
