//! Modules: parts of a program that an operator starts, stops and asks by name, on any node.
//!
//! A crate of modules depends on this crate and `orbus-core`, and then runs both in firmware and on Linux.
//! Firmware puts each module in a task of its executor through [`Modules`], and Linux has `orbus_host::module::Program`.
#![no_std]

mod arguments;
mod context;
mod failure;
mod module;
mod registry;
mod serve;
mod shell;
mod wake;
mod wire;
mod worker;

pub use arguments::{Arguments, MAX_WORDS};
pub use context::Context;
#[doc(no_inline)]
pub use embassy_futures::select;
pub use failure::Failure;
pub use module::{MAX_NAME, Module, Setup, WorkQueue};
pub use orbus_core::Platform;
pub use registry::{Modules, STOP_TIME};
pub use shell::{Shell, ShellError};
pub use wake::{Ticker, gather};
pub use wire::{State, Summary, shell_topic, shell_topic_node};
pub use worker::Worker;
