//! What happens to a link, and how that is logged.

use super::{Condition, RefusedTopic, Report};
use std::fmt;
use tracing::{error, info, warn};

const LINK: &str = "orbus_host::link";
/// A target of its own, so that a filter can silence a talkative board.
const PEER: &str = "orbus_host::link::peer";

/// Something that a link logs, for a program that also acts on it. Its `Display` is safe for a terminal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The link has come up, or has a new reason for being down.
    Condition(&'a Report),
    /// The session has ended though the port is open.
    Lost,
    /// This machine has been suspended, or the peer's clock has jumped.
    ClockJump,
    /// A topic is refused.
    Refused(&'a RefusedTopic),
    /// The link has met a limit or a failure.
    Problem(&'a str),
    /// A line that the peer has printed between frames, as it came.
    Text(&'a str),
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Condition(report) if report.condition == Condition::Up => write!(out, "up, to `{}`", report.peer),
            Self::Condition(report) => out.write_str(&report.diagnosis),
            Self::Lost => out.write_str("down: the peer has restarted or fallen silent"),
            Self::ClockJump => out.write_str("a clock has jumped, as after a suspend: measuring it anew"),
            Self::Refused(topic) => topic.fmt(out),
            Self::Problem(problem) => out.write_str(problem),
            Self::Text(line) => write!(out, "the peer prints {line:?}"),
        }
    }
}

/// Gives each event to `tracing`, and then to `notify`.
pub fn logged(link: &str, mut notify: impl FnMut(Event)) -> impl FnMut(Event) {
    move |event| {
        match event {
            Event::Condition(Report { condition: Condition::Up, .. }) => info!(target: LINK, %link, "{event}"),
            Event::Condition(_) | Event::Lost | Event::ClockJump | Event::Refused(_) => {
                warn!(target: LINK, %link, "{event}")
            }
            Event::Problem(_) => error!(target: LINK, %link, "{event}"),
            Event::Text(_) => info!(target: PEER, %link, "{event}"),
        }
        notify(event);
    }
}
