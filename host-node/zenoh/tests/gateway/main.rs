//! Real gateways between buses in temporary folders, all on loopback. `cargo xtask test-zenoh` runs these.

mod client;
mod defaults;
mod fleet;
mod json;
#[allow(dead_code, reason = "the CLI's tests use the rest")]
#[path = "../../../cli/tests/cli/process.rs"]
mod process;
mod rig;
mod streams;
mod tls;
