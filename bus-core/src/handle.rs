//! What every handle can do: look at its instance, and wait for that to change.

use crate::block::{Seat, Via};
use crate::platform::{Block, Blocking, Patience, Platform, SeatId, touch};
use crate::schema::Schema;
use crate::sync::Word;
use crate::wake::{Seated, Sleep, Step, block_on_step, poll_step};
use crate::{Demand, Error, Settings, State};
use core::task::{Context, Poll, Waker};
use core::time::Duration;

/// A handle on one instance of a topic. On its own it only observes, and is no demand.
///
/// Publishers and subscribers have all these methods too.
pub struct Handle<P: Platform> {
    pub(crate) platform: P,
    pub(crate) block: P::Block,
    pub(crate) id: SeatId<P>,
    pub(crate) via: Via,
    /// The first sample that was published after it took its seat.
    pub(crate) start: Word,
    /// Counts the blocks that it has followed its instance to.
    pub(crate) moves: u8,
    reported: Figures,
}

/// The publishers and the demand, in few words, as every handle holds them.
#[derive(Clone, Copy, Default, PartialEq)]
struct Figures([u32; 4], u8);

impl Figures {
    fn of(state: &State) -> Self {
        let Demand { subscribers, interval, latency, every_sample, wakeup } = state.demand;
        Self(
            [state.publishers, subscribers, interval.unwrap_or(0), latency],
            u8::from(every_sample) << 1 | u8::from(wakeup),
        )
    }
}

#[cfg_attr(not(for_speed), inline(never))]
pub(crate) fn seat_with_epoch(block: &impl Block, epoch: u32) -> Option<&Seat> {
    block.seats().map(|(_, seat)| seat).find(|seat| seat.has_epoch(epoch))
}

impl<P: Platform> Handle<P> {
    pub(crate) fn new(platform: P, block: P::Block, id: SeatId<P>, via: Via, start: Word) -> Self {
        Self { platform, block, id, via, start, moves: 0, reported: Default::default() }
    }

    #[inline]
    pub(crate) fn seat(&self) -> &Seat {
        self.block.seat(self.id)
    }

    pub(crate) fn touch(&self) {
        touch(&self.platform, &self.block);
    }

    #[inline]
    pub(crate) fn locked<R>(&self, write: impl FnOnce() -> R) -> Result<R, Error> {
        self.platform.with_writer_lock(&self.block, Patience::of(self.via), write).ok_or_else(|| self.frozen())
    }

    #[cold]
    fn frozen(&self) -> Error {
        // A platform that is out of use, as in a forked child, has a better reason to give.
        self.platform.node().err().unwrap_or_else(|| Error::Frozen { topic: self.topic().into() })
    }

    /// Tells everyone that its seat has changed.
    pub(crate) fn announce(&mut self) -> Result<(), Error> {
        self.touch();
        self.follow()
    }

    /// The topic's name.
    pub fn topic(&self) -> &str {
        self.block.name()
    }

    /// The instance's number on this bus.
    pub fn instance(&self) -> u8 {
        self.block.instance()
    }

    /// The type that the instance has on the bus.
    pub fn schema(&self) -> Schema<'_> {
        self.block.schema()
    }

    /// How the instance is delivered.
    pub fn settings(&self) -> Settings {
        self.block.header().settings()
    }

    /// Its publishers and subscribers, over all nodes.
    pub fn state(&self) -> State {
        let replaced = self.block.header().is_retired().then(|| self.platform.find(self.topic(), self.instance()));
        State::of(replaced.and_then(Result::ok).flatten().as_ref().unwrap_or(&self.block))
    }

    /// Whether a publisher is alive and in reach.
    pub fn has_publisher(&self) -> bool {
        self.state().publishers > 0
    }

    /// The state, if its publishers or demand differ from when this was last asked. At first they were none.
    pub fn try_state_change(&mut self) -> Option<State> {
        let state = self.state();
        let figures = Figures::of(&state);
        (core::mem::replace(&mut self.reported, figures) != figures).then_some(state)
    }

    pub(crate) fn has_news(&mut self) -> bool {
        let _ = self.follow();
        Figures::of(&self.state()) != self.reported
    }

    fn look_for_change(&mut self) -> Step<State> {
        // A subscriber that cannot follow learns why when it next receives.
        let _ = self.follow();
        self.try_state_change().ok_or(Sleep::default())
    }

    /// [`Handle::state_change_async`] for code that polls by hand.
    pub fn poll_state_change(&mut self, context: &mut Context) -> Poll<State> {
        poll_step(self, context.waker(), Self::look_for_change)
    }

    /// Waits until the publishers or the demand change. It is safe to cancel.
    pub async fn state_change_async(&mut self) -> State {
        core::future::poll_fn(|context| self.poll_state_change(context)).await
    }

    /// Has the task woken when any topic of the bus changes, or at a time of the local clock.
    ///
    /// Ready if that has happened since [`Bus::changes`](crate::Bus::changes) gave `seen`.
    pub fn poll_bus_change(&mut self, seen: u32, until: Option<u64>, context: &mut Context) -> Poll<()> {
        self.platform.register(&self.block, self.id, context.waker(), until);
        self.platform.watch(&self.block, self.id);
        if self.platform.changes() == seen { Poll::Pending } else { Poll::Ready(()) }
    }

    /// Has a task woken at a time of the local clock, for a module's timers. It may be woken sooner.
    #[doc(hidden)]
    pub fn wake_at(&self, at: u64, waker: &Waker) {
        self.platform.register(&self.block, self.id, waker, Some(at));
    }

    /// [`Platform::time_asleep`], for a bridge.
    #[doc(hidden)]
    pub fn time_asleep(&self) -> u64 {
        self.platform.time_asleep()
    }

    /// Its block, for a bridge.
    #[doc(hidden)]
    pub fn block(&self) -> &P::Block {
        &self.block
    }

    pub(crate) fn after(&self, time: Duration) -> u64 {
        self.platform.now().saturating_add(time.as_micros().try_into().unwrap_or(u64::MAX))
    }
}

impl<P: Blocking> Handle<P> {
    /// Blocks until the publishers or the demand change, or fails with [`Error::Timeout`].
    pub fn state_change(&mut self, timeout: Duration) -> Result<State, Error> {
        let limit = self.after(timeout);
        block_on_step(self, Some(limit), Self::look_for_change).ok_or(Error::Timeout)
    }
}

impl<P: Platform> Seated for Handle<P> {
    type Platform = P;

    fn handle(&self) -> &Handle<P> {
        self
    }
}

impl<P: Platform> Drop for Handle<P> {
    fn drop(&mut self) {
        self.leave();
    }
}

impl<P: Platform> core::fmt::Debug for Handle<P> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
        write!(formatter, "Handle({}, {})", self.topic(), self.instance())
    }
}

/// Gives a handle the methods of the one inside it.
macro_rules! extends {
    ($outer:ident $(<$message:ident>)?, $field:ident: $inner:ident) => {
        impl<P: Platform $(, $message)?> core::ops::Deref for $outer<P $(, $message)?> {
            type Target = $inner<P>;

            #[inline]
            fn deref(&self) -> &$inner<P> {
                &self.$field
            }
        }

        impl<P: Platform $(, $message)?> core::ops::DerefMut for $outer<P $(, $message)?> {
            #[inline]
            fn deref_mut(&mut self) -> &mut $inner<P> {
                &mut self.$field
            }
        }

        impl<P: Platform $(, $message)?> crate::wake::Seated for $outer<P $(, $message)?> {
            type Platform = P;

            #[inline]
            fn handle(&self) -> &crate::Handle<P> {
                self
            }
        }

        impl<P: Platform $(, $message)?> core::fmt::Debug for $outer<P $(, $message)?> {
            fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
                write!(formatter, "{}({}, {})", stringify!($outer), self.topic(), self.instance())
            }
        }

        impl<P: Platform $(, $message)?> Unpin for $outer<P $(, $message)?> {}
    };
}
pub(crate) use extends;
