//! A log that never holds up its writers: a link must go on while its terminal is paused.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};

/// How many lines may wait. Later ones are counted and dropped.
const BACKLOG: usize = 1024;

/// Lines that a thread of its own writes out, for the `notify` of a [`Link`](super::Link).
#[derive(Clone)]
pub struct Log {
    lines: SyncSender<String>,
    dropped: Arc<AtomicU64>,
}

impl Log {
    /// Starts that thread.
    pub fn to(mut out: impl Write + Send + 'static) -> std::io::Result<Self> {
        let (lines, waiting) = sync_channel::<String>(BACKLOG);
        let log = Self { lines, dropped: Arc::default() };
        let dropped = log.dropped.clone();
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for mut line in waiting {
                line.push('\n');
                if let count @ 1.. = dropped.swap(0, Relaxed) {
                    line += &format!("({count} lines were dropped, as the log was not read fast enough)\n");
                }
                // Losing the log is no reason to stop.
                let _ = out.write_all(line.as_bytes());
            }
        })?;
        Ok(log)
    }

    /// Adds a line, or drops it if too many wait.
    pub fn line(&self, line: String) {
        if self.lines.try_send(line).is_err() {
            self.dropped.fetch_add(1, Relaxed);
        }
    }
}
