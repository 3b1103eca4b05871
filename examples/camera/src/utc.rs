//! The time of day of a moment.

use crate::{PPS_CAPTURE, PpsCapture};
use orbus_core::{Bus, Error, Subscriber};
use orbus_module::Platform;

/// The board's calendar clock.
pub trait RealTimeClock {
    /// Microseconds since 1970, or 0 if it has never been set.
    fn utc(&self) -> u64;
}

pub struct Utc<'a, P: Platform> {
    bus: &'a Bus<P>,
    clock: &'a dyn RealTimeClock,
    pulses: Subscriber<P, PpsCapture>,
    /// It stays when the receiver has gone, so that times do not jump back to the real-time clock's.
    last_pulse: Option<PpsCapture>,
}

impl<'a, P: Platform> Utc<'a, P> {
    pub fn new(bus: &'a Bus<P>, clock: &'a dyn RealTimeClock) -> Result<Self, Error> {
        Ok(Self { bus, clock, pulses: bus.subscribe(PPS_CAPTURE)?, last_pulse: None })
    }

    /// Microseconds since 1970 at a recent time of the bus's clock, or 0 if nothing tells.
    pub fn at(&mut self, time: u64) -> u64 {
        // Another node's idea of the topic is no reason to lose a picture.
        let pulse = self.pulses.latest().ok().flatten().filter(|pulse| pulse.rtc_timestamp != 0);
        self.last_pulse = pulse.or(self.last_pulse);
        let (utc, then) = match self.last_pulse {
            Some(pulse) => (pulse.rtc_timestamp, pulse.timestamp),
            None => (self.clock.utc(), self.bus.now()),
        };
        if utc == 0 { 0 } else { utc.saturating_add(time).saturating_sub(then) }
    }
}
