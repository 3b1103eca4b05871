//! `orbus msg`: checks .msg files, and shows a topic's definition as one.

use crate::figures::counted;
use crate::output::note;
use crate::selector::Selector;
use anyhow::{Result, bail};
use orbus_host::{Bus, Definition, Error, has_type};
use orbus_msg::Faults;
use std::io::{Write, stdout};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report each error in .msg files, with its file, line and cause
    #[command(after_help = "Examples:\n  orbus msg check msg\n  orbus msg check msg/Battery.msg msg/Motor.msg")]
    Check {
        /// Files, or folders of them
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// Give every file that lacks it `uint64 timestamp`, as early releases of PX4 did
        #[arg(long)]
        add_timestamps: bool,
    },
    /// Print a topic's definition as a .msg file, without turning the topic on
    #[command(after_help = "Example:\n  orbus msg show sensor_accel > SensorAccel.msg")]
    Show {
        /// `sensor_accel`, `sensor_accel1` or `left/sensor_accel`
        topic: Selector,
    },
}

fn check(paths: &[PathBuf], adds_timestamps: bool) -> Result<()> {
    match orbus_msg::read_with(paths, adds_timestamps) {
        Ok(messages) => {
            let topics: usize = messages.iter().map(|message| message.topics.len()).sum();
            Ok(writeln!(
                stdout(),
                "no errors in {} with {}",
                counted(messages.len(), "message"),
                counted(topics, "topic")
            )?)
        }
        Err(Faults(faults)) => {
            faults.iter().for_each(note);
            bail!("found {}", counted(faults.len(), "error"))
        }
    }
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
        Action::Check { paths, add_timestamps } => check(&paths, add_timestamps),
        Action::Show { topic } => show(&bus()?, topic),
    }
}
