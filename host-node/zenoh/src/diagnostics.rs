//! Puts Zenoh's errors and warnings into words for a user.

use orbus_host::link::Log;
use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

/// How long a line is not repeated, and how many lines there may be in that time.
const QUIET: Duration = Duration::from_secs(60);
const MAX_LINES: usize = 100;
const MAX_LINE: usize = 1000;

/// Text with its control characters escaped, as a peer or a file may have chosen it.
pub fn printable(text: &str) -> String {
    let shown = |letter: char| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() };
    text.chars().take(MAX_LINE).map(shown).collect()
}

/// Zenoh ends each cause with its place in the source, as in ` at /src/lib.rs:12.`
fn without_places(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = text.split_once(".rs:") {
        kept += before.rsplit_once(" at ").map_or(before, |(cause, _)| cause);
        text = after.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    }
    kept + text
}

/// Zenoh also writes the TLS settings after an endpoint's `#`, and they may hold a private key.
fn tidied(text: &str) -> String {
    let without_settings = |word: &str| match word.split_once('#') {
        Some((endpoint, _)) if word.contains('=') => endpoint.to_owned(),
        None if word.contains("private_key") && word.contains('=') => String::new(),
        _ => word.to_owned(),
    };
    without_places(text).split(' ').map(without_settings).collect::<Vec<_>>().join(" ")
}

pub trait Explain<T> {
    fn explain(self) -> anyhow::Result<T>;
}

impl<T> Explain<T> for zenoh::Result<T> {
    fn explain(self) -> anyhow::Result<T> {
        self.map_err(|error| anyhow::anyhow!(tidied(&error.to_string())))
    }
}

struct Forwarder {
    log: Log,
    said: Mutex<HashMap<String, Instant>>,
}

impl<S: Subscriber> Layer<S> for Forwarder {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message" {
                text = format!("{value:?}");
            }
        });
        // Zenoh tells why it cannot connect, even for a bad certificate, only among its debugging output.
        if *event.metadata().level() > Level::WARN && !text.starts_with("Unable to connect") {
            return;
        }
        let line = printable(&tidied(text.split(". Retry in ").next().unwrap_or_default()));
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        said.retain(|_, at| at.elapsed() < QUIET);
        if said.len() < MAX_LINES && !said.contains_key(&line) {
            self.log.line(format!("zenoh: {line}"));
            said.insert(line, Instant::now());
        }
    }
}

/// With `RUST_LOG` set, Zenoh writes its usual log instead.
pub fn forward_to(log: Log) {
    zenoh::try_init_log_from_env();
    let targets =
        Targets::new().with_default(Level::WARN).with_target("zenoh::net::runtime::orchestrator", Level::DEBUG);
    // Each link writes its own lines, which must not be held back as repeats.
    let targets = targets.with_target("orbus_host", LevelFilter::OFF);
    let _ = tracing_subscriber::registry().with(targets).with(Forwarder { log, said: Mutex::default() }).try_init();
}
