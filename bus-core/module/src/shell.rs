//! Commands one program's modules, from any node.

use crate::wake::micros;
use crate::wire::{self, Bookmark, PageHead, Progress};
use crate::{Failure, Platform, STOP_TIME, State, Summary};
use core::fmt::Write;
use core::future::poll_fn;
use core::task::Poll;
use core::time::Duration;
use orbus_core::{Bus, Error, Handle, Payload, Refusal, Request, RequestKind};

/// How long to wait before asking again, in microseconds: at first, and at most.
const PAUSES: (u64, u64) = (500, 50_000);
/// How long a command waits for those of other shells, in microseconds.
const TIME_IN_LINE: u64 = 20_000_000;
/// The most text that a reply may have. A peer could otherwise send pages for ever.
const MAX_REPLY: usize = 1 << 20;

/// Why a command did not succeed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
#[non_exhaustive]
pub enum ShellError {
    #[error("{0}")]
    Module(Failure),
    #[error("its program does not answer, though the command may have run")]
    Silent,
    #[error("other commands have kept its program busy for 20 s")]
    Busy,
    #[error("it has not stopped within 5 s")]
    StillStopping,
    #[error("a command has up to 256 bytes (MAX_PAYLOAD), with the module's name, and no zero bytes")]
    BadLine,
    #[error("its program's reply makes no sense")]
    BadReply,
    #[error(transparent)]
    Bus(Error),
}

impl From<Error> for ShellError {
    fn from(error: Error) -> Self {
        match error {
            Error::Timeout => Self::Silent,
            Error::Refused(Refusal::Unsupported | Refusal::Invalid) => Self::BadReply,
            error => Self::Bus(error),
        }
    }
}

/// What `orbus module` is made of.
pub struct Shell<P: Platform> {
    bus: Bus<P>,
    program: Handle<P>,
    timeout: Duration,
}

impl<P: Platform> Shell<P> {
    /// For the program on this instance of a [`shell_topic`](crate::shell_topic). Each request has `timeout`.
    pub fn new(bus: &Bus<P>, topic: &str, instance: u8, timeout: Duration) -> Result<Self, Error> {
        Ok(Self { bus: bus.clone(), program: bus.observe(topic, instance)?, timeout })
    }

    async fn ask(&mut self, kind: RequestKind, payload: Payload) -> Result<Payload, ShellError> {
        Ok(self.program.request_async(&Request { kind, payload }, self.timeout).await?)
    }

    /// Waits for an eighth of the time since `began`, so that a quick answer is seen soon and a slow one costs little.
    async fn pause(&self, began: u64) {
        let now = self.bus.now();
        let until = now + (now.saturating_sub(began) / 8).clamp(PAUSES.0, PAUSES.1);
        poll_fn(|task| {
            if self.bus.now() >= until {
                return Poll::Ready(());
            }
            self.program.wake_at(until, task.waker());
            Poll::Pending
        })
        .await;
    }

    /// Shows `look` each of the program's modules. It waits for none of them.
    pub async fn list(&mut self, mut look: impl FnMut(Summary)) -> Result<(), ShellError> {
        let mut from = Some(0u8);
        while let Some(first) = from {
            let reply = self.ask(wire::LIST, Payload::from([first])).await?;
            from = match wire::split(&reply) {
                Some((summary, &[place])) if place >= first => {
                    look(summary);
                    place.checked_add(1)
                }
                _ if reply.is_empty() => None,
                _ => return Err(ShellError::BadReply),
            };
        }
        Ok(())
    }

    /// One module of [`Shell::list`].
    pub async fn summary(&mut self, module: &str) -> Result<Option<Summary>, ShellError> {
        let mut found = None;
        self.list(|summary| _ = (summary.name == module).then(|| found = Some(summary))).await?;
        Ok(found)
    }

    /// Does `start`, `stop`, `status`, `help` or a module's own command, once, and writes what it says to `reply`.
    ///
    /// `status` of a module that has failed gives that failure. The reply is another node's text, and may hold anything.
    pub async fn command(&mut self, module: &str, words: &[&str], reply: &mut dyn Write) -> Result<(), ShellError> {
        self.exchange(module, words, reply).await?;
        if words != ["stop"] {
            return Ok(());
        }
        let began = self.bus.now();
        loop {
            // The extra time lets a module that is cut off say so.
            let is_late = self.bus.now().saturating_sub(began) >= micros(STOP_TIME) + PAUSES.1;
            match self.summary(module).await?.map(|summary| summary.state) {
                Some(State::Stopping) if is_late => return Err(ShellError::StillStopping),
                Some(State::Stopping) => self.pause(began).await,
                Some(State::Failed) => return self.exchange(module, &["status"], reply).await,
                _ => return Ok(()),
            }
        }
    }

    async fn exchange(&mut self, module: &str, words: &[&str], reply: &mut dyn Write) -> Result<(), ShellError> {
        let mut line = Payload::new();
        for word in [module].iter().chain(words) {
            let fits = line.extend_from_slice(word.as_bytes()).is_ok() && line.push(0).is_ok();
            if !fits || word.contains('\0') {
                return Err(ShellError::BadLine);
            }
        }
        let (mut began, mut at) = (self.bus.now(), None::<Bookmark>);
        loop {
            let page = match at {
                None => self.ask(wire::BEGIN, line.clone()).await?,
                Some(at) => self.ask(wire::PAGE, wire::join(&at, &[])).await?,
            };
            let (PageHead { progress, next }, text) = wire::split(&page).ok_or(ShellError::BadReply)?;
            let text = core::str::from_utf8(text).map_err(|_| ShellError::BadReply)?;
            let is_overdue = self.bus.now().saturating_sub(began) >= TIME_IN_LINE;
            let offset = at.map_or(0, |at| at.offset as usize) + text.len();
            match progress {
                Progress::Busy if is_overdue => return Err(ShellError::Busy),
                Progress::Busy if at.is_none() => {}
                Progress::Failed => return Err(ShellError::Module(Failure::new(text))),
                Progress::Done => return reply.write_str(text).map_err(|error| ShellError::Module(error.into())),
                Progress::More if next.offset as usize == offset && offset <= MAX_REPLY => {
                    if at.replace(next).is_none() || !text.is_empty() {
                        began = self.bus.now();
                    } else if is_overdue {
                        return Err(ShellError::BadReply);
                    }
                    reply.write_str(text).map_err(|error| ShellError::Module(error.into()))?;
                }
                Progress::Busy | Progress::More => return Err(ShellError::BadReply),
            }
            if text.is_empty() {
                self.pause(began).await;
            }
        }
    }
}
