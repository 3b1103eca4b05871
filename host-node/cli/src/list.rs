//! `orbus list`: shows the bus's topics. Looking is not subscribing, so it turns nothing on.

use crate::output::{json_line, note, table};
use crate::selector::{Selector, is_hidden};
use orbus_host::schema::values::declared_fields;
use orbus_host::{Bus, Instance, Retention};
use orbus_values::type_name;
use serde::Serialize;
use std::io::{Write, stdout};

#[derive(clap::Args)]
pub struct Args {
    /// Show only these, with their fields: `sensor_accel`, `sensor_accel1` or `left/sensor_accel`
    #[arg(value_name = "TOPIC", value_delimiter = ',')]
    topics: Vec<Selector>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Entry {
    topic: String,
    instance: u8,
    origin: Option<String>,
    publishers: u32,
    subscribers: u32,
    interval_us: Option<u32>,
    every_sample: bool,
    batch_latency_us: u32,
    samples: u64,
    size: usize,
    queue: u32,
    depth: u32,
    retained: bool,
    owned: bool,
    fields: Vec<FieldEntry>,
}

#[derive(Serialize)]
struct FieldEntry {
    name: String,
    r#type: String,
    unit: String,
}

impl Entry {
    fn of(found: &Instance) -> Self {
        let (state, demand) = (found.state, found.state.demand);
        let fields = declared_fields(found.schema.root()).into_iter().map(|field| FieldEntry {
            name: field.name().into(),
            r#type: type_name(field.ty),
            unit: field.unit().into(),
        });
        Self {
            topic: found.topic.into(),
            instance: found.instance,
            origin: found.origin.as_deref().map(String::from),
            publishers: state.publishers,
            subscribers: demand.subscribers,
            interval_us: demand.interval,
            every_sample: demand.every_sample,
            batch_latency_us: demand.latency,
            samples: state.generation,
            size: found.schema.size(),
            queue: state.queue,
            depth: found.depth,
            retained: found.settings.retention != Retention::None,
            owned: found.owned,
            fields: fields.collect(),
        }
    }

    fn row(&self) -> [String; 8] {
        let wanted = match self.interval_us {
            _ if self.every_sample => "all".into(),
            Some(interval) => format!("{} Hz", (1e9 / f64::from(interval)).round() / 1e3),
            None => "-".into(),
        };
        [
            self.topic.clone(),
            self.instance.to_string(),
            self.origin.clone().unwrap_or("-".into()),
            self.publishers.to_string(),
            self.subscribers.to_string(),
            wanted,
            self.samples.to_string(),
            if self.retained { "yes" } else { "no" }.into(),
        ]
    }
}

pub fn run(bus: &Bus, mut args: Args) -> anyhow::Result<()> {
    let (shows_all, mut meanings, mut entries) = (args.topics.is_empty(), Vec::new(), Vec::new());
    for selector in &mut args.topics {
        meanings.extend(selector.look_up(bus)?);
    }
    bus.for_each_instance(|found| {
        let is_named = meanings.iter().any(|meaning| meaning.covers(found.topic, found.instance));
        // A name that someone once waited for in vain is no topic.
        let is_real = found.origin.is_some() || found.state.demand.subscribers > 0;
        if is_real && (is_named || (shows_all && !is_hidden(found.topic))) {
            entries.push(Entry::of(&found));
        }
    })?;
    entries.sort_by(|a, b| (&a.topic, a.instance).cmp(&(&b.topic, b.instance)));

    for selector in &args.topics {
        let meanings = selector.meanings.iter().map(|meaning| meaning.on(bus)).collect::<Result<Vec<_>, _>>()?;
        if !entries.iter().any(|entry| meanings.iter().any(|meaning| meaning.covers(&entry.topic, entry.instance))) {
            note(selector.absence(bus)?);
        }
    }

    let out = &mut stdout().lock();
    if args.json {
        return Ok(json_line(out, &entries)?);
    }
    if entries.is_empty() {
        if shows_all {
            note(format_args!("no topics on the bus {}", bus.folder().display()));
        }
        return Ok(());
    }
    let head = ["TOPIC", "INSTANCE", "ORIGIN", "PUBLISHERS", "SUBSCRIBERS", "WANTED", "SAMPLES", "RETAINED"];
    table(out, head, entries.iter().map(Entry::row).collect())?;
    for entry in entries.iter().filter(|entry| !shows_all && entry.origin.is_some()) {
        writeln!(out, "\n{}[{}], {} bytes", entry.topic, entry.instance, entry.size)?;
        let row =
            |field: &FieldEntry| [&field.name, &field.r#type, &field.unit].map(|cell| cell.escape_debug().collect());
        table(out, ["FIELD", "TYPE", "UNIT"], entry.fields.iter().map(row).collect())?;
    }
    Ok(())
}
