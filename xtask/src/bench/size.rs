//! The flash and RAM of the Cortex-M4F images in `bench/size`.

use crate::shell::{Result, Run, cargo, command, install_packages, install_targets, root, target_folder};
use std::path::Path;

const TARGET: &str = "thumbv7em-none-eabihf";
/// How many more topics than `bus` the images of many topics have.
const FURTHER_TOPICS: f64 = 7.0;

pub fn measure() -> Result<Vec<(String, f64)>> {
    install_packages(&["qemu-system-arm"])?;
    install_targets(&[TARGET])?;
    let folder = target_folder().join("firmware");
    let mut build = cargo(&["build", "--release", "--locked"]);
    build.current_dir(root().join("bench/size")).env("CARGO_TARGET_DIR", &folder).run()?;

    let images = folder.join(TARGET).join("release");
    let flash = |name| flash_of(&images.join(name));
    let (empty, bus) = (flash("empty")?, flash("bus")?);
    let per_topic = |name| flash(name).map(|bytes| ((bytes - bus) / FURTHER_TOPICS).ceil());
    let mut figures = vec![
        ("flash.bus".into(), bus - empty),
        ("flash.link".into(), flash("link")? - empty),
        ("flash.module".into(), flash("module")? - flash("link")?),
        ("flash.topic".into(), per_topic("topics")?),
        ("flash.topic.published".into(), per_topic("published")?),
        ("flash.topic.subscribed".into(), per_topic("subscribed")?),
    ];
    let mut qemu = command("timeout", &["60", "qemu-system-arm", "-M", "mps2-an386", "-nographic", "-semihosting"]);
    figures.extend(super::parse_figures(&qemu.arg("-kernel").arg(images.join("ram")).read()?)?);
    Ok(figures)
}

/// The bytes that a 32-bit ELF file loads: code, constants and the first values of statics.
fn flash_of(image: &Path) -> Result<f64> {
    const LOADED: usize = 1;
    let elf = std::fs::read(image).map_err(|error| format!("{}: {error}", image.display()))?;
    let number = |at: usize, len: usize| elf[at..at + len].iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte));
    let (table, entry_len, entries) = (number(28, 4), number(42, 2), number(44, 2));
    let segments = (0..entries).map(|index| table + index * entry_len).filter(|at| number(*at, 4) == LOADED);
    Ok(segments.map(|at| number(at + 16, 4)).sum::<usize>() as f64)
}
