//! orbus for Linux: a publish/subscribe bus in shared memory, with no daemon.
//!
//! ```no_run
//! use orbus_host::{Bus, sensors::SENSOR_ACCEL};
//!
//! let bus = Bus::open()?;
//! let mut accel = bus.subscribe(SENSOR_ACCEL)?;
//! accel.set_frequency(200)?;
//! println!("{} m/s²", accel.recv()?.z);
//! # Ok::<(), orbus_host::Error>(())
//! ```

extern crate self as orbus_host;

mod bus;
mod control;
mod copy;
mod directory;
mod event_loop;
mod folder;
mod keeper;
mod known;
mod layout;
mod leases;
mod lifeline;
#[cfg(feature = "link")]
pub mod link;
mod lock;
mod mapping;
#[cfg(feature = "module")]
pub mod module;
mod platform;
mod pollable;
mod segment;
mod signals;
mod waiters;

pub use bus::Bus;
pub use control::MAX_CLIENTS;
pub use directory::MAX_BLOCKS;
pub use event_loop::{EventLoop, SourceId, Stopper};
pub use known::has_type;
pub use orbus_core::Progress;
#[doc(no_inline)]
pub use orbus_core::heapless;
pub use orbus_core::shared::*;
pub use platform::Linux;
pub use pollable::{Pollable, Source};
pub use segment::MAX_HANDLES;
#[doc(hidden)]
pub use signals::with_signals_blocked;

/// Observes an instance, and makes requests.
pub type Handle = orbus_core::Handle<Linux>;
/// What every publisher can do, whatever its message.
pub type Publication = orbus_core::Publication<Linux>;
/// What every subscriber can do, whatever its message.
pub type Subscription = orbus_core::Subscription<Linux>;
/// Publishes samples of type `T`.
pub type Publisher<T> = orbus_core::Publisher<Linux, T>;
/// Publishes samples as bytes.
pub type RawPublisher = orbus_core::RawPublisher<Linux>;
/// Receives samples of type `T`.
pub type Subscriber<T> = orbus_core::Subscriber<Linux, T>;
/// Receives samples as bytes.
pub type RawSubscriber = orbus_core::RawSubscriber<Linux>;
