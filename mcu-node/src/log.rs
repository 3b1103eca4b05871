//! What firmware logs through `defmt`. Errors are given in words, as those have the remedy.

use crate::link::FrameMachine;
use crate::{Definition, Error, LinkState};
use core::fmt::Display;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use defmt::{Display2Format, error, info, warn};
use orbus_core::link::hash_name;

/// How often a link is looked at while it stays up or down, in microseconds.
const INTERVAL: u64 = 500_000;

/// What has been said of a link, so that only news is logged.
#[derive(Default)]
pub struct LinkLog {
    looked_at: u64,
    seen: Option<LinkState>,
    told: Option<LinkState>,
    /// A hash of the refused topics, as there is no room for their names.
    refused: u32,
    problem: Option<Error>,
}

impl LinkLog {
    #[inline(never)]
    pub fn update(&mut self, machine: &mut FrameMachine, now: u64) {
        let (was_up, is_up) = (self.seen == Some(LinkState::Up), machine.state(now) == LinkState::Up);
        if is_up == was_up && now.saturating_sub(self.looked_at) < INTERVAL {
            return;
        }
        let status = machine.status(now);
        self.looked_at = now;
        self.tell_state(status.state, &status.peer);
        self.tell_refused(machine, &status.peer);
        if let Some(problem) = status.problem.filter(|problem| self.problem.as_ref() != Some(problem)) {
            error!("link to `{=str}`: {}", status.peer.as_str(), Display2Format(&problem));
            self.problem = Some(problem);
        }
    }

    fn tell_state(&mut self, state: LinkState, peer: &str) {
        match (self.seen.replace(state), state) {
            _ if self.told == Some(state) => {}
            (_, LinkState::Up) => {
                info!("link to `{=str}`: up", peer);
                self.told = Some(state);
            }
            (Some(LinkState::Up), _) => {
                warn!("link to `{=str}`: down, as its session has ended", peer);
                self.told = None;
            }
            // A session passes through other states as it starts, so those are news only if they last.
            (seen, _) if seen == Some(state) => {
                warn!("link to `{=str}`: {}", if peer.is_empty() { "?" } else { peer }, Display2Format(&state));
                self.told = Some(state);
            }
            _ => {}
        }
    }

    fn tell_refused(&mut self, machine: &mut FrameMachine, peer: &str) {
        let mut hash = 0u32;
        machine.for_each_refused(|refused| {
            let how = [refused.direction as u8, refused.cause as u8];
            hash = hash.wrapping_add(hash_name(&[refused.topic.as_bytes(), &how]));
        });
        if core::mem::replace(&mut self.refused, hash) != hash {
            machine.for_each_refused(|refused| warn!("link to `{=str}`: {}", peer, refused));
        }
    }
}

/// A link asks again and again, so only a greater lack is news.
pub fn full_arena(lacking: usize) {
    static MOST: AtomicUsize = AtomicUsize::new(0);
    if lacking > MOST.load(Relaxed) {
        MOST.store(lacking, Relaxed);
        error!("the bus's arena lacks {=usize} bytes: raise N in `StaticBus<N>`", lacking);
    }
}

pub fn driver_outcome<T>(outcome: &Result<T, impl Display>) {
    if let Err(error) = outcome {
        warn!("{}", Display2Format(error));
    }
}

/// A driver's error can be of any type, so it is the driver's to log.
pub fn sensor_failure(topics: &[Definition], is_forgiven: bool) {
    let topic = topics.first().map_or("", |topic| topic.name);
    if is_forgiven {
        warn!("the sensor of `{=str}` has failed, and is started again", topic);
    } else {
        error!("the sensor of `{=str}` keeps failing, and is given up", topic);
    }
}
