//! Samples that can be checked on their own, and the tasks that publish and record them.

use orbus_mcu::icm42688::Icm42688;
use orbus_mcu::{Bus, Clock, Error, Field, LinkState, Message, Publisher, Subscriber, Topic, run_sensor, sleep_until};
use orbus_sim::icm42688::Icm42688Model;
use orbus_sim::motion::Wobble;
use orbus_sim::{Board, Cable, Node, Simulation, VirtualClock, Wire};
use rand::rngs::SmallRng;
use rand::{RngCore, SeedableRng};
use std::cell::{Ref, RefCell};
use std::rc::Rc;
use std::time::Duration;

pub const UART: Wire = Wire::uart(921_600);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// `usual`, or the number in an environment variable, for a long run.
pub fn count_from(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}

/// Who published a sample, and when.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq)]
pub struct Label {
    pub source: u32,
    pub number: u32,
    pub true_time: u64,
}

/// A message whose bytes follow from its label, and which no packing shrinks.
pub trait Labelled: Message + PartialEq + std::fmt::Debug + 'static {
    fn new(timestamp: u64, label: Label) -> Self;
    fn parts(&self) -> (u64, Label);
}

macro_rules! labelled {
    ($($name:ident: $len:literal),*) => {$(
        #[derive(Message, Clone, Copy, Debug, PartialEq)]
        pub struct $name {
            pub timestamp: u64,
            pub timestamp_sample: u64,
            pub label: Label,
            pub bytes: [u8; $len],
        }

        impl Labelled for $name {
            fn new(timestamp: u64, label: Label) -> Self {
                let mut bytes = [0; $len];
                let seed = label.true_time ^ u64::from(label.number) << 32 ^ u64::from(label.source) << 20;
                SmallRng::seed_from_u64(seed).fill_bytes(&mut bytes);
                Self { timestamp, timestamp_sample: timestamp, label, bytes }
            }

            fn parts(&self) -> (u64, Label) {
                (self.timestamp, self.label)
            }
        }
    )*};
}
labelled!(Small: 2, Medium: 80, Large: 700, Huge: 5000);

pub fn sample<T: Labelled>(clock: &VirtualClock, source: u32, number: u32) -> T {
    T::new(clock.now(), Label { source, number, true_time: clock.true_time() })
}

/// Publishes `count` samples, one in each `period`.
pub async fn publish<T: Labelled>(
    publisher: &mut Publisher<T>,
    clock: &VirtualClock,
    source: u32,
    period: Duration,
    count: u32,
) {
    let start = clock.now();
    for number in 0..count {
        sleep_until(clock, start + u64::from(number + 1) * period.as_micros() as u64).await;
        publisher.publish(&sample(clock, source, number)).unwrap();
    }
}

/// Has a node publish for ever, from each boot on.
pub fn stream<T: Labelled>(node: &Node, topic: Topic<'static, T>, source: u32, period: Duration) {
    node.on_boot(async move |bus, clock| {
        publish(&mut bus.advertise(topic).unwrap(), clock, source, period, u32::MAX).await
    });
}

/// Has a node publish so many samples from now on, and stay their publisher.
pub fn stream_some<T: Labelled>(node: &Node, topic: Topic<'static, T>, source: u32, period: Duration, count: u32) {
    let (mut publisher, clock) = (node.bus().advertise(topic).unwrap(), node.clock());
    node.spawn(async move {
        publish(&mut publisher, clock, source, period, count).await;
        std::future::pending().await
    });
}

/// A sample as it was received.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub label: Label,
    /// Its timestamp, less what the receiver's clock read when it was published.
    pub time_error: i64,
    pub timestamp: u64,
    /// The true time.
    pub at: u64,
    /// All that the subscriber had missed by then.
    pub missed: u64,
}

impl Arrival {
    pub fn delay(&self) -> u64 {
        self.at - self.label.true_time
    }
}

/// All that one subscriber has received. A sample that is not as it was published fails the test.
#[derive(Clone, Default)]
pub struct Record(Rc<RefCell<Vec<Arrival>>>);

impl Record {
    pub fn of<T: Labelled>(node: &Node, topic: Topic<T>) -> Self {
        Self::from(node, node.bus().subscribe(topic).unwrap())
    }

    pub fn from<T: Labelled>(node: &Node, subscriber: Subscriber<T>) -> Self {
        let (record, clock) = (Self::default(), node.clock());
        node.spawn(record.clone().fill(subscriber, clock));
        record
    }

    pub async fn fill<T: Labelled>(self, mut subscriber: Subscriber<T>, clock: &VirtualClock) {
        loop {
            let sample = subscriber.recv_async().await.unwrap();
            let (timestamp, label) = sample.parts();
            assert_eq!(sample, T::new(timestamp, label), "a wrong sample");
            let time_error = timestamp as i64 - clock.reading_at(label.true_time) as i64;
            let arrival = Arrival { label, time_error, timestamp, at: clock.true_time(), missed: subscriber.missed() };
            self.0.borrow_mut().push(arrival);
        }
    }

    pub fn arrivals(&self) -> Ref<'_, Vec<Arrival>> {
        self.0.borrow()
    }

    pub fn len(&self) -> usize {
        self.arrivals().len()
    }

    pub fn last(&self) -> Option<Arrival> {
        self.arrivals().last().copied()
    }

    pub fn missed(&self) -> u64 {
        self.last().map_or(0, |last| last.missed)
    }

    pub fn numbers(&self) -> Vec<u32> {
        self.arrivals().iter().map(|arrival| arrival.label.number).collect()
    }

    pub fn sources(&self) -> std::collections::BTreeSet<u32> {
        self.arrivals().iter().map(|arrival| arrival.label.source).collect()
    }

    pub fn longest_delay(&self) -> u64 {
        self.arrivals().iter().map(Arrival::delay).max().unwrap()
    }

    pub fn has_sample_from_after(&self, true_time: u64) -> bool {
        self.last().is_some_and(|last| last.label.true_time >= true_time)
    }

    /// Checks that one publisher's samples came in order, and that each gap was reported where it was.
    #[track_caller]
    pub fn assert_accounted_for(&self) {
        for pair in self.arrivals().windows(2) {
            let gap = i64::from(pair[1].label.number) - i64::from(pair[0].label.number) - 1;
            assert_eq!(gap, (pair[1].missed - pair[0].missed) as i64, "{pair:#?}");
        }
    }
}

/// A host and a board.
pub struct Pair {
    pub sim: Simulation,
    pub host: Node,
    pub board: Node,
    pub cable: Cable,
}

impl Pair {
    pub fn new(seed: u64, wire: Wire) -> Self {
        Self::with(seed, Board::mcu("board").arena::<{ 256 << 10 }>(), wire)
    }

    pub fn with(seed: u64, board: Board, wire: Wire) -> Self {
        let sim = Simulation::new(seed);
        let (host, board) = (sim.add(Board::host("linux")), sim.add(board));
        Self { cable: sim.connect(&host, &board, wire), sim, host, board }
    }

    pub fn state(&self) -> LinkState {
        self.cable.status(&self.host).unwrap().state
    }

    pub fn is_up(&self) -> bool {
        [&self.host, &self.board]
            .iter()
            .all(|node| self.cable.status(node).is_some_and(|link| link.state == LinkState::Up))
    }

    #[track_caller]
    pub fn up(self) -> Self {
        assert!(self.sim.run_until(ms(5000), || self.is_up()), "{:#?}", self.cable.status(&self.host));
        self
    }

    pub fn sessions(&self) -> u32 {
        self.cable.status(&self.host).unwrap().counters.sessions
    }

    /// The bytes that the board sends while this much time passes.
    pub fn bytes_up_in(&self, time: Duration) -> u64 {
        let sent = || self.cable.status(&self.board).unwrap().counters.bytes_out;
        let before = sent();
        self.sim.run_for(time);
        sent() - before
    }
}

/// Fits a node with an IMU, and returns the chip of its latest boot.
pub fn fit_imu(node: &Node) -> impl Fn() -> Icm42688Model + use<> {
    let latest = Rc::new(RefCell::new(None));
    let fitted = latest.clone();
    node.on_boot(async move |bus, clock| {
        let chip = fitted.borrow_mut().insert(Icm42688Model::new(clock, Wobble::default())).clone();
        let Err(error) = run_sensor(&bus, &mut Icm42688::new(chip.spi(), chip.interrupt_pin(), clock)).await;
        panic!("{error}");
    });
    move || latest.borrow().clone().unwrap()
}

/// Answers each request with its own payload, after telling `ran` of it.
pub async fn echo<T: Message>(bus: Bus, topic: Topic<'_, T>, ran: impl Fn(&[u8])) -> Result<(), Error> {
    let mut owner = bus.advertise_owned(topic)?;
    owner.accept_requests()?;
    loop {
        let (ticket, request) = owner.next_request_async().await?;
        ran(&request.payload);
        owner.reply(ticket, Ok(&request.payload))?;
    }
}
