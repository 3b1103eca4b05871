//! The far side: real handles that obey orders, which can come through a pipe.

use super::{Count, Task, drain};
use orbus_core::platform::Platform;
use orbus_core::{
    Bus, Definition, Demand, Error, Message, Publication, Publisher, RawPublisher, Refusal, Retention, Subscriber,
    Ticket, Topic,
};
use serde::{Deserialize, Serialize};
use std::task::Poll;
use std::time::Duration;

/// A [`Definition`] that owns its parts.
#[derive(Serialize, Deserialize)]
pub struct Spec {
    name: String,
    node: Option<String>,
    instance: u8,
    schema: Vec<u8>,
    queue: u32,
    depth: u32,
    expiry: u32,
    retention: u8,
}

impl From<Definition<'_>> for Spec {
    fn from(Definition { name, node, instance, schema, settings }: Definition) -> Self {
        Self {
            name: name.into(),
            node: node.map(String::from),
            instance,
            schema: schema.into(),
            queue: settings.queue,
            depth: settings.depth,
            expiry: settings.expiry,
            retention: settings.retention as u8,
        }
    }
}

impl Spec {
    fn topic(&self) -> Topic<'_, Count> {
        let topic = Topic::new(&self.name).instance(self.instance).queue(self.queue).depth(self.depth);
        let topic = topic.expires(Duration::from_micros(self.expiry.into()));
        let topic = self.node.as_ref().map_or(topic, |node| topic.on(node));
        match self.retention {
            kind if kind == Retention::Always as u8 => topic.retained(),
            kind if kind == Retention::WhilePublished as u8 => topic.retained_while_published(),
            _ => topic,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Demand")]
struct DemandFields {
    subscribers: u32,
    interval: Option<u32>,
    latency: u32,
    every_sample: bool,
    wakeup: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub publishers: u32,
    #[serde(with = "DemandFields")]
    pub demand: Demand,
}

#[derive(Serialize, Deserialize)]
pub enum How {
    Shared,
    WithInitial(u32),
    Owned,
    Next,
    Raw,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Now,
    NodeName,
    Advertise(Spec, How),
    Publisher(usize, Deed),
    Unadvertise(usize),
    Subscribe(Spec, Duration),
    Drain(usize),
    Unsubscribe(usize),
}

#[derive(Serialize, Deserialize)]
pub enum Deed {
    Publish(Vec<u8>),
    CountMissed(u32),
    State,
    PollStateChange,
    IsWoken,
    AcceptRequests,
    PollRequest,
    Reply(Result<Vec<u8>, u32>),
}

/// An encoded value, or the text of an error.
pub type Answer = Result<Vec<u8>, String>;

enum Either<P: Platform> {
    Typed(Publisher<P, Count>),
    Raw(RawPublisher<P>),
}

struct Actor<P: Platform> {
    publisher: Either<P>,
    task: Task,
    ticket: Option<Ticket>,
}

pub struct Stage<P: Platform> {
    bus: Bus<P>,
    actors: Vec<Option<Actor<P>>>,
    subscribers: Vec<Option<Subscriber<P, Count>>>,
}

fn encode(value: impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(&value).unwrap()
}

fn ready<T>(poll: Poll<T>) -> Option<T> {
    if let Poll::Ready(value) = poll { Some(value) } else { None }
}

impl<P: Platform> Either<P> {
    fn publication(&mut self) -> &mut Publication<P> {
        match self {
            Self::Typed(publisher) => publisher,
            Self::Raw(publisher) => publisher,
        }
    }

    fn publish(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match self {
            Self::Raw(publisher) => publisher.publish(bytes),
            Self::Typed(publisher) => {
                let samples = bytes.chunks(Count::ZEROED.len()).map(|bytes| Count::from_bytes(bytes).unwrap());
                match &samples.collect::<Vec<_>>()[..] {
                    [sample] => publisher.publish(sample),
                    samples => publisher.publish_batch(samples),
                }
            }
        }
    }
}

impl<P: Platform> Actor<P> {
    fn perform(&mut self, deed: Deed) -> Result<Vec<u8>, Error> {
        let figures = |state: orbus_core::State| Figures { publishers: state.publishers, demand: state.demand };
        let publication = self.publisher.publication();
        match deed {
            Deed::State => return Ok(encode(figures(publication.state()))),
            Deed::IsWoken => return Ok(encode(self.task.is_woken())),
            Deed::PollStateChange => {
                return Ok(encode(ready(publication.poll_state_change(&mut self.task.context())).map(figures)));
            }
            Deed::PollRequest => {
                let taken = ready(publication.poll_next_request(&mut self.task.context())).transpose()?;
                return Ok(encode(taken.map(|(ticket, request)| {
                    self.ticket = Some(ticket);
                    (request.kind.code(), request.payload.to_vec())
                })));
            }
            Deed::Publish(bytes) => self.publisher.publish(&bytes)?,
            Deed::CountMissed(count) => publication.count_missed(count),
            Deed::AcceptRequests => publication.accept_requests()?,
            Deed::Reply(reply) => {
                let reply = reply.as_deref().map_err(|code| Refusal::from_code(*code).unwrap());
                publication.reply(self.ticket.unwrap(), reply)?;
            }
        }
        Ok(Vec::new())
    }
}

impl<P: Platform> Stage<P> {
    pub fn new(bus: Bus<P>) -> Self {
        Self { bus, actors: Vec::new(), subscribers: Vec::new() }
    }

    pub fn obey(&mut self, order: Order) -> Answer {
        self.perform(order).map_err(|error| error.to_string())
    }

    fn advertise(&self, spec: &Spec, how: How) -> Result<Either<P>, Error> {
        let (bus, topic) = (&self.bus, spec.topic());
        Ok(match how {
            How::Shared => Either::Typed(bus.advertise(topic)?),
            How::WithInitial(value) => {
                Either::Typed(bus.advertise(topic)?.with_initial(&Count { timestamp: bus.now(), value })?)
            }
            How::Owned => Either::Typed(bus.advertise_owned(topic)?),
            How::Next => Either::Typed(bus.advertise_next(topic)?),
            How::Raw => Either::Raw(bus.advertise_raw(Definition { schema: &spec.schema, ..topic.definition() })?),
        })
    }

    fn perform(&mut self, order: Order) -> Result<Vec<u8>, Error> {
        Ok(match order {
            Order::Now => encode(self.bus.now()),
            Order::NodeName => encode(self.bus.node_name()?.as_str()),
            Order::Advertise(spec, how) => {
                let mut publisher = self.advertise(&spec, how)?;
                let instance = publisher.publication().instance();
                self.actors.push(Some(Actor { publisher, task: Task::new(), ticket: None }));
                encode((self.actors.len() - 1, instance))
            }
            Order::Publisher(id, deed) => self.actors[id].as_mut().unwrap().perform(deed)?,
            Order::Unadvertise(id) => encode(self.actors[id].take().is_some()),
            Order::Subscribe(spec, interval) => {
                let mut subscriber = self.bus.subscribe(spec.topic())?;
                subscriber.set_interval(interval)?;
                self.subscribers.push(Some(subscriber));
                encode(self.subscribers.len() - 1)
            }
            Order::Drain(id) => {
                let subscriber = self.subscribers[id].as_mut().unwrap();
                encode((drain(subscriber), subscriber.missed()))
            }
            Order::Unsubscribe(id) => encode(self.subscribers[id].take().is_some()),
        })
    }
}
