//! Runs a sensor for as long as someone subscribes.

use super::{Output, Plan, Sensor};
use crate::{
    Bus, Clock, Demand, Error, Message, Payload, RawPublisher, Refusal, Request, RequestKind, Ticket, sleep_until,
};
use core::convert::Infallible;
use core::future::poll_fn;
use core::task::{Context, Poll};
use embassy_futures::select::{Either, select};

const MAX_TOPICS: usize = 4;
/// How long to wait after each of the failures in a row that are forgiven, in microseconds.
const RETRY_AFTER: [u64; 4] = [1_000, 10_000, 100_000, 500_000];

/// Why [`run_sensor`] has ended. Its topics then have no publisher, which subscribers can see.
#[derive(Debug, thiserror::Error)]
pub enum SensorError<E> {
    /// A topic could not be advertised or published.
    #[error(transparent)]
    Bus(#[from] Error),
    /// The device failed five times in a row. This is the last failure.
    #[error("the sensor keeps failing: {0}")]
    Device(E),
}

struct Topics {
    bus: Bus,
    publishers: heapless::Vec<RawPublisher, MAX_TOPICS>,
    in_burst: [bool; MAX_TOPICS],
    /// The first mistake of the driver, such as a sample of the wrong type.
    failure: Result<(), Error>,
}

impl Output for Topics {
    fn now(&self) -> u64 {
        self.bus.now()
    }

    fn publish<T: Message>(&mut self, topic: usize, sample: &T) {
        let Some((publisher, in_burst)) = self.publishers.get_mut(topic).zip(self.in_burst.get_mut(topic)) else {
            return;
        };
        let publish =
            if core::mem::replace(in_burst, true) { RawPublisher::extend_burst } else { RawPublisher::publish };
        if let Err(error) = publish(publisher, sample.to_bytes().as_ref()) {
            self.failure = Err(error);
        }
    }

    fn count_missed(&mut self, topic: usize, count: u32) {
        if let Some(publisher) = self.publishers.get_mut(topic) {
            publisher.count_missed(count);
        }
    }

    fn set_scale(&mut self, topic: usize, fields: &[&str], step: f32, offset: f32) {
        if let Some(Err(error)) = self.publishers.get_mut(topic).map(|topic| topic.set_scale(fields, step, offset)) {
            self.failure = Err(error);
        }
    }
}

pub(super) enum Event {
    Demand,
    Request(usize, Ticket, Request),
}

impl Topics {
    fn plan(&self, default_interval: u32, shortest_interval: u32) -> Option<Plan> {
        let demand = self.publishers.iter().map(|publisher| publisher.demand()).fold(Demand::default(), Demand::merge);
        let max_batch = (self.publishers.iter().map(|publisher| publisher.depth()).min()? / 4).max(1);
        let interval = match demand.interval {
            Some(interval) if demand.every_sample => interval.min(default_interval),
            interval => interval.unwrap_or(default_interval),
        };
        let plan = Plan { interval: interval.max(shortest_interval), latency: demand.latency, max_batch };
        (demand.subscribers > 0).then_some(plan)
    }

    fn poll_event(&mut self, context: &mut Context) -> Poll<Event> {
        for (topic, publisher) in self.publishers.iter_mut().enumerate() {
            if publisher.poll_state_change(context).is_ready() {
                return Poll::Ready(Event::Demand);
            }
            if let Poll::Ready(Ok((ticket, request))) = publisher.poll_next_request(context) {
                return Poll::Ready(Event::Request(topic, ticket, request));
            }
        }
        Poll::Pending
    }
}

pub(super) type Next<E> = Either<Event, Result<(), E>>;

pub(super) struct Runner<'a, S> {
    sensor: &'a mut S,
    topics: Topics,
    clock: &'a dyn Clock,
    pub running: Option<Plan>,
    /// When a sensor without an interrupt is next read.
    due: u64,
    failures: usize,
}

impl<'a, S: Sensor> Runner<'a, S> {
    pub fn new(bus: &Bus, sensor: &'a mut S) -> Result<Self, Error> {
        const { assert!(S::TOPICS.len() <= MAX_TOPICS, "a sensor has at most four topics") };
        let clock = bus.platform().clock()?;
        let mut topics =
            Topics { bus: *bus, publishers: heapless::Vec::new(), in_burst: [false; MAX_TOPICS], failure: Ok(()) };
        for definition in S::TOPICS {
            let mut publisher = bus.advertise_raw_next(*definition)?;
            publisher.accept_requests()?;
            let _ = topics.publishers.push(publisher);
        }
        Ok(Self { sensor, topics, clock, running: None, due: 0, failures: 0 })
    }

    async fn follow_demand(&mut self) -> Result<(), S::Error> {
        let shortest_interval = self.sensor.info(0).min_delay.max(1).unsigned_abs();
        let plan = self.topics.plan(S::DEFAULT_INTERVAL, shortest_interval);
        match plan {
            _ if plan == self.running => {}
            Some(plan) => {
                self.sensor.start(plan, &mut self.topics).await?;
                self.due = match self.running {
                    Some(_) => self.due.min(self.clock.now() + u64::from(plan.interval)),
                    None => self.clock.now() + u64::from(shortest_interval),
                };
            }
            None => self.sensor.stop().await?,
        }
        self.running = plan;
        Ok(())
    }

    async fn answer(&mut self, topic: usize, request: &Request) -> Result<Payload, Refusal> {
        match request.kind {
            RequestKind::Info => Ok(self.sensor.info(topic).to_payload()),
            RequestKind::Flush if self.running.is_none() => Ok(Payload::new()),
            RequestKind::Flush => {
                self.sensor.read(&mut self.topics).await.map(|()| Payload::new()).or(Err(Refusal::Failed))
            }
            _ => self.sensor.request(topic, request, &mut self.topics).await,
        }
    }

    /// Keeps the rate without drift. After a hold-up it goes on from now, as missed readings cannot be made up.
    fn advance_due(&mut self) {
        let (now, interval) = (self.clock.now(), self.running.map_or(0, |plan| plan.interval.into()));
        if now >= self.due {
            self.due = if now - self.due < interval { self.due } else { now } + interval;
        }
    }

    /// Waits for an event or for samples. It is safe to cancel.
    pub async fn next(&mut self) -> Next<S::Error> {
        let event = poll_fn(|context| self.topics.poll_event(context));
        match self.running {
            Some(_) => select(event, self.sensor.wait(sleep_until(self.clock, self.due))).await,
            None => Either::First(event.await),
        }
    }

    async fn step(&mut self, next: Next<S::Error>) -> Result<(), S::Error> {
        self.topics.in_burst = [false; MAX_TOPICS];
        match next {
            Either::First(Event::Demand) => self.follow_demand().await?,
            Either::First(Event::Request(topic, ticket, request)) => {
                let reply = self.answer(topic, &request).await;
                if let Some(publisher) = self.topics.publishers.get_mut(topic) {
                    // A payload fits the mailbox, and a critical section cannot be refused.
                    let _ = publisher.reply(ticket, reply.as_deref().map_err(|refusal| *refusal));
                }
            }
            Either::Second(ready) => {
                ready?;
                self.advance_due();
                self.sensor.read(&mut self.topics).await?;
                self.failures = 0;
                // A sensor that always has samples must not keep the link from sending them.
                embassy_futures::yield_now().await;
            }
        }
        Ok(())
    }

    async fn restart(&mut self) -> Result<(), S::Error> {
        self.running = None;
        self.sensor.stop().await?;
        self.follow_demand().await
    }

    /// Does what [`Runner::next`] has given, or starts with `None`. After an error it starts again, while that may help.
    pub async fn serve(&mut self, mut next: Option<Next<S::Error>>) -> Result<(), SensorError<S::Error>> {
        loop {
            let outcome = match next.take() {
                Some(next) => self.step(next).await,
                None => self.restart().await,
            };
            core::mem::replace(&mut self.topics.failure, Ok(()))?;
            let Err(error) = outcome else { return Ok(()) };
            let pause = RETRY_AFTER.get(self.failures).ok_or(SensorError::Device(error))?;
            self.failures += 1;
            sleep_until(self.clock, self.clock.now() + pause).await;
        }
    }
}

/// Advertises a sensor's topics, and runs it while they have subscribers on any node.
///
/// After an error of the device it stops the sensor and starts it again. It ends only if that keeps failing.
pub async fn run_sensor<S: Sensor>(bus: &Bus, sensor: &mut S) -> Result<Infallible, SensorError<S::Error>> {
    let (mut runner, mut next) = (Runner::new(bus, sensor)?, None);
    loop {
        runner.serve(next).await?;
        next = Some(runner.next().await);
    }
}
