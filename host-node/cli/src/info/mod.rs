//! `orbus info`: all about a topic, and why it is silent, without turning it on.

mod silence;
mod watch;

pub use silence::{Surroundings, why_unpublished};

use crate::figures::{counted, hertz, span};
use crate::output::table;
use crate::selector::Selector;
use crate::survey::{Sighting, Survey, meanings_of, wanted_rate};
use anyhow::{Result, bail};
use orbus_host::schema::FieldInfo;
use orbus_host::schema::values::declared_fields;
use orbus_host::{Bus, Demand, DeviceInfo, Error, Instance, Refusal, Retention};
use orbus_values::type_name;
use std::io::{Write, stdout};
use std::time::Duration;
use watch::{Traffic, watch};

/// How long an owner has to describe its device.
const ANSWER_TIME: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  orbus info sensor_accel
  orbus info sensor_gyro1,left/motor")]
pub struct Args {
    /// `sensor_accel` is every instance, `sensor_accel1` one, `left/sensor_accel` one node's
    #[arg(value_name = "TOPIC", value_delimiter = ',', required = true)]
    pub topics: Vec<Selector>,
}

/// A label and its text.
type Fact = (&'static str, String);

fn listed<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn publishers(sighting: &Sighting) -> String {
    match (sighting.state.publishers, &sighting.origin) {
        (0, Some(node)) => format!("none, last on `{node}`"),
        (_, None) => "none".into(),
        (1, Some(node)) if sighting.is_owned => format!("its owner, on `{node}`"),
        (count, Some(node)) => format!("{count}, the latest started on `{node}`"),
    }
}

fn subscribers(demand: Demand) -> String {
    if demand.subscribers == 0 {
        return "none".into();
    }
    listed([
        Some(demand.subscribers.to_string()),
        demand.every_sample.then(|| "every sample wanted".into()),
        wanted_rate(demand).map(|rate| format!("{} wanted", hertz(rate))),
        (demand.latency > 0).then(|| format!("samples may wait {}", span(demand.latency.into()))),
        (!demand.wakeup).then(|| "non-wakeup".into()),
    ])
}

fn samples(sighting: &Sighting, traffic: Traffic, now: u64) -> String {
    listed([
        Some(format!("{} so far", sighting.state.generation)),
        (traffic.rate > 0.0).then(|| hertz(traffic.rate)),
        sighting.newest().map(|time| format!("the newest {} old", span(now.saturating_sub(time)))),
        (sighting.health.missed > 0).then(|| format!("a subscriber has missed {}", sighting.health.missed)),
    ])
}

fn delivery(Sighting { settings, depth, size, .. }: &Sighting) -> String {
    listed([
        Some(format!("{size} bytes, queue of {}, ring of {depth}", settings.queue)),
        (settings.retention == Retention::Always).then(|| "retained".into()),
        (settings.retention == Retention::WhilePublished).then(|| "retained while published".into()),
        (settings.expiry > 0).then(|| format!("expires after {}", span(settings.expiry.into()))),
        (!settings.repair).then(|| "not repaired by links".into()),
    ])
}

fn device_facts(device: &DeviceInfo) -> Vec<Fact> {
    let rate = |interval: i32| hertz(1e6 / f64::from(interval));
    let name = format!("{} {}", device.vendor.escape_debug(), device.name.escape_debug());
    let identity = listed([
        Some(if name == " " { "unnamed" } else { name.trim() }.into()),
        (device.version > 0).then(|| format!("version {}", device.version)),
        (device.power > 0.0).then(|| format!("{} mA when on", device.power)),
    ]);
    let range = listed([
        (device.max_range != 0.0).then(|| format!("up to {}", device.max_range)),
        (device.resolution != 0.0).then(|| format!("in steps of {}", device.resolution)),
    ]);
    let rates = match (device.min_delay, device.max_delay) {
        (..0, _) => "fires once".into(),
        (0, _) => "reports changes".into(),
        (shortest, ..=0) => format!("up to {}", rate(shortest)),
        (shortest, longest) => format!("{} to {}", rate(longest), rate(shortest)),
    };
    let fifo = match (device.fifo_reserved_event_count, device.fifo_max_event_count) {
        (_, 0) => String::new(),
        (least, most) if least == most => counted(most, "sample"),
        (least, most) => format!("{least} to {most} samples"),
    };
    vec![("device", identity), ("range", range), ("rates", rates), ("fifo", fifo)]
}

fn ask_device(bus: &Bus, sighting: &Sighting) -> Vec<Fact> {
    match bus.observe(&sighting.topic, sighting.instance).and_then(|mut handle| handle.device_info(ANSWER_TIME)) {
        Ok(device) => device_facts(&device),
        Err(Error::Refused(Refusal::Unsupported)) => vec![("device", "none described".into())],
        Err(Error::Timeout) => {
            vec![("device", format!("no answer within {ANSWER_TIME:?}: its publisher is busy or stuck"))]
        }
        Err(error) => vec![("device", format!("unknown, as {error}"))],
    }
}

fn print_fields(out: &mut impl Write, bus: &Bus, sighting: &Sighting) -> Result<()> {
    let row = |field: FieldInfo| {
        [field.name(), &type_name(field.ty), field.unit()].map(|cell| cell.escape_debug().to_string())
    };
    let rows = |found: Instance| declared_fields(found.schema.root()).into_iter().map(row).collect::<Vec<_>>();
    let rows = bus.lookup(&sighting.topic, sighting.instance, rows)?.unwrap_or_default();
    // A name that tools only wait for has a placeholder for a type, which holds nothing but the timestamp.
    if sighting.origin.is_some() || rows.len() > 1 {
        let mut text = Vec::new();
        table(&mut text, ["FIELD", "TYPE", "UNIT"], rows)?;
        writeln!(out)?;
        String::from_utf8(text)?.lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    Ok(())
}

/// Without any names it shows all topics. It fails if the bus knows nothing of one that is named.
pub fn run(bus: &Bus, Args { mut topics }: Args) -> Result<()> {
    let meanings = meanings_of(bus, &mut topics)?;
    let (survey, traffic) = watch(bus, &meanings)?;
    let (surroundings, out) = (Surroundings::of(bus)?, &mut stdout().lock());
    for (index, (sighting, traffic)) in survey.sightings.iter().zip(traffic).enumerate() {
        let mut facts = surroundings.status(sighting, traffic);
        facts.extend([("publishers", publishers(sighting)), ("subscribers", subscribers(sighting.state.demand))]);
        if sighting.origin.is_some() {
            facts.extend([("samples", samples(sighting, traffic, survey.time)), ("delivery", delivery(sighting))]);
        }
        if sighting.is_published() {
            facts.extend(ask_device(bus, sighting));
        }
        writeln!(out, "{}{}", if index == 0 { "" } else { "\n" }, sighting.name())?;
        for (label, text) in facts.iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(out, "  {label:<12} {text}")?;
        }
        print_fields(out, bus, sighting)?;
    }
    for selector in &mut topics {
        if Survey::of(bus, &selector.look_up(bus)?)?.sightings.is_empty() {
            bail!("{}", why_unpublished(bus, selector)?);
        }
    }
    if survey.sightings.is_empty() {
        bail!("no topics on the bus {}", bus.folder().display());
    }
    Ok(())
}
