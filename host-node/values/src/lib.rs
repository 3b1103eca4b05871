//! Reads the values of a sample by its schema alone, and writes them as JSON.

mod json;
mod types;

pub use json::{Shape, Value, json_line};
pub use types::type_name;
