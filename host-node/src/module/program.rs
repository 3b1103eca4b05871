//! A process's modules, from their start to its end.

use super::queue::QueueThread;
use super::{Failure, Module, Modules, STOP_TIME, Setup, State, WorkQueue, log};
use crate::{Bus, Error, Linux};
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;

/// The most modules in one [`Program`].
pub const MAX_MODULES: usize = 255;
const LOOK_EVERY: Duration = Duration::from_millis(5);
/// A module has its time once to end its run, and once more for [`Module::stop`].
const TIME_TO_END: Duration = STOP_TIME.saturating_mul(2).saturating_add(Duration::from_millis(200));

type AllModules = Modules<MAX_MODULES, { 64 << 10 }>;

/// Why a [`Program`] could not be set up, or has not ended well.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum ProgramError {
    #[error("{0}")]
    Setup(Failure),
    #[error("the queue `{}` cannot have the priority {}: the highest is 99", .0.name, .0.priority)]
    Priority(WorkQueue),
    #[error("`{0}` names two queues: another priority, or a module's own thread, needs a name of its own")]
    QueueName(&'static str),
    #[error("the module `{0}` has panicked")]
    Panicked(&'static str),
    #[error("these modules have not stopped within 10 s: {}", .0.join(", "))]
    StillRunning(Vec<String>),
    #[error(transparent)]
    Bus(#[from] Error),
    #[error("the system has refused a thread or a runtime: {0}")]
    System(#[from] std::io::Error),
}

/// This is what a `main` that returns it prints.
impl std::fmt::Debug for ProgramError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

/// The modules of a Linux process.
pub struct Program {
    bus: Bus,
    modules: Arc<AllModules>,
    /// Each with the queue that was asked for, unless it is a module's own.
    queues: Vec<(Option<WorkQueue>, QueueThread)>,
    has_begun: watch::Sender<bool>,
    panics: (UnboundedSender<&'static str>, UnboundedReceiver<&'static str>),
}

impl Program {
    /// A program without modules.
    pub fn new(bus: &Bus) -> Self {
        let (modules, has_begun) = (Arc::new(Modules::new()), watch::Sender::new(false));
        Self { bus: bus.clone(), modules, queues: Vec::new(), has_begun, panics: unbounded_channel() }
    }

    fn thread_of(&mut self, module: &'static str, shared: Option<WorkQueue>) -> Result<&QueueThread, ProgramError> {
        let queue = shared.unwrap_or(WorkQueue::new(module, 0));
        let place = self.queues.iter().position(|(_, thread)| thread.granted.name == queue.name);
        if place.is_none() {
            self.queues.push((shared, QueueThread::start(queue, self.bus.clone())?));
        }
        let (asked, thread) = &self.queues[place.unwrap_or(self.queues.len() - 1)];
        if *asked == shared { Ok(thread) } else { Err(ProgramError::QueueName(queue.name)) }
    }

    /// Adds a module, and its queue if that is new. It fails if any process on this bus has a module of that name.
    ///
    /// Its failures are [logged](super), unless the setup has an [`on_failure`](Setup::on_failure).
    pub fn add<M>(&mut self, setup: Setup<M>, devices: M::Devices) -> Result<&mut Self, ProgramError>
    where
        M: Module<Linux, Devices: Send> + 'static,
    {
        let (modules, mut has_begun, panics) =
            (self.modules.clone(), self.has_begun.subscribe(), self.panics.0.clone());
        let (thread, name) = (self.thread_of(setup.name(), setup.queue())?, setup.name());
        let setup = if setup.logs_failures() { setup } else { setup.on_failure(log::failure) }.on(thread.granted);
        let (tell, told) = sync_channel(1);
        thread.send(move |bus| {
            let bus = bus.clone();
            let task = tokio::task::spawn_local(async move {
                let worker = modules.add(&bus, setup);
                let _ = tell.send(worker.as_ref().err().cloned());
                if let Ok(worker) = worker
                    && has_begun.wait_for(|has_begun| *has_begun).await.is_ok()
                {
                    worker.run(devices).await;
                }
            });
            tokio::task::spawn_local(async move { task.await.is_err().then(|| panics.send(name)) });
        });
        match told.recv().map_err(|_| ProgramError::Panicked(name))? {
            Some(failure) => Err(ProgramError::Setup(failure)),
            None => Ok(self),
        }
    }

    /// [`Program::run_until`] Ctrl-C or SIGTERM, on this thread.
    pub fn run(self) -> Result<(), ProgramError> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
            self.run_until(super::select::select(interrupt.recv(), terminate.recv())).await
        })
    }

    /// Lets the modules run and answers `orbus module` until `end` is ready or a module panics, and then stops them.
    ///
    /// It needs a tokio runtime with timers.
    pub async fn run_until(mut self, end: impl Future) -> Result<(), ProgramError> {
        self.has_begun.send_replace(true);
        let (modules, bus, panics) = (&self.modules, &self.bus, &mut self.panics.1);
        let mut serve = pin!(modules.serve(bus));
        let ended = tokio::select! {
            Err(error) = &mut serve => return Err::<(), _>(error.into()).and(stop(modules, bus).await),
            Some(module) = panics.recv() => Err(ProgramError::Panicked(module)),
            _ = end => Ok(()),
        };
        let mut stopping = pin!(stop(modules, bus));
        let stopped = tokio::select! {
            stopped = &mut stopping => stopped,
            _ = serve => stopping.await,
        };
        ended.and(stopped)
    }
}

async fn stop(modules: &AllModules, bus: &Bus) -> Result<(), ProgramError> {
    let began = Instant::now();
    loop {
        // Each time, as a shell may have started one again.
        modules.stop_all(bus.now());
        let running = modules.summaries(bus.now());
        let running = running.filter(|module| matches!(module.state, State::Running | State::Stopping));
        let running: Vec<_> = running.map(|module| module.name.to_string()).collect();
        if running.is_empty() {
            return Ok(());
        } else if began.elapsed() > TIME_TO_END {
            return Err(ProgramError::StillRunning(running));
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}
