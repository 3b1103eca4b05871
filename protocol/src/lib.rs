//! The bytes that orbus nodes exchange: messages, sample packing and framing.
#![no_std]

pub mod frame;
pub mod pack;
