//! What a sensor driver implements, and what it is given.

use crate::{Definition, DeviceInfo, Message, Payload, Refusal, Request};

/// How a sensor should run, for all subscribers of all its topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The interval that serves everyone, in microseconds. Run at the slowest rate that is at least that fast.
    pub interval: u32,
    /// How long a sample may wait in a FIFO, in microseconds.
    pub latency: u32,
    /// The most samples to let gather, so that the rings hold a batch with room to repair it.
    pub max_batch: u32,
}

/// Where a driver puts its samples. `topic` indexes [`Sensor::TOPICS`].
pub trait Output {
    /// Microseconds of the local clock.
    fn now(&self) -> u64;
    /// Publishes a sample. All that one call of the driver publishes is one burst.
    fn publish<T: Message>(&mut self, topic: usize, sample: &T);
    /// Counts samples that the device has lost.
    fn count_missed(&mut self, topic: usize, count: u32);
    /// States that these fields are `count as f32 * step + offset`, so that links can send the counts.
    fn set_scale(&mut self, topic: usize, fields: &[&str], step: f32, offset: f32);
}

/// A device with up to four topics. [`run_sensor`](crate::run_sensor) drives it.
#[allow(async_fn_in_trait, reason = "firmware runs a sensor on one executor, so its futures need not be Send")]
pub trait Sensor {
    /// What can go wrong with the device.
    type Error;
    /// What it publishes. Each gets the next free instance.
    const TOPICS: &'static [Definition<'static>];
    /// The longest interval that serves a subscriber which has set none, in microseconds.
    const DEFAULT_INTERVAL: u32;

    /// Powers it up, or changes the plan while it runs.
    async fn start(&mut self, plan: Plan, out: &mut impl Output) -> Result<(), Self::Error>;
    /// Powers it down. This is also called first of all, and after an error.
    async fn stop(&mut self) -> Result<(), Self::Error>;
    /// Publishes all samples that are waiting. A flush calls it without waiting first.
    async fn read(&mut self, out: &mut impl Output) -> Result<(), Self::Error>;
    /// Describes the device behind a topic. No plan's interval is shorter than the first topic's `min_delay`.
    fn info(&self, topic: usize) -> DeviceInfo;

    /// Waits until there are samples to read. It must be safe to cancel.
    ///
    /// `due` ends `min_delay` after the start and then once each interval, which suits a device without an interrupt.
    async fn wait(&mut self, due: impl Future<Output = ()>) -> Result<(), Self::Error> {
        due.await;
        Ok(())
    }

    /// Answers a request other than info and flush, whether or not the sensor is running.
    async fn request(&mut self, _topic: usize, _request: &Request, _out: &mut impl Output) -> Result<Payload, Refusal> {
        Err(Refusal::Unsupported)
    }
}
