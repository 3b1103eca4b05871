//! What a running module is given: its bus, and the wait in which it meets its operator.

use crate::failure::Cut;
use crate::registry::{Life, Phase, Registry, Slot, coarse};
use crate::serve::{TIME_TO_TAKE, objection};
use crate::wake::micros;
use crate::{Arguments, Failure, Module, Platform, STOP_TIME};
use core::cell::Cell;
use core::fmt::{self, Write};
use core::future::poll_fn;
use core::pin::pin;
use core::sync::atomic::Ordering::Relaxed;
use core::task::{Poll, Waker};
use orbus_core::{Bus, Handle, Payload};

const CUT_MARK: &str = "…\n(cut off at the REPLY bytes of its `Modules<N, REPLY>`)\n";

/// A module's way to its bus, its timers and its operator.
pub struct Context<'a, P: Platform> {
    bus: Bus<P>,
    registry: Registry<'a>,
    place: usize,
    pub(crate) slot: &'a Slot,
    /// Any handle can wake its task at a time.
    pub(crate) timer: Handle<P>,
    /// The earliest time that this turn has asked to be woken at.
    pub(crate) alarm: Cell<u64>,
    /// Whether the module has had a run in this turn of its task.
    has_run: Cell<bool>,
    pub(crate) is_commanded: Cell<bool>,
    /// Whether a wait has told the module to stop.
    pub(crate) has_been_told: Cell<bool>,
    /// The job of the `start` that has no reply yet.
    pub(crate) starter: Cell<Option<u32>>,
}

/// A command that a module has taken.
pub(crate) struct Order {
    pub job: u32,
    words: Payload,
}

impl Order {
    /// The command, and its arguments.
    pub fn parse(&self) -> (&str, Result<Arguments<'_>, Failure>) {
        let mut words = core::str::from_utf8(&self.words).unwrap_or_default().split_terminator('\0');
        (words.next().unwrap_or_default(), Arguments::new(words))
    }
}

/// Writes a job's reply, unless its shell has given up.
struct Reply<'a> {
    registry: Registry<'a>,
    job: u32,
    is_cut: bool,
}

impl Write for Reply<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.registry.with_job(|job, reply| {
            if !self.is_cut && job.as_ref().is_some_and(|job| job.number == self.job) {
                self.is_cut = Cut(reply, CUT_MARK).write_str(text).is_err();
            }
        });
        // A command must not end halfway because its reply is long.
        Ok(())
    }
}

impl<'a, P: Platform> Context<'a, P> {
    pub(crate) fn new(bus: Bus<P>, registry: Registry<'a>, (place, slot): (usize, &'a Slot), timer: Handle<P>) -> Self {
        let (has_run, is_commanded, has_been_told, starter) = Default::default();
        Self {
            bus,
            registry,
            place,
            slot,
            timer,
            alarm: u64::MAX.into(),
            has_run,
            is_commanded,
            has_been_told,
            starter,
        }
    }

    /// The bus.
    pub fn bus(&self) -> &Bus<P> {
        &self.bus
    }

    /// Waits for `wake`, which is any future, and meanwhile lets `module` answer `status` and commands.
    ///
    /// `None` means that the module is to stop. The others on its queue have a turn between any two runs.
    /// Put a `select` inside `wake`, not around this call.
    #[must_use = "a module must stop when this gives `None`"]
    pub async fn wait<M: Module<P>, T>(&self, module: &mut M, wake: impl Future<Output = T>) -> Option<T> {
        if let Some(job) = self.starter.take() {
            self.finish(job, Ok(()));
        }
        let mut wake = pin!(wake);
        let outcome = poll_fn(|task| match self.slot.is_called.load(Relaxed) && self.attend(module) {
            true => Poll::Ready(None),
            false => wake.as_mut().poll(task).map(Some),
        })
        .await;
        // After a block of more than its time to stop, a yield here would have it cut off just as it lets go.
        if outcome.is_none() && !self.has_been_told.replace(true) {
            return None;
        }
        while self.has_run.replace(true) {
            embassy_futures::yield_now().await;
        }
        self.slot.runs.store(self.slot.runs.load(Relaxed).wrapping_add(outcome.is_some().into()), Relaxed);
        outcome
    }

    /// Does the command that waits, if any. True if the module is to stop.
    #[cold]
    fn attend<M: Module<P>>(&self, module: &mut M) -> bool {
        if let Some(order) = self.take_order() {
            let reply = &mut Reply { registry: self.registry, job: order.job, is_cut: false };
            let outcome = match order.parse() {
                ("status", _) => module.status(reply).map_err(Failure::from),
                (command, arguments) => arguments.and_then(|mut arguments| {
                    module.command(command, &mut arguments, reply)?;
                    self.is_commanded.set(true);
                    arguments.finish().map_err(|unused| Failure::new(format_args!("the command has run, but {unused}")))
                }),
            };
            self.finish(order.job, outcome);
        }
        self.asked_to_stop_at().is_some()
    }

    fn asked_to_stop_at(&self) -> Option<u64> {
        self.slot.with(|entry| if let Life::Stopping { since } = entry.life { Some(since) } else { None })?
    }

    /// Takes the command that waits for this module, if it suits the module's state. A `start` makes that running.
    pub(crate) fn take_order(&self) -> Option<Order> {
        let now = self.bus.now();
        let (order, objection) = self.slot.with(|entry| {
            self.slot.is_called.store(matches!(entry.life, Life::Stopping { .. }), Relaxed);
            let order = self.registry.with_job(|job, _| {
                let job = job.as_mut().filter(|job| job.place == self.place)?;
                let Phase::Posted(words) = &job.phase else { return None };
                let order = Order { job: job.number, words: words.clone() };
                (now.saturating_sub(job.since) < TIME_TO_TAKE).then(|| (job.phase, job.since) = (Phase::Taken, now))?;
                Some(order)
            })?;
            let objection = objection(&entry.life, if order.words.starts_with(b"start\0") { "start" } else { "" });
            if objection.is_none() {
                entry.life = Life::Running;
            }
            Some((order, objection))
        })??;
        objection.map_or(Ok(()), Err).inspect_err(|failure| self.finish(order.job, Err(failure.clone()))).ok()?;
        Some(order)
    }

    /// Ends a job. A failure takes the place of its reply.
    pub(crate) fn finish(&self, number: u32, outcome: Result<(), Failure>) {
        self.registry.with_job(|job, reply| {
            let Some(job) = job.as_mut().filter(|job| job.number == number) else { return };
            job.phase = outcome.map_or_else(
                |failure| {
                    reply.clear();
                    let _ = write!(reply, "{failure}");
                    Phase::Failed
                },
                |()| Phase::Done,
            );
        });
    }

    /// Lets `work` run until it ends, or until it has had its time to stop.
    pub(crate) async fn limit(&self, work: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
        let (mut work, mut cut_at) = (pin!(work), None);
        poll_fn(|task| {
            let polled = work.as_mut().poll(task);
            if polled.is_pending() && cut_at.is_none() && self.slot.is_called.load(Relaxed) {
                cut_at = self.asked_to_stop_at().map(|since| since.saturating_add(micros(STOP_TIME)));
            }
            match cut_at {
                Some(at) if polled.is_pending() => self.poll_time(at).map(|()| Err(Failure::new(CUT_OFF))),
                _ => polled,
            }
        })
        .await
    }

    /// Runs one turn of the module's task, and times it.
    pub(crate) fn turn<R>(&self, waker: &Waker, poll: impl FnOnce() -> R) -> R {
        let (slot, began) = (self.slot, self.bus.now());
        self.has_run.set(false);
        slot.run_began.store(coarse(began), Relaxed);
        let polled = poll();
        slot.run_began.store(0, Relaxed);
        let took = u32::try_from(self.bus.now().saturating_sub(began)).unwrap_or(u32::MAX);
        slot.longest_run.store(slot.longest_run.load(Relaxed).max(took), Relaxed);
        match self.alarm.replace(u64::MAX) {
            u64::MAX => {}
            at => self.timer.wake_at(at, waker),
        }
        polled
    }
}

pub(crate) const CUT_OFF: &str = "it did not stop within 5 s, and was cut off";
