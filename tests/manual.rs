//! Keeps the examples of the README and the manual compiling.
//!
//! This library is called `topics`, and stands for the crate that a reader of `docs/first-topic.md` makes.

use orbus_core::{Message, Topic};

/// That page's message.
#[derive(Message, Clone, Copy)]
#[allow(missing_docs, reason = "the page explains it")]
pub struct Battery {
    pub timestamp: u64,
    pub voltage: f32,
}

/// That page's topic.
pub const BATTERY: Topic<Battery> = Topic::new("battery").retained();

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    architecture: "../docs/architecture.md",
    bridge: "../docs/bridge.md",
    c: "../docs/c.md",
    camera: "../docs/camera.md",
    cli: "../docs/cli.md",
    concepts: "../docs/concepts.md",
    csv: "../docs/csv.md",
    drivers: "../docs/drivers.md",
    firmware: "../docs/firmware.md",
    first_topic: "../docs/first-topic.md",
    limits: "../docs/limits.md",
    links: "../docs/links.md",
    linux: "../docs/linux.md",
    messages: "../docs/messages.md",
    modules: "../docs/modules.md",
    performance: "../docs/performance.md",
    porting: "../docs/porting.md",
    protocol: "../docs/protocol.md",
    python: "../docs/python.md",
    recording: "../docs/recording.md",
    rpmsg: "../docs/rpmsg.md",
    sensor_topics: "../docs/sensor-topics.md",
    sensors: "../docs/sensors.md",
    simulator: "../docs/simulator.md",
    testing: "../docs/testing.md",
    topics: "../docs/topics.md",
    troubleshooting: "../docs/troubleshooting.md",
    uorb: "../docs/uorb.md",
    watching: "../docs/watching.md",
    zenoh: "../docs/zenoh.md",
}
