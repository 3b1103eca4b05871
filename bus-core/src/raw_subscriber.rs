//! The handle that receives samples as bytes.

use crate::Error;
use crate::handle::{Handle, extends};
use crate::platform::{Block, Blocking, Platform};
use crate::subscription::Subscription;
use crate::wake::{Step, block_on_step, poll_step};
use core::future::poll_fn;
use core::time::Duration;

/// Where a [`RawSubscriber`] puts a sample: a slice that is long enough, or a `Vec`.
pub trait SampleBuffer {
    /// Room for `size` bytes, or how many there is room for.
    fn room(&mut self, size: usize) -> Result<&mut [u8], usize>;
}

impl SampleBuffer for [u8] {
    fn room(&mut self, size: usize) -> Result<&mut [u8], usize> {
        let len = self.len();
        self.get_mut(..size).ok_or(len)
    }
}

#[cfg(feature = "alloc")]
impl SampleBuffer for alloc::vec::Vec<u8> {
    fn room(&mut self, size: usize) -> Result<&mut [u8], usize> {
        self.resize(size, 0);
        Ok(self)
    }
}

/// Receives samples of whatever type a topic has, as bytes that its [`schema`](Handle::schema) describes.
///
/// It follows the topic to a new definition, so read the schema after each receive.
pub struct RawSubscriber<P: Platform> {
    subscription: Subscription<P>,
}
extends!(RawSubscriber, subscription: Subscription);

impl<P: Platform> RawSubscriber<P> {
    pub(crate) fn new(handle: Handle<P>) -> Self {
        Self { subscription: Subscription::new(handle, None, |_| true) }
    }

    /// Room for a sample of the type that the topic has now.
    fn room<'a>(&mut self, buffer: &'a mut (impl SampleBuffer + ?Sized)) -> Result<&'a mut [u8], Error> {
        self.subscription.keep_current()?;
        let expected = self.block.shape().size;
        buffer.room(expected).map_err(|found| Error::WrongSize { topic: self.topic().into(), expected, found })
    }

    /// Copies the next sample, if one is waiting, and returns its size.
    pub fn try_recv(&mut self, buffer: &mut (impl SampleBuffer + ?Sized)) -> Result<Option<usize>, Error> {
        let bytes = self.room(buffer)?;
        Ok(self.subscription.read(bytes)?.then_some(bytes.len()))
    }

    /// Copies waiting samples end to end, as many as fit, and returns how many bytes they take. It is the quick way
    /// to make a batch, and stops at a loss, a change of the topic, or a sample that needs the clock to be judged.
    ///
    /// Only [`RawSubscriber::try_recv`] gets past those, and tells that nothing is waiting.
    #[doc(hidden)]
    pub fn try_recv_run(&mut self, bytes: &mut [u8]) -> usize {
        let size = self.block.shape().size.max(1);
        let copied = bytes.chunks_exact_mut(size).map(|bytes| self.subscription.read_plain(bytes, |_| true));
        size * copied.take_while(|copied| *copied == Some(true)).count()
    }

    /// Copies what [`Subscriber::latest`](crate::Subscriber::latest) would give, and returns its size.
    pub fn latest(&mut self, buffer: &mut (impl SampleBuffer + ?Sized)) -> Result<Option<usize>, Error> {
        let bytes = self.room(buffer)?;
        Ok(self.subscription.read_latest(bytes)?.then_some(bytes.len()))
    }

    fn look(&mut self, buffer: &mut (impl SampleBuffer + ?Sized)) -> Step<Result<usize, Error>> {
        let read = self.try_recv(buffer);
        self.subscription.step(read)
    }

    /// Waits for the next sample, under any executor, and returns its size. It is safe to cancel.
    pub async fn recv_async(&mut self, buffer: &mut (impl SampleBuffer + ?Sized)) -> Result<usize, Error> {
        poll_fn(|context| poll_step(self, context.waker(), |this| this.look(buffer))).await
    }
}

impl<P: Blocking> RawSubscriber<P> {
    /// Blocks until the next sample, and returns its size.
    pub fn recv(&mut self, buffer: &mut (impl SampleBuffer + ?Sized)) -> Result<usize, Error> {
        self.recv_timeout(buffer, Duration::MAX)
    }

    /// Blocks until the next sample and returns its size, or fails with [`Error::Timeout`].
    pub fn recv_timeout(
        &mut self,
        buffer: &mut (impl SampleBuffer + ?Sized),
        timeout: Duration,
    ) -> Result<usize, Error> {
        let limit = self.after(timeout);
        block_on_step(self, Some(limit), |this| this.look(buffer)).unwrap_or(Err(Error::Timeout))
    }
}
