//! Installs the `orbus` command, and runs its demo.

use super::scratch::{Scratch, git_url};
use crate::shell::{Result, Run, command};
use std::ffi::OsStr;
use std::path::Path;

pub fn from_git(scratch: &Scratch) -> Result {
    install_and_run(scratch, "from-git", &["--git", &git_url(), "orbus-cli"].map(OsStr::new))
}

pub fn from_package(scratch: &Scratch, package: &Path) -> Result {
    install_and_run(scratch, "from-package", &["--path".as_ref(), package.as_ref()])
}

fn install_and_run(scratch: &Scratch, prefix: &str, source: &[&OsStr]) -> Result {
    let prefix = scratch.path(prefix);
    scratch.cargo(&["install", "--debug", "--locked", "--root"]).arg(&prefix).args(source).run()?;
    eprintln!("== orbus demo");
    let mut demo = command("orbus", &["demo", "--time", "1"]);
    let story = demo.env_clear().env("PATH", prefix.join("bin")).current_dir(&prefix).read()?;
    eprintln!("{story}");
    if story.contains("m/s²") { Ok(()) } else { Err("`orbus demo` has shown no sample".into()) }
}
