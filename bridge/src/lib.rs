//! The state machine of one orbus link. It does no I/O and is told the time.
//!
//! A link is an ordinary client of its bus: it subscribes for the far side and publishes for it.
//! It sends state, not changes, so a lost frame only makes it send that state again; and it repairs
//! lost samples by reading its bus's rings again. `orbus-mcu` and `orbus-host` run it over real ports.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

mod byte_link;
mod clock;
mod columns;
mod delivery;
mod export;
mod flow;
mod handshake;
mod import;
mod inflow;
mod link;
mod outbox;
mod outflow;
mod parts;
mod resources;
mod routes;
mod served;
mod status;

pub use byte_link::ByteLink;
pub use link::{Config, Link};
pub use orbus_protocol::message::{Cause, MAX_NODES, VERSION};
pub use resources::{Direction, Resources, Table};
pub use status::{ClockStatus, Counters, LinkState, LinkStatus, Refused};
