//! What is particular to the bus on Linux, tested with real processes.

mod access;
mod chaos;
mod deaths;
mod fast_path;
mod files;
mod fork;
mod limits;
mod messages;
mod rig;
#[path = "../../../tests/runner.rs"]
mod runner;
mod system;
mod waiting;
