//! A link for firmware without an executor, over a byte stream of `embedded-io`.

use crate::link::{Machine, REST_AFTER_ERROR};
use crate::{Bus, Error, Link, LinkConfig};
use core::ops::Range;
use core::task::{Context, Waker};
use embedded_io::{Read, ReadReady, Write, WriteReady};

/// The most bytes that one poll takes, so that a flood cannot hold up the caller's other work.
const RECEIVE_LIMIT: usize = 256;

/// A link that a superloop or an RTIC task drives. It never blocks.
///
/// ```
/// # use embedded_io::{Read, ReadReady, Write, WriteReady};
/// # use orbus_mcu::{Bus, Error, LinkConfig, PolledLink};
/// # fn superloop(bus: Bus, uart: impl Read + ReadReady + Write + WriteReady) -> Result<(), Error> {
/// let mut link = PolledLink::new(&bus, LinkConfig::default(), uart)?;
/// loop {
///     link.poll(bus.now());
///     // The firmware's other work.
/// }
/// # }
/// ```
pub struct PolledLink<P> {
    link: Link,
    port: P,
    frame: [u8; Machine::MAX_FRAME],
    unsent: Range<usize>,
    waker: Waker,
}

impl<P: Read + ReadReady + Write + WriteReady> PolledLink<P> {
    /// Takes the link's buffers from the bus's arena. The port must keep what arrives between polls.
    pub fn new(bus: &Bus, config: LinkConfig, port: P) -> Result<Self, Error> {
        let link = Link::new(bus, config)?;
        Ok(Self { link, port, frame: [0; Machine::MAX_FRAME], unsent: 0..0, waker: Waker::noop().clone() })
    }

    /// Takes what has arrived, and writes what the port has room for of one frame. `now` is `bus.now()`.
    ///
    /// Returns when to call it again at the latest, which may be `now`. Call it sooner when bytes
    /// arrive, when the bus is used, and when the port has room while [`PolledLink::is_sending`].
    /// Errors of the port are lost bytes to it, which it repairs.
    pub fn poll(&mut self, now: u64) -> u64 {
        let mut buffer = [0; RECEIVE_LIMIT];
        let received = read_waiting(&mut self.port, &mut buffer);
        let Self { link, port, frame, unsent, waker } = self;
        let next_poll = link.with(|machine, after_reading| {
            // Bytes may have come since `now`, and a stamp from before their arrival would skew the clocks.
            let now = if received.is_empty() { now } else { after_reading };
            machine.handle_bytes(received, now, |_| {});
            if Range::is_empty(unsent) {
                *unsent = 0..machine.poll_transmit(frame, now).unwrap_or(0);
            } else {
                // A write to a halted peer may never end, and its demand must lapse all the same.
                machine.handle_time(now);
            }
            let had_frame = !Range::is_empty(unsent);
            let Some(written) = write_fitting(port, frame.get(unsent.clone()).unwrap_or_default()) else {
                *unsent = 0..0;
                return now.saturating_add(REST_AFTER_ERROR);
            };
            unsent.start += written;
            let can_send = Range::is_empty(unsent);
            if (had_frame && can_send) || received.len() == RECEIVE_LIMIT {
                return now;
            }
            machine.prepare_to_wait(can_send, &mut Context::from_waker(waker), now)
        });
        next_poll.unwrap_or(now)
    }
}

impl<P> PolledLink<P> {
    /// Has `waker` woken when the bus has work for the link, for firmware that sleeps between polls.
    pub fn set_waker(&mut self, waker: Waker) {
        self.waker = waker;
    }

    /// Whether a frame is waiting for room in the port.
    pub fn is_sending(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// The link, for its status.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// The port, for switching its interrupts.
    pub fn port(&mut self) -> &mut P {
        &mut self.port
    }
}

/// Takes the peer's topics and demand off the bus.
impl<P> Drop for PolledLink<P> {
    fn drop(&mut self) {
        self.link.with(|machine, now| machine.restart(now));
    }
}

fn read_waiting<'a>(port: &mut (impl Read + ReadReady), buffer: &'a mut [u8]) -> &'a [u8] {
    let mut len = 0;
    while let Some(room @ [_, ..]) = buffer.get_mut(len..)
        && port.read_ready().unwrap_or(false)
        && let Ok(count @ 1..) = port.read(room)
    {
        len += count.min(room.len());
    }
    buffer.get(..len).unwrap_or_default()
}

/// Returns how many bytes the port took, or `None` if it failed.
fn write_fitting(port: &mut (impl Write + WriteReady), bytes: &[u8]) -> Option<usize> {
    let mut len = 0;
    while let Some(rest @ [_, ..]) = bytes.get(len..)
        && port.write_ready().ok()?
    {
        len += port.write(rest).ok().filter(|count| *count > 0)?.min(rest.len());
    }
    Some(len)
}
