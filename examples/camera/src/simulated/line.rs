//! A wire between the board and the camera.

use embedded_hal::digital::{ErrorType, OutputPin};
use embedded_hal_async::digital::Wait;
use orbus_sim::VirtualClock;
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

struct Shared {
    is_high: Cell<bool>,
    edges: RefCell<Vec<(u64, bool)>>,
    reader: Cell<Option<Waker>>,
}

/// A digital line with one reader. Clones are the same line.
#[derive(Clone)]
pub struct Line(Rc<Shared>, &'static VirtualClock);

impl Line {
    /// A line that rests at this level.
    pub fn new(clock: &'static VirtualClock, is_high: bool) -> Self {
        Self(Rc::new(Shared { is_high: is_high.into(), edges: RefCell::default(), reader: None.into() }), clock)
    }

    /// Drives it.
    pub fn set(&self, is_high: bool) {
        if self.0.is_high.replace(is_high) != is_high {
            self.0.edges.borrow_mut().push((self.1.true_time(), is_high));
            self.0.reader.take().into_iter().for_each(Waker::wake);
        }
    }

    /// The true time and the new level of each change since this was last asked.
    pub fn take_edges(&self) -> Vec<(u64, bool)> {
        self.0.edges.take()
    }

    async fn level(&self, is_high: bool) -> Result<(), Infallible> {
        poll_fn(|task| {
            self.0.reader.set(Some(task.waker().clone()));
            if self.0.is_high.get() == is_high { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }
}

impl ErrorType for Line {
    type Error = Infallible;
}

impl OutputPin for Line {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.set(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.set(true);
        Ok(())
    }
}

impl Wait for Line {
    async fn wait_for_high(&mut self) -> Result<(), Infallible> {
        self.level(true).await
    }

    async fn wait_for_low(&mut self) -> Result<(), Infallible> {
        self.level(false).await
    }

    async fn wait_for_rising_edge(&mut self) -> Result<(), Infallible> {
        self.level(false).await.and(self.level(true).await)
    }

    async fn wait_for_falling_edge(&mut self) -> Result<(), Infallible> {
        self.level(true).await.and(self.level(false).await)
    }

    async fn wait_for_any_edge(&mut self) -> Result<(), Infallible> {
        self.level(!self.0.is_high.get()).await
    }
}
