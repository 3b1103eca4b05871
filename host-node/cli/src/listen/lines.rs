//! Prints a line for each sample: `uorb_listener`'s, or JSON.

use super::Sink;
use crate::feeds::Sample;
use crate::output::json_line;
use anyhow::Result;
use orbus_host::Bus;
use orbus_logs::csv::Printer;
use orbus_values::{Shape, Value};
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{BufWriter, StdoutLock, Write, stdout};

#[derive(Serialize)]
struct Line<'a> {
    topic: &'a str,
    instance: u8,
    missed: u64,
    data: Value<'a>,
}

pub struct Lines<'a> {
    bus: &'a Bus,
    out: BufWriter<StdoutLock<'static>>,
    is_json: bool,
    /// By stream.
    printers: BTreeMap<usize, Printer>,
    shapes: BTreeMap<usize, Shape>,
}

impl<'a> Lines<'a> {
    pub fn new(bus: &'a Bus, is_json: bool) -> Self {
        let out = BufWriter::with_capacity(1 << 16, stdout().lock());
        Self { bus, out, is_json, printers: BTreeMap::new(), shapes: BTreeMap::new() }
    }
}

impl Sink for Lines<'_> {
    fn take(&mut self, &Sample { feed, stream, schema, missed, bytes }: &Sample) -> Result<()> {
        if self.is_json {
            let data = self.shapes.entry(stream).or_insert_with(|| Shape::of(schema.root())).value(bytes);
            return Ok(json_line(&mut self.out, &Line { topic: &feed.topic, instance: feed.instance, missed, data })?);
        }
        write!(self.out, "{}(now:{}):", feed.topic, self.bus.now())?;
        Ok(self.printers.entry(stream).or_insert_with(|| Printer::new(schema)).print(&mut self.out, bytes)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
