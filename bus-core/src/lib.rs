//! The part of the orbus bus that every node shares: messages, topics, rings, demand and requests.
//!
//! A crate of message types depends on this crate alone. Programs use `orbus-host` on Linux and
//! `orbus-mcu` in firmware, which supply a [`Platform`] and name the handles without it.
//!
//! ```
//! use orbus_core::{Message, Topic};
//!
//! #[derive(Message, Clone, Copy)]
//! pub struct Battery {
//!     pub timestamp: u64,
//!     #[orbus(unit = "V")]
//!     pub voltage: f32,
//!     pub charging: bool,
//! }
//! pub const BATTERY: Topic<Battery> = Topic::new("battery").retained();
//! ```
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
extern crate self as orbus_core;

mod attach;
mod block;
mod bus;
#[cfg(doctest)]
mod compile_errors;
mod error;
mod fault;
mod handle;
mod health;
mod import;
mod mailbox;
mod message;
mod name;
#[doc(hidden)]
pub mod platform;
#[cfg(not(target_os = "none"))]
mod progress;
mod publisher;
mod raw_subscriber;
mod reader;
mod request;
mod retained;
mod ring;
pub mod schema;
pub mod sensors;
mod state;
mod subscriber;
mod subscription;
mod succession;
mod sync;
mod tap;
mod thinner;
mod topic;
mod verdict;
mod wake;
mod writer;

pub use bus::Bus;
pub use error::{Capacity, Error, HeldMismatch, Mismatch, Subject};
pub use handle::Handle;
pub use health::Health;
#[doc(no_inline)]
pub use heapless;
pub use message::{Field, Message};
pub use name::{MAX_NODE_NAME, MAX_TOPIC_NAME, NodeName, TopicName};
pub use orbus_derive::{Field, Message};
#[doc(inline)]
pub use platform::Platform;
#[cfg(not(target_os = "none"))]
pub use progress::Progress;
pub use publisher::{Publication, Publisher, RawPublisher};
pub use raw_subscriber::{RawSubscriber, SampleBuffer};
pub use request::{DeviceInfo, MAX_PAYLOAD, Payload, Refusal, Request, RequestKind, Ticket};
pub use state::{Demand, Instance, State};
pub use subscriber::Subscriber;
pub use subscription::Subscription;
pub use topic::{Definition, MAX_INSTANCES, MAX_QUEUE, Retention, Settings, Topic};

/// Declares the messages and topics that `orbus_msg::generate` has made in the build script.
///
/// With several sets, give each a module, and the name that it has there: `include_messages!("px4")`.
#[macro_export]
macro_rules! include_messages {
    () => {
        $crate::include_messages!("messages");
    };
    ($name:literal) => {
        use $crate as __orbus;
        include!(concat!(env!("OUT_DIR"), "/orbus_", $name, ".rs"));
    };
}

/// What a bridge needs beyond an ordinary client. Programs have no use for it.
#[doc(hidden)]
pub mod link {
    pub use crate::attach::{Attachment, Claim, attach, attach_to, instance_for, observe};
    pub use crate::block::{MAX_LINKS, MAX_SCALES, Origin, Role, ScaledFields, Scales, Via};
    pub use crate::fault::post_fault;
    pub use crate::import::Import;
    pub use crate::name::{hash_name, is_node_name, is_topic_name, split_address, truncated};
    pub use crate::reader::Mark;
    pub use crate::request::Call;
    pub use crate::retained::{Kept, Offered, Stamp, kept, withhold};
    pub use crate::state::Census;
    pub use crate::succession::continues;
    pub use crate::tap::{Checkpoint, Tap};
}

/// What every node crate offers under the same name.
#[doc(hidden)]
pub mod shared {
    pub use crate::{
        Capacity, Definition, Demand, DeviceInfo, Error, Field, Health, HeldMismatch, Instance, MAX_INSTANCES,
        MAX_NODE_NAME, MAX_PAYLOAD, MAX_QUEUE, MAX_TOPIC_NAME, Message, Mismatch, NodeName, Payload, Platform, Refusal,
        Request, RequestKind, Retention, SampleBuffer, Settings, State, Subject, Ticket, Topic, TopicName,
        include_messages, schema, sensors,
    };
}
