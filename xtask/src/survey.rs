//! Flies the camera example's survey, and has pymavlink and mcap read what it leaves.

use crate::shell::{Result, Run, cargo, command, root};
use std::path::PathBuf;

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The arguments go to the example.
pub fn fly(arguments: &[String]) -> Result {
    // With `--workspace` it shares what a plain `cargo test` has built.
    cargo(&["build", "--workspace", "--bin", "orbus", "--example", "survey"]).run()?;
    let programs = target_folder().join("debug");
    let mut survey = command(programs.join("examples/survey"), &["--orbus"]);
    survey.arg(programs.join("orbus")).arg("--out").arg(target_folder().join("survey")).args(arguments).run()
}

pub fn test(_: &[String]) -> Result {
    fly(&[])?;
    command(root().join("tests/logs/python"), &["examples/camera/check.py"]).arg(target_folder().join("survey")).run()
}
