//! Runs the two-core image in QEMU against Linux, then builds and lints every board's firmware.

use crate::shell::{Result, Run, cargo, ignored_cli_tests, install_packages, install_targets, root, target_folder};
use std::path::PathBuf;
use std::process::Command;

/// A folder of `firmware/`, and the target that its `.cargo/config.toml` names.
#[derive(Clone, Copy)]
struct Board {
    name: &'static str,
    target: &'static str,
}

const EMULATED: Board = Board { name: "mps2-an521", target: "thumbv8m.main-none-eabi" };
const ONLY_BUILT: [Board; 2] = [
    Board { name: "rp2350", target: "thumbv8m.main-none-eabihf" },
    Board { name: "stm32mp15", target: "thumbv7em-none-eabihf" },
];

/// One for all boards, so that they share the builds of their macros.
fn images_folder() -> PathBuf {
    target_folder().join("firmware")
}

impl Board {
    fn cargo(self, arguments: &[&str]) -> Command {
        let mut cargo = cargo(arguments);
        cargo.current_dir(root().join("firmware").join(self.name)).env("CARGO_TARGET_DIR", images_folder());
        cargo
    }

    /// Returns the folder of its images.
    fn build(self) -> Result<PathBuf> {
        eprintln!("== firmware/{}", self.name);
        install_targets(&[self.target])?;
        self.cargo(&["build", "--release", "--locked"]).run()?;
        Ok(images_folder().join(self.target).join("release"))
    }

    fn lint(self) -> Result {
        self.cargo(&["fmt", "--check"]).run()?;
        self.cargo(&["clippy", "--release", "--", "-D", "warnings"]).run()
    }
}

/// The arguments go to the test's harness.
pub fn run(arguments: &[String]) -> Result {
    install_packages(&["qemu-system-arm"])?;
    let images = EMULATED.build()?;
    ignored_cli_tests("firmware::")?.args(arguments).env("ORBUS_TEST_IMAGES", images).run()?;
    EMULATED.lint()?;
    ONLY_BUILT.into_iter().try_for_each(|board| board.build().and_then(|_| board.lint()))
}
