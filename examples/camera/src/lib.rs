//! A survey camera as orbus modules. `docs/camera.md` is its manual.
#![cfg_attr(not(feature = "std"), no_std)]

pub mod capture;
#[cfg(feature = "std")]
pub mod feedback;
#[cfg(feature = "std")]
mod history;
#[cfg(feature = "std")]
pub mod mission;
#[cfg(feature = "std")]
pub mod simulated;
#[cfg(feature = "std")]
pub mod telemetry;
pub mod trigger;
mod utc;

pub use utc::RealTimeClock;

use orbus_core::Topic;
use orbus_module::Failure;

orbus_core::include_messages!();

/// `camera_trigger`, with a ring from which a link can repair more than a second of both publishers at 25 Hz.
pub const TRIGGERS: Topic<CameraTrigger> = CAMERA_TRIGGER.depth(64);

/// embedded-hal's errors have no text of their own.
fn fault(what: &str, error: impl core::fmt::Debug) -> Failure {
    Failure::new(format_args!("{what} has failed: {error:?}"))
}
