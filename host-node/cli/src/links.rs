//! `orbus links`: shows how the bus's links are doing.

use crate::output::{json_line, note};
use orbus_host::Bus;
use orbus_host::link::{Condition, Counters, RefusedTopic, Report, reports};
use serde_json::{Value, json};
use std::io::{self, Write, stdout};

/// A link that has not reported for this many microseconds is not running. It is above the wait for a TCP peer.
const STALLED_AFTER: u64 = 3_000_000;
/// A start bit, eight bits and a stop bit.
const BITS_PER_BYTE: f64 = 10.0;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  orbus links
  orbus links --json | jq '.[].load_in'")]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

/// The link's state, and that in words.
pub fn state(report: &Report, now: u64) -> (&'static str, &str) {
    if now.saturating_sub(report.timestamp) > STALLED_AFTER {
        return ("stalled", "its process is stopped or stuck: resume or restart it");
    }
    (report.condition.name(), &report.diagnosis)
}

/// The share of the wire's capacity that a rate takes, if the wire has a known speed.
pub fn load(report: &Report, rate: u64) -> Option<f64> {
    (report.baud > 0).then(|| (rate as f64 * BITS_PER_BYTE / f64::from(report.baud) * 1e3).round() / 1e3)
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn to_json(report: &Report, now: u64) -> Value {
    let (state, diagnosis) = state(report, now);
    let refused = |refused: &RefusedTopic| {
        json!({
            "topic": *refused.topic,
            "direction": if refused.is_incoming { "in" } else { "out" },
            "cause": *refused.cause,
            "field": filled(&refused.field),
        })
    };
    json!({
        "link": *report.link,
        "peer": filled(&report.peer),
        "state": state,
        "diagnosis": diagnosis,
        "baud": (report.baud > 0).then_some(report.baud),
        "load_in": load(report, report.rate_in),
        "load_out": load(report, report.rate_out),
        "rate_in": report.rate_in,
        "rate_out": report.rate_out,
        "bytes_in": report.counters.bytes_in,
        "bytes_out": report.counters.bytes_out,
        "errors": report.counters.errors,
        "frames_lost": report.counters.frames_lost,
        "repairs": report.counters.repairs,
        "missed": report.counters.missed,
        "sessions": report.counters.sessions,
        "round_trip_us": (report.round_trip > 0).then_some(report.round_trip),
        "clock_offset_us": report.has_clock.then_some(report.clock_offset),
        "clock_uncertainty_us": report.has_clock.then_some(report.clock_uncertainty),
        "clock_drift_ppm": report.has_clock.then_some(report.clock_drift_ppm),
        "clock_jumps": report.counters.clock_jumps,
        "refused": report.refused.iter().map(refused).collect::<Vec<_>>(),
        "refused_count": report.refused_count,
        "problem": filled(&report.problem),
    })
}

fn print(out: &mut impl Write, report: &Report, now: u64) -> io::Result<()> {
    writeln!(out, "{}", report.link.escape_debug())?;
    let mut line = |label: &str, text: String| writeln!(out, "  {label:<11} {text}");
    let Counters { errors, frames_lost, repairs, missed, sessions, .. } = report.counters;
    line("peer", filled(&report.peer).unwrap_or("-").into())?;
    match state(report, now) {
        (state, _) if state == Condition::Up.name() => line("state", format!("up, session {sessions}"))?,
        (state, diagnosis) => line("state", format!("{state} ({diagnosis})"))?,
    }
    let traffic = |rate| match load(report, rate) {
        Some(load) => format!("{rate} B/s ({:.1} % of {} baud)", load * 100.0, report.baud),
        None => format!("{rate} B/s"),
    };
    line("in", traffic(report.rate_in))?;
    line("out", traffic(report.rate_out))?;
    line("errors", format!("{errors} frames came damaged, {frames_lost} did not reach the peer"))?;
    line("samples", format!("{repairs} repairs, {missed} missed"))?;
    if report.round_trip > 0 {
        line("round trip", format!("{:.1} ms", f64::from(report.round_trip) / 1e3))?;
    }
    if report.has_clock {
        let (offset, Report { clock_uncertainty, clock_drift_ppm, .. }) = (report.clock_offset as f64 / 1e6, report);
        line("clock", format!("offset {offset:+.6} s ± {clock_uncertainty} µs, drift {clock_drift_ppm:+} ppm"))?;
    }
    report.refused.iter().try_for_each(|refused| line("refused", refused.to_string()))?;
    if let more @ 1.. = (report.refused_count as usize).saturating_sub(report.refused.len()) {
        line("refused", format!("and {more} more"))?;
    }
    filled(&report.problem).map_or(Ok(()), |problem| line("problem", problem.into()))
}

pub fn run(bus: &Bus, args: Args) -> anyhow::Result<()> {
    let (mut reports, now, out) = (reports(bus)?, bus.now(), &mut stdout().lock());
    reports.sort_by(|a, b| a.link.cmp(&b.link));
    if args.json {
        return Ok(json_line(out, &reports.iter().map(|report| to_json(report, now)).collect::<Vec<_>>())?);
    }
    if reports.is_empty() {
        note(format_args!(
            "no links on the bus {}: `orbus bridge` and `orbus-zenoh` make them",
            bus.folder().display()
        ));
    }
    Ok(reports.iter().try_for_each(|report| print(out, report, now))?)
}
