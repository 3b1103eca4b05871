//! Times the C library beside iceoryx2.

use crate::shell::{Result, Run, cargo};

pub fn measure() -> Result<Vec<(String, f64)>> {
    let mut bench = cargo(&["run", "--release", "--locked", "--manifest-path=bench/linux/Cargo.toml", "--", "from C"]);
    super::parse_figures(&bench.read()?)
}
