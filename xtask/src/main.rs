//! The checks that need more than Rust. Each command installs what it lacks.

mod bench;
mod c;
mod python;
mod shell;
mod survey;
mod test_armv7;
mod test_firmware;
mod test_install;
mod test_python;
mod test_rpmsg;
mod test_zenoh;

use std::process::ExitCode;

/// A command's name, what it does, and its code, which gets the remaining arguments.
type Task = (&'static str, &'static str, fn(&[String]) -> shell::Result);

const TASKS: &[Task] = &[
    ("bench", "Measure orbus beside its peers, and hold the figures against the targets", bench::run),
    ("survey", "Fly the camera example's simulated survey", survey::fly),
    ("install-c", "Build the C library, and install it under a prefix", c::install),
    ("test-armv7", "Run the tests as 32-bit ARM Linux code under qemu-user", test_armv7::run),
    ("test-c", "Compile C and C++ programs against the C library, and run them", c::test),
    ("test-firmware", "Run two Cortex-M33 cores in QEMU against Linux, and build the other boards", test_firmware::run),
    ("test-install", "Install and use HEAD as a user would, from git and from its packages", test_install::run),
    ("test-python", "Build the Python wheel, test it in a fresh environment, and lint all Python", test_python::run),
    ("test-rpmsg", "Run a bridge on Linux's RPMsg drivers, in User Mode Linux", test_rpmsg::run),
    ("test-survey", "Fly that survey, and read its MAVLink stream with pymavlink", survey::test),
    ("test-zenoh", "Run Zenoh gateways between buses, on loopback", test_zenoh::run),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((_, _, run)) = TASKS.iter().find(|(name, ..)| arguments.first().is_some_and(|first| first == name)) else {
        eprintln!("usage: cargo xtask COMMAND\n");
        for (name, about, _) in TASKS {
            eprintln!("  {name:<16}{about}");
        }
        return ExitCode::from(2);
    };
    match run(&arguments[1..]) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
