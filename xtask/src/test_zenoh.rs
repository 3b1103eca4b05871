//! Lints and tests the Zenoh gateway, with every endpoint on loopback.

use crate::shell::{Result, Run, cargo, install_packages, target_folder};
use std::process::Command;

/// Cargo for the gateway's workspace.
pub fn gateway_cargo(arguments: &[&str]) -> Command {
    let mut cargo = cargo(arguments);
    cargo.args(["--locked", "--manifest-path=host-node/zenoh/Cargo.toml"]);
    // `ring` watches what `cargo run` has set for this program, and would have Zenoh built anew after a plain `cargo`.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Clippy stands in for the compiler, as `cargo clippy` would go through all of Zenoh a second time.
fn linting(arguments: &[&str]) -> Command {
    let mut cargo = gateway_cargo(arguments);
    cargo.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver").env("CLIPPY_ARGS", "-Dwarnings");
    cargo
}

/// The arguments go to the tests' harness.
pub fn run(arguments: &[String]) -> Result {
    install_packages(&["openssl", "util-linux"])?;
    // This builds the `orbus` command as a plain `cargo test` has.
    cargo(&["test", "--workspace", "--test", "cli", "--no-run"]).run()?;
    let orbus = target_folder().join("debug/orbus");
    cargo(&["fmt", "--check", "--manifest-path=host-node/zenoh/Cargo.toml"]).run()?;
    linting(&["build", "--all-targets"]).run()?;
    linting(&["test"]).arg("--").args(arguments).env("ORBUS_TEST_CLI", orbus).run()
}
