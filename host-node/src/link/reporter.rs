//! Publishes a link's reports, and tells its owner what has changed between them.

use super::report::REPORT;
use super::run::Machine;
use super::{Condition, Event, PortError, RefusedTopic, Report};
use crate::heapless::String;
use crate::{Bus, Error, Publisher};
use orbus_bridge::{Cause, Direction, Refused};

/// How often figures are renewed, in microseconds. It needs no timer, as a link wakes more often than this.
const INTERVAL: u64 = 500_000;

/// As much of the text as fits.
fn fitted<const N: usize>(text: impl ToString) -> String<N> {
    let mut kept = String::new();
    let _ = text.to_string().chars().try_for_each(|character| kept.push(character));
    kept
}

fn describe(refused: Refused) -> RefusedTopic {
    let cause = match refused.cause {
        Cause::Mismatch => "mismatch",
        Cause::Taken => "taken",
        Cause::Ambiguous => "ambiguous",
        Cause::Full => "full",
        Cause::Other => "other",
    };
    RefusedTopic {
        topic: fitted(refused.topic),
        is_incoming: refused.direction == Direction::In,
        cause: fitted(cause),
        field: fitted(refused.field),
    }
}

pub struct Reporter {
    publisher: Publisher<Report>,
    /// What to say of a silent peer, where the usual advice about wires does not fit.
    silence: Option<&'static str>,
    last: Report,
    /// The diagnosis that the owner has last been given.
    told: String<160>,
}

impl Reporter {
    pub fn new(bus: &Bus, link: &str, silence: Option<&'static str>) -> Result<Self, Error> {
        let last = Report { link: fitted(link), condition: Condition::NoPort, ..Report::default() };
        Ok(Self { publisher: bus.advertise_next(REPORT)?, silence, last, told: String::new() })
    }

    /// Makes a report if one is due, or the link's condition has changed.
    pub fn update(
        &mut self,
        machine: &mut Machine,
        port: Option<&PortError>,
        now: u64,
        notify: &mut impl FnMut(Event),
    ) {
        let condition = match port {
            None => machine.state(now).into(),
            Some(PortError::Busy) => Condition::Busy,
            Some(_) => Condition::NoPort,
        };
        let (last, elapsed) = (&self.last, now.saturating_sub(self.last.timestamp).max(1));
        if condition == last.condition && elapsed < INTERVAL {
            return;
        }
        let status = machine.status(now);
        let (counters, clock) = (status.counters, status.clock);
        let rate = |bytes: u64, before: u64| (bytes - before) * 1_000_000 / elapsed;
        let mut report = Report {
            timestamp: now,
            link: last.link.clone(),
            peer: fitted(status.peer),
            condition,
            diagnosis: match (port, self.silence) {
                (Some(error), _) => fitted(error),
                (None, Some(advice)) if condition == Condition::Silent => fitted(advice),
                (None, _) => fitted(status.state),
            },
            baud: status.baud.unwrap_or(0),
            rate_in: rate(counters.bytes_in, last.counters.bytes_in),
            rate_out: rate(counters.bytes_out, last.counters.bytes_out),
            counters,
            round_trip: status.round_trip.map_or(0, |time| time.max(1)),
            has_clock: clock.is_some(),
            clock_offset: clock.map_or(0, |clock| clock.offset),
            clock_drift_ppm: clock.map_or(0, |clock| clock.drift_ppm),
            clock_uncertainty: clock.map_or(0, |clock| clock.uncertainty),
            refused: Default::default(),
            refused_count: 0,
            problem: status.problem.map(fitted).unwrap_or_default(),
        };
        machine.for_each_refused(|refused| {
            report.refused_count += 1;
            let _ = report.refused.push(describe(refused));
        });
        // Only this link publishes here, and it must go on even if nobody can be told so.
        let _ = self.publisher.publish(&report);

        if counters.clock_jumps != last.counters.clock_jumps {
            notify(Event::ClockJump);
        }
        // A session passes through the other conditions as it starts, so those are news only if they last.
        let is_in_session = |report: &Report| matches!(report.condition, Condition::Up | Condition::Held);
        let is_settled = is_in_session(&report) || port.is_some() || condition == last.condition;
        if is_settled && report.diagnosis != self.told {
            self.told = report.diagnosis.clone();
            notify(Event::Condition(&report));
        } else if !is_settled && is_in_session(last) {
            self.told.clear();
            notify(Event::Lost);
        }
        report.refused.iter().filter(|topic| !last.refused.contains(topic)).map(Event::Refused).for_each(&mut *notify);
        if report.problem != last.problem && !report.problem.is_empty() {
            notify(Event::Problem(&report.problem));
        }
        self.last = report;
    }
}
