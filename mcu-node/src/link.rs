//! What all links of a core share, and the link over a UART or any other byte stream of `embedded-io-async`.

use crate::link_memory::LinkMemory;
use crate::{Bus, Clock, Error, LinkConfig, LinkStatus, Mcu, Refused};
use core::cell::RefCell;
use core::convert::Infallible;
use core::future::poll_fn;
use core::task::{Context, Poll};
use embassy_futures::select::{Either, select};
use embedded_io_async::{Read, Write};
use orbus_bridge::ByteLink;

pub(crate) type Machine = ByteLink<Mcu, LinkMemory>;
pub(crate) type FrameMachine = orbus_bridge::Link<Mcu, LinkMemory>;

/// A port that fails at once must not keep the executor busy, so it gets this many microseconds' rest.
pub(crate) const REST_AFTER_ERROR: u64 = 1000;

/// One link of this core's bus. Use it instead of [`run_link`] to set it up or to watch it.
pub struct Link<M = Machine> {
    machine: RefCell<M>,
    clock: &'static dyn Clock,
    #[cfg(feature = "defmt")]
    log: RefCell<crate::log::LinkLog>,
}

/// Joins the bus to its peer over the two halves of a UART, for ever. It fails only if the link cannot be made.
///
/// The receiving half must buffer what arrives between reads, as a buffered or ring-buffered UART does.
pub async fn run_link(bus: &Bus, receiver: impl Read, transmitter: impl Write) -> Result<Infallible, Error> {
    let mut place = None;
    Ok(Link::make_in(&mut place, || Link::new(bus, LinkConfig::default()))?.run(receiver, transmitter).await)
}

impl<M: AsMut<FrameMachine>> Link<M> {
    #[inline(always)]
    pub(crate) fn around(bus: &Bus, machine: impl FnOnce(LinkMemory) -> Result<M, Error>) -> Result<Self, Error> {
        let platform = *bus.platform();
        Ok(Self {
            clock: platform.clock()?,
            machine: RefCell::new(machine(LinkMemory(platform.arena()))?),
            #[cfg(feature = "defmt")]
            log: RefCell::default(),
        })
    }

    /// Inlined, this would leave the copies that it makes in the task and in its stack frame for ever.
    #[inline(never)]
    pub(crate) fn make_in(
        place: &mut Option<Self>,
        make: impl FnOnce() -> Result<Self, Error>,
    ) -> Result<&Self, Error> {
        Ok(place.insert(make()?))
    }

    /// The machine is never borrowed across an await, so only a call from within itself finds it taken.
    pub(crate) fn with<T>(&self, action: impl FnOnce(&mut M, u64) -> T) -> Option<T> {
        #[cfg(feature = "defmt")]
        let action = |machine: &mut M, now| {
            let outcome = action(machine, now);
            self.log.borrow_mut().update(machine.as_mut(), now);
            outcome
        };
        Some(action(&mut *self.machine.try_borrow_mut().ok()?, self.clock.now()))
    }

    /// Its state and figures.
    pub fn status(&self) -> Option<LinkStatus> {
        self.with(|machine, now| machine.as_mut().status(now))
    }

    /// Shows `look` each topic that either end refuses.
    pub fn for_each_refused(&self, look: impl FnMut(Refused)) {
        self.with(|machine, _| machine.as_mut().for_each_refused(look));
    }

    /// Tells it that the clock has stood still, as in a sleep that stops its timer. Call it before the link runs again.
    ///
    /// The link notices a long stop by itself, but may convert a few times wrongly until then.
    pub fn handle_clock_jump(&self) {
        self.with(|machine, now| machine.as_mut().handle_clock_jump(now));
    }

    pub(crate) fn wait(&self, machine: &mut FrameMachine, can_send: bool, context: &mut Context, now: u64) {
        match machine.prepare_to_wait(can_send, context, now) {
            at if at <= now => context.waker().wake_by_ref(),
            at => self.clock.wake_at(at, context.waker()),
        }
    }
}

impl Link {
    /// Takes the link's buffers from the bus's arena.
    pub fn new(bus: &Bus, config: LinkConfig) -> Result<Self, Error> {
        Self::around(bus, |memory| Machine::new(bus, config, memory))
    }

    /// Runs the link. Errors of the port are lost bytes to it, which it repairs.
    pub async fn run(&self, receiver: impl Read, transmitter: impl Write) -> Infallible {
        // Both halves are polled at every wake-up, the transmitter second, so it sees what has just arrived.
        let _session = EndsSession(self);
        match select(self.receive(receiver), self.transmit(transmitter)).await {
            Either::First(never) | Either::Second(never) => never,
        }
    }

    async fn receive(&self, mut receiver: impl Read) -> Infallible {
        let mut buffer = [0; 128];
        loop {
            let bytes = receiver.read(&mut buffer).await.ok().and_then(|len| buffer.get(..len)).unwrap_or_default();
            self.with(|machine, now| machine.handle_bytes(bytes, now, |_| {}));
            self.pause(!bytes.is_empty()).await;
        }
    }

    async fn transmit(&self, mut transmitter: impl Write) -> Infallible {
        let mut frame = [0; Machine::MAX_FRAME];
        loop {
            let len = poll_fn(|context| self.poll_frame(Some(&mut frame), context)).await;
            // A write to a halted peer may never end, and its demand must lapse all the same.
            let keep_time = poll_fn(|context| self.poll_frame(None, context));
            let written = select(write_frame(&mut transmitter, frame.get(..len).unwrap_or_default()), keep_time).await;
            self.pause(matches!(written, Either::First(Some(())))).await;
        }
    }

    /// Gives the length of the next frame. Without room for one it only keeps time, and is never ready.
    #[inline(never)]
    fn poll_frame(&self, room: Option<&mut [u8]>, context: &mut Context) -> Poll<usize> {
        let len = self.with(|machine, now| {
            let can_send = room.is_some();
            let len = match room {
                Some(room) => machine.poll_transmit(room, now),
                None => {
                    machine.handle_time(now);
                    None
                }
            };
            if len.is_none() {
                self.wait(machine, can_send, context, now);
            }
            len
        });
        len.flatten().map_or(Poll::Pending, Poll::Ready)
    }

    /// Lets other tasks run, and rests a port that has failed.
    fn pause(&self, has_worked: bool) -> impl Future<Output = ()> {
        let (until, mut has_yielded) = (if has_worked { 0 } else { self.clock.now() + REST_AFTER_ERROR }, false);
        poll_fn(move |context| self.poll_pause(until, core::mem::replace(&mut has_yielded, true), context))
    }

    #[inline(never)]
    fn poll_pause(&self, until: u64, has_yielded: bool, context: &mut Context) -> Poll<()> {
        if until != 0 && self.clock.now() < until {
            self.clock.wake_at(until, context.waker());
        } else if has_yielded {
            return Poll::Ready(());
        } else {
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

/// `write_all` would panic on a port that takes no bytes.
async fn write_frame(transmitter: &mut impl Write, mut bytes: &[u8]) -> Option<()> {
    while !bytes.is_empty() {
        bytes = bytes.get(transmitter.write(bytes).await.ok().filter(|len| *len > 0)?..)?;
    }
    Some(())
}

/// Takes the peer's topics and demand off the bus when a run is cancelled.
pub(crate) struct EndsSession<'a, M: AsMut<FrameMachine>>(pub &'a Link<M>);

impl<M: AsMut<FrameMachine>> Drop for EndsSession<'_, M> {
    fn drop(&mut self) {
        self.0.with(|machine, now| machine.as_mut().restart(now));
    }
}
