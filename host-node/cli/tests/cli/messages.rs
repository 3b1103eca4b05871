//! The simulated board's topics, declared as a user would after `orbus list TOPIC`, and one of the tests' own.

use crate::process::await_that;
use orbus_host::{Message, Publisher, Subscriber, Topic};

#[derive(Message)]
pub struct Ping {
    pub timestamp: u64,
    pub sequence: u32,
}
pub const PING: Topic<Ping> = Topic::new("ping").queue(16);

#[derive(Message, Debug)]
pub struct Pong {
    pub timestamp: u64,
    pub sequence: u32,
    #[orbus(time)]
    pub ping_timestamp: u64,
    pub ballast: u32,
}
pub const PONG: Topic<Pong> = Topic::new("pong").queue(16);

#[derive(Message)]
pub struct Noise {
    pub timestamp: u64,
    pub bytes: [u8; 128],
}
pub const NOISE: Topic<Noise> = Topic::new("noise").queue(64);
pub const BALLAST: Topic<Noise> = Topic::new("ballast").queue(64);

#[derive(Message)]
pub struct Number {
    pub timestamp: u64,
    pub value: u32,
}

/// Publishes a number again and again, until the subscriber has it.
#[track_caller]
pub fn await_delivery(publisher: &mut Publisher<Number>, subscriber: &mut Subscriber<Number>, value: u32) {
    await_that(&format!("{value} to arrive"), || {
        publisher.publish(&Number { timestamp: 0, value }).unwrap();
        std::iter::from_fn(|| subscriber.try_recv().unwrap()).any(|number| number.value == value)
    });
}

/// Publishes a retained number, which stays for as long as the bus does.
pub fn retain(bus: &orbus_host::Bus, name: &str, instance: u8, value: u32) -> Publisher<Number> {
    let publisher = bus.advertise(Topic::new(name).instance(instance).retained()).unwrap();
    publisher.with_initial(&Number { timestamp: bus.now(), value }).unwrap()
}
