//! Times modules on Linux beside plain tokio tasks.

use crate::shell::{Result, Run, cargo};

pub fn measure() -> Result<Vec<(String, f64)>> {
    let mut bench = cargo(&["bench", "--locked", "--package=orbus-host", "--features=module", "--bench=modules"]);
    // They have no targets, so no report would show them.
    super::parse_figures(&bench.read().inspect(|figures| eprintln!("{figures}"))?)
}
