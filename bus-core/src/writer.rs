//! Appends samples to a ring.

use crate::block::Via;
use crate::handle::Handle;
use crate::message::Field;
use crate::platform::{Block, Platform, ring};
use crate::retained::{Entry, Record, Stamp, keep, stored};
use crate::ring::{LONG, Meta, START, low};
use crate::sync::{AtomicWord, Ordering, Word, store_bytes};
use crate::wake::wake_readers;
use crate::{Error, Retention};

/// A sample's bytes, with the timestamp apart so that it can be filled in.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub time: u64,
    rest: &'a [u8],
}

impl<'a> Sample<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { time: u64::decode(bytes), rest: bytes.get(8..).unwrap_or_default() }
    }

    #[inline]
    pub fn store<B: Block>(self, data: &[AtomicWord]) {
        if let Some((time, rest)) = data.split_first_chunk::<LONG>() {
            store_bytes(time, &self.time.to_le_bytes());
            B::store_bytes(rest, self.rest);
        }
    }
}

/// Hold the writer lock, under which a retired block's samples are copied.
#[inline]
fn unless_retired(block: &impl Block, write: impl FnOnce()) -> bool {
    let is_current = block.header().retired.load(Ordering::Relaxed) == 0;
    if is_current {
        write();
    }
    is_current
}

/// The state that a publisher carries from one sample to the next.
#[derive(Default)]
pub struct Writer {
    /// Samples that were lost since the last one written.
    pub lost: u32,
    /// Whether the topic expires or is retained, which both need the clock.
    needs_clock: bool,
    expires: bool,
    node: u32,
    /// Whether a time since the last wake-up failed to advance.
    stalled: bool,
    time: u32,
}

impl Writer {
    pub fn adopt_settings<P: Platform>(&mut self, handle: &Handle<P>) -> Result<(), Error> {
        let settings = handle.block.header().settings();
        self.expires = settings.expiry != 0;
        self.needs_clock = self.expires || settings.retention != Retention::None;
        self.node = handle.platform.node()?.id;
        Ok(())
    }

    /// Only the holder of the writer lock may call this. `then` runs before the head passes the sample.
    #[inline]
    pub fn append<B: Block>(&mut self, block: &B, sample: Sample, via: Via, same_burst: bool, then: impl FnOnce(Word)) {
        let writing = &block.header().writing;
        let published = writing.published.load(Ordering::Relaxed);
        let lost = writing.lost.get().wrapping_add(core::mem::take(&mut self.lost));
        let burst = writing.burst.get().wrapping_add((!same_burst).into());
        writing.lost.set(lost);
        writing.burst.set(burst);
        self.time = sample.time as u32;
        self.stalled |= self.time.wrapping_sub(writing.last_time.get()) as i32 <= 0;
        writing.last_time.set(self.time);
        let sequence = published.wrapping_add(START);
        ring(block).write(sequence, Meta { lost, burst, via }, |data| sample.store::<B>(data));
        then(sequence);
        writing.published.store(published.wrapping_add(1), Ordering::Release);
    }

    /// False if the block is being replaced, so that the sample belongs in the next one.
    #[inline]
    pub fn publish<P: Platform>(
        &mut self,
        handle: &Handle<P>,
        sample: Sample,
        same_burst: bool,
    ) -> Result<bool, Error> {
        if self.needs_clock {
            return self.publish_timed(handle, sample, same_burst);
        }
        handle.locked(|| {
            unless_retired(&handle.block, || self.append(&handle.block, sample, handle.via, same_burst, |_| {}))
        })
    }

    #[inline(never)]
    fn publish_timed<P: Platform>(
        &mut self,
        handle: &Handle<P>,
        mut sample: Sample,
        same_burst: bool,
    ) -> Result<bool, Error> {
        let (block, now, node) = (&handle.block, handle.platform.now(), self.node);
        if self.expires && sample.time == 0 {
            sample.time = now;
        }
        let at = if block.shape().retains { now.wrapping_add(handle.platform.time_asleep()) } else { now };
        let append = || {
            self.append(block, sample, handle.via, same_burst, |sequence| {
                if block.shape().retains {
                    let last = stored(block).map(|last| last.record);
                    let stamp = Stamp::succeeding(last.map(|last| last.stamp), node, at);
                    let record = Record::new(stamp, (Entry::Live, low(sequence)), handle.seat().epoch.get(), last);
                    keep(block, record, handle.via, |data| sample.store::<P::Block>(data));
                }
            });
        };
        handle.locked(|| unless_retired(block, append))
    }

    /// Wakes the subscribers that the samples since the last call are due for.
    #[inline]
    pub fn wake<P: Platform>(&mut self, handle: &Handle<P>) {
        wake_readers(&handle.platform, &handle.block, (!core::mem::take(&mut self.stalled)).then_some(self.time));
    }
}
