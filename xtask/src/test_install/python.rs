//! Makes the Python package's source archive, and builds the wheel from that alone.

use super::contents::LICENCES;
use super::scratch::{Scratch, files, quick, unpack};
use crate::python::{PACKAGE, tools};
use crate::shell::{Result, Run, command};
use std::path::{Path, PathBuf};

/// Returns the folder of the unpacked archive.
pub fn pack(scratch: &Scratch, source: &Path) -> Result<PathBuf> {
    let (out, sdist) = (scratch.path("dist"), scratch.path("sdist"));
    tools(&["-m", "maturin", "sdist", "--out"]).arg(&out).current_dir(source.join(PACKAGE)).run()?;
    unpack(&files(&out, "gz")?[0], &sdist)?;
    Ok(sdist)
}

pub fn build_wheel(scratch: &Scratch, sdist: &Path) -> Result {
    // The script behind `tools` would install them anew in the other target folder.
    let python = tools(&["-c", "import sys; print(sys.executable)"]).read()?;
    let (out, site) = (scratch.path("dist"), scratch.path("site"));
    let mut maturin = quick(command(&python, &["-m", "maturin", "build", "--locked", "--profile=dev", "--out"]));
    maturin.arg(&out).current_dir(sdist).run()?;
    command(&python, &["-m", "zipfile", "--extract"]).arg(&files(&out, "whl")?[0]).arg(&site).run()?;
    command(&python, &["-c", "import orbus._orbus"]).current_dir(&site).run()?;

    let about = &files(&site, "dist-info")?[0];
    let metadata = std::fs::read_to_string(about.join("METADATA"))?;
    let fields = ["Summary", "Keywords", "License", "Requires-Python", "Description-Content-Type"];
    let has = |field: &&str| [":", "-Expression:"].iter().any(|end| metadata.contains(&format!("\n{field}{end}")));
    let mut missing: Vec<_> = fields.into_iter().filter(|field| !has(field)).collect();
    missing.extend(LICENCES.into_iter().filter(|licence| !about.join("licenses").join(licence).is_file()));
    if missing.is_empty() { Ok(()) } else { Err(format!("the wheel lacks {}", missing.join(", ")).into()) }
}
