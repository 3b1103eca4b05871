//! `orbus listen`: subscribes to topics and prints their samples.

use crate::output::{json_line, note};
use crate::selector::{ADDRESSING_TIME, Selector, is_hidden};
use crate::value::Value;
use crate::{arguments, stop};
use anyhow::Result;
use orbus_host::{Bus, Error, MAX_QUEUE, RawSubscriber};
use serde::Serialize;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::io::{BufWriter, StdoutLock, Write, stdout};
use std::task::Poll;
use std::time::Duration;

/// How many samples one topic may print before the next has its turn.
const TURN: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    /// `sensor_accel` is every instance, `sensor_accel1` one, `left/sensor_accel` one node's [default: all topics]
    #[arg(value_name = "TOPIC", value_delimiter = ',')]
    topics: Vec<Selector>,
    /// End after this many samples, over all topics
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Ask for this many samples a second of each instance [default: every sample]
    #[arg(short = 'r', long = "rate", value_name = "HZ", value_parser = interval)]
    interval: Option<Duration>,
    /// Let samples wait this long, so that they come in batches
    #[arg(short, long, value_name = "MICROSECONDS", default_value_t = 0)]
    batch: u32,
    /// End after this long
    #[arg(short, long, value_name = "SECONDS", value_parser = arguments::seconds)]
    time: Option<Duration>,
    /// Print a line of JSON for each sample
    #[arg(long)]
    json: bool,
}

/// A rate of 0 is every sample, as in the library.
fn interval(hertz: &str) -> Result<Duration, &'static str> {
    match hertz.parse::<f64>() {
        Ok(0.0) => Ok(Duration::ZERO),
        Ok(hertz) if (0.001..=1e6).contains(&hertz) => Ok(Duration::from_micros((1e6 / hertz) as u64)),
        _ => Err("give a rate from 0.001 to 1000000 Hz, or 0 for every sample"),
    }
}

#[derive(Serialize)]
struct Line<'a> {
    topic: &'a str,
    instance: u8,
    missed: u64,
    data: Value<'a>,
}

struct Feed {
    subscriber: RawSubscriber,
    missed_before: u64,
}

struct Listener<'a> {
    bus: &'a Bus,
    args: Args,
    /// By the name that was asked for, which differs from the bus's if it addresses this machine.
    feeds: BTreeMap<(String, u8), Feed>,
    out: BufWriter<StdoutLock<'static>>,
    sample: Vec<u8>,
    printed: u64,
}

impl Listener<'_> {
    /// The instances to subscribe to now. A name keeps all its meanings until one of them is published.
    fn wanted(&mut self) -> Result<Vec<(String, u8)>, Error> {
        let mut wanted = Vec::new();
        if self.args.topics.is_empty() {
            self.bus.for_each_instance(|found| {
                if found.origin.is_some() && !is_hidden(found.topic) && !found.topic.contains('/') {
                    wanted.push((found.topic.to_owned(), found.instance));
                }
            })?;
        }
        for selector in &mut self.args.topics {
            selector.settle(self.bus)?;
            for meaning in &selector.meanings {
                // Subscribing ahead catches a publisher's first sample, and makes links bring an addressed topic.
                let instances = meaning.live_instances(self.bus)?.into_iter().chain([meaning.instance.unwrap_or(0)]);
                wanted.extend(instances.map(|instance| (meaning.topic.clone(), instance)));
            }
        }
        Ok(wanted)
    }

    fn follow_bus(&mut self) -> Result<(), Error> {
        for key in self.wanted()? {
            if !self.feeds.contains_key(&key) {
                let interval = self.args.interval.unwrap_or_default();
                let mut subscriber = self.bus.subscribe_raw_every(&key.0, key.1, interval)?;
                subscriber.set_batch_latency(Duration::from_micros(self.args.batch.into()))?;
                subscriber.set_backlog(MAX_QUEUE)?;
                self.feeds.insert(key, Feed { subscriber, missed_before: 0 });
            }
        }
        let meanings = || self.args.topics.iter().flat_map(|selector| &selector.meanings);
        self.feeds.retain(|(topic, instance), feed| {
            // Samples of a publisher that came and went between two looks are still printed.
            meanings().next().is_none()
                || meanings().any(|meaning| meaning.covers(topic, *instance))
                || feed.subscriber.check()
        });
        Ok(())
    }

    fn note_awaited(&mut self, addressed: bool) -> Result<(), Error> {
        let folder = self.bus.folder().display();
        for selector in self.args.topics.iter_mut().filter(|selector| selector.name.contains('/') == addressed) {
            if !selector.settle(self.bus)? {
                note(format_args!("waiting for `{}` to be published on the bus {folder}", selector.name));
            }
        }
        if self.feeds.is_empty() && !addressed {
            note(format_args!("waiting for any topic to be published on the bus {folder}"));
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.args.count == Some(self.printed)
    }

    /// Gives each topic a turn.
    fn print_waiting(&mut self) -> Result<()> {
        for ((topic, instance), Feed { subscriber, missed_before }) in &mut self.feeds {
            for _ in 0..TURN {
                match subscriber.try_recv(&mut self.sample) {
                    _ if self.args.count == Some(self.printed) => return Ok(()),
                    Ok(Some(_)) => self.printed += 1,
                    Ok(None) => break,
                    // These concern one topic, and may pass.
                    Err(error @ (Error::Mismatch(_) | Error::Ambiguous { .. })) => {
                        note(error);
                        break;
                    }
                    Err(error) => return Err(error.into()),
                }
                let missed = subscriber.missed() - std::mem::replace(missed_before, subscriber.missed());
                let data = Value::read(subscriber.schema().root(), &self.sample);
                if self.args.json {
                    json_line(&mut self.out, &Line { topic, instance: *instance, missed, data })?;
                } else if missed > 0 {
                    writeln!(self.out, "{topic}[{instance}] {data:#} (after {missed} missed)")?;
                } else {
                    writeln!(self.out, "{topic}[{instance}] {data:#}")?;
                }
            }
        }
        Ok(())
    }

    async fn listen(&mut self) -> Result<()> {
        let mut watcher = self.bus.observe("_listen", 0)?;
        let mut seen = self.bus.changes();
        self.follow_bus()?;
        self.note_awaited(false)?;
        let mut addressed_by = Some(self.bus.now() + ADDRESSING_TIME.as_micros() as u64);
        while !self.is_done() {
            poll_fn(|context| {
                let is_ready = self.feeds.values_mut().any(|feed| feed.subscriber.poll_ready(context).is_ready());
                let is_due = is_ready || addressed_by.is_some_and(|time| self.bus.now() >= time);
                if is_due { Poll::Ready(()) } else { watcher.poll_bus_change(seen, addressed_by, context) }
            })
            .await;
            if std::mem::replace(&mut seen, self.bus.changes()) != seen {
                self.follow_bus()?;
            }
            if addressed_by.take_if(|time| self.bus.now() >= *time).is_some() {
                self.note_awaited(true)?;
            }
            self.print_waiting()?;
            self.out.flush()?;
            // However busy the topics are, the time limit and signals get their turn.
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(bus: &Bus, args: Args) -> Result<()> {
    let (stop, stopped) = tokio::sync::oneshot::channel();
    stop::on_signal(&[], move || stop.send(()).unwrap_or(()))?;
    let time_up = tokio::time::sleep(args.time.unwrap_or(Duration::MAX));
    let out = BufWriter::new(stdout().lock());
    let mut listener = Listener { bus, args, feeds: BTreeMap::new(), out, sample: Vec::new(), printed: 0 };
    tokio::select! {
        ended = listener.listen() => ended,
        () = time_up => Ok(()),
        _ = stopped => Ok(()),
    }
}
