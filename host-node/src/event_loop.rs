//! One wait over many handles, with callbacks: uORB's `orb_loop`.

use crate::{Error, Message, Source, Subscriber};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

/// Names a handle in an [`EventLoop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(u64);

enum Event {
    Ready(SourceId),
    Stop,
}

struct Signal {
    id: SourceId,
    is_queued: AtomicBool,
    events: Sender<Event>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        if !self.is_queued.swap(true, Ordering::SeqCst) {
            // A loop that is gone needs no waking.
            let _ = self.events.send(Event::Ready(self.id));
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
pub struct EventLoop<'a> {
    sources: HashMap<SourceId, (Arc<Signal>, Callback<'a>)>,
    added: u64,
    sender: Sender<Event>,
    events: Receiver<Event>,
}

/// Ends an [`EventLoop`]'s run from any thread.
#[derive(Clone)]
pub struct Stopper(Sender<Event>);

impl Stopper {
    /// Ends the run, or the next one if none is going on.
    pub fn stop(&self) {
        let _ = self.0.send(Event::Stop);
    }
}

impl Default for EventLoop<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> EventLoop<'a> {
    /// A loop with no handles.
    pub fn new() -> Self {
        let (sender, events) = channel();
        Self { sources: HashMap::new(), added: 0, sender, events }
    }

    /// Calls `callback` for as long as the handle has something to take. `Break` ends the run.
    pub fn on_ready<S: Source + 'a>(
        &mut self,
        mut source: S,
        mut callback: impl FnMut(&mut S) -> ControlFlow<()> + 'a,
    ) -> SourceId {
        self.added += 1;
        let id = SourceId(self.added);
        let signal = Arc::new(Signal { id, is_queued: false.into(), events: self.sender.clone() });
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
        Stopper(self.sender.clone())
    }

    /// Runs until a callback or a [`Stopper`] ends it.
    pub fn run(&mut self) {
        while self.run_for(Duration::from_secs(3600)).is_continue() {}
    }

    /// Runs for this long, or gives `Break` if a callback or a [`Stopper`] ends it sooner.
    pub fn run_for(&mut self, time: Duration) -> ControlFlow<()> {
        let started = Instant::now();
        while let Some(event) = time.checked_sub(started.elapsed()).and_then(|left| self.events.recv_timeout(left).ok())
        {
            let Event::Ready(id) = event else { return ControlFlow::Break(()) };
            let Some((signal, callback)) = self.sources.get_mut(&id) else { continue };
            signal.is_queued.store(false, Ordering::SeqCst);
            let waker = Waker::from(signal.clone());
            if let Poll::Ready(flow) = callback(&mut Context::from_waker(&waker)) {
                waker.wake();
                flow?;
            }
        }
        ControlFlow::Continue(())
    }
}
