//! Reads the values of a sample by its schema alone, and writes them as JSON.

mod json;
mod scalars;
mod types;

pub use json::{Shape, Value, json_line};
pub use scalars::{c_text, integer, range};
pub use types::{declared_fields, type_name};
