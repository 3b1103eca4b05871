//! A log that never holds up its writers: a link must go on while its terminal is paused.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

/// How many lines may wait. Later ones are counted and dropped.
const BACKLOG: usize = 1024;
/// Less than the time that [`on_signal`](super::on_signal) gives a program to end.
const TIME_TO_FLUSH: Duration = Duration::from_secs(1);

/// Lines that a thread of its own writes out, as a `tracing` subscriber of links needs.
#[derive(Clone)]
pub struct Log {
    lines: SyncSender<String>,
    dropped: Arc<AtomicU64>,
    unwritten: Arc<AtomicU64>,
}

impl Log {
    /// Starts that thread.
    pub fn to(mut out: impl Write + Send + 'static) -> std::io::Result<Self> {
        let (lines, waiting) = sync_channel::<String>(BACKLOG);
        let log = Self { lines, dropped: Arc::default(), unwritten: Arc::default() };
        let (dropped, unwritten) = (log.dropped.clone(), log.unwritten.clone());
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for mut line in waiting {
                line.push('\n');
                if let count @ 1.. = dropped.swap(0, Relaxed) {
                    line += &format!("({count} lines were dropped, as the log was not read fast enough)\n");
                }
                // Losing the log is no reason to stop.
                let _ = out.write_all(line.as_bytes());
                unwritten.fetch_sub(1, Relaxed);
            }
        })?;
        Ok(log)
    }

    /// Adds a line, or drops it if too many wait.
    pub fn line(&self, line: String) {
        self.unwritten.fetch_add(1, Relaxed);
        if self.lines.try_send(line).is_err() {
            self.unwritten.fetch_sub(1, Relaxed);
            self.dropped.fetch_add(1, Relaxed);
        }
    }

    /// Waits up to 1 s for the lines to be written. Those that still wait when the program ends are lost.
    pub fn flush(&self) {
        let began = Instant::now();
        while self.unwritten.load(Relaxed) > 0 && began.elapsed() < TIME_TO_FLUSH {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
