//! Writes `tracing`'s events to standard error, a line each, for a person or for systemd's journal.

use anyhow::{Context as _, Result};
use orbus_host::link::Log;
use std::fmt::Debug;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

struct Lines {
    log: Log,
    is_journal: bool,
}

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let (mut link, mut message) = (String::new(), String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "link" => link = format!("{value:?}: "),
            "message" => message = format!("{value:?}"),
            _ => {}
        });
        // The journal takes a line's priority from its start, as sd-daemon(3) describes.
        let (priority, label) = match *event.metadata().level() {
            Level::ERROR => (3, "error: "),
            Level::WARN => (4, "warning: "),
            Level::INFO => (6, ""),
            _ => (7, "debug: "),
        };
        let line = if self.is_journal { format!("<{priority}>{link}{message}") } else { link + label + &message };
        // A line break would let what follows it choose a priority.
        self.log.line(line.replace(char::is_control, "\u{fffd}"));
    }
}

/// The variable alone is not enough, as a program with another standard error may have inherited it.
fn is_journal() -> bool {
    let stream = rustix::fs::fstat(std::io::stderr()).map(|file| format!("{}:{}", file.st_dev, file.st_ino));
    stream.is_ok_and(|stream| std::env::var("JOURNAL_STREAM") == Ok(stream))
}

/// Sets the process's subscriber, which `RUST_LOG` filters. Flush the log before the process ends.
pub fn start() -> Result<Log> {
    let filter = std::env::var("RUST_LOG").ok().filter(|filter| !filter.is_empty()).unwrap_or("info".into());
    let targets: Targets = filter.parse().context("RUST_LOG must be like `warn` or `info,orbus_host::link=off`")?;
    // One that was set for another program, as `mine=debug`, must not hide a link's trouble.
    let others = targets.default_level().unwrap_or(Level::WARN.into());
    let log = Log::to(std::io::stderr())?;
    let lines = Lines { log: log.clone(), is_journal: is_journal() };
    tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(targets.with_default(others)).with(lines),
    )?;
    Ok(log)
}
