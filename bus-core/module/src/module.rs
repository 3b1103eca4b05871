//! What a module implements, and how a program sets one up.

use crate::{Arguments, Context, Failure, Platform};
use core::fmt::{self, Write};
use core::marker::PhantomData;

/// The longest name of a module or a queue, in bytes.
pub const MAX_NAME: usize = orbus_core::MAX_NODE_NAME;

/// A part of a program that can be started and stopped while the rest runs.
///
/// Implement it for every `P` to run it on any node.
#[allow(async_fn_in_trait, reason = "a module stays on its queue, so its futures need not be Send")]
pub trait Module<P: Platform>: Sized {
    /// What `help` prints: what it does, its arguments and its commands.
    const USAGE: &'static str;
    /// What the program lends it, such as pins, and keeps while it is stopped.
    type Devices;

    /// Makes it from the arguments of `start`. Those that it does not take are an error.
    fn new(arguments: &mut Arguments) -> Result<Self, Failure>;

    /// Works until [`Context::wait`] gives `None`. Its handles are dropped as it returns, which ends its demand.
    async fn run(&mut self, context: &Context<'_, P>, devices: &mut Self::Devices) -> Result<(), Failure>;

    /// Leaves the devices in a safe state. It follows every run that has not panicked, also one that was cut off.
    async fn stop(&mut self, _devices: &mut Self::Devices) -> Result<(), Failure> {
        Ok(())
    }

    /// Adds its own lines to `status`.
    fn status(&self, _reply: &mut dyn Write) -> fmt::Result {
        Ok(())
    }

    /// Does a command of its own. Call [`Arguments::finish`] before acting, and leave slow work to [`Module::run`].
    fn command(&mut self, command: &str, _arguments: &mut Arguments, _reply: &mut dyn Write) -> Result<(), Failure> {
        Err(Failure::unknown_command(command))
    }
}

/// A work queue: one thread or executor, whose modules take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkQueue {
    /// What `orbus module` calls it.
    pub name: &'static str,
    /// A higher one interrupts a lower one. On Linux, 0 is an ordinary thread and 1 to 99 are `SCHED_FIFO`.
    pub priority: u8,
}

impl WorkQueue {
    /// A queue with this name and priority.
    pub const fn new(name: &'static str, priority: u8) -> Self {
        Self { name, priority }
    }
}

/// A module's name, and where and when it runs.
pub struct Setup<M> {
    pub(crate) plan: Plan,
    module: PhantomData<fn() -> M>,
}

/// A [`Setup`] without its type.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub name: &'static str,
    pub queue: Option<WorkQueue>,
    pub first_start: Option<&'static str>,
    pub on_failure: Option<fn(&str, &Failure)>,
}

impl Plan {
    pub fn queue(&self) -> WorkQueue {
        self.queue.unwrap_or(WorkQueue::new(self.name, 0))
    }
}

impl<M> Setup<M> {
    /// A module that waits for `start`, on a queue of its own with the same name and priority 0.
    pub const fn new(name: &'static str) -> Self {
        let plan = Plan { name, queue: None, first_start: None, on_failure: None };
        Self { plan, module: PhantomData }
    }

    /// Puts it on a queue. In firmware this only describes the executor that its task is spawned on.
    pub const fn on(mut self, queue: WorkQueue) -> Self {
        self.plan.queue = Some(queue);
        self
    }

    /// Starts it with the program, with these arguments between spaces.
    pub const fn started(mut self, arguments: &'static str) -> Self {
        self.plan.first_start = Some(arguments);
        self
    }

    /// Calls `log` with its name each time that it ends in a failure, which `status` shows too.
    pub const fn on_failure(mut self, log: fn(&str, &Failure)) -> Self {
        self.plan.on_failure = Some(log);
        self
    }

    /// Its name.
    pub const fn name(&self) -> &'static str {
        self.plan.name
    }

    /// Its queue, unless it has one of its own.
    pub const fn queue(&self) -> Option<WorkQueue> {
        self.plan.queue
    }

    /// Whether [`Setup::on_failure`] has been called.
    #[doc(hidden)]
    pub const fn logs_failures(&self) -> bool {
        self.plan.on_failure.is_some()
    }
}
