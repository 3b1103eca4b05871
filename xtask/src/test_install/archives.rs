//! Packages the root workspace, and builds its libraries and their docs from the archives.

use super::crates::{Crate, select_members};
use super::scratch::{Scratch, files, unpack};
use crate::shell::{Result, Run, command};
use std::fs;
use std::path::{Path, PathBuf};

/// Returns a folder of the unpacked archives, in which they stand in for the registry's crates.
pub fn pack(scratch: &Scratch, source: &Path, for_users: &[Crate]) -> Result<PathBuf> {
    let mut package = scratch.cargo(&["package", "--quiet", "--locked", "--no-verify", "--target-dir"]);
    package.arg(scratch.path("archives")).args(select_members(for_users)).current_dir(source).run()?;
    // The gateway is not built, as Zenoh takes minutes. A lock file would need the other crates in a registry.
    for apart in for_users.iter().filter(|one| !one.is_in_root_workspace()) {
        scratch.cargo(&["package", "--quiet", "--no-verify", "--exclude-lockfile"]).current_dir(&apart.folder).run()?;
    }

    let (crates, mut config) = (scratch.path("crates"), "[patch.crates-io]\n".to_owned());
    for archive in files(&scratch.path("archives/package"), "crate")? {
        let file = archive.file_name().unwrap_or_default().to_string_lossy();
        let is_version = |part: &&str| part.starts_with(|first: char| first.is_ascii_digit());
        let name = file.split('-').take_while(|part| !is_version(part)).collect::<Vec<_>>().join("-");
        unpack(&archive, &crates.join(&name))?;
        if crates.join(&name).join("src/lib.rs").exists() {
            config += &format!("{name}.path = \"{name}\"\n");
        }
    }
    fs::create_dir(crates.join(".cargo"))?;
    fs::write(crates.join(".cargo/config.toml"), config)?;
    Ok(crates)
}

/// They become one workspace, so that what they depend on is checked once.
pub fn check_libraries(scratch: &Scratch, crates: &Path, lock: &[u8]) -> Result {
    fs::write(crates.join("Cargo.toml"), "[workspace]\nresolver = \"3\"\nmembers = [\"orbus-*\"]\n")?;
    fs::write(crates.join("Cargo.lock"), lock)?;
    scratch.cargo(&["check", "--workspace", "--lib", "--all-features"]).current_dir(crates).run()?;
    let mut doc = scratch.cargo(&["doc", "--workspace", "--no-deps", "--all-features"]);
    doc.env("RUSTDOCFLAGS", "-D warnings").current_dir(crates).run()?;
    let mut cc = command("cc", &["-fsyntax-only", "-Wall", "-Werror", "-Iinclude", "examples/battery.c"]);
    cc.current_dir(crates.join("orbus-c")).run()
}
