//! The bytes that orbus nodes exchange: messages, sample packing and framing.

pub mod frame;
pub mod pack;
