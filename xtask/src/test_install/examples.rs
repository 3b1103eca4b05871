//! Builds the README's examples in new projects, which depend on the crates by git URL.

use super::scratch::{Scratch, git_url};
use crate::shell::{Result, Run, install_targets};
use std::fs;
use std::path::{Path, PathBuf};

const FIRMWARE_TARGET: &str = "thumbv7em-none-eabihf";
/// The crates that the example for firmware names, beside `orbus-mcu`.
const FIRMWARE_NEEDS: &str = r#"embassy-futures = "0.1"
embedded-hal-async = "1"
embedded-io-async = "0.7"
"#;

pub fn build(scratch: &Scratch, source: &Path) -> Result {
    let readme = fs::read_to_string(source.join("README.md"))?;
    let by_git = |name| format!("{name} = {{ git = \"{}\" }}\n", git_url());

    let linux = new_project(scratch, source, "on-linux", &by_git("orbus-host"))?;
    fs::write(linux.join("src/main.rs"), example(&readme, "On Linux")?)?;
    scratch.cargo(&["build"]).current_dir(linux).run()?;

    // The example is a function for a board's own `main` to call.
    let code = format!("#![no_std]\n#![allow(dead_code)]\n{}", example(&readme, "In firmware")?);
    let firmware = new_project(scratch, source, "in-firmware", &(by_git("orbus-mcu") + FIRMWARE_NEEDS))?;
    fs::write(firmware.join("src/lib.rs"), code)?;
    install_targets(&[FIRMWARE_TARGET])?;
    scratch.cargo(&["build", "--target", FIRMWARE_TARGET]).current_dir(firmware).run()
}

fn new_project(scratch: &Scratch, source: &Path, name: &str, dependencies: &str) -> Result<PathBuf> {
    let project = scratch.path(name);
    fs::create_dir_all(project.join("src"))?;
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n{dependencies}");
    fs::write(project.join("Cargo.toml"), manifest)?;
    // Cargo keeps the versions that it finds here.
    fs::copy(source.join("Cargo.lock"), project.join("Cargo.lock"))?;
    Ok(project)
}

/// The first block of Rust under a heading.
fn example<'a>(readme: &'a str, heading: &str) -> Result<&'a str> {
    let find = || {
        let section = readme.split_once(&format!("\n## {heading}\n"))?.1.split("\n## ").next()?;
        Some(section.split_once("```rust")?.1.split_once('\n')?.1.split_once("```")?.0)
    };
    find().ok_or_else(|| format!("README.md has no Rust under \"{heading}\"").into())
}
