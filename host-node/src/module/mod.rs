//! Modules on Linux, where each work queue is a thread with a tokio runtime of its own.

mod program;
mod queue;

pub use orbus_module::*;
pub use program::{MAX_MODULES, Program, ProgramError};
