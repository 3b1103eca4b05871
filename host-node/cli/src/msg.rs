//! `orbus msg`: checks .msg files, writes C headers for them, and shows a topic's definition as one.

use crate::figures::counted;
use crate::output::note;
use crate::selector::Selector;
use anyhow::{Context, Result, anyhow, bail};
use orbus_host::{Bus, Definition, Error, has_type};
use orbus_msg::{Faults, Generator};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Files {
    /// Files, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Give every file that lacks it `uint64 timestamp`, as early releases of PX4 did
    #[arg(long)]
    add_timestamps: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report each error in .msg files, with its file, line and cause
    #[command(after_help = "Examples:\n  orbus msg check msg\n  orbus msg check msg/Battery.msg msg/Motor.msg")]
    Check(Files),
    /// Write a header for each .msg file, as FOLDER/uORB/topics/NAME.h
    #[command(after_help = "Example:\n  orbus msg gen --c msg -o include")]
    Gen {
        /// Write C and C++. Rust is generated in a build script, by the crate `orbus-msg`
        #[arg(long, required = true)]
        c: bool,
        #[command(flatten)]
        files: Files,
        /// The include folder to write to
        #[arg(short, long, value_name = "FOLDER", default_value = ".")]
        output: PathBuf,
        /// Put this before each topic's name, on the bus and in ORB_ID
        #[arg(long, value_name = "TEXT")]
        prefix: Option<String>,
    },
    /// Print a topic's definition as a .msg file, without turning the topic on
    #[command(after_help = "Example:\n  orbus msg show sensor_accel > SensorAccel.msg")]
    Show {
        /// `sensor_accel`, `sensor_accel1` or `left/sensor_accel`
        topic: Selector,
    },
}

fn report(Faults(faults): Faults) -> anyhow::Error {
    faults.iter().for_each(note);
    anyhow!("found {}", counted(faults.len(), "error"))
}

fn check(files: &Files) -> Result<()> {
    let messages = orbus_msg::read_with(&files.paths, files.add_timestamps).map_err(report)?;
    let topics: usize = messages.iter().map(|message| message.topics.len()).sum();
    Ok(writeln!(stdout(), "no errors in {} with {}", counted(messages.len(), "message"), counted(topics, "topic"))?)
}

/// A header that is up to date keeps its time, so that `make` builds nothing for it.
fn update(path: &Path, text: &str) -> std::io::Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text)
}

fn generate(files: &Files, output: &Path, prefix: &str) -> Result<()> {
    let generator = files.paths[1..].iter().fold(Generator::new(&files.paths[0]), Generator::with).prefix(prefix);
    let generator = if files.add_timestamps { generator.add_timestamps() } else { generator };
    let headers = generator.c_headers().map_err(report)?;
    for (name, text) in &headers {
        let path = output.join(name);
        update(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(writeln!(stdout(), "{} in {}", counted(headers.len(), "header"), output.join("uORB/topics").display())?)
}

fn show(bus: &Bus, mut selector: Selector) -> Result<()> {
    let (meanings, mut shown) = (selector.look_up(bus)?, Vec::new());
    bus.for_each_instance(|found| {
        let rank = meanings.iter().position(|meaning| meaning.covers(found.topic, found.instance));
        if let Some(rank) = rank.filter(|_| has_type(&found)) {
            let definition =
                Definition { settings: found.settings, ..Definition::new(found.topic, found.schema.as_bytes()) };
            shown.push((rank, found.state.publishers == 0, found.instance, orbus_msg::show(&definition)));
        }
    })?;
    match shown.into_iter().min() {
        Some((.., text)) => Ok(stdout().write_all(text.as_bytes())?),
        None => bail!(selector.absence(bus)?),
    }
}

pub fn run(bus: impl FnOnce() -> Result<Bus, Error>, args: Args) -> Result<()> {
    match args.action {
        Action::Check(files) => check(&files),
        Action::Gen { c: _, files, output, prefix } => generate(&files, &output, &prefix.unwrap_or_default()),
        Action::Show { topic } => show(&bus()?, topic),
    }
}
