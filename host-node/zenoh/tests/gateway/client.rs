//! Plain Zenoh, which knows nothing of orbus.

use crate::process::{PATIENCE, await_some};
use serde_json::{Value, json};
use std::sync::mpsc::{Receiver, channel};
use zenoh::bytes::Encoding;
use zenoh::pubsub::Subscriber;
use zenoh::sample::Sample;
use zenoh::{Config, Session, Wait};

pub fn open(mode: &str, connect: &[&str], listen: &[&str]) -> Session {
    let config = json!({
        "mode": mode,
        "connect": {"endpoints": connect},
        "listen": {"endpoints": listen},
        "scouting": {"delay": 0, "multicast": {"enabled": false}, "gossip": {"autoconnect": []}},
    });
    await_some("Zenoh to open", || zenoh::open(Config::from_json5(&config.to_string()).unwrap()).wait().ok())
}

pub fn router(at: &str) -> Session {
    open("router", &[], &[at])
}

fn key_and_json(sample: &Sample) -> (String, Value) {
    assert_eq!(*sample.encoding(), Encoding::APPLICATION_JSON);
    (sample.key_expr().to_string(), serde_json::from_slice(&sample.payload().to_bytes()).unwrap())
}

pub struct Client(pub Session);

pub struct Feed {
    samples: Receiver<Sample>,
    _subscriber: Subscriber<()>,
}

impl Client {
    pub fn of(endpoint: &str) -> Self {
        Self(open("client", &[endpoint], &[]))
    }

    pub fn subscribe(&self, keys: &'static str) -> Feed {
        let (sender, samples) = channel();
        let subscriber = self.0.declare_subscriber(keys).callback(move |sample| _ = sender.send(sample));
        Feed { samples, _subscriber: subscriber.wait().unwrap() }
    }

    pub fn get(&self, keys: &str) -> Vec<(String, Value)> {
        self.0.get(keys).wait().unwrap().iter().map(|reply| key_and_json(reply.result().unwrap())).collect()
    }
}

impl Feed {
    #[track_caller]
    pub fn next(&self) -> (String, Value) {
        key_and_json(&self.samples.recv_timeout(PATIENCE).unwrap())
    }
}
