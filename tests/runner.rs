//! Starts programs that were built for the tests' own target. Each suite that has child processes compiles this file.

use std::ffi::OsStr;
use std::process::Command;

/// Under qemu-user the kernel cannot run such a program, so `ORBUS_TEST_RUNNER` names the emulator.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let Some(runner) = std::env::var_os("ORBUS_TEST_RUNNER") else { return Command::new(program) };
    let mut command = Command::new(runner);
    command.arg(program);
    command
}
