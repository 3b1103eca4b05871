//! The `orbus` command, as real processes on ptys and sockets. Each test has a bus of its own.

mod asking;
mod c_library;
mod demo;
mod diagnoses;
mod firmware;
mod formats;
mod freezes;
mod generate;
mod imu;
mod input;
mod listen;
mod messages;
mod modules;
mod msg;
mod nodes;
mod overload;
mod ports;
mod printing;
mod process;
mod record;
mod relay;
mod replay;
mod restarts;
mod rig;
mod rpmsg;
#[path = "../../../../tests/runner.rs"]
mod runner;
mod terminal;
mod topics;
mod views;
