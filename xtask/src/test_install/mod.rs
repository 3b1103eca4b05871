//! Installs and uses the checkout's HEAD as a user would: from its git URL, and from its packages.

mod archives;
mod cli;
mod contents;
mod crates;
mod examples;
mod python;
mod scratch;

use crate::shell::{Result, Run, command, install_packages};
use scratch::Scratch;

pub fn run(arguments: &[String]) -> Result {
    if !arguments.is_empty() {
        return Err("usage: cargo xtask test-install".into());
    }
    install_packages(&["gcc"])?;
    let head = command("git", &["rev-parse", "--short", "HEAD"]).read()?;
    let is_clean = command("git", &["status", "--porcelain"]).read()?.is_empty();
    let subject = format!("HEAD ({head}){}", if is_clean { "" } else { ", WITHOUT the uncommitted changes" });
    eprintln!("== This checks {subject}");
    check(&Scratch::new()?).map_err(|error| format!("{error}\nThis checked {subject}"))?;
    eprintln!("== Passed: {subject}");
    Ok(())
}

fn check(scratch: &Scratch) -> Result {
    let source = scratch.clone_head()?;
    let for_users = crates::for_users(&source)?;
    // `cargo install --git` would take the build of another commit for fresh.
    scratch.cargo(&["clean", "--quiet"]).args(crates::select_members(&for_users)).current_dir(&source).run()?;
    contents::check(scratch, &source, &for_users)?;
    let packages = archives::pack(scratch, &source, &for_users)?;
    let sdist = python::pack(scratch, &source)?;
    examples::build(scratch, &source)?;
    cli::from_git(scratch)?;

    // From here on, a path that leads out of a package finds nothing.
    let lock = std::fs::read(source.join("Cargo.lock"))?;
    std::fs::remove_dir_all(source)?;
    cli::from_package(scratch, &packages.join("orbus-cli"))?;
    archives::check_libraries(scratch, &packages, &lock)?;
    python::build_wheel(scratch, &sdist)
}
