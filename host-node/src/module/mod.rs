//! Modules on Linux, where each work queue is a thread with a tokio runtime of its own.
//!
//! Failures and refused priorities are logged through `tracing`, or to standard error if it has no subscriber.

mod log;
mod program;
mod queue;

pub use orbus_module::*;
pub use program::{MAX_MODULES, Program, ProgramError};
