//! Messages as C structs: where their fields lie, and their source.

mod headers;
mod names;
mod places;
mod text;

pub(crate) use headers::headers;
pub use places::{MAX_SIZE, Member, Placed, in_sample, in_struct};
pub use text::{format, integer, structure};
