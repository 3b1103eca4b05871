//! The way in: making handles, and looking at what is there.

use crate::attach::{Attachment, Claim, attach};
use crate::block::Role;
use crate::name::resolve;
use crate::platform::{Block, Platform};
use crate::schema::Schema;
use crate::topic::micros;
use crate::{
    Definition, Error, Handle, Health, Instance, MAX_INSTANCES, Message, NodeName, Publisher, RawPublisher,
    RawSubscriber, State, Subscriber, Topic, TopicName,
};
use core::time::Duration;

/// The local bus of one node. Publishers and subscribers may start in any order.
#[derive(Clone, Copy)]
pub struct Bus<P>(P);

// The functions that make typed handles are the same code for every type, so out of line they share one copy.
impl<P: Platform> Bus<P> {
    /// The bus on a platform.
    #[doc(hidden)]
    pub const fn new(platform: P) -> Self {
        Self(platform)
    }

    /// Its platform.
    pub fn platform(&self) -> &P {
        &self.0
    }

    /// Microseconds of the local clock, for a message's `timestamp`.
    pub fn now(&self) -> u64 {
        self.0.now()
    }

    /// This node's name.
    pub fn node_name(&self) -> Result<NodeName, Error> {
        Ok(self.0.node()?.name.clone())
    }

    #[inline(never)]
    fn attach(&self, definition: Definition, claim: Claim) -> Result<Handle<P>, Error> {
        attach(&self.0, &Attachment::new(definition, claim))
    }

    /// Publishes on the topic's instance, which other publishers on any node may share.
    #[inline(never)]
    pub fn advertise<T: Message>(&self, topic: Topic<T>) -> Result<Publisher<P, T>, Error> {
        self.attach(topic.definition(), Claim::Shared).map(Publisher::new)
    }

    /// Publishes on the topic's instance as its only owner. Other nodes may know it by another number.
    #[inline(never)]
    pub fn advertise_owned<T: Message>(&self, topic: Topic<T>) -> Result<Publisher<P, T>, Error> {
        self.attach(topic.definition(), Claim::Owned).map(Publisher::new)
    }

    /// Publishes as the only owner of the lowest free instance, which [`Handle::instance`] tells.
    #[inline(never)]
    pub fn advertise_next<T: Message>(&self, topic: Topic<T>) -> Result<Publisher<P, T>, Error> {
        self.attach(topic.definition(), Claim::NextFree).map(Publisher::new)
    }

    fn attach_raw(&self, definition: Definition, claim: Claim) -> Result<Handle<P>, Error> {
        Schema::parse(definition.schema).map_err(|cause| Error::BadSchema { topic: definition.name.into(), cause })?;
        self.attach(definition, claim)
    }

    /// [`Bus::advertise`] for a topic that is known only by its schema.
    pub fn advertise_raw(&self, definition: Definition) -> Result<RawPublisher<P>, Error> {
        self.attach_raw(definition, Claim::Shared).map(RawPublisher::new)
    }

    /// [`Bus::advertise_owned`] for a topic that is known only by its schema.
    pub fn advertise_raw_owned(&self, definition: Definition) -> Result<RawPublisher<P>, Error> {
        self.attach_raw(definition, Claim::Owned).map(RawPublisher::new)
    }

    /// [`Bus::advertise_next`] for a topic that is known only by its schema.
    pub fn advertise_raw_next(&self, definition: Definition) -> Result<RawPublisher<P>, Error> {
        self.attach_raw(definition, Claim::NextFree).map(RawPublisher::new)
    }

    /// Subscribes to the topic's instance, which turns its publisher on.
    #[inline(never)]
    pub fn subscribe<T: Message>(&self, topic: Topic<T>) -> Result<Subscriber<P, T>, Error> {
        self.attach(topic.definition(), Claim::Exact).map(Subscriber::new)
    }

    /// Subscribes even if the publisher's type has other fields: extra ones are ignored, absent ones are default.
    pub fn subscribe_by_field_name<T: Message + Default>(&self, topic: Topic<T>) -> Result<Subscriber<P, T>, Error> {
        self.attach(topic.definition(), Claim::ByName).map(Subscriber::by_name)
    }

    /// Subscribes to a topic of any type, which need not exist yet.
    pub fn subscribe_raw(&self, name: &str, instance: u8) -> Result<RawSubscriber<P>, Error> {
        attach(&self.0, &Attachment::any_type(name, instance, Role::Subscriber)).map(RawSubscriber::new)
    }

    /// [`Bus::subscribe`] for a topic that is known only by its schema. Its samples are always of that type.
    pub fn subscribe_raw_exact(&self, definition: Definition) -> Result<RawSubscriber<P>, Error> {
        self.attach_raw(definition, Claim::Exact).map(RawSubscriber::new)
    }

    /// [`Bus::subscribe_raw`] with an interval from the start, so that no sensor runs faster until one is set.
    #[doc(hidden)]
    pub fn subscribe_raw_every(&self, name: &str, instance: u8, interval: Duration) -> Result<RawSubscriber<P>, Error> {
        let mut attachment = Attachment::any_type(name, instance, Role::Subscriber);
        attachment.demand.interval = Some(micros(interval)).filter(|interval| *interval > 0);
        attachment.demand.every_sample = interval.is_zero();
        let mut subscriber = RawSubscriber::new(attach(&self.0, &attachment)?);
        subscriber.set_interval(interval).map(|()| subscriber)
    }

    /// A handle for state and requests that is no subscriber, and so turns nothing on.
    pub fn observe(&self, name: &str, instance: u8) -> Result<Handle<P>, Error> {
        attach(&self.0, &Attachment::any_type(name, instance, Role::Observer))
    }

    fn describe<'a>(block: &'a P::Block, here: &NodeName) -> Instance<'a> {
        let header = block.header();
        let origin = Some(header.node()).filter(|node| !node.is_empty());
        Instance {
            topic: block.name(),
            instance: block.instance(),
            origin: origin.or_else(|| (header.started().0 != 0).then(|| here.clone())),
            owned: header.origin().is_some(),
            schema: block.schema(),
            settings: header.settings(),
            depth: block.shape().depth,
            state: State::of(block),
        }
    }

    /// Shows `look` one instance, if the bus knows it. Looking is not subscribing.
    pub fn lookup<R>(&self, name: &str, instance: u8, look: impl FnOnce(Instance) -> R) -> Result<Option<R>, Error> {
        let here = &self.0.node()?.name;
        Ok(self.find(name, instance, here)?.map(|block| look(Self::describe(&block, here))))
    }

    /// How an instance's samples fare on this node, if the bus knows it. This is no subscribing either.
    pub fn health(&self, name: &str, instance: u8) -> Result<Option<Health>, Error> {
        Ok(self.find(name, instance, &self.0.node()?.name)?.map(|block| Health::of(&self.0, &block)))
    }

    fn find(&self, name: &str, instance: u8, here: &str) -> Result<Option<P::Block>, Error> {
        let mut resolved = TopicName::new();
        resolve(None, name, here, &mut resolved)?;
        self.0.find(&resolved, instance)
    }

    /// Shows `look` every instance that the bus knows, in no order.
    pub fn for_each_instance(&self, mut look: impl FnMut(Instance)) -> Result<(), Error> {
        let here = self.node_name()?;
        self.0.each_block(&mut |block| look(Self::describe(block, &here)))
    }

    /// Whether an instance has a publisher on any node.
    pub fn exists(&self, name: &str, instance: u8) -> Result<bool, Error> {
        Ok(self.lookup(name, instance, |found| found.state.publishers > 0)? == Some(true))
    }

    /// How many instances of a topic have a publisher. Their numbers may have gaps.
    pub fn instance_count(&self, name: &str) -> Result<u8, Error> {
        (0..MAX_INSTANCES).try_fold(0, |count, instance| Ok(count + u8::from(self.exists(name, instance)?)))
    }

    /// A number that differs after any topic has appeared or its publishers or subscribers have changed.
    pub fn changes(&self) -> u32 {
        self.0.changes()
    }
}
