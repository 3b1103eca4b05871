//! Publishers, subscribers and callers. Each takes one step whenever it is polled, and ends on an error.

use super::Tally;
use arbitrary::Arbitrary;
use embassy_futures::yield_now;
use orbus_mcu::sensors::{SENSOR_ACCEL, SENSOR_GNSS_MEASUREMENT};
use orbus_mcu::{Bus, Definition, Error, Message, Refusal, Request, RequestKind, Topic};
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

pub type Task = Pin<Box<dyn Future<Output = Result<(), Error>>>>;

#[derive(Message, Clone, Copy, Default)]
struct Small {
    timestamp: u64,
    timestamp_sample: u64,
    x: f32,
}

/// It takes three frames.
#[derive(Message, Clone, Copy)]
struct Large {
    timestamp: u64,
    words: [u64; 90],
}

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Imu,
    HubImu,
    Mode,
    /// Another type under the same name.
    WrongMode,
    /// The same type with a longer queue, which moves it to a new ring.
    QueuedMode,
    Image,
    /// Its offer takes several frames.
    Gnss,
    Motor,
    BoardMotor,
    Log,
    Setpoint,
}

const MODE: Topic<Small> = Topic::new("mode").retained();
const MOTOR: Topic<Small> = Topic::new("motor").expires(Duration::from_millis(20));

impl Kind {
    fn definition(self) -> Definition<'static> {
        let imu = Definition { name: "imu", ..SENSOR_ACCEL.queue(8).depth(32).definition() };
        match self {
            Self::Imu => imu,
            Self::HubImu => Definition { name: "hub/imu", ..imu },
            Self::Mode => MODE.definition(),
            Self::WrongMode => Definition { name: "mode", ..imu },
            Self::QueuedMode => MODE.queue(8).definition(),
            Self::Image => Topic::<Large>::new("image").queue(2).definition(),
            Self::Gnss => SENSOR_GNSS_MEASUREMENT.queue(1).definition(),
            Self::Motor => MOTOR.definition(),
            Self::BoardMotor => Definition { name: "board/motor", ..MOTOR.definition() },
            Self::Log => Topic::<Small>::new("log").queue(4).without_repair().definition(),
            Self::Setpoint => Topic::<Small>::new("setpoint").retained_while_published().definition(),
        }
    }
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Client {
    Publish {
        kind: Kind,
        is_owned: bool,
        burst: u8,
        pause: u8,
    },
    Subscribe {
        kind: Kind,
        interval: u8,
        latency: u8,
    },
    /// Subscribes to `mode` with a type, and so can be refused.
    Insist {
        by_name: bool,
    },
    Call {
        kind: Kind,
        code: u8,
        len: u8,
        timeout: u8,
    },
}

impl Client {
    /// What a node runs from its boot. Any two neighbours exchange every kind of message.
    pub fn usual(node: usize) -> Vec<Self> {
        use Kind::*;
        let publish = |kind, pause| Self::Publish { kind, is_owned: kind == Imu, burst: (kind == Imu).into(), pause };
        let subscribe = |kind| Self::Subscribe { kind, interval: 0, latency: 0 };
        let call = Self::Call { kind: Imu, code: 1, len: 3, timeout: 50 };
        match node {
            0 => [Imu, Image, Gnss]
                .map(subscribe)
                .into_iter()
                .chain([publish(Mode, 9), publish(BoardMotor, 4), call])
                .collect(),
            1 => vec![publish(Imu, 1), publish(Image, 9), Self::Insist { by_name: false }],
            _ => vec![publish(Imu, 3), publish(Gnss, 9), subscribe(Motor), subscribe(Mode)],
        }
    }

    pub fn start(self, bus: Bus, tally: Rc<RefCell<Tally>>) -> Task {
        let millis = |count: u8| Duration::from_millis(count.into());
        match self {
            Self::Publish { kind, is_owned, burst, pause } => Box::pin(publish(bus, kind, is_owned, burst, pause)),
            Self::Subscribe { kind, interval, latency } => Box::pin(async move {
                let mut subscriber = bus.subscribe_raw_every(kind.definition().name, 0, millis(interval))?;
                subscriber.set_batch_latency(millis(latency))?;
                let mut sample = Vec::new();
                loop {
                    while let Ok(Some(_)) = subscriber.try_recv(&mut sample) {
                        tally.borrow_mut().samples += 1;
                    }
                    yield_now().await;
                }
            }),
            Self::Insist { by_name } => Box::pin(async move {
                let mut subscriber = if by_name { bus.subscribe_by_field_name(MODE) } else { bus.subscribe(MODE) }?;
                loop {
                    std::hint::black_box(subscriber.latest().err());
                    yield_now().await;
                }
            }),
            Self::Call { kind, code, len, timeout } => Box::pin(async move {
                let mut handle = bus.observe(kind.definition().name, 0)?;
                let request = Request::with_payload(RequestKind::from_code(code.into()), &vec![code; len.into()]);
                let request = request.unwrap();
                loop {
                    let reply = handle.request_async(&request, millis(timeout)).await;
                    tally.borrow_mut().replies += u32::from(reply.is_ok());
                    yield_now().await;
                }
            }),
        }
    }
}

async fn publish(bus: Bus, kind: Kind, is_owned: bool, burst: u8, pause: u8) -> Result<(), Error> {
    let definition = kind.definition();
    let mut publisher = if is_owned { bus.advertise_raw_next(definition) } else { bus.advertise_raw(definition) }?;
    if is_owned {
        publisher.accept_requests()?;
    }
    if kind == Kind::Imu {
        publisher.set_scale(&["x", "y", "z"], 0.5, 0.0)?;
    }
    let size = publisher.schema().size();
    let mut noise = std::iter::successors(Some(1u8), |byte| Some(byte.wrapping_mul(77).wrapping_add(13)));
    for step in 0u32.. {
        if step.is_multiple_of(u32::from(pause) + 1) {
            let mut samples = vec![0; size * usize::from(burst % 40 + 1)];
            for sample in samples.chunks_mut(size) {
                // Zeroes lie on the scale, and noise does not pack.
                if kind != Kind::Imu {
                    sample.fill_with(|| noise.next().unwrap());
                }
                sample[..8].copy_from_slice(&bus.now().to_le_bytes());
            }
            publisher.publish(&samples)?;
        }
        if let Some((ticket, request)) = publisher.try_next_request()? {
            let is_known = !matches!(request.kind, RequestKind::Driver(_));
            publisher.reply(ticket, is_known.then_some(&request.payload[..]).ok_or(Refusal::Unsupported))?;
        }
        yield_now().await;
    }
    Ok(())
}
