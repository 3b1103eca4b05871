//! One wait over many handles, with callbacks: uORB's `orb_loop`.

use crate::{Error, Message, Source, Subscriber};
use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

/// Names a handle in an [`EventLoop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(u64);

#[derive(Default)]
struct Events {
    /// It has room for every source, so that a publisher that adds one allocates nothing.
    ready: VecDeque<SourceId>,
    is_stopped: bool,
    is_asleep: bool,
}

#[derive(Default)]
struct Queue {
    events: Mutex<Events>,
    bell: Condvar,
}

impl Queue {
    fn events(&self) -> MutexGuard<'_, Events> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, add: impl FnOnce(&mut Events)) {
        let mut events = self.events();
        add(&mut events);
        let is_asleep = std::mem::take(&mut events.is_asleep);
        drop(events);
        if is_asleep {
            self.bell.notify_one();
        }
    }

    /// Waits for at most this long, and returns how many sources are ready.
    fn wait(&self, time: Duration) -> usize {
        let is_idle = |events: &mut Events| {
            events.is_asleep = events.ready.is_empty() && !events.is_stopped && !time.is_zero();
            events.is_asleep
        };
        let woken = self.bell.wait_timeout_while(self.events(), time, is_idle);
        let (mut events, _) = woken.unwrap_or_else(PoisonError::into_inner);
        events.is_asleep = false;
        events.ready.len()
    }

    fn next(&self) -> ControlFlow<(), Option<SourceId>> {
        let mut events = self.events();
        match std::mem::take(&mut events.is_stopped) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(events.ready.pop_front()),
        }
    }
}

struct Signal {
    id: SourceId,
    is_queued: AtomicBool,
    queue: Arc<Queue>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        if !self.is_queued.swap(true, Ordering::SeqCst) {
            self.queue.post(|events| events.ready.push_back(self.id));
        }
    }
}

type Callback<'a> = Box<dyn FnMut(&mut Context) -> Poll<ControlFlow<()>> + 'a>;

/// Runs callbacks on one thread as their handles become ready, each in its turn. It needs no descriptors.
///
/// ```no_run
/// use orbus_host::{Bus, EventLoop, sensors::SENSOR_ACCEL};
/// use std::ops::ControlFlow;
///
/// let bus = Bus::open()?;
/// let mut events = EventLoop::new();
/// events.on_sample(bus.subscribe(SENSOR_ACCEL)?, |sample| {
///     println!("{sample:?}");
///     ControlFlow::Continue(())
/// });
/// events.run();
/// # Ok::<(), orbus_host::Error>(())
/// ```
#[derive(Default)]
pub struct EventLoop<'a> {
    sources: HashMap<SourceId, (Arc<Signal>, Callback<'a>)>,
    added: u64,
    queue: Arc<Queue>,
}

/// Ends an [`EventLoop`]'s run from any thread.
#[derive(Clone)]
pub struct Stopper(Arc<Queue>);

impl Stopper {
    /// Ends the run, or the next one if none is going on.
    pub fn stop(&self) {
        self.0.post(|events| events.is_stopped = true);
    }
}

impl<'a> EventLoop<'a> {
    /// A loop with no handles.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `callback` for as long as the handle has something to take. `Break` ends the run.
    pub fn on_ready<S: Source + 'a>(
        &mut self,
        mut source: S,
        mut callback: impl FnMut(&mut S) -> ControlFlow<()> + 'a,
    ) -> SourceId {
        self.added += 1;
        let id = SourceId(self.added);
        let signal = Arc::new(Signal { id, is_queued: false.into(), queue: self.queue.clone() });
        self.queue.events().ready.reserve(self.sources.len() + 1);
        signal.clone().wake();
        let poll = move |context: &mut Context| source.poll_ready(context).map(|()| callback(&mut source));
        self.sources.insert(id, (signal, Box::new(poll)));
        id
    }

    /// Calls `callback` with each sample or error of a subscriber. `Break` ends the run.
    pub fn on_sample<T: Message + 'a>(
        &mut self,
        subscriber: Subscriber<T>,
        mut callback: impl FnMut(Result<T, Error>) -> ControlFlow<()> + 'a,
    ) -> SourceId {
        self.on_ready(subscriber, move |subscriber| {
            subscriber.try_recv().transpose().map_or(ControlFlow::Continue(()), &mut callback)
        })
    }

    /// Drops a handle and its callback.
    pub fn remove(&mut self, id: SourceId) {
        self.sources.remove(&id);
    }

    /// Something that ends the run from another thread.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.queue.clone())
    }

    /// Runs until a callback or a [`Stopper`] ends it.
    pub fn run(&mut self) {
        while self.run_for(Duration::from_secs(3600)).is_continue() {}
    }

    /// Runs for this long, or gives `Break` if a callback or a [`Stopper`] ends it sooner.
    ///
    /// With no time at all, each handle that is ready gets one turn.
    pub fn run_for(&mut self, time: Duration) -> ControlFlow<()> {
        let (started, mut left) = (Instant::now(), time);
        loop {
            // With none ready, one turn still notices a stop.
            for _ in 0..self.queue.wait(left).max(1) {
                self.take_turn()?;
            }
            left = time.saturating_sub(started.elapsed());
            if left.is_zero() {
                return ControlFlow::Continue(());
            }
        }
    }

    fn take_turn(&mut self) -> ControlFlow<()> {
        if let Some((signal, callback)) = self.queue.next()?.and_then(|id| self.sources.get_mut(&id)) {
            signal.is_queued.store(false, Ordering::SeqCst);
            let waker = Waker::from(signal.clone());
            if let Poll::Ready(flow) = callback(&mut Context::from_waker(&waker)) {
                waker.wake();
                return flow;
            }
        }
        ControlFlow::Continue(())
    }
}
