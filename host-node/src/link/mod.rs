//! Links from this machine's bus to MCUs and other machines, over serial ports, RPMsg and sockets.
//!
//! `orbus bridge` runs these, and so can any program:
//!
//! ```no_run
//! use orbus_host::{Bus, link::{Link, Rules}};
//!
//! # async fn bridge() -> Result<(), Box<dyn std::error::Error>> {
//! let bus = Bus::open()?;
//! let link = Link::new(&bus, "left=serial:/dev/ttyUSB0".parse()?, Rules::default())?;
//! let Err(unusable) = link.run(|_event| {}).await;
//! # Err(unusable.into())
//! # }
//! ```
//!
//! Links log through `tracing`, with the target `orbus_host::link` and the field `link`.

mod allowance;
mod carrier;
mod console;
mod event;
mod log;
mod port;
mod report;
mod reporter;
mod roster;
mod rpmsg;
mod rules;
mod run;
mod spec;
mod stop;
mod stream;
mod suspend;
mod timer;

pub use allowance::{LINK_BUDGET, MAX_CHANNELS};
pub use carrier::{CarriedLink, Carrier};
pub use event::Event;
#[doc(hidden)]
pub use log::Log;
pub use orbus_bridge::{Counters, Direction};
pub use orbus_core::link::MAX_LINKS;
pub use port::PortError;
pub use report::{Condition, RefusedTopic, Report, reports};
pub use rpmsg::RpmsgError;
pub use rules::{Pattern, Rules};
pub use run::{Link, MAX_FLUSH};
pub use spec::{Address, DEFAULT_BAUD, Spec, SyntaxError};
#[doc(hidden)]
pub use stop::on_signal;
