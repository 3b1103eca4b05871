//! PX4's .msg files as orbus messages. `docs/messages.md` is the manual.
//!
//! ```no_run
//! // build.rs. The crate then says `orbus_core::include_messages!();`.
//! orbus_msg::generate("msg");
//! ```
//!
//! Tools read files with [`read`], and make a schema of any [`Struct`].

pub mod c;
mod error;
mod files;
mod from_schema;
mod generator;
mod layout;
mod parse;
mod resolve;
mod rust;
mod show;

pub use error::{Fault, Faults};
pub use files::{read, read_with};
pub use generator::{Generator, generate};
pub use layout::{Constant, Field, LayoutError, Literal, Struct, Type, scalar_name, scalar_named};
pub use resolve::{Message, resolve};
pub use show::show;
