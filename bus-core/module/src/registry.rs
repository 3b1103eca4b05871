//! What a program's modules share with the task that serves shells, which may run on another thread or core.

use crate::module::Plan;
use crate::{Failure, State, Summary};
use core::cell::{RefCell, RefMut};
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use core::task::Waker;
use core::time::Duration;
use critical_section::{CriticalSection, Mutex};
use heapless::string::{String, StringView};
use orbus_core::Payload;

/// How long a module has to stop. One that waits for longer is cut off, and one that blocks is reported.
pub const STOP_TIME: Duration = Duration::from_secs(5);

/// A program's modules: up to `N`, with replies of up to `REPLY` bytes apart from `help`.
pub struct Modules<const N: usize, const REPLY: usize = 1024> {
    slots: [Slot; N],
    job: Mutex<RefCell<Option<Job>>>,
    reply: Mutex<RefCell<String<REPLY>>>,
}

impl<const N: usize, const REPLY: usize> Modules<N, REPLY> {
    /// Room for modules, as for a `static`.
    #[allow(clippy::new_without_default, reason = "it is mostly made in a static")]
    pub const fn new() -> Self {
        const { assert!(N <= 255 && REPLY >= 256, "`Modules` takes up to 255 modules, and 256 bytes or more") };
        let job = Mutex::new(RefCell::new(None));
        let reply = Mutex::new(RefCell::new(String::new()));
        Self { slots: [const { Slot::new() }; N], job, reply }
    }

    pub(crate) fn registry(&self) -> Registry<'_> {
        Registry { slots: &self.slots, job: &self.job, reply: &self.reply }
    }

    /// Asks every module to stop, as a program does before it ends.
    pub fn stop_all(&self, now: u64) {
        self.slots.iter().for_each(|slot| _ = slot.ask_to_stop(now));
    }

    /// How each module is doing.
    pub fn summaries(&self, now: u64) -> impl Iterator<Item = Summary> {
        self.slots.iter().filter_map(move |slot| slot.summary(now))
    }
}

/// [`Modules`] without its sizes, so that the code is there once.
#[derive(Clone, Copy)]
pub(crate) struct Registry<'a> {
    pub slots: &'a [Slot],
    job: &'a Mutex<RefCell<Option<Job>>>,
    reply: &'a (dyn Text + Sync),
}

impl Registry<'_> {
    /// Runs `change` on the job and its reply. It must not call back into this.
    pub fn with_job<R>(&self, change: impl FnOnce(&mut Option<Job>, &mut StringView) -> R) -> R {
        critical_section::with(|section| change(&mut self.job.borrow_ref_mut(section), &mut self.reply.text(section)))
    }

    pub fn find(&self, name: &str) -> Option<(usize, &Slot)> {
        self.slots.iter().enumerate().find(|(_, slot)| slot.with(|entry| entry.plan.name == name) == Some(true))
    }
}

trait Text {
    fn text<'a>(&'a self, section: CriticalSection<'a>) -> RefMut<'a, StringView>;
}

impl<const N: usize> Text for Mutex<RefCell<String<N>>> {
    fn text<'a>(&'a self, section: CriticalSection<'a>) -> RefMut<'a, StringView> {
        RefMut::map(self.borrow_ref_mut(section), |text| text.as_mut_view())
    }
}

/// The one command that a program has under way.
pub(crate) struct Job {
    pub number: u32,
    pub place: usize,
    pub phase: Phase,
    /// When the phase began.
    pub since: u64,
    /// When its shell last asked.
    pub heard_at: u64,
}

#[allow(clippy::large_enum_variant, reason = "there is one, and no allocator")]
pub(crate) enum Phase {
    /// The command and its arguments wait for the module.
    Posted(Payload),
    /// The module is writing the reply.
    Taken,
    Done,
    /// The reply is the cause.
    Failed,
    /// The reply is this text.
    Usage(&'static str),
}

pub(crate) struct Entry {
    pub plan: Plan,
    pub usage: &'static str,
    pub life: Life,
    pub waker: Option<Waker>,
}

#[derive(Clone)]
pub(crate) enum Life {
    Ended(Result<(), Failure>),
    Running,
    Stopping { since: u64 },
}

/// One module. Its own task alone writes the figures, and takes no lock for a run.
pub(crate) struct Slot {
    entry: Mutex<RefCell<Option<Entry>>>,
    /// Whether a job or a stop may be waiting. It changes under the lock.
    pub is_called: AtomicBool,
    pub runs: AtomicU32,
    pub longest_run: AtomicU32,
    /// When the present run began, as [`coarse`] gives it, or 0.
    pub run_began: AtomicU32,
}

/// A time in 32 bits that last for 50 days, and never 0.
pub(crate) fn coarse(time: u64) -> u32 {
    ((time >> 10) as u32).max(1)
}

impl Slot {
    const fn new() -> Self {
        let (runs, longest_run, run_began) = (AtomicU32::new(0), AtomicU32::new(0), AtomicU32::new(0));
        Self { entry: Mutex::new(RefCell::new(None)), is_called: AtomicBool::new(false), runs, longest_run, run_began }
    }

    pub fn with_place<R>(&self, change: impl FnOnce(&mut Option<Entry>) -> R) -> R {
        critical_section::with(|section| change(&mut self.entry.borrow_ref_mut(section)))
    }

    pub fn with<R>(&self, change: impl FnOnce(&mut Entry) -> R) -> Option<R> {
        self.with_place(|entry| entry.as_mut().map(change))
    }

    /// Has its task look for a job or a stop.
    pub fn call(&self) {
        let waker = self.with(|entry| {
            self.is_called.store(true, Relaxed);
            entry.waker.clone()
        });
        waker.into_iter().flatten().for_each(Waker::wake);
    }

    /// False if it is not running.
    pub fn ask_to_stop(&self, now: u64) -> bool {
        let was_running = self.with(|entry| {
            if let Life::Running = entry.life {
                entry.life = Life::Stopping { since: now };
            }
            matches!(entry.life, Life::Stopping { .. })
        });
        self.call();
        was_running == Some(true)
    }

    pub fn summary(&self, now: u64) -> Option<Summary> {
        let (plan, state) = self.with(|entry| {
            let state = match entry.life {
                Life::Ended(Ok(())) => State::Stopped,
                Life::Ended(Err(_)) => State::Failed,
                Life::Running => State::Running,
                Life::Stopping { .. } => State::Stopping,
            };
            (entry.plan, state)
        })?;
        // A run on another core may have begun after `now` was read.
        let present_run = match self.run_began.load(Relaxed) {
            0 => 0,
            began => u64::try_from(coarse(now).wrapping_sub(began) as i32).unwrap_or(0) << 10,
        };
        Some(Summary {
            name: plan.name.try_into().ok()?,
            queue: plan.queue().name.try_into().ok()?,
            priority: plan.queue().priority,
            state,
            runs: self.runs.load(Relaxed),
            longest_run: self.longest_run.load(Relaxed),
            present_run,
        })
    }
}
