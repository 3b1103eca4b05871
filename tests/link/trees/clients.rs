//! The publishers and subscribers of a drawn case, whatever their message.

use super::case::Kind;
use crate::rig::{Label, Labelled, Large, Small, ms, sample};
use orbus_mcu::{Clock, Demand, Message, RawPublisher, Subscriber, Topic};
use orbus_sim::{Node, VirtualClock};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

/// Half a USB adapter's period on each of four links.
const TIME_TOLERANCE: u64 = 32_000;
const LARGE: Topic<Large> = Topic::new("large").queue(2).depth(4);

impl Kind {
    pub fn small_topic(self) -> Topic<'static, Small> {
        match self {
            Kind::Queued => Topic::new("queued").queue(8).depth(32),
            Kind::Latest => Topic::new("latest"),
            Kind::Unrepaired => Topic::new("unrepaired").queue(4).without_repair(),
            Kind::Retained => Topic::new("retained").retained(),
            Kind::RetainedWhilePublished => Topic::new("setpoint").queue(4).retained_while_published(),
            Kind::Large => unreachable!(),
        }
    }
}

pub struct Source {
    pub id: u32,
    pub node: usize,
    pub kind: Kind,
    clock: &'static VirtualClock,
    /// `None` once it has unadvertised or lost its node.
    pub publisher: RefCell<Option<RawPublisher>>,
    pub is_paused: Cell<bool>,
    pub published: Cell<u32>,
    pub published_at: Cell<u64>,
}

impl Source {
    pub fn start(id: u32, (node, runs_on): (usize, &Node), kind: Kind, period_millis: u64) -> Rc<Self> {
        let definition = if kind == Kind::Large { LARGE.definition() } else { kind.small_topic().definition() };
        let (publisher, clock) = (Some(runs_on.bus().advertise_raw(definition).unwrap()).into(), runs_on.clock());
        let (is_paused, published, published_at) = Default::default();
        let source = Rc::new(Self { id, node, kind, clock, publisher, is_paused, published, published_at });
        let this = source.clone();
        runs_on.spawn(async move {
            while this.is_alive() {
                if !this.is_paused.get() {
                    this.publish();
                }
                clock.sleep(ms(period_millis)).await;
            }
        });
        source
    }

    pub fn is_alive(&self) -> bool {
        self.publisher.borrow().is_some()
    }

    pub fn publish(&self) {
        let (mut publisher, number) = (self.publisher.borrow_mut(), self.published.replace(self.published.get() + 1));
        let mut publish = |bytes: &[u8]| publisher.as_mut().unwrap().publish(bytes).unwrap();
        match self.kind {
            Kind::Large => publish(&sample::<Large>(self.clock, self.id, number).to_bytes()),
            _ => publish(&sample::<Small>(self.clock, self.id, number).to_bytes()),
        }
        self.published_at.set(self.clock.true_time());
    }
}

#[derive(Default)]
pub struct Heard {
    pub newest: BTreeMap<u32, u32>,
    /// Received and missed.
    pub told: u64,
    /// When the last sample with a wrong time was published.
    pub mistimed_at: Option<u64>,
}

/// What the checks need of a subscriber of any type.
pub trait Subscription {
    fn publishers(&self) -> u32;
    fn latest_label(&mut self) -> Option<Label>;
}

impl<T: Labelled> Subscription for Subscriber<T> {
    fn publishers(&self) -> u32 {
        self.state().publishers
    }

    fn latest_label(&mut self) -> Option<Label> {
        self.latest().unwrap().map(|sample| sample.parts().1)
    }
}

pub struct Sink {
    pub node: usize,
    pub kind: Kind,
    pub demand: Demand,
    pub heard: Rc<RefCell<Heard>>,
    /// Its task has only a weak reference, so dropping this unsubscribes.
    pub subscriber: Rc<RefCell<dyn Subscription>>,
}

impl Sink {
    pub fn start((node, runs_on): (usize, &Node), kind: Kind, interval_millis: u64, latency_millis: u64) -> Self {
        let interval = Some(interval_millis as u32 * 1000).filter(|interval| *interval > 0);
        let latency = latency_millis as u32 * 1000;
        let demand = Demand { subscribers: 1, interval, latency, every_sample: interval.is_none(), wakeup: true };
        let heard = Rc::default();
        let subscriber: Rc<RefCell<dyn Subscription>> = match kind {
            Kind::Large => listen(runs_on, LARGE, demand, &heard),
            _ => listen(runs_on, kind.small_topic(), demand, &heard),
        };
        Self { node, kind, demand, heard, subscriber }
    }
}

fn listen<T: Labelled>(
    node: &Node,
    topic: Topic<T>,
    demand: Demand,
    heard: &Rc<RefCell<Heard>>,
) -> Rc<RefCell<Subscriber<T>>> {
    let mut subscriber = node.bus().subscribe(topic).unwrap();
    subscriber.set_interval(ms(u64::from(demand.interval.unwrap_or(0)) / 1000)).unwrap();
    subscriber.set_batch_latency(ms(u64::from(demand.latency) / 1000)).unwrap();
    let subscriber = Rc::new(RefCell::new(subscriber));
    let (weak, heard, clock, mut received) = (Rc::downgrade(&subscriber), heard.clone(), node.clock(), 0);
    let name = format!("{} on {}", topic.definition().name, node.name());
    node.spawn(poll_fn(move |context| {
        let Some(subscriber) = weak.upgrade() else { return Poll::Ready(()) };
        let (mut subscriber, mut heard) = (subscriber.borrow_mut(), heard.borrow_mut());
        while let Poll::Ready(sample) = subscriber.poll_recv(context) {
            let sample = sample.unwrap();
            let (timestamp, label) = sample.parts();
            assert_eq!(sample, T::new(timestamp, label), "{name}: a wrong sample");
            let previous = heard.newest.insert(label.source, label.number);
            assert!(previous < Some(label.number), "{name}: {label:?} after {previous:?}, at {} µs", clock.true_time());
            received += 1;
            heard.told = received + subscriber.missed();
            if (timestamp + clock.true_time() - label.true_time).abs_diff(clock.now()) > TIME_TOLERANCE {
                heard.mistimed_at = heard.mistimed_at.max(Some(label.true_time));
            }
        }
        Poll::Pending
    }));
    subscriber
}
