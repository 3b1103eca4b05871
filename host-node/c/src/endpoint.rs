//! What a descriptor stands for: a subscriber, a publisher, both, or an observer.

use crate::bus::bus;
use crate::failure::{Failure, Result};
use crate::listeners::Listeners;
use crate::topic::Topic;
use libc::{POLLIN, POLLPRI, POLLRDNORM, c_short};
use orbus_host::{Bus, Handle, RawPublisher, RawSubscriber, Retention, State};
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

const FLUSH_COMPLETE: u32 = 1;

struct Reader {
    subscriber: RawSubscriber,
    /// The last sample that it has received, unless that is empty.
    sample: Vec<u8>,
    /// A receive that finds nothing may still leave half a sample, so it gets a buffer of its own.
    incoming: Vec<u8>,
}

impl Reader {
    #[inline]
    fn receive(&mut self) -> Result<bool> {
        let is_new = self.subscriber.try_recv(&mut self.incoming)?.is_some();
        if is_new {
            std::mem::swap(&mut self.sample, &mut self.incoming);
        }
        Ok(is_new)
    }

    /// In uORB, a topic that persists gives its last sample again.
    #[cold]
    fn repeat(&mut self) -> Result {
        let settings = self.subscriber.settings();
        let is_there = match settings.retention {
            Retention::None => false,
            // `latest` would pass over queued samples that have come just now.
            Retention::Always if settings.queue > 1 && settings.expiry == 0 => !self.sample.is_empty(),
            _ => self.subscriber.latest(&mut self.sample)?.is_some(),
        };
        if is_there { Ok(()) } else { Err(Failure::new(libc::ENODATA, "there is no new sample")) }
    }
}

pub struct Endpoint {
    bus: Bus,
    pub topic: Topic,
    pub instance: u8,
    reader: Option<Reader>,
    publisher: Option<RawPublisher>,
    outgoing: Vec<u8>,
    /// Only while it is neither of those.
    observer: Option<Handle>,
    /// Whether it has something to tell with `POLLPRI`.
    has_news: bool,
    events: u32,
    /// This also tells it from a later handle with the same descriptor.
    pub listeners: Arc<Listeners>,
}

impl Endpoint {
    /// It is not on the bus until it subscribes, advertises or observes.
    pub fn new(topic: Topic, instance: u8) -> Result<Self> {
        let (bus, outgoing, listeners) = (bus()?, vec![0; topic.layout.sample_size], Arc::default());
        let (reader, publisher, observer) = (None, None, None);
        Ok(Self { bus, topic, instance, reader, publisher, outgoing, observer, has_news: false, events: 0, listeners })
    }

    pub fn subscribe(&mut self) -> Result<&mut RawSubscriber> {
        let subscriber = self.bus.subscribe_raw_exact(self.topic.definition(self.instance))?;
        self.observer = None;
        Ok(&mut self.reader.insert(Reader { subscriber, sample: Vec::new(), incoming: Vec::new() }).subscriber)
    }

    pub fn advertise(&mut self, takes_next_free: bool) -> Result<&mut RawPublisher> {
        let definition = self.topic.definition(self.instance);
        let publisher = if takes_next_free {
            self.bus.advertise_raw_next(definition)?
        } else {
            self.bus.advertise_raw(definition)?
        };
        self.instance = publisher.instance();
        Ok(self.publisher.insert(publisher))
    }

    pub fn observe(&mut self) -> Result {
        self.observer = Some(self.further_observer()?);
        Ok(())
    }

    /// For a request, which must not keep other threads from this handle while it waits.
    pub fn further_observer(&self) -> Result<Handle> {
        Ok(self.bus.observe(&self.topic.name, self.instance)?)
    }

    /// Linux cannot tell `O_RDONLY` from no access mode, so an observer subscribes when it is first used to read.
    #[inline]
    fn reader(&mut self) -> Result<(&mut Reader, &Topic)> {
        if self.observer.is_some() {
            self.subscribe()?;
        }
        let reader =
            self.reader.as_mut().ok_or_else(|| Failure::new(libc::EBADF, "this descriptor is no subscriber"))?;
        Ok((reader, &self.topic))
    }

    #[inline]
    pub fn subscriber(&mut self) -> Result<&mut RawSubscriber> {
        Ok(&mut self.reader()?.0.subscriber)
    }

    #[inline]
    pub fn publisher(&mut self) -> Result<&mut RawPublisher> {
        self.publisher.as_mut().ok_or_else(|| Failure::new(libc::EBADF, "this descriptor is no advertiser"))
    }

    /// Publishes a whole number of structs, as one burst.
    #[inline]
    pub fn publish(&mut self, structs: &[u8], has_biases: bool) -> Result {
        let layout = &self.topic.layout;
        match &mut self.publisher {
            Some(publisher) if structs.len() == layout.size && !layout.needs_time && !has_biases => {
                layout.pack(structs, &mut self.outgoing);
                Ok(publisher.publish(&self.outgoing)?)
            }
            _ => self.publish_any(structs, has_biases),
        }
    }

    #[inline(never)]
    fn publish_any(&mut self, structs: &[u8], has_biases: bool) -> Result {
        self.publisher()?;
        let layout = self.topic.layout_for(structs.len(), has_biases);
        if structs.is_empty() || !structs.len().is_multiple_of(layout.size) {
            return Err(self.topic.wrong_size(structs.len()));
        }
        let mut samples = std::mem::take(&mut self.outgoing);
        samples.clear();
        samples.resize(structs.len() / layout.size * layout.sample_size, 0);
        for (structure, sample) in structs.chunks(layout.size).zip(samples.chunks_mut(layout.sample_size)) {
            layout.pack(structure, sample);
            if layout.needs_time {
                sample[..size_of::<u64>()].copy_from_slice(&self.bus.now().to_le_bytes());
            }
        }
        let published = self.publisher()?.publish(&samples);
        samples.truncate(self.topic.layout.sample_size);
        // The next struct may lack the biases.
        samples.fill(0);
        self.outgoing = samples;
        Ok(published?)
    }

    /// Copies as many samples as are waiting and fit, and returns the bytes of their structs.
    #[inline]
    pub fn copy(&mut self, buffer: &mut [u8], has_biases: bool) -> Result<usize> {
        let ((reader, topic), len) = (self.reader()?, buffer.len());
        let layout = topic.layout_for(len, has_biases);
        if len < layout.size {
            return Err(topic.wrong_size(len));
        }
        if !reader.receive()? {
            reader.repeat()?;
        }
        let mut copied = 0;
        loop {
            layout.unpack(&reader.sample, &mut buffer[copied..]);
            copied += layout.size;
            // An error must not hide the samples before it.
            if len - copied < layout.size || !reader.receive().unwrap_or(false) {
                return Ok(copied);
            }
        }
    }

    pub fn state(&self) -> State {
        let subscriber = self.reader.as_ref().map(|reader| reader.subscriber.state());
        let other = || self.publisher.as_ref().map(|publisher| publisher.state());
        subscriber.or_else(other).or_else(|| self.observer.as_ref().map(Handle::state)).expect("it is on the bus")
    }

    /// [`Endpoint::state`], which also ends `POLLPRI`.
    pub fn take_state(&mut self) -> State {
        self.has_news = false;
        self.publisher.as_mut().and_then(|publisher| publisher.try_state_change()).unwrap_or_else(|| self.state())
    }

    pub fn take_events(&mut self) -> u32 {
        self.take_state();
        std::mem::take(&mut self.events)
    }

    pub fn complete_flush(&mut self) {
        (self.has_news, self.events) = (true, self.events | FLUSH_COMPLETE);
        self.listeners.wake_by_ref();
    }

    /// The waker to give to the bus, so that `listener` is woken beside the others.
    pub fn waker_for(&self, listener: &Waker) -> Waker {
        self.listeners.add(listener);
        self.listeners.clone().into()
    }

    /// Which of these events of `poll` it has. With a listener, that is woken when it may have more.
    pub fn poll(&mut self, wanted: c_short, listener: Option<&Waker>) -> c_short {
        let waker = listener.map(|listener| self.waker_for(listener));
        let mut context = waker.as_ref().map(Context::from_waker);
        if let Some(publisher) = self.publisher.as_mut().filter(|_| wanted & POLLPRI != 0) {
            self.has_news |= match &mut context {
                Some(context) => publisher.poll_state_change(context).is_ready(),
                None => publisher.try_state_change().is_some(),
            };
        }
        let reading = wanted & (POLLIN | POLLRDNORM);
        let is_readable = reading != 0
            && match (self.subscriber(), &mut context) {
                (Ok(subscriber), Some(context)) => subscriber.poll_ready(context).is_ready(),
                (Ok(subscriber), None) => subscriber.check(),
                // An observer that cannot subscribe learns why when it copies.
                (Err(failure), _) => failure.errno != libc::EBADF,
            };
        (if is_readable { reading } else { 0 }) | (if self.has_news { wanted & POLLPRI } else { 0 })
    }
}
