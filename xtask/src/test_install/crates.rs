//! Finds the crates that are meant for users, in any workspace.

use crate::shell::{Result, Run, command};
use std::path::{Path, PathBuf};

pub struct Crate {
    pub name: String,
    pub folder: PathBuf,
    pub manifest: String,
}

impl Crate {
    pub fn is_in_root_workspace(&self) -> bool {
        !self.manifest.lines().any(|line| line == "[workspace]")
    }
}

/// All that lack `publish = false`.
pub fn for_users(source: &Path) -> Result<Vec<Crate>> {
    let mut crates = Vec::new();
    for path in command("git", &["ls-files", "*/Cargo.toml"]).current_dir(source).read()?.lines() {
        let manifest = std::fs::read_to_string(source.join(path))?;
        if !manifest.lines().any(|line| line == "publish = false") {
            let name = manifest.lines().find_map(|line| line.strip_prefix("name = \"")?.strip_suffix('"'));
            let name = name.ok_or_else(|| format!("{path} names no package"))?.to_owned();
            crates.push(Crate { name, folder: source.join(path.trim_end_matches("/Cargo.toml")), manifest });
        }
    }
    Ok(crates)
}

/// Cargo's arguments that select those of the root workspace.
pub fn select_members(crates: &[Crate]) -> impl Iterator<Item = &str> {
    crates.iter().filter(|one| one.is_in_root_workspace()).flat_map(|member| ["--package", &member.name])
}
