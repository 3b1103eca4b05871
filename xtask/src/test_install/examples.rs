//! Builds the README's examples in new projects, which depend on the crates by git URL.

use super::scratch::{Scratch, git_url};
use crate::shell::{Result, Run, install_targets};
use std::fs;
use std::path::{Path, PathBuf};

const FIRMWARE_TARGET: &str = "thumbv7em-none-eabihf";
/// How the README depends on a clone.
const BY_PATH: &str = "path = \"../orbus/";

pub fn build(scratch: &Scratch, source: &Path) -> Result {
    let readme = fs::read_to_string(source.join("README.md"))?;

    let linux = new_project(scratch, source, "on-linux", block(&readme, "On Linux", "toml")?)?;
    fs::write(linux.join("src/main.rs"), block(&readme, "On Linux", "rust")?)?;
    scratch.cargo(&["build"]).current_dir(linux).run()?;

    // The example is a function for a board's own `main` to call.
    let code = format!("#![no_std]\n#![allow(dead_code)]\n{}", block(&readme, "In firmware", "rust")?);
    let firmware = new_project(scratch, source, "in-firmware", block(&readme, "In firmware", "toml")?)?;
    fs::write(firmware.join("src/lib.rs"), code)?;
    install_targets(&[FIRMWARE_TARGET])?;
    scratch.cargo(&["build", "--target", FIRMWARE_TARGET]).current_dir(firmware).run()
}

fn new_project(scratch: &Scratch, source: &Path, name: &str, dependencies: &str) -> Result<PathBuf> {
    let project = scratch.path(name);
    fs::create_dir_all(project.join("src"))?;
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n{}", by_git(source, dependencies)?);
    fs::write(project.join("Cargo.toml"), manifest)?;
    // Cargo keeps the versions that it finds here.
    fs::copy(source.join("Cargo.lock"), project.join("Cargo.lock"))?;
    Ok(project)
}

/// The dependencies, with the git URL in place of each path into a clone.
fn by_git(source: &Path, dependencies: &str) -> Result<String> {
    let Some((before, rest)) = dependencies.split_once(BY_PATH) else { return Ok(dependencies.into()) };
    match rest.split_once('"') {
        Some((folder, after)) if source.join(folder).join("Cargo.toml").is_file() => {
            Ok(format!("{before}git = \"{}\"{}", git_url(), by_git(source, after)?))
        }
        _ => Err(format!("README.md depends on a path that has no crate:\n{dependencies}").into()),
    }
}

/// The first block in a language under a heading.
fn block<'a>(readme: &'a str, heading: &str, language: &str) -> Result<&'a str> {
    let find = || {
        let section = readme.split_once(&format!("\n## {heading}\n"))?.1.split("\n## ").next()?;
        Some(section.split_once(&format!("```{language}"))?.1.split_once('\n')?.1.split_once("```")?.0)
    };
    find().ok_or_else(|| format!("README.md has no {language} block under \"{heading}\"").into())
}
