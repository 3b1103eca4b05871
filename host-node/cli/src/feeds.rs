//! Subscriptions to the topics that a user has named, or to all, which follow the bus as topics appear.
//!
//! ```ignore
//! let mut feeds = Feeds::until_signal(bus, selectors, Wish::default())?;
//! while feeds.wait(end)? {
//!     while let Some(sample) = feeds.next()? { … }
//! }
//! ```

use crate::info::Surroundings;
use crate::outages::Outages;
use crate::output::note;
use crate::selector::{ADDRESSING_TIME, Live, Meaning, Selector, is_hidden};
use orbus_host::schema::Schema;
use orbus_host::{Bus, Error, Handle, MAX_QUEUE, RawSubscriber};
use signal_hook::consts::SIGXFSZ;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

/// How many samples one instance may give before the next has its turn.
const TURN: u32 = 256;
/// How often it looks for samples that do not wake it.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const LOOK_AT_LINKS_EVERY: Duration = Duration::from_millis(100);

/// What each subscription asks of its publishers. The default is every sample, at once.
#[derive(Clone, Copy, Default)]
pub struct Wish {
    pub interval: Duration,
    pub batch_latency: Duration,
    pub non_wakeup: bool,
    /// Publishers that begin from this time on are read from their first sample.
    pub since: Option<u64>,
    /// Whether to tell of the loss of a link that brings one of the topics.
    pub watches_links: bool,
}

/// The subscription to one instance.
pub struct Feed {
    /// The name that was asked for, which differs from the bus's if it addresses this machine.
    pub topic: String,
    pub instance: u8,
    pub subscriber: RawSubscriber,
    pub received: u64,
    missed_before: u64,
    /// The number and the schema of its latest sample's stream.
    stream: Option<(usize, Vec<u8>)>,
    bell: Arc<Bell>,
}

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub feed: &'a Feed,
    /// Numbers an instance with one schema, from 0 in the order of first samples. A new schema is a new stream.
    pub stream: usize,
    pub schema: Schema<'a>,
    /// How many were lost just before this one.
    pub missed: u64,
    pub bytes: &'a [u8],
}

enum News {
    Ready(usize),
    BusChanged,
    Stop,
}

/// Puts a feed in line when it has something, so that idle ones are never looked at.
struct Bell {
    /// `None` is the bus itself.
    feed: Option<usize>,
    is_in_line: AtomicBool,
    news: mpsc::Sender<News>,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        if !self.is_in_line.swap(true, SeqCst) {
            let _ = self.news.send(self.feed.map_or(News::BusChanged, News::Ready));
        }
    }
}

pub struct Feeds<'a> {
    bus: &'a Bus,
    selectors: Vec<Selector>,
    wish: Wish,
    feeds: Vec<Option<Feed>>,
    places: BTreeMap<(String, u8), usize>,
    /// The feeds of this round, each with how many samples it may still give.
    round: VecDeque<(usize, u32)>,
    news: mpsc::Receiver<News>,
    watcher: Handle,
    bus_bell: Arc<Bell>,
    addressed_by: Option<Instant>,
    next_look: Option<Instant>,
    outages: Outages,
    next_look_at_links: Option<Instant>,
    is_stopped: bool,
    sample: Vec<u8>,
    streams: usize,
    refusals: u64,
}

impl<'a> Feeds<'a> {
    /// Subscribes, and says on standard error which topics are not there yet. No selector means every topic.
    pub fn new(bus: &'a Bus, selectors: Vec<Selector>, wish: Wish) -> Result<Self, Error> {
        let ((sender, news), now) = (mpsc::channel(), Instant::now());
        let mut feeds = Self {
            bus,
            selectors,
            wish,
            feeds: Vec::new(),
            places: BTreeMap::new(),
            round: VecDeque::new(),
            news,
            watcher: bus.observe("_listen", 0)?,
            bus_bell: Arc::new(Bell { feed: None, is_in_line: false.into(), news: sender }),
            addressed_by: Some(now + ADDRESSING_TIME),
            next_look: wish.non_wakeup.then_some(now + LOOK_EVERY),
            outages: Outages::default(),
            next_look_at_links: None,
            is_stopped: false,
            sample: Vec::new(),
            streams: 0,
            refusals: 0,
        };
        feeds.follow_bus()?;
        feeds.look_at_links()?;
        feeds.note_awaited(false)?;
        Ok(feeds)
    }

    /// The same, stopped by Ctrl-C or SIGTERM, even one that comes while it subscribes.
    pub fn until_signal(bus: &'a Bus, selectors: Vec<Selector>, wish: Wish) -> anyhow::Result<Self> {
        let (hand_over, stopper) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        // A limit on a file's size is then an error, as a full disk is.
        crate::stop::on_signal(&[SIGXFSZ], move || stopper.into_iter().for_each(|stop| stop()))?;
        let feeds = Self::new(bus, selectors, wish)?;
        let _ = hand_over.send(Box::new(feeds.stopper()));
        Ok(feeds)
    }

    /// Makes [`Feeds::wait`] return false, from any thread.
    pub fn stopper(&self) -> impl FnOnce() + Send + use<> {
        let news = self.bus_bell.news.clone();
        move || drop(news.send(News::Stop))
    }

    /// Every subscription, by name and instance. Some are to names that nobody has published yet.
    pub fn iter(&self) -> impl Iterator<Item = &Feed> {
        self.places.values().filter_map(|place| self.feeds[*place].as_ref())
    }

    /// How often the bus has refused a topic. Each cause has been told on standard error.
    pub fn refusals(&self) -> u64 {
        self.refusals
    }

    /// How often a topic has been refused, by the bus or by a link. Each cause is then on standard error.
    pub fn conclude_refusals(&self) -> anyhow::Result<u64> {
        let (links, silent) = (Surroundings::of(self.bus)?, self.iter().filter(|feed| feed.received == 0));
        let causes: BTreeSet<_> = silent.flat_map(|feed| links.refusals(&feed.topic)).collect();
        causes.iter().for_each(note);
        Ok(self.refusals + causes.len() as u64)
    }

    /// How often a link that brought one of the topics has been lost. Each time is then on standard error.
    pub fn conclude_outages(&mut self) -> Result<u64, Error> {
        self.look_at_links().map(|()| self.outages.count)
    }

    /// How many of the names have given no sample. Each is then on standard error.
    pub fn conclude_silent(&self) -> Result<usize, Error> {
        let heard = || self.iter().filter(|feed| feed.received > 0);
        let is_heard = |meaning: &Meaning| heard().any(|feed| meaning.covers(&feed.topic, feed.instance));
        let silent: Vec<_> = self.selectors.iter().filter(|selector| !selector.meanings.iter().any(is_heard)).collect();
        for selector in &silent {
            note(format_args!("`{}` gave no sample{}", selector.name, selector.suggestion(self.bus)?));
        }
        Ok(silent.len())
    }

    fn look_at_links(&mut self) -> Result<(), Error> {
        if !self.wish.watches_links {
            return Ok(());
        }
        self.next_look_at_links = Some(Instant::now() + LOOK_AT_LINKS_EVERY);
        let subscribers: Vec<_> = self.feeds.iter().flatten().map(|feed| &feed.subscriber).collect();
        self.outages.look(self.bus, &subscribers)
    }

    /// Blocks until a round of samples may be waiting. Returns false once it is stopped or `until` has come.
    pub fn wait(&mut self, until: Option<Instant>) -> Result<bool, Error> {
        loop {
            while let Ok(news) = self.news.try_recv() {
                self.take_in(news);
            }
            let now = Instant::now();
            if self.is_stopped || until.is_some_and(|until| until <= now) {
                return Ok(false);
            }
            if self.bus_bell.is_in_line.swap(false, SeqCst) {
                self.follow_bus()?;
            }
            if self.addressed_by.take_if(|time| *time <= now).is_some() {
                self.note_awaited(true)?;
            }
            if self.next_look.is_some_and(|time| time <= now) {
                self.next_look = Some(now + LOOK_EVERY);
                self.iter().for_each(|feed| feed.bell.clone().wake());
            }
            if self.next_look_at_links.is_some_and(|time| time <= now) {
                self.look_at_links()?;
            }
            if !self.round.is_empty() {
                return Ok(true);
            }
            let wake_at =
                [until, self.addressed_by, self.next_look, self.next_look_at_links].into_iter().flatten().min();
            if let Ok(news) = self.news.recv_timeout(wake_at.map_or(Duration::MAX, |time| time - now)) {
                self.take_in(news);
            }
        }
    }

    /// Makes a last round of all that the rings still hold, for after [`Feeds::wait`] has returned false.
    pub fn last_round(&mut self) {
        self.round = self.places.values().map(|place| (*place, MAX_QUEUE)).collect();
    }

    /// The next sample of this round. A round ends however busy the topics are.
    pub fn next(&mut self) -> Result<Option<Sample<'_>>, Error> {
        let Some(feed) = self.receive()?.and_then(|place| self.feeds[place].as_mut()) else { return Ok(None) };
        let schema = feed.subscriber.schema().as_bytes();
        let stream = match &feed.stream {
            Some((stream, known)) if known == schema => *stream,
            _ => {
                self.streams += 1;
                feed.stream.insert((self.streams - 1, schema.to_vec())).0
            }
        };
        let missed = feed.subscriber.missed() - std::mem::replace(&mut feed.missed_before, feed.subscriber.missed());
        feed.received += 1;
        Ok(Some(Sample { feed, stream, schema: feed.subscriber.schema(), missed, bytes: &self.sample }))
    }

    /// Fills `self.sample`, and returns the place of its feed.
    fn receive(&mut self) -> Result<Option<usize>, Error> {
        while let Some((place, left)) = self.round.front_mut() {
            if let Some(feed) = &mut self.feeds[*place] {
                match (*left > 0).then(|| feed.subscriber.try_recv(&mut self.sample)) {
                    Some(Ok(Some(_))) => {
                        *left -= 1;
                        return Ok(Some(*place));
                    }
                    // These concern one topic, and may pass.
                    Some(Err(error @ (Error::Mismatch(_) | Error::Ambiguous { .. }))) => {
                        note(error);
                        self.refusals += 1;
                    }
                    Some(Err(error)) => return Err(error),
                    Some(Ok(None)) | None => {}
                }
                feed.bell.is_in_line.store(false, SeqCst);
                let waker = Waker::from(feed.bell.clone());
                if feed.subscriber.poll_ready(&mut Context::from_waker(&waker)).is_ready() {
                    waker.wake();
                }
            }
            self.round.pop_front();
        }
        Ok(None)
    }

    fn take_in(&mut self, news: News) {
        match news {
            News::Ready(place) => self.round.push_back((place, TURN)),
            News::BusChanged => {}
            News::Stop => self.is_stopped = true,
        }
    }

    /// The instances to subscribe to now. A name keeps all its meanings until one of them is published.
    fn wanted(&mut self) -> Result<BTreeSet<(String, u8)>, Error> {
        let mut wanted = BTreeSet::new();
        if self.selectors.is_empty() {
            let (here, mut twins) = (self.bus.node_name()?, BTreeSet::new());
            self.bus.for_each_instance(|found| {
                let Some(origin) = found.origin.filter(|_| !is_hidden(found.topic)) else { return };
                if origin != here || !found.topic.contains('/') {
                    wanted.insert((found.topic.to_owned(), found.instance));
                    twins.insert(format!("{origin}/{}", found.topic));
                }
            })?;
            // A board's topic is here under its plain name too, but a gateway's only under its node's.
            wanted.retain(|(topic, _)| !twins.contains(topic));
            return Ok(wanted);
        }
        let live = Live::on(self.bus)?;
        for selector in &mut self.selectors {
            selector.settle_among(&live);
            for meaning in &selector.meanings {
                // Subscribing ahead catches a publisher's first sample, and makes links bring an addressed topic.
                let instances = live.instances(meaning).chain([meaning.instance.unwrap_or(0)]);
                wanted.extend(instances.map(|instance| (meaning.topic.clone(), instance)));
            }
        }
        Ok(wanted)
    }

    fn subscribe(&mut self, (topic, instance): (String, u8)) -> Result<(), Error> {
        let mut subscriber = self.bus.subscribe_raw_every(&topic, instance, self.wish.interval)?;
        subscriber.set_batch_latency(self.wish.batch_latency)?;
        subscriber.set_wakeup(!self.wish.non_wakeup)?;
        subscriber.set_backlog(MAX_QUEUE)?;
        self.wish.since.into_iter().for_each(|since| subscriber.catch_up(since));
        let place = self.feeds.len();
        let bell = Arc::new(Bell { feed: Some(place), is_in_line: true.into(), news: self.bus_bell.news.clone() });
        self.round.push_back((place, TURN));
        self.places.insert((topic.clone(), instance), place);
        self.feeds.push(Some(Feed { topic, instance, subscriber, received: 0, missed_before: 0, stream: None, bell }));
        Ok(())
    }

    fn follow_bus(&mut self) -> Result<(), Error> {
        let seen = self.bus.changes();
        for key in self.wanted()? {
            if !self.places.contains_key(&key) {
                self.subscribe(key)?;
            }
        }
        let meanings = || self.selectors.iter().flat_map(|selector| &selector.meanings);
        self.places.retain(|(topic, instance), place| {
            let is_named = self.selectors.is_empty() || meanings().any(|meaning| meaning.covers(topic, *instance));
            // Samples of a publisher that came and went between two looks still count.
            self.feeds[*place].take_if(|feed| !is_named && feed.received == 0 && !feed.subscriber.check()).is_none()
        });
        let waker = Waker::from(self.bus_bell.clone());
        if self.watcher.poll_bus_change(seen, None, &mut Context::from_waker(&waker)).is_ready() {
            waker.wake();
        }
        Ok(())
    }

    fn note_awaited(&mut self, addressed: bool) -> Result<(), Error> {
        let (folder, live) = (self.bus.folder().display(), Live::on(self.bus)?);
        for selector in self.selectors.iter_mut().filter(|selector| selector.name.contains('/') == addressed) {
            if !selector.settle_among(&live) {
                let (name, suggestion) = (&selector.name, selector.suggestion(self.bus)?);
                note(format_args!("waiting for `{name}` to be published on the bus {folder}{suggestion}"));
            }
        }
        if self.places.is_empty() && !addressed {
            note(format_args!("waiting for any topic to be published on the bus {folder}"));
        }
        Ok(())
    }
}
