//! Flies the camera example's survey, and has pymavlink and mcap read what it leaves.

use crate::shell::{Result, Run, cargo, command, target_folder};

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
    crate::python::tools(&["examples/camera/check.py"]).arg(target_folder().join("survey")).run()
}
