//! What the fuzz targets share.

pub mod node;
pub mod session;
