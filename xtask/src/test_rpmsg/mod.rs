//! Runs `orbus` on Linux's own RPMsg drivers, in User Mode Linux, against the firmware crates as the remote core.

mod kernel;

use crate::shell::{Result, Run, ignored_cli_tests};

/// The argument is a kernel source package, as `NAME` or `NAME=VERSION`.
pub fn run(arguments: &[String]) -> Result {
    let kernel = match arguments {
        [] => kernel::cached(None)?,
        [package] if package.starts_with("linux-source-") => kernel::cached(Some(package))?,
        _ => return Err("usage: cargo xtask test-rpmsg [linux-source-SERIES[=VERSION]]".into()),
    };
    ignored_cli_tests("rpmsg::")?.env("ORBUS_KERNEL", kernel).run()
}
