//! One topic from a chain's first bus to its last.

use crate::chain::Chain;
use crate::process::{PATIENCE, Usage, await_that};
use crate::samples::{Noise, Sample};
use anyhow::Result;
use orbus_host::{Publisher, Subscriber, Topic};
use std::time::{Duration, Instant};

/// Long enough for every process to be asleep again.
const PAUSE: Duration = Duration::from_millis(1);

pub struct Stream<'a, T> {
    chain: &'a Chain,
    publisher: Publisher<T>,
    subscribers: Vec<Subscriber<T>>,
    /// More than a batch holds, so that no batch repeats itself.
    samples: Vec<T>,
    published: u64,
    received: u64,
}

pub struct Flow {
    /// Samples a second that reached every subscriber.
    pub rate: f64,
    pub missed: u64,
    /// The processor time of all bridges for each sample, in microseconds.
    pub cost: f64,
}

pub struct Latency {
    /// From a publish until the last subscriber has it, in microseconds.
    pub median: f64,
    /// As [`Flow::cost`].
    pub cost: f64,
}

impl<'a, T: Sample> Stream<'a, T> {
    pub fn new(chain: &'a Chain, subscribers: u32) -> Result<Self> {
        Self::with_prefix(chain, subscribers, "")
    }

    /// For a chain whose last bus has the topic under this prefix.
    pub fn with_prefix(chain: &'a Chain, subscribers: u32, prefix: &str) -> Result<Self> {
        let name = format!("stream{}", size_of::<T>());
        let topic = Topic::new(&name).queue(T::QUEUE);
        let (publisher, mut noise) = (chain.first.advertise(topic)?, Noise::new());
        await_that("earlier demand to end", || Ok(publisher.demand().subscribers == 0))?;
        let far_name = format!("{prefix}{name}");
        let far_topic = Topic::new(&far_name).queue(T::QUEUE);
        let handles = (0..subscribers).map(|_| chain.last.subscribe(far_topic)).collect::<Result<_, _>>()?;
        await_that("the demand to cross", || Ok(publisher.demand().subscribers == subscribers))?;
        let samples = (0..T::QUEUE.min(1024)).map(|_| T::random(&mut noise)).collect();
        Ok(Self { chain, publisher, subscribers: handles, samples, published: 0, received: 0 })
    }

    fn publish(&mut self, count: u64) -> Result<()> {
        for _ in 0..count {
            let place = self.published as usize % self.samples.len();
            self.samples[place].stamp(self.chain.first.now());
            self.publisher.publish(&self.samples[place])?;
            self.published += 1;
        }
        Ok(())
    }

    fn on_their_way(&self) -> u64 {
        self.published - self.received - self.subscribers[0].missed()
    }

    /// Takes what is waiting, and has the other subscribers take as many.
    fn receive(&mut self) -> Result<()> {
        let before = self.received;
        while self.subscribers[0].try_recv()?.is_some() {
            self.received += 1;
        }
        for subscriber in &mut self.subscribers[1..] {
            (before..self.received).try_for_each(|_| subscriber.try_recv().map(drop))?;
        }
        Ok(())
    }

    fn receive_until(&mut self, most_on_their_way: u64) -> Result<()> {
        while self.on_their_way() > most_on_their_way {
            self.subscribers[0].wait(PATIENCE)?;
            self.receive()?;
        }
        Ok(())
    }

    fn flow(&mut self, time: Duration, mut step: impl FnMut(&mut Self, Duration) -> Result<()>) -> Result<Flow> {
        let missed = |this: &Self| this.subscribers.iter().map(|subscriber| subscriber.missed()).sum::<u64>();
        let (usage, received_before, missed_before) = (Usage::of(&self.chain.bridges)?, self.received, missed(self));
        let started = Instant::now();
        while started.elapsed() < time {
            step(self, started.elapsed())?;
        }
        self.receive_until(0)?;
        let received = (self.received - received_before) as f64;
        Ok(Flow {
            rate: received / started.elapsed().as_secs_f64(),
            missed: missed(self) - missed_before,
            cost: usage.since(&self.chain.bridges)?.seconds * 1e6 / received,
        })
    }

    /// Publishes as fast as it can without being more than the queue ahead of the subscribers.
    pub fn flat_out(&mut self, time: Duration) -> Result<Flow> {
        let quarter = u64::from(T::QUEUE / 4);
        self.flow(time, |this, _| this.publish(quarter).and_then(|()| this.receive_until(3 * quarter)))
    }

    /// Publishes at a rate, whatever becomes of the samples.
    pub fn paced(&mut self, hertz: f64, time: Duration) -> Result<Flow> {
        let before = self.published;
        self.flow(time, |this, elapsed| {
            this.publish(before + (elapsed.as_secs_f64() * hertz) as u64 - this.published)?;
            std::thread::sleep(PAUSE / 4);
            this.receive()
        })
    }

    /// Sends one sample at a time.
    pub fn latency(&mut self, time: Duration) -> Result<Latency> {
        let mut times = Vec::new();
        let Flow { cost, .. } = self.flow(time, |this, _| {
            std::thread::sleep(PAUSE);
            let started = Instant::now();
            this.publish(1)?;
            this.receive_until(0)?;
            times.push(started.elapsed());
            Ok(())
        })?;
        times.sort();
        Ok(Latency { median: times[times.len() / 2].as_secs_f64() * 1e6, cost })
    }
}
