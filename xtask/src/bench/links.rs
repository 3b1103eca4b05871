//! Times real bridge processes, between buses and from a simulated board.

use crate::shell::{Result, Run, cargo, target_folder};

pub fn measure() -> Result<Vec<(String, f64)>> {
    cargo(&["build", "--release", "--locked", "--package=orbus-cli"]).run()?;
    let orbus = target_folder().join("release/orbus");
    let mut bench = cargo(&["run", "--release", "--locked", "--manifest-path=bench/links/Cargo.toml"]);
    super::parse_figures(&bench.arg(orbus).read()?)
}
