//! orbus for firmware: the static bus, links, sensors and IMU drivers.
//!
//! It needs no allocator, no particular executor and no compare-and-swap. The firmware supplies a
//! [`Clock`] and an implementation of `critical-section`.
#![no_std]

extern crate self as orbus_mcu;

mod arena;
mod clock;
#[cfg(any(test, feature = "embassy"))]
mod embassy_clock;
pub mod icm42688;
pub mod imu;
mod later;
mod link;
mod link_memory;
pub mod lsm6dso;
mod masked;
mod platform;
mod polled_link;
pub mod rpmsg;
mod sensor;
mod static_bus;

pub use clock::{Clock, sleep_until};
#[cfg(any(test, feature = "embassy"))]
pub use embassy_clock::EmbassyClock;
pub use link::{Link, run_link};
pub use orbus_bridge::{Cause, ClockStatus, Config as LinkConfig, Counters, Direction, LinkState, LinkStatus, Refused};
#[doc(no_inline)]
pub use orbus_core::heapless;
pub use orbus_core::shared::*;
pub use orbus_module as module;
pub use platform::Mcu;
pub use polled_link::PolledLink;
pub use sensor::{Output, Plan, Sensor, SensorError, SensorModule, run_sensor};
pub use static_bus::StaticBus;

/// The bus of this core, as [`StaticBus::start`] returns it. It is a pointer, so copy it freely.
pub type Bus = orbus_core::Bus<Mcu>;
/// Observes an instance, and makes requests.
pub type Handle = orbus_core::Handle<Mcu>;
/// What every publisher can do, whatever its message.
pub type Publication = orbus_core::Publication<Mcu>;
/// What every subscriber can do, whatever its message.
pub type Subscription = orbus_core::Subscription<Mcu>;
/// Publishes samples of type `T`.
pub type Publisher<T> = orbus_core::Publisher<Mcu, T>;
/// Publishes samples as bytes.
pub type RawPublisher = orbus_core::RawPublisher<Mcu>;
/// Receives samples of type `T`.
pub type Subscriber<T> = orbus_core::Subscriber<Mcu, T>;
/// Receives samples as bytes.
pub type RawSubscriber = orbus_core::RawSubscriber<Mcu>;
