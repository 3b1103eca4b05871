//! Answers shells. It never waits for a module, so one that blocks its queue can still be found.

use crate::registry::{Job, Life, Phase, Registry};
use crate::wire::{self, Bookmark, Nothing, PageHead, Progress};
use crate::{Failure, Modules, Platform, STOP_TIME};
use core::convert::Infallible;
use core::fmt::{Display, Write};
use heapless::string::StringView;
use orbus_core::{Bus, Error, Field, MAX_PAYLOAD, Payload, Refusal, Request, RequestKind, Topic};

/// How long a command waits for its module, in microseconds. After that it never runs.
pub(crate) const TIME_TO_TAKE: u64 = 1_000_000;
/// How long a shell may be silent before another's command takes its place, in microseconds.
const TIME_TO_ASK: u64 = 3_000_000;
const PAGE_TEXT: usize = MAX_PAYLOAD - PageHead::SIZE;

impl<const N: usize, const REPLY: usize> Modules<N, REPLY> {
    /// Answers `orbus module`. Run it once, in a task that no module can hold up, such as beside the links.
    pub async fn serve<P: Platform>(&self, bus: &Bus<P>) -> Result<Infallible, Error> {
        let topic = wire::shell_topic(&bus.node_name()?);
        let mut requests = bus.advertise_next(Topic::<Nothing>::new(&topic).depth(2))?;
        requests.accept_requests()?;
        // A program that restarts must not take a page that was meant for the one before.
        let mut server = Server { registry: self.registry(), last_job: bus.now() as u32 };
        loop {
            let replied = match requests.next_request_async().await {
                Ok((ticket, request)) => {
                    let reply = server.answer(&request, bus.now());
                    requests.reply(ticket, reply.as_deref().map_err(|refusal| *refusal))
                }
                Err(error) => Err(error),
            };
            match replied {
                // That is a shell which has stopped in the middle of asking, and no reason to end the program.
                Ok(()) | Err(Error::Frozen { .. }) => embassy_futures::yield_now().await,
                Err(error) => return Err(error),
            }
        }
    }
}

struct Server<'a> {
    registry: Registry<'a>,
    last_job: u32,
}

fn last_page(progress: Progress, text: &[u8]) -> Payload {
    wire::join(&PageHead { progress, next: Bookmark::default() }, text)
}

fn failed(cause: impl Display) -> Payload {
    let mut text = heapless::String::<PAGE_TEXT>::new();
    let _ = write!(text, "{cause}");
    last_page(Progress::Failed, text.as_bytes())
}

/// Why a module that is in this part of its life cannot do a command.
pub(crate) fn objection(life: &Life, command: &str) -> Option<Failure> {
    match (life, command) {
        (Life::Running, "start") => Some(Failure::new("it is running already")),
        (Life::Stopping { .. }, _) => Some(Failure::new("it is still stopping")),
        (Life::Running, _) | (Life::Ended(_), "start") => None,
        (Life::Ended(_), _) => Some(Failure::new("it is not running")),
    }
}

impl Server<'_> {
    fn answer(&mut self, request: &Request, now: u64) -> Result<Payload, Refusal> {
        match (request.kind, request.payload.as_slice()) {
            (RequestKind::Flush, _) => Ok(Payload::new()),
            (wire::LIST, &[from]) => {
                let mut later = self.registry.slots.iter().zip(0..).skip(from.into());
                let found = later.find_map(|(slot, place)| Some(wire::join(&slot.summary(now)?, &[place])));
                Ok(found.unwrap_or_default())
            }
            (wire::BEGIN, line) => self.begin(line, now).ok_or(Refusal::Invalid),
            (wire::PAGE, bookmark) => Ok(self.page(wire::split(bookmark).ok_or(Refusal::Invalid)?.0, now)),
            _ => Err(Refusal::Unsupported),
        }
    }

    fn begin(&mut self, line: &[u8], now: u64) -> Option<Payload> {
        let (name, order) = core::str::from_utf8(line).ok()?.split_once('\0')?;
        let (command, arguments) = order.split_once('\0')?;
        let found = self.registry.find(name);
        let Some(((place, slot), (life, usage))) =
            found.zip(found.and_then(|(_, slot)| slot.with(|entry| (entry.life.clone(), entry.usage))))
        else {
            return Some(failed("its program has no such module"));
        };
        let phase = match (command, &life) {
            ("stop" | "status" | "help", _) if !arguments.is_empty() => {
                return Some(failed(format_args!("`{command}` takes no arguments")));
            }
            ("help", _) => Phase::Usage(usage),
            ("stop", _) if slot.ask_to_stop(now) => return Some(last_page(Progress::Done, &[])),
            ("status", Life::Ended(Err(failure))) => return Some(failed(failure)),
            ("status", Life::Ended(Ok(())) | Life::Stopping { .. }) => return Some(last_page(Progress::Done, &[])),
            ("stop", _) => return Some(failed("it is not running")),
            _ => match objection(&life, command) {
                Some(objection) => return Some(failed(objection)),
                None => Phase::Posted(Payload::from_slice(order.as_bytes()).ok()?),
            },
        };
        self.last_job = self.last_job.wrapping_add(1);
        let number = self.last_job;
        let has_begun = self.registry.with_job(|job, reply| {
            let is_free = job.as_ref().is_none_or(|job| now.saturating_sub(job.heard_at) >= TIME_TO_ASK);
            if is_free {
                reply.clear();
                *job = Some(Job { number, place, phase, since: now, heard_at: now });
            }
            is_free
        });
        if !has_begun {
            return Some(last_page(Progress::Busy, &[]));
        }
        slot.call();
        Some(self.page(Bookmark { job: number, offset: 0 }, now))
    }

    fn page(&self, at: Bookmark, now: u64) -> Payload {
        let page = self.registry.with_job(|held, reply| {
            let job = held.as_mut().filter(|job| job.number == at.job);
            let job = job.ok_or("the command may have run, but its program has restarted or this shell has stalled")?;
            job.heard_at = now;
            let page = page_of(job, reply, at, now);
            if !page.as_ref().is_ok_and(|(progress, _)| *progress == Progress::More) {
                *held = None;
            }
            page
        });
        page.map_or_else(failed, |(_, page)| page)
    }
}

fn page_of(job: &Job, reply: &StringView, at: Bookmark, now: u64) -> Result<(Progress, Payload), &'static str> {
    let age = now.saturating_sub(job.since);
    let (text, ending) = match job.phase {
        Phase::Posted(_) if age >= TIME_TO_TAKE => {
            return Err("it has not taken the command within 1 s: it or its queue is blocked");
        }
        Phase::Taken if u128::from(age) >= STOP_TIME.as_micros() => {
            return Err("it has been at the command for 5 s without coming to `Context::wait`, and goes on");
        }
        Phase::Posted(_) | Phase::Taken => ("", Progress::More),
        Phase::Done => (reply.as_str(), Progress::Done),
        Phase::Failed => (reply.as_str(), Progress::Failed),
        Phase::Usage(usage) => (usage, Progress::Done),
    };
    let rest = text.get(at.offset as usize..).unwrap_or_default();
    let page = (0..=PAGE_TEXT).rev().find_map(|len| rest.get(..len.min(rest.len()))).unwrap_or_default();
    let progress = if page.len() < rest.len() { Progress::More } else { ending };
    let next = Bookmark { offset: at.offset.saturating_add(page.len() as u32), ..at };
    Ok((progress, wire::join(&PageHead { progress, next }, page.as_bytes())))
}
