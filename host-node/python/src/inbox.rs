//! A subscriber that reads one sample ahead, so that a loss is told before the sample that follows it.

use crate::layout::Layout;
use crate::loss::{Losses, OnLoss, Report};
use crate::sample::Sample;
use orbus_core::platform::{Block, Platform};
use orbus_host::{Bus, Error, Field, Linux, RawSubscriber};
use pyo3::prelude::*;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

/// A batch starts with this much room, and doubles it.
const FIRST_ROOM: usize = 1024;

/// What has been read, and not yet given to the user.
enum Ahead {
    Nothing,
    Sample,
    /// It came in the middle of a batch.
    Error(Box<Error>),
}

/// Samples of one type, end to end.
pub struct Batch {
    pub layout: Arc<Layout>,
    pub bytes: Vec<u8>,
}

pub struct Inbox {
    pub subscriber: RawSubscriber,
    /// For its clock.
    bus: Bus,
    ahead: Ahead,
    bytes: Vec<u8>,
    /// The type of the last sample read.
    layout: Arc<Layout>,
    /// Where that came from. While this is kept, no other block's schema can have the same address.
    block: <Linux as Platform>::Block,
    losses: Losses,
    /// Samples that were read ahead, and then expired or were passed over by `latest`.
    passed_over: u64,
    /// Gets [`Inbox::missed`] when it ends.
    pub missed_in_all: Arc<OnceLock<u64>>,
}

impl Inbox {
    pub fn new(py: Python, bus: Bus, subscriber: RawSubscriber, on_loss: OnLoss) -> Self {
        let (layout, block) = (Layout::of(py, subscriber.schema()), subscriber.block().clone());
        let (losses, missed_in_all) = (Losses::new(on_loss), Arc::default());
        Self {
            subscriber,
            bus,
            ahead: Ahead::Nothing,
            bytes: Vec::new(),
            layout,
            block,
            losses,
            passed_over: 0,
            missed_in_all,
        }
    }

    pub fn missed(&self) -> u64 {
        self.subscriber.missed() + self.passed_over
    }

    #[inline]
    fn has_moved(&self) -> bool {
        !std::ptr::eq(self.subscriber.schema().as_bytes(), self.block.schema().as_bytes())
    }

    #[inline]
    fn follow_type(&mut self, py: Python) {
        if self.has_moved() {
            (self.layout, self.block) = (Layout::of(py, self.subscriber.schema()), self.subscriber.block().clone());
        }
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.bytes.is_empty() {
            self.bytes = self.layout.room();
        }
    }

    #[inline]
    fn read_ahead(&mut self, py: Python) -> Result<(), Error> {
        self.make_room();
        if self.subscriber.try_recv(&mut self.bytes)?.is_some() {
            self.ahead = Ahead::Sample;
            self.follow_type(py);
        }
        Ok(())
    }

    /// The user may come back for the sample that was read ahead at any time.
    #[cold]
    fn keep_if_fresh(&mut self, py: Python) -> Result<(), Error> {
        let expiry = u64::from(self.subscriber.settings().expiry);
        if expiry == 0 || self.bus.now().saturating_sub(u64::decode(&self.bytes)) <= expiry {
            self.ahead = Ahead::Sample;
            return Ok(());
        }
        self.passed_over += 1;
        self.read_ahead(py)
    }

    /// Says whether there is a sample to take, unless a `loss` must be told first.
    ///
    /// As a part of the result, that would be copied with every sample, at a seventh of a receive's time.
    #[inline(always)]
    pub fn look(&mut self, py: Python, loss: &mut Option<Report>) -> Result<bool, Error> {
        match std::mem::replace(&mut self.ahead, Ahead::Nothing) {
            Ahead::Error(error) => return Err(*error),
            Ahead::Nothing => self.read_ahead(py)?,
            Ahead::Sample => self.keep_if_fresh(py)?,
        }
        *loss = self.losses.due(self.missed());
        Ok(loss.is_none() && matches!(self.ahead, Ahead::Sample))
    }

    /// The sample that [`Inbox::look`] has found.
    #[inline]
    pub fn take(&mut self) -> Sample {
        self.ahead = Ahead::Nothing;
        Sample { layout: self.layout.clone(), bytes: std::mem::take(&mut self.bytes) }
    }

    /// That sample and those that follow it with no loss and no change of type, up to `limit`.
    pub fn take_many(&mut self, py: Python, limit: usize) -> Batch {
        let (layout, missed, size) = (self.layout.clone(), self.subscriber.missed(), self.bytes.len());
        let (mut batch, mut filled, most) = (Vec::new(), 0, limit.saturating_mul(size));
        while matches!(self.ahead, Ahead::Sample) && self.subscriber.missed() == missed {
            if !Arc::ptr_eq(&self.layout, &layout) {
                break;
            } else if filled + size > batch.len() {
                batch.resize((2 * filled + size.max(FIRST_ROOM)).min(most), 0);
            }
            batch[filled..][..size].copy_from_slice(&self.bytes);
            (self.ahead, filled) = (Ahead::Nothing, filled + size);
            if !self.has_moved() {
                filled += self.subscriber.try_recv_run(&mut batch[filled..]);
            }
            if filled < most {
                self.read_ahead(py).unwrap_or_else(|error| self.ahead = Ahead::Error(error.into()));
            }
        }
        batch.truncate(filled);
        // A program may keep many short batches.
        batch.shrink_to(2 * filled);
        Batch { layout, bytes: batch }
    }

    pub fn latest(&mut self, py: Python) -> Result<Option<Sample>, Error> {
        let before = self.missed();
        match std::mem::replace(&mut self.ahead, Ahead::Nothing) {
            Ahead::Error(error) => return Err(*error),
            Ahead::Sample => self.passed_over += u64::from(self.subscriber.check()),
            Ahead::Nothing => {}
        }
        self.make_room();
        let found = self.subscriber.latest(&mut self.bytes);
        self.losses.excuse(self.missed() - before);
        self.follow_type(py);
        Ok(found?.map(|_| self.take()))
    }

    pub fn poll_ready(&mut self, context: &mut Context) -> Poll<()> {
        let is_ready = !matches!(self.ahead, Ahead::Nothing) || self.subscriber.poll_ready(context).is_ready();
        // Samples that have all expired leave a loss, and nothing to take.
        if is_ready || self.losses.is_due(self.missed()) { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        let _ = self.missed_in_all.set(self.missed());
        let Some(report) = self.losses.last(self.missed()) else { return };
        Python::try_attach(|py| {
            // A finalizer may run while an exception is on its way, and must leave that as it is.
            let raised = PyErr::take(py);
            report.tell(py, self.subscriber.topic()).unwrap_or_else(|error| error.write_unraisable(py, None));
            raised.into_iter().for_each(|error| error.restore(py));
        });
    }
}
