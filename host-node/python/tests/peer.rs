//! The Rust process of the Python tests. It is an example of the root workspace, so that `cargo test` has built it.

use orbus_host::heapless::{String, Vec};
use orbus_host::{Bus, Error, Field, Message, Topic};
use std::collections::BTreeMap;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Message)]
struct Chat {
    timestamp: u64,
    speaker: u32,
    number: u32,
}

/// Once all parties listen, says `count` numbers and prints how many it has heard in order from each of them.
fn chat(bus: &Bus, [speaker, parties, count]: [u32; 3]) -> Result<(), Error> {
    let topic = Topic::<Chat>::new("chat").queue(1024);
    let (mut subscriber, mut publisher) = (bus.subscribe(topic)?, bus.advertise(topic)?);
    while publisher.demand().subscribers < parties {
        publisher.state_change(PATIENCE)?;
    }
    (0..count).try_for_each(|number| publisher.publish(&Chat { timestamp: bus.now(), speaker, number }))?;
    let mut heard = BTreeMap::new();
    for _ in 0..parties * count {
        let sample = subscriber.recv_timeout(PATIENCE)?;
        let next = heard.entry(sample.speaker).or_insert(0);
        assert_eq!(sample.number, *next);
        *next += 1;
    }
    heard.iter().for_each(|(speaker, count)| println!("{speaker} {count}"));
    Ok(())
}

#[derive(Field, Debug, PartialEq)]
#[repr(i16)]
enum Gear {
    Reverse = -1,
    Low = 1,
    High = 300,
}

#[derive(Field, Debug, PartialEq)]
struct Point {
    y: f32,
    x: f32,
    label: String<4>,
}

#[derive(Message, Debug, PartialEq)]
struct Everything {
    timestamp: u64,
    yes: bool,
    u8: u8,
    u16: u16,
    u32: u32,
    u64: u64,
    i8: i8,
    i16: i16,
    i32: i32,
    i64: i64,
    #[orbus(unit = "V")]
    f32: f32,
    f64: f64,
    #[orbus(time)]
    due: u64,
    gear: Gear,
    gears: [Gear; 2],
    matrix: [[i16; 3]; 2],
    text: String<8>,
    #[orbus(text)]
    chars: [u8; 4],
    history: Vec<u16, 4>,
    origin: Point,
    path: Vec<Point, 3>,
}

/// Publishes a sample with every kind of field, and expects the same values back with a later timestamp.
fn everything(bus: &Bus) -> Result<(), Error> {
    let point = |x, y, label: &str| Point { x, y, label: label.try_into().unwrap() };
    let sample = Everything {
        timestamp: 1,
        yes: true,
        u8: u8::MAX,
        u16: u16::MAX,
        u32: u32::MAX,
        u64: u64::MAX,
        i8: i8::MIN,
        i16: i16::MIN,
        i32: i32::MIN,
        i64: i64::MIN,
        f32: 1.5,
        f64: 0.1,
        due: 77,
        gear: Gear::Reverse,
        gears: [Gear::High, Gear::Low],
        matrix: [[1, 2, 3], [-4, -5, -6]],
        text: "Grüße".try_into().unwrap(),
        chars: *b"ab\0\0",
        history: [7, 8].into(),
        origin: point(1.0, 2.0, "home"),
        path: [point(3.0, 4.0, "a"), point(5.0, 6.0, "")].into(),
    };
    let topic = Topic::new("everything");
    let mut publisher = bus.advertise(topic.retained())?;
    let mut subscriber = bus.subscribe(topic)?;
    publisher.publish(&sample)?;
    let mut answer = subscriber.recv_timeout(PATIENCE)?;
    while answer.timestamp == sample.timestamp {
        answer = subscriber.recv_timeout(PATIENCE)?;
    }
    assert_eq!(Everything { timestamp: sample.timestamp, ..answer }, sample);
    println!("the same");
    Ok(())
}

fn main() -> Result<(), Error> {
    let arguments: std::vec::Vec<_> = std::env::args().collect();
    match arguments[1].as_str() {
        "chat" => chat(&Bus::open()?, [2, 3, 4].map(|index| arguments[index].parse().unwrap())),
        "everything" => everything(&Bus::open()?),
        other => panic!("`{other}` is no role"),
    }
}
