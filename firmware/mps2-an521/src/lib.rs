//! What both cores' images share. Each image has its own copy of every static, and its own critical sections.
#![no_std]

pub mod board;
pub mod health;
pub mod messages;
pub mod runtime;
mod time;

use panic_semihosting as _;
