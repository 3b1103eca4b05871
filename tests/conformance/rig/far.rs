//! Stand-ins for the far side's handles.
//!
//! Each call first lets what the near side has done arrive, and returns once its own effect has.
//! So a scenario reads the same with a link as without one.

use super::stage::{Deed, Figures, How, Order};
use super::{Count, Rig};
use orbus_core::platform::Platform;
use orbus_core::{Demand, Message, Refusal, Request, RequestKind, Topic};
use serde::de::DeserializeOwned;
use std::time::Duration;

impl<P: Platform> Rig<P> {
    fn ask_at_once<T: DeserializeOwned>(&self, order: Order) -> Result<T, String> {
        self.world.obey(order).map(|bytes| postcard::from_bytes(&bytes).unwrap())
    }

    fn ask<T: DeserializeOwned>(&self, order: Order) -> Result<T, String> {
        self.settle();
        let answer = self.ask_at_once(order);
        self.settle();
        answer
    }

    pub fn far_now(&self) -> u64 {
        self.ask_at_once(Order::Now).unwrap()
    }

    pub fn far_name(&self) -> String {
        self.ask_at_once(Order::NodeName).unwrap()
    }

    fn advertise_as<T: Message>(&self, topic: Topic<T>, how: How) -> Result<FarPublisher<'_, P>, String> {
        let (id, instance) = self.ask(Order::Advertise(topic.definition().into(), how))?;
        Ok(FarPublisher { rig: self, id, instance })
    }

    pub fn try_advertise(&self, topic: Topic<Count>) -> Result<FarPublisher<'_, P>, String> {
        self.advertise_as(topic, How::Shared)
    }

    #[track_caller]
    pub fn advertise(&self, topic: Topic<Count>) -> FarPublisher<'_, P> {
        self.try_advertise(topic).unwrap()
    }

    #[track_caller]
    pub fn advertise_with(&self, topic: Topic<Count>, initial: u32) -> FarPublisher<'_, P> {
        self.advertise_as(topic, How::WithInitial(initial)).unwrap()
    }

    pub fn advertise_owned(&self, topic: Topic<Count>) -> Result<FarPublisher<'_, P>, String> {
        self.advertise_as(topic, How::Owned)
    }

    #[track_caller]
    pub fn advertise_next(&self, topic: Topic<Count>) -> FarPublisher<'_, P> {
        self.advertise_as(topic, How::Next).unwrap()
    }

    /// The far side knows this type by its schema alone.
    pub fn advertise_raw<T: Message>(&self, topic: Topic<T>) -> Result<FarPublisher<'_, P>, String> {
        self.advertise_as(topic, How::Raw)
    }

    #[track_caller]
    pub fn subscribe_far(&self, topic: Topic<Count>, interval: Duration) -> FarSubscriber<'_, P> {
        FarSubscriber { rig: self, id: self.ask(Order::Subscribe(topic.definition().into(), interval)).unwrap() }
    }

    fn release(&self, order: Order) {
        if !std::thread::panicking() {
            assert_eq!(self.ask(order), Ok(true));
        }
    }
}

pub struct FarPublisher<'a, P: Platform> {
    rig: &'a Rig<P>,
    id: usize,
    pub instance: u8,
}

impl<P: Platform> FarPublisher<'_, P> {
    #[track_caller]
    fn ask<T: DeserializeOwned>(&self, deed: Deed) -> T {
        self.rig.ask(Order::Publisher(self.id, deed)).unwrap()
    }

    pub fn publish_bytes(&self, bytes: &[u8]) -> Result<(), String> {
        self.rig.ask(Order::Publisher(self.id, Deed::Publish(bytes.into())))
    }

    /// Publishes one sample, or several as a batch, and lets no time pass.
    #[track_caller]
    pub fn send<T: Message>(&self, samples: &[T]) {
        let bytes = samples.iter().flat_map(|sample| sample.to_bytes().as_ref().to_vec()).collect();
        self.rig.ask_at_once::<()>(Order::Publisher(self.id, Deed::Publish(bytes))).unwrap();
    }

    #[track_caller]
    pub fn publish_sample<T: Message>(&self, sample: &T) {
        self.publish_bytes(sample.to_bytes().as_ref()).unwrap();
    }

    #[track_caller]
    pub fn publish_batch(&self, values: impl IntoIterator<Item = u32>) {
        self.rig.settle();
        let timestamp = self.rig.far_now();
        self.send(&values.into_iter().map(|value| Count { timestamp, value }).collect::<Vec<_>>());
        self.rig.settle();
    }

    #[track_caller]
    pub fn publish(&self, value: u32) {
        self.publish_batch([value]);
    }

    #[track_caller]
    pub fn publish_each(&self, values: impl IntoIterator<Item = u32>) {
        values.into_iter().for_each(|value| self.publish(value));
    }

    pub fn count_missed(&self, count: u32) {
        self.ask(Deed::CountMissed(count))
    }

    pub fn demand(&self) -> Demand {
        self.ask::<Figures>(Deed::State).demand
    }

    pub fn publishers(&self) -> u32 {
        self.ask::<Figures>(Deed::State).publishers
    }

    /// The demand if the state has changed. If not, its task waits for that.
    pub fn poll_change(&self) -> Option<Demand> {
        self.ask::<Option<Figures>>(Deed::PollStateChange).map(|figures| figures.demand)
    }

    pub fn is_woken(&self) -> bool {
        self.ask(Deed::IsWoken)
    }

    pub fn accept_requests(&self) {
        self.ask(Deed::AcceptRequests)
    }

    /// The next request. If there is none, its task waits for one.
    pub fn poll_request(&self) -> Option<Request> {
        let (code, payload) = self.ask::<Option<(u32, Vec<u8>)>>(Deed::PollRequest)?;
        Some(Request::with_payload(RequestKind::from_code(code), &payload).unwrap())
    }

    /// Answers the last request, without waiting for earlier samples to arrive.
    pub fn reply(&self, reply: Result<&[u8], Refusal>) -> Result<(), String> {
        let reply = reply.map(Vec::from).map_err(|refusal| refusal as u32);
        self.rig.ask_at_once(Order::Publisher(self.id, Deed::Reply(reply)))
    }
}

impl<P: Platform> Drop for FarPublisher<'_, P> {
    fn drop(&mut self) {
        self.rig.release(Order::Unadvertise(self.id));
    }
}

pub struct FarSubscriber<'a, P: Platform> {
    rig: &'a Rig<P>,
    id: usize,
}

impl<P: Platform> FarSubscriber<'_, P> {
    /// The values that are waiting, and how many it has missed so far. It lets no time pass.
    pub fn drain(&self) -> (Vec<u32>, u64) {
        self.rig.ask_at_once(Order::Drain(self.id)).unwrap()
    }
}

impl<P: Platform> Drop for FarSubscriber<'_, P> {
    fn drop(&mut self) {
        self.rig.release(Order::Unsubscribe(self.id));
    }
}
