//! One module's task: it waits for `start`, runs the module, and tidies up after it.

use crate::context::CUT_OFF;
use crate::module::Plan;
use crate::registry::{Entry, Life, Registry};
use crate::wire::Nothing;
use crate::{Arguments, Context, Failure, Module, Modules, Platform, STOP_TIME, Setup};
use core::convert::Infallible;
use core::fmt::Write;
use core::future::poll_fn;
use core::marker::PhantomData;
use core::pin::pin;
use core::sync::atomic::Ordering::Relaxed;
use core::task::Poll;
use orbus_core::link::is_node_name;
use orbus_core::{Bus, Error, Publisher, Topic, TopicName};

/// A module that has its place in a program. Dropping it, or its task, gives that up.
pub struct Worker<'a, P: Platform, M> {
    context: Context<'a, P>,
    plan: Plan,
    /// Keeps other processes from using its name.
    _claim: Option<Publisher<P, Nothing>>,
    module: PhantomData<fn() -> M>,
}

impl<const N: usize, const REPLY: usize> Modules<N, REPLY> {
    /// Gives a module a place. Nothing runs until [`Worker::run`] is awaited, on the module's queue.
    pub fn add<P: Platform, M: Module<P>>(&self, bus: &Bus<P>, setup: Setup<M>) -> Result<Worker<'_, P, M>, Failure> {
        let (context, _claim) = enrol(self.registry(), bus, setup.plan, M::USAGE)?;
        Ok(Worker { context, plan: setup.plan, _claim, module: PhantomData })
    }
}

type Enrolled<'a, P> = (Context<'a, P>, Option<Publisher<P, Nothing>>);

fn enrol<'a, P: Platform>(
    registry: Registry<'a>,
    bus: &Bus<P>,
    plan: Plan,
    usage: &'static str,
) -> Result<Enrolled<'a, P>, Failure> {
    let (name, queue) = (plan.name, plan.queue());
    if let Some(bad) = [name, queue.name].into_iter().find(|name| !is_node_name(name) || *name == "list") {
        let rule = "use up to 24 letters, digits, `_` and inner `-`, other than `list`";
        return Err(Failure::new(format_args!("`{bad}` is no name for a module or a queue: {rule}")));
    }
    let taken = || Failure::new(format_args!("this node has a module `{name}` already"));
    let mut topic = TopicName::new();
    // All of an MCU's modules share one block for their timers, as they have no other processes to keep out.
    write!(topic, "_module-{}", if P::HAS_PROCESSES { name } else { "" })?;
    let claim = match P::HAS_PROCESSES.then(|| bus.advertise_owned(Topic::new(&topic).depth(2))) {
        Some(Err(Error::Taken { .. })) => return Err(taken()),
        claim => claim.transpose()?,
    };
    let timer = bus.observe(&topic, 0)?;
    let life = if plan.first_start.is_some() { Life::Running } else { Life::Ended(Ok(())) };
    let place = critical_section::with(|_| {
        if registry.find(name).is_some() {
            return Err(taken());
        }
        let free = registry.slots.iter().enumerate().find(|(_, slot)| slot.with(|_| ()).is_none());
        let (place, slot) = free.ok_or_else(|| Failure::new("too many modules: raise N in `Modules<N>`"))?;
        slot.with_place(|entry| *entry = Some(Entry { plan, usage, life, waker: None }));
        Ok((place, slot))
    })?;
    Ok((Context::new(bus.clone(), registry, place, timer), claim))
}

impl<P: Platform, M: Module<P>> Worker<'_, P, M> {
    /// Runs the module each time that it is started. Give it a task of its own.
    pub async fn run(self, mut devices: M::Devices) -> Infallible {
        let context = &self.context;
        let (mut lives, mut known_waker) = (pin!(self.live(&mut devices)), None::<core::task::Waker>);
        poll_fn(|task| {
            if !known_waker.as_ref().is_some_and(|known| known.will_wake(task.waker())) {
                known_waker = Some(task.waker().clone());
                context.slot.with(|entry| entry.waker.clone_from(&known_waker));
            }
            context.turn(task.waker(), || lives.as_mut().poll(task))
        })
        .await
    }

    async fn live(&self, devices: &mut M::Devices) -> Infallible {
        let context = &self.context;
        let mut first = self.plan.first_start.map(|words| Self::make(Arguments::new(words.split_whitespace())));
        loop {
            let made = match first.take() {
                Some(made) => made,
                None => poll_fn(|_| self.take_start().map_or(Poll::Pending, Poll::Ready)).await,
            };
            let outcome = match made {
                Ok(mut module) => self.run_once(&mut module, devices).await,
                // The operator is told of a mistyped argument, and the module has not failed by it.
                Err(failure) => match context.starter.take() {
                    Some(job) => {
                        context.slot.with(|entry| entry.life = Life::Ended(Ok(())));
                        context.finish(job, Err(failure));
                        continue;
                    }
                    None => Err(failure),
                },
            };
            #[cfg(feature = "defmt")]
            if let Err(failure) = &outcome {
                defmt::error!("the module `{=str}` has failed: {}", self.plan.name, defmt::Display2Format(failure));
            }
            if let (Err(failure), Some(log)) = (&outcome, self.plan.on_failure) {
                log(self.plan.name, failure);
            }
            context.slot.with(|entry| entry.life = Life::Ended(outcome.clone()));
            if let Some(job) = context.starter.take() {
                context.finish(job, outcome);
            }
        }
    }

    fn make(arguments: Result<Arguments, Failure>) -> Result<M, Failure> {
        let mut arguments = arguments?;
        let module = M::new(&mut arguments)?;
        arguments.finish().map(|()| module)
    }

    fn take_start(&self) -> Option<Result<M, Failure>> {
        let order = self.context.take_order()?;
        self.context.starter.set(Some(order.job));
        Some(Self::make(order.parse().1))
    }

    async fn run_once(&self, module: &mut M, devices: &mut M::Devices) -> Result<(), Failure> {
        let context = &self.context;
        context.is_commanded.set(false);
        context.has_been_told.set(false);
        context.slot.runs.store(0, Relaxed);
        context.slot.longest_run.store(0, Relaxed);
        let ran = context.limit(module.run(context, devices)).await;
        let now = context.bus().now();
        context.slot.ask_to_stop(now);
        let stopped = context.within(STOP_TIME, module.stop(devices)).await;
        ran.and(stopped.unwrap_or_else(|| Err(Failure::new(CUT_OFF))))
    }
}

impl<P: Platform, M> Drop for Worker<'_, P, M> {
    fn drop(&mut self) {
        self.context.slot.with_place(Option::take);
        self.context.slot.run_began.store(0, Relaxed);
    }
}
