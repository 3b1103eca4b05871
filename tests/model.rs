//! Random sequences of calls on a real bus, checked against a model that keeps every sample in a list.

use orbus_core::platform::Platform;
use orbus_core::{Bus, Demand, Error, Message, Publisher, Retention, Settings, State, Subscriber, Topic};
use orbus_sim::{Board, Simulation};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

#[derive(Message, Clone, Copy, Debug, PartialEq)]
struct Sample {
    timestamp: u64,
    /// Its place in the model's list.
    index: u32,
}

const TOPIC: Topic<Sample> = Topic::new("model");

#[derive(Clone, Copy, Debug)]
enum Claim {
    Shared(u8),
    Owned(u8),
    Next,
}

#[derive(Clone, Debug)]
enum Call {
    Advertise(Claim, Settings),
    Publish { by: Index, samples: u32, lost: u32 },
    Unadvertise(Index),
    Subscribe(u8),
    Subscriber(Index, Deed),
    Unsubscribe(Index),
    Pass(u64),
}

#[derive(Clone, Copy, Debug)]
enum Deed {
    Receive(usize),
    Check,
    Latest,
    Wait,
    WaitForChange,
    Backlog(u32),
    Interval(u32),
    Latency(u32),
    Wakeup(bool),
}

fn calls(expiries: &'static [u32]) -> impl Strategy<Value = Vec<Call>> {
    let instance = || select(&[0u8, 0, 0, 1]);
    let claim = prop_oneof![6 => instance().prop_map(Claim::Shared), 1 => instance().prop_map(Claim::Owned), 1 => Just(Claim::Next)];
    let retention = select(&[Retention::None, Retention::WhilePublished, Retention::Always]);
    let settings = (select(&[1u32, 1, 2, 3, 8, 20]), select(&[0u32, 0, 2, 64, 4096]), retention, select(expiries))
        .prop_map(|(queue, depth, retention, expiry)| Settings { queue, depth, retention, expiry, repair: true });
    let deed = prop_oneof![
        8 => select(&[1, 1, 2, usize::MAX]).prop_map(Deed::Receive),
        2 => Just(Deed::Check),
        2 => Just(Deed::Latest),
        3 => Just(Deed::Wait),
        1 => Just(Deed::WaitForChange),
        1 => (1..12u32).prop_map(Deed::Backlog),
        1 => select(&[0u32, 0, 300, 5000]).prop_map(Deed::Interval),
        1 => select(&[0u32, 10, 20]).prop_map(Deed::Latency),
        1 => any::<bool>().prop_map(Deed::Wakeup),
    ];
    let publish = (any::<Index>(), select(&[1u32, 1, 1, 2, 5, 40]), select(&[0u32, 0, 0, 3]));
    let call = prop_oneof![
        3 => (claim, settings).prop_map(|(claim, settings)| Call::Advertise(claim, settings)),
        12 => publish.prop_map(|(by, samples, lost)| Call::Publish { by, samples, lost }),
        3 => any::<Index>().prop_map(Call::Unadvertise),
        3 => instance().prop_map(Call::Subscribe),
        14 => (any::<Index>(), deed).prop_map(|(who, deed)| Call::Subscriber(who, deed)),
        2 => any::<Index>().prop_map(Call::Unsubscribe),
        2 => select(&[1u64, 400, 1000]).prop_map(Call::Pass),
    ];
    prop::collection::vec(call, 1..150)
}

struct Entry {
    sample: Sample,
    /// Which call published it.
    burst: u32,
    /// How many were published or lost before it.
    before: u64,
}

/// The model of one instance.
struct Instance {
    log: Vec<Entry>,
    /// The first entry that the ring has not overwritten.
    oldest: usize,
    settings: Settings,
    is_owned: bool,
    publishers: Vec<usize>,
    /// Who published the last entry, if that was retained.
    retainer: Option<usize>,
}

impl Instance {
    fn new() -> Self {
        let settings = Settings::DEFAULT;
        Self { log: Vec::new(), oldest: 0, settings, is_owned: false, publishers: Vec::new(), retainer: None }
    }

    fn advertise(&mut self, id: usize, is_owned: bool, mut settings: Settings) {
        let first = self.settings;
        if !self.publishers.is_empty() {
            settings.queue = settings.queue.max(first.queue);
            settings.expiry = [settings.expiry, first.expiry].into_iter().filter(|age| *age > 0).min().unwrap_or(0);
            if first.retention != Retention::None {
                settings.retention = first.retention;
            }
        }
        if (is_owned, settings.retention) != (self.is_owned, first.retention) {
            self.retainer = None;
        }
        (self.is_owned, self.settings) = (is_owned, settings);
        self.publishers.push(id);
    }

    fn retained(&self) -> Option<&Entry> {
        let stays = |id: &usize| self.settings.retention == Retention::Always || self.publishers.contains(id);
        self.retainer.filter(stays).and(self.log.last())
    }

    fn is_fresh(&self, entry: &Entry, now: u64) -> bool {
        self.settings.expiry == 0 || now - entry.sample.timestamp <= self.settings.expiry.into()
    }
}

/// The model of one subscriber.
struct Cursor {
    instance: usize,
    /// The first entry that was published after it subscribed.
    start: usize,
    next: usize,
    /// How many samples are none of its business: those before it began, and those that it has received.
    settled: u64,
    /// The publisher that its retained sample goes with.
    lender: Option<usize>,
    backlog: Option<u32>,
    demand: Demand,
    /// Whether it has had an interval. The model does not say which samples that picks.
    was_thinned: bool,
}

impl Cursor {
    fn new(number: usize, instance: &Instance) -> Self {
        let (start, retained) = (instance.log.len(), instance.retained());
        let is_lent = retained.is_some() && instance.settings.retention == Retention::WhilePublished;
        Self {
            instance: number,
            start,
            next: start - usize::from(retained.is_some()),
            settled: instance.log.last().map_or(0, |last| last.before + u64::from(retained.is_none())),
            lender: instance.retainer.filter(|_| is_lent),
            backlog: None,
            demand: Demand { subscribers: 1, interval: None, latency: 0, every_sample: true, wakeup: true },
            was_thinned: false,
        }
    }

    /// Gives up what it can no longer have, and returns what comes next.
    fn peek<'a>(&mut self, instance: &'a Instance, backlog: Option<u32>, now: u64) -> Option<&'a Entry> {
        if self.lender.take_if(|id| !instance.publishers.contains(id)).is_some() && self.next < self.start {
            (self.next, self.settled) = (self.start, self.settled + 1);
        }
        let (newest, backlog) = (instance.log.last()?, backlog.unwrap_or(instance.settings.queue));
        let is_queued = |entry: &Entry| match backlog {
            1 => entry.sample == newest.sample,
            _ => newest.burst - entry.burst < backlog,
        };
        self.next = self.next.max(instance.oldest);
        let is_gone = |entry: &&Entry| !is_queued(entry) || !instance.is_fresh(entry, now);
        self.next += instance.log[self.next..].iter().take_while(is_gone).count();
        instance.log.get(self.next)
    }

    /// Returns how many it has missed.
    fn take(&mut self, entry: &Entry) -> u64 {
        (self.next, self.settled) = (entry.sample.index as usize + 1, self.settled + 1);
        entry.before + 1 - self.settled
    }
}

#[derive(Default)]
struct Task(AtomicBool);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

/// A real subscriber beside its model.
struct Pair<P: Platform> {
    real: Subscriber<P, Sample>,
    model: Cursor,
    /// The task that the next sample must wake.
    waiting: Option<Arc<Task>>,
}

impl<P: Platform> Pair<P> {
    fn receive(&mut self, got: Option<Sample>, instance: &Instance, now: u64) {
        let model = &mut self.model;
        if !model.was_thinned {
            let expected = model.peek(instance, model.backlog, now);
            assert_eq!(got, expected.map(|entry| entry.sample));
        }
        let Some(got) = got else { return };
        let entry = &instance.log[got.index as usize];
        assert!(got == entry.sample && got.index as usize >= model.next && instance.is_fresh(entry, now));
        let (missed, gone_by) = (self.real.missed(), model.take(entry));
        assert!(missed == gone_by || (model.was_thinned && missed < gone_by), "{missed} missed of {gone_by}");
    }

    fn latest(&mut self, instance: &Instance, now: u64) {
        let (got, model) = (self.real.latest().unwrap(), &mut self.model);
        if model.was_thinned {
            let newest = instance.log.last().filter(|entry| instance.is_fresh(entry, now)).map(|entry| entry.sample);
            let is_owed = instance.settings.retention == Retention::None && instance.log.len() > model.start;
            assert!(got == newest || (got.is_none() && !is_owed && instance.retained().is_none()), "{got:?}");
            return model.next = instance.log.len();
        }
        let unread = model.peek(instance, Some(1), now);
        let again = match instance.settings.retention {
            Retention::None => instance.log[model.start..].last(),
            _ => instance.retained(),
        };
        let again = again.filter(|entry| instance.is_fresh(entry, now));
        assert_eq!(got, unread.or(again).map(|entry| entry.sample));
        if let Some(missed) = unread.map(|entry| model.take(entry)) {
            assert_eq!(self.real.missed(), missed);
        }
    }

    fn perform(&mut self, deed: Deed, instance: &Instance, now: u64) {
        let micros = |time: u32| Duration::from_micros(time.into());
        // Only a wait for a change leaves the wait for a sample standing.
        self.waiting.take_if(|_| !matches!(deed, Deed::WaitForChange));
        let task = self.waiting.clone().unwrap_or_default();
        let waker = Waker::from(task.clone());
        let Self { real, model, .. } = self;
        match deed {
            Deed::Receive(limit) => {
                for _ in 0..limit {
                    let got = self.real.try_recv().unwrap();
                    self.receive(got, instance, now);
                    if got.is_none() {
                        break;
                    }
                }
            }
            Deed::Check => {
                let is_ready = real.check();
                assert!(model.was_thinned || is_ready == model.peek(instance, model.backlog, now).is_some());
            }
            Deed::Latest => self.latest(instance, now),
            Deed::Wait => match real.poll_recv(&mut Context::from_waker(&waker)) {
                Poll::Ready(got) => self.receive(Some(got.unwrap()), instance, now),
                Poll::Pending => {
                    self.waiting = Some(task).filter(|_| model.demand.wakeup && model.demand.every_sample);
                    self.receive(None, instance, now);
                }
            },
            Deed::WaitForChange => while real.poll_state_change(&mut Context::from_waker(&waker)).is_ready() {},
            Deed::Backlog(backlog) => {
                real.set_backlog(backlog).unwrap();
                model.backlog = Some(backlog);
            }
            Deed::Interval(interval) => {
                real.set_interval(micros(interval)).unwrap();
                model.was_thinned |= interval > 0;
                model.demand.interval = Some(interval).filter(|interval| *interval > 0);
                model.demand.every_sample = interval == 0;
            }
            Deed::Latency(latency) => {
                real.set_batch_latency(micros(latency)).unwrap();
                model.demand.latency = latency;
            }
            Deed::Wakeup(wakeup) => {
                real.set_wakeup(wakeup).unwrap();
                model.demand.wakeup = wakeup;
            }
        }
    }
}

struct Machine<P: Platform> {
    bus: Bus<P>,
    instances: Vec<Instance>,
    /// Each with the number of the call that made it.
    publishers: Vec<(usize, Publisher<P, Sample>)>,
    subscribers: Vec<Pair<P>>,
}

impl<P: Platform> Machine<P> {
    fn advertise(&mut self, id: usize, claim: Claim, settings: Settings) {
        let topic = TOPIC.queue(settings.queue).depth(settings.depth);
        let topic = topic.expires(Duration::from_micros(settings.expiry.into()));
        let topic = [topic, topic.retained_while_published(), topic.retained()][settings.retention as usize];
        let free = self.instances.iter().position(|instance| instance.publishers.is_empty()).unwrap() as u8;
        let (real, number) = match claim {
            Claim::Shared(number) => (self.bus.advertise(topic.instance(number)), number),
            Claim::Owned(number) => (self.bus.advertise_owned(topic.instance(number)), number),
            Claim::Next => (self.bus.advertise_next(topic), free),
        };
        let (instance, is_owned) = (&mut self.instances[usize::from(number)], !matches!(claim, Claim::Shared(_)));
        if !instance.publishers.is_empty() && (is_owned || instance.is_owned) {
            return assert!(matches!(real, Err(Error::Taken { instance, .. }) if instance == number), "{real:?}");
        }
        let real = real.unwrap();
        instance.advertise(id, is_owned, settings);
        assert!(real.instance() == number && real.depth() >= instance.settings.queue);
        self.publishers.push((id, real));
    }

    fn publish(&mut self, by: usize, samples: u32, lost: u32) {
        let (id, real) = &mut self.publishers[by];
        let (number, timestamp) = (usize::from(real.instance()), self.bus.now());
        let instance = &mut self.instances[number];
        let first = instance.log.len() as u32;
        let batch: Vec<_> = (first..first + samples).map(|index| Sample { timestamp, index }).collect();
        real.count_missed(lost);
        if let [sample] = &batch[..] { real.publish(sample) } else { real.publish_batch(&batch) }.unwrap();

        let (burst, before) = instance.log.last().map_or((0, 0), |last| (last.burst + 1, last.before + 1));
        let entries = batch.into_iter().zip(before + u64::from(lost)..);
        instance.log.extend(entries.map(|(sample, before)| Entry { sample, burst, before }));
        instance.oldest = instance.oldest.max(instance.log.len().saturating_sub(real.depth() as usize));
        instance.retainer = (instance.settings.retention != Retention::None).then_some(*id);
        for pair in self.subscribers.iter_mut().filter(|pair| pair.model.instance == number) {
            assert!(pair.waiting.take().is_none_or(|task| task.0.load(SeqCst)), "a wake-up was lost");
        }
    }

    fn state(&self, number: usize) -> State {
        let instance = &self.instances[number];
        let cursors = self.subscribers.iter().map(|pair| &pair.model).filter(|cursor| cursor.instance == number);
        let all: Vec<_> = cursors.map(|cursor| cursor.demand).collect();
        let demand = Demand {
            subscribers: all.len() as u32,
            interval: all.iter().filter_map(|one| one.interval).min(),
            latency: all.iter().map(|one| one.latency).min().unwrap_or(0),
            every_sample: all.iter().any(|one| one.every_sample),
            wakeup: all.iter().any(|one| one.wakeup),
        };
        let (publishers, generation) = (instance.publishers.len() as u32, instance.log.len() as u64);
        State { publishers, demand, queue: instance.settings.queue, generation }
    }

    fn perform(&mut self, id: usize, call: Call, pass: impl Fn(u64)) {
        let (publishers, subscribers) = (self.publishers.len(), self.subscribers.len());
        match call {
            Call::Advertise(claim, settings) if publishers < 4 => self.advertise(id, claim, settings),
            Call::Publish { by, samples, lost } if publishers > 0 => self.publish(by.index(publishers), samples, lost),
            Call::Unadvertise(who) if publishers > 0 => {
                let (id, real) = self.publishers.remove(who.index(publishers));
                self.instances[usize::from(real.instance())].publishers.retain(|other| *other != id);
            }
            Call::Subscribe(number) if subscribers < 4 => {
                let real = self.bus.subscribe(TOPIC.instance(number)).unwrap();
                let model = Cursor::new(number.into(), &self.instances[usize::from(number)]);
                self.subscribers.push(Pair { real, model, waiting: None });
            }
            Call::Subscriber(who, deed) if subscribers > 0 => {
                let pair = &mut self.subscribers[who.index(subscribers)];
                pair.perform(deed, &self.instances[pair.model.instance], self.bus.now());
            }
            Call::Unsubscribe(who) if subscribers > 0 => drop(self.subscribers.remove(who.index(subscribers))),
            Call::Pass(time) => pass(time),
            _ => {}
        }
    }

    fn run(bus: Bus<P>, calls: Vec<Call>, pass: impl Fn(u64)) {
        let instances = (0..4).map(|_| Instance::new()).collect();
        let mut machine = Self { bus, instances, publishers: Vec::new(), subscribers: Vec::new() };
        for (id, call) in calls.into_iter().enumerate() {
            machine.perform(id, call, &pass);
            let publishers = machine.publishers.iter().map(|(_, real)| (real.instance(), real.state()));
            let subscribers = machine.subscribers.iter().map(|pair| (pair.real.instance(), pair.real.state()));
            for (number, state) in publishers.chain(subscribers) {
                assert_eq!(state, machine.state(number.into()), "after call {id}");
            }
        }
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a run longer or different.
fn config(cases: u32) -> Config {
    let fixed = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest::test_runner::contextualize_config(fixed)
}

proptest! {
    #![proptest_config(config(2000))]
    #[test]
    fn the_static_bus_agrees_with_the_model(calls in calls(&[0, 0, 500, 1500])) {
        // A ring of 4096 would only fill the arena, which no test can give back.
        let calls = calls.into_iter().map(|call| match call {
            Call::Advertise(claim, settings) => Call::Advertise(claim, Settings { depth: settings.depth % 4096, ..settings }),
            other => other,
        });
        let sim = Simulation::new(1);
        let board = sim.add(Board::mcu("board").clock_start(Duration::from_secs(1)));
        Machine::run(board.bus(), calls.collect(), |micros| sim.run_for(Duration::from_micros(micros)));
    }
}

proptest! {
    #![proptest_config(config(300))]
    /// Nothing expires here, as the clock is real.
    #[test]
    fn the_linux_bus_agrees_with_the_model(calls in calls(&[0])) {
        let folder = tempfile::tempdir().unwrap();
        let bus = orbus_host::Bus::open_at(folder.path().join("bus")).unwrap();
        Machine::run((*bus).clone(), calls, |_| ());
    }
}
