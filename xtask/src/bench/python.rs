//! Times the Python package beside iceoryx2's.

use crate::python::Environment;
use crate::shell::{Result, Run};

pub fn measure() -> Result<Vec<(String, f64)>> {
    let installed = Environment::with_wheel("release")?;
    installed.pip_install().args(["--requirement", "bench/python/requirements.txt"]).run()?;
    super::parse_figures(&installed.python(&["bench/python/main.py"]).read()?)
}
