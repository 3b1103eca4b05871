//! Waits for a lock whose holder may be slow, dead or frozen.

use crate::control::Control;
use std::time::{Duration, Instant};

const SPINS: u32 = 200;
const YIELDS: u32 = 8;
/// Sleeping, unlike yielding, lets a holder of lower priority run.
const NAP: Duration = Duration::from_micros(50);

/// Calls `take(from)` with 0, or with the token of a holder that is dead, until it succeeds.
///
/// `take` fails with the present holder. `None` if a living holder keeps the lock for `patience`.
#[cold]
pub fn acquire<G>(control: &Control, patience: Duration, mut take: impl FnMut(u32) -> Result<G, u32>) -> Option<G> {
    let mut waiting_since = None;
    for attempt in 0.. {
        let holder = match take(0) {
            Ok(guard) => return Some(guard),
            Err(holder) => holder,
        };
        if attempt < SPINS {
            std::hint::spin_loop();
        } else if !control.is_alive(holder) {
            if let Ok(guard) = take(holder) {
                return Some(guard);
            }
        } else if attempt < SPINS + YIELDS {
            std::thread::yield_now();
        } else if waiting_since.get_or_insert_with(Instant::now).elapsed() < patience {
            std::thread::sleep(NAP);
        } else {
            break;
        }
    }
    // This thread may itself have been stopped for all that time.
    take(0).ok()
}
