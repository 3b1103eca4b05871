//! `orbus generate`: publishes samples that are typed or in a CSV file. It takes `uorb_generator`'s flags.

mod csv_file;
mod outlet;
mod types;

pub use csv_file::CsvOptions;

use crate::arguments;
use crate::replay::note_losses;
use crate::selector::Selector;
use anyhow::{Context, Result};
use orbus_host::schema::Schema;
use orbus_host::{Bus, Field, MAX_QUEUE};
use orbus_logs::csv::parse_sample;
use orbus_logs::{Schedule, Survey};
use outlet::{Outlet, Terms};
use std::path::{Path, PathBuf};
use std::time::Duration;
use types::Types;

/// At a high rate the ring is made to last this many seconds, so that a listener that is not scheduled misses nothing.
const RING_TIME: f64 = 0.1;
const RING_BYTES: usize = 2 << 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  orbus generate -s -t sensor_accel0 x:0.1,y:9.7,z:0.81,temperature:22.15
  orbus generate -n 100 -r 5 -s -t sensor_baro0 pressure:999.12,temperature:26.34
  orbus generate -s -t left/motor --msg msg/Motor.msg speed:0.5
  orbus generate -f uorb/20240823061723/sensor_accel0.csv -t sensor_accel1")]
#[command(group = clap::ArgGroup::new("samples").args(["simulate", "values", "file"]).multiple(true).required(true))]
pub struct Args {
    /// The sample's fields, in any order. Those left out are 0, and `timestamp` is always the present
    #[arg(value_name = "FIELD:VALUE,…")]
    values: Vec<String>,
    /// The topic and its instance: `sensor_accel1`, or `left/motor` for one node [default with -f: the file's]
    #[arg(short, long, required_unless_present = "file")]
    topic: Option<Selector>,
    /// Publish the values on the command line
    #[arg(short, long)]
    simulate: bool,
    /// How many times to publish them
    #[arg(short = 'n', long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// How many times a second
    #[arg(short, long, value_name = "HZ", default_value = "10", value_parser = arguments::hertz)]
    rate: f64,
    /// Play a file from `orbus listen -s` or `uorb_listener -s`, or a table with a header row, with its own timestamps
    #[arg(short, long, conflicts_with_all = ["simulate", "values", "count", "rate"])]
    file: Option<PathBuf>,
    /// A .msg file or a folder of them, for a type that is neither on the bus nor a standard sensor's
    #[arg(long, value_name = "PATH")]
    msg: Option<PathBuf>,
    #[command(flatten)]
    terms: Terms,
}

fn simulate(bus: &Bus, args: &Args) -> Result<()> {
    let (types, topic) = (Types::new(bus, args.msg.as_deref())?, args.topic.as_ref().context("name a topic with -t")?);
    let mut channel = types.find(topic).with_context(|| {
        format!("the type of `{}` is not known: give its .msg file with --msg{}", topic.name, types.suggestion(topic))
    })?;
    let sample = parse_sample(Schema::parse(&channel.schema)?, &args.values.join(","));
    let mut sample = sample.with_context(|| format!("cannot make a sample of `{}`", channel.topic))?;
    let depth = ((args.rate * RING_TIME) as u64).min(args.count).min((RING_BYTES / sample.len()) as u64);
    channel.settings.depth = channel.settings.depth.max((depth as u32).min(MAX_QUEUE));
    let mut outlet = Outlet::open(bus, &channel, args.terms)?;
    for index in 0..args.count {
        if !outlet.pace.await_due(Duration::from_secs_f64(index as f64 / args.rate)) {
            break;
        }
        bus.now().encode(&mut sample[..u64::SIZE]);
        outlet.publish(&sample)?;
    }
    outlet.close(bus)
}

fn play(bus: &Bus, path: &Path, args: &Args) -> Result<()> {
    let file = CsvOptions::new(args.topic.clone(), args.msg.clone());
    // An error in the last row must not leave a motor at the value of the one before.
    let survey = Survey::of(&mut file.open(bus, path, "")?)?;
    note_losses(&survey);
    let played = survey.channels.iter().find(|surveyed| surveyed.samples > 0).context("it has no samples")?;
    let mut source = file.open(bus, path, "")?;
    let (mut outlet, mut schedule) =
        (Outlet::open(bus, &played.channel, args.terms)?, Schedule::new(&mut source, &survey, None));
    while let Some(due) = schedule.next_sample()?
        && outlet.pace.await_due(due.after)
    {
        outlet.publish(due.bytes)?;
    }
    outlet.close(bus)
}

pub fn run(bus: &Bus, args: Args) -> Result<()> {
    match &args.file {
        Some(path) => play(bus, path, &args).with_context(|| format!("cannot play {}", path.display())),
        None => simulate(bus, &args),
    }
}
