//! A link over RPMsg, to Linux or to another core. A frame's body is one message, with no COBS and no CRC.
//!
//! All of `orbus-rpmsg` is here too.
//!
//! ```no_run
//! use orbus_mcu::rpmsg::{Doorbell, Host, Remote, Setup, Window, memory_for, run_rpmsg_link};
//! # fn interrupt_other_core(_: u32) {}
//!
//! static DOORBELL: Doorbell = Doorbell::new();
//!
//! fn on_mailbox_interrupt() {
//!     // Clear the interrupt first, so that none is lost.
//!     DOORBELL.ring();
//! }
//!
//! fn shared() -> Window {
//!     // SAFETY: this RAM is in neither core's linker script.
//!     unsafe { Window::from_raw(0x2004_0000 as *mut u32, memory_for(8)) }
//! }
//!
//! async fn first_core(bus: &orbus_mcu::Bus) {
//!     let host = Host::new(shared(), 8, interrupt_other_core).unwrap();
//!     run_rpmsg_link(bus, host, &DOORBELL).await.unwrap();
//! }
//!
//! async fn second_core(bus: &orbus_mcu::Bus) {
//!     let remote = Remote::new(Setup::Table(shared()), shared(), shared(), interrupt_other_core);
//!     run_rpmsg_link(bus, remote, &DOORBELL).await.unwrap();
//! }
//! ```
//!
//! Each core needs a [`Doorbell`] of its own, also where both run one image.

pub use orbus_rpmsg::*;

use crate::link::{EndsSession, FrameMachine};
use crate::link_memory::LinkMemory;
use crate::{Bus, Link, LinkConfig};
use core::cell::Cell;
use core::convert::Infallible;
use core::future::poll_fn;
use core::task::{Context, Poll, Waker};
use critical_section::Mutex;
use orbus_bridge::Resources;
use orbus_protocol::RPMSG_CHANNEL;

/// This end's address. Those below are reserved for fixed services.
const ADDRESS: u32 = 1024;
/// After this many microseconds of the host's silence the remote is silent too. A host says hello ten times a second.
const CALLER_GONE: u64 = 1_000_000;

/// Carries the other core's interrupt to the link's task.
pub struct Doorbell(Mutex<Cell<Option<Waker>>>);

impl Doorbell {
    /// A doorbell for one link.
    #[allow(clippy::new_without_default, reason = "it only makes sense in a static")]
    pub const fn new() -> Self {
        Self(Mutex::new(Cell::new(None)))
    }

    /// Wakes the link. Call it from the mailbox's interrupt handler, for either ring.
    pub fn ring(&self) {
        if let Some(waker) = self.swap(None) {
            waker.wake();
        }
    }

    fn swap(&self, waker: Option<Waker>) -> Option<Waker> {
        critical_section::with(|section| self.0.borrow(section).replace(waker))
    }
}

/// Joins the bus to the other core's for ever, on the channel `orbus`. It fails only if the link cannot be made.
pub async fn run_rpmsg_link(
    bus: &Bus,
    transport: impl Transport,
    doorbell: &Doorbell,
) -> Result<Infallible, crate::Error> {
    let mut place = None;
    let link = Link::make_in(&mut place, || Link::over_rpmsg(bus, LinkConfig::default()))?;
    Ok(link.run(transport, RPMSG_CHANNEL, doorbell).await)
}

/// A [`Link`] over RPMsg. Use it instead of [`run_rpmsg_link`] to set it up or to watch it.
pub type RpmsgLink = Link<FrameMachine>;

impl RpmsgLink {
    /// Takes the link's buffers from the bus's arena.
    pub fn over_rpmsg(bus: &Bus, config: LinkConfig) -> Result<Self, crate::Error> {
        Self::around(bus, |memory| FrameMachine::new(bus, config, memory))
    }

    /// Runs the link on the channel of this name, which the remote announces. It outlasts resets of either core.
    pub async fn run<T: Transport>(&self, transport: T, channel: &str, doorbell: &Doorbell) -> Infallible {
        let endpoint = if T::IS_HOST { Endpoint::seek(channel, ADDRESS) } else { Endpoint::offer(channel, ADDRESS) };
        let mut port = Port { transport, endpoint, heard_at: 0 };
        let _session = EndsSession(self);
        poll_fn(|context| {
            // Before looking at the rings, so that no doorbell is missed.
            doorbell.swap(Some(context.waker().clone()));
            let mut body = [0; LinkMemory::MAX_BODY as usize];
            self.receive_messages(&mut port, &mut body);
            self.send_message(&mut port, &mut body, context);
            Poll::Pending
        })
        .await
    }

    fn receive_messages(&self, port: &mut Port<impl Transport>, body: &mut [u8]) {
        let had_peer = port.endpoint.peer().is_some();
        let polled = port.endpoint.poll(&mut port.transport);
        // Counted before the clock is read, or a probe could seem to arrive before it was sent.
        let waiting = port.transport.waiting();
        self.with(|machine, now| {
            if had_peer && port.endpoint.peer().is_none() {
                machine.restart(now);
            }
            if matches!(polled, Err(Error::OutsideWindow { .. } | Error::BadTable | Error::BadLayout | Error::Corrupt))
            {
                machine.count_error();
            }
            for _ in 0..waiting {
                match port.endpoint.receive(&mut port.transport, body) {
                    Ok(Some(frame)) => {
                        machine.handle_frame(frame, now);
                        port.heard_at = now;
                    }
                    Ok(None) => {}
                    Err(_) => machine.count_error(),
                }
            }
            if now.saturating_sub(port.heard_at) > CALLER_GONE {
                port.endpoint.forget_caller();
            }
        });
    }

    /// Sends one frame at most, so that other tasks get their turn.
    fn send_message(&self, port: &mut Port<impl Transport>, body: &mut [u8], context: &mut Context) {
        let can_send = port.endpoint.peer().is_some() && port.transport.has_room();
        self.with(|machine, now| {
            if !can_send {
                machine.handle_time(now);
            } else if let Some(frame) = machine.poll_transmit(body, now).and_then(|len| body.get(..len)) {
                if port.endpoint.send(&mut port.transport, frame).is_err() {
                    machine.count_error();
                }
                return context.waker().wake_by_ref();
            }
            self.wait(machine, can_send, context, now);
        });
    }
}

struct Port<'a, T> {
    transport: T,
    endpoint: Endpoint<'a>,
    heard_at: u64,
}
