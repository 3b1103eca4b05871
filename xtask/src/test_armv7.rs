//! Runs the tests as 32-bit ARM code, which shows faults of word size and layout.

use crate::shell::{Result, Run, cargo, install_packages, install_targets};

const TARGET: &str = "armv7-unknown-linux-gnueabihf";

/// The arguments go to `cargo test`.
pub fn run(arguments: &[String]) -> Result {
    install_packages(&["qemu-user", "gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross"])?;
    install_targets(&[TARGET])?;
    cargo(&["test", "--target", TARGET])
        .args(arguments)
        .env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_LINKER", "arm-linux-gnueabihf-gcc")
        .env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_RUNNER", "qemu-arm -L /usr/arm-linux-gnueabihf")
        .run()
}
