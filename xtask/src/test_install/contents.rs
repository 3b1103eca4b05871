//! Checks the metadata and the list of files of each package.

use super::crates::Crate;
use super::scratch::Scratch;
use crate::shell::{Result, Run, command};
use std::fs;
use std::path::Path;

const KEYS: [&str; 5] = ["description", "license", "keywords", "categories", "rust-version"];
pub const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// What comes before the path of a file that the compiler reads.
const INCLUDES: [&str; 4] = ["#[path = \"", "include!(\"", "include_str!(\"", "include_bytes!(\""];

pub fn check(scratch: &Scratch, source: &Path, crates: &[Crate]) -> Result {
    let mut faults = Vec::new();
    for Crate { name, folder, manifest } in crates {
        eprintln!("== the package of {name}");
        let list = scratch.cargo(&["package", "--quiet", "--list", "--exclude-lockfile"]).current_dir(folder).read()?;
        let found = [metadata_faults(manifest), file_faults(source, folder, &list.lines().collect::<Vec<_>>())?];
        faults.extend(found.concat().iter().map(|fault| format!("{name}: {fault}")));
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn metadata_faults(manifest: &str) -> Vec<String> {
    let has = |key: &&str| manifest.lines().any(|line| line.split([' ', '.']).next() == Some(key));
    let mut faults: Vec<_> = KEYS.iter().filter(|key| !has(key)).map(|key| format!("it has no `{key}`")).collect();
    if manifest.contains("[features]") && !manifest.contains("[package.metadata.docs.rs]") {
        faults.push("it has features, and no [package.metadata.docs.rs]".into());
    }
    faults
}

fn file_faults(source: &Path, folder: &Path, packaged: &[&str]) -> Result<Vec<String>> {
    let for_c = command("git", &["ls-files", "include", ":(glob)*.pc.in"]).current_dir(folder).read()?;
    let missing = for_c.lines().chain(LICENCES).chain(["README.md"]).filter(|file| !packaged.contains(file));
    let mut faults: Vec<_> = missing.map(|file| format!("its package lacks {file}")).collect();
    for licence in LICENCES.iter().filter(|licence| packaged.contains(licence)) {
        if fs::read(folder.join(licence))? != fs::read(source.join(licence))? {
            faults.push(format!("its {licence} is not the project's"));
        }
    }
    let is_packaged =
        |path: &Path| path.canonicalize().is_ok_and(|path| packaged.iter().any(|file| folder.join(file) == path));
    for file in packaged.iter().filter(|file| file.ends_with(".rs")) {
        let path = folder.join(file);
        let code = fs::read_to_string(&path)?;
        let outside = included(&code).filter(|other| !is_packaged(&path.with_file_name(other)));
        faults.extend(outside.map(|other| format!("{file} includes {other}, which its package lacks")));
    }
    Ok(faults)
}

fn included(code: &str) -> impl Iterator<Item = &str> {
    INCLUDES.iter().flat_map(|start| code.split(start).skip(1)).filter_map(|rest| rest.split('"').next())
}
