//! The driver and the chip model, on a clock that jumps to the next deadline.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use embedded_hal_async::delay::DelayNs;
use orbus_mcu::icm42688::{self, Icm42688, RegisterBus, SpiRegisters};
use orbus_mcu::sensors::SensorAccel;
use orbus_mcu::{Clock, Output, Plan, Sensor, sleep_until};
use orbus_mcu::{Message, Payload, Refusal, Request};
use orbus_sim::icm42688::{BusFault, Icm42688Model, InterruptPin, Spi};
use orbus_sim::motion::Motion;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub const ACCEL: usize = 0;
pub const GYRO: usize = 1;

pub type Error = icm42688::Error<BusFault>;

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

#[derive(Default)]
pub struct TestClock {
    now: AtomicU64,
    next_deadline: Mutex<Option<u64>>,
}

impl TestClock {
    pub fn advance(&self, micros: u64) {
        self.now.fetch_add(micros, Relaxed);
    }

    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let mut future = pin!(future);
        let woken = Arc::new(Woken::default());
        let waker = Waker::from(woken.clone());
        loop {
            self.next_deadline.lock().unwrap().take();
            if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return value;
            }
            if woken.0.swap(false, Relaxed) {
                continue;
            }
            let deadline = self.next_deadline.lock().unwrap().expect("nothing would ever wake the task");
            self.now.fetch_max(deadline, Relaxed);
        }
    }
}

impl Clock for TestClock {
    fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    fn wake_at(&self, at: u64, _waker: &Waker) {
        let mut next = self.next_deadline.lock().unwrap();
        *next = Some(next.map_or(at, |other| other.min(at)));
    }
}

pub struct Delay(pub &'static TestClock);

impl DelayNs for Delay {
    async fn delay_ns(&mut self, nanos: u32) {
        sleep_until(self.0, self.0.now() + u64::from(nanos.div_ceil(1000))).await;
    }
}

/// How long the task is held up on either side of a transfer, in µs.
pub type HoldUp = fn(&mut SmallRng) -> u64;

/// As on a busy MCU: a few microseconds, and now and then an interrupt handler or another task.
pub fn busy(random: &mut SmallRng) -> u64 {
    if random.random_ratio(1, 100) { random.random_range(50..1500) } else { random.random_range(2..10) }
}

pub struct SlowBus {
    spi: SpiRegisters<Spi>,
    clock: &'static TestClock,
    hold_up: HoldUp,
    random: SmallRng,
}

impl SlowBus {
    fn hold_up(&mut self) {
        self.clock.advance((self.hold_up)(&mut self.random));
    }
}

impl RegisterBus for SlowBus {
    type Error = BusFault;

    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), BusFault> {
        self.hold_up();
        self.spi.read(address, bytes).await.inspect(|()| self.hold_up())
    }

    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), BusFault> {
        self.hold_up();
        self.spi.write(address, bytes).await.inspect(|()| self.hold_up())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub timestamp: u64,
    pub axes: [f32; 3],
    pub temperature: f32,
    pub published_at: u64,
}

#[derive(Default)]
pub struct Topic {
    pub samples: Vec<Sample>,
    pub missed: u64,
    /// Step and offset of x, y, z and temperature.
    pub scales: [(f32, f32); 4],
}

impl Topic {
    pub fn intervals(&self) -> impl Iterator<Item = u64> {
        self.samples.windows(2).map(|pair| pair[1].timestamp - pair[0].timestamp)
    }

    pub fn step(&self) -> f32 {
        self.scales[0].0
    }

    pub fn latest(&self) -> Sample {
        *self.samples.last().unwrap()
    }
}

/// Keeps what the driver publishes, and checks what must hold for every sample.
pub struct Recorder {
    clock: &'static TestClock,
    pub topics: [Topic; 2],
}

impl Output for Recorder {
    fn now(&self) -> u64 {
        self.clock.now()
    }

    fn publish<T: Message>(&mut self, topic: usize, sample: &T) {
        // The two topics have the same fields.
        let SensorAccel { timestamp, x, y, z, temperature } =
            SensorAccel::from_bytes(sample.to_bytes().as_ref()).unwrap();
        let topic = &mut self.topics[topic];
        for (value, (step, offset)) in [x, y, z].into_iter().zip(topic.scales) {
            let count = ((value - offset) / step).round() as i16;
            assert_eq!((f32::from(count) * step + offset).to_bits(), value.to_bits());
        }
        let published_at = self.clock.now();
        assert!(timestamp <= published_at);
        assert!(topic.samples.last().is_none_or(|last| last.timestamp < timestamp));
        topic.samples.push(Sample { timestamp, axes: [x, y, z], temperature, published_at });
    }

    fn missed(&mut self, topic: usize, count: u32) {
        self.topics[topic].missed += u64::from(count);
    }

    fn set_scale(&mut self, topic: usize, fields: &[&str], step: f32, offset: f32) {
        for field in fields {
            let index = ["x", "y", "z", "temperature"].iter().position(|name| name == field);
            self.topics[topic].scales[index.unwrap()] = (step, offset);
        }
    }
}

pub struct Rig {
    pub clock: &'static TestClock,
    pub chip: Icm42688Model,
    pub driver: Icm42688<SlowBus, InterruptPin, Delay>,
    pub out: Recorder,
}

impl Rig {
    pub fn new(motion: impl Motion + 'static) -> Self {
        Self::held_up(motion, |_| 0)
    }

    pub fn held_up(motion: impl Motion + 'static, hold_up: HoldUp) -> Self {
        let clock: &TestClock = Box::leak(Box::default());
        let chip = Icm42688Model::new(clock, motion);
        let random = SmallRng::seed_from_u64(1);
        let bus = SlowBus { spi: SpiRegisters(chip.spi()), clock, hold_up, random };
        Self {
            driver: Icm42688::with_bus(bus, chip.interrupt_pin(), Delay(clock)),
            out: Recorder { clock, topics: Default::default() },
            clock,
            chip,
        }
    }

    pub fn start(&mut self, plan: Plan) -> Result<(), Error> {
        self.clock.block_on(self.driver.start(plan, &mut self.out))
    }

    pub fn stop(&mut self) -> Result<(), Error> {
        self.clock.block_on(self.driver.stop())
    }

    pub fn read(&mut self) -> Result<(), Error> {
        self.clock.block_on(self.driver.read(&mut self.out))
    }

    /// Waits and reads until at least `millis` have passed.
    pub fn run(&mut self, millis: u64) -> Result<(), Error> {
        let end = self.clock.now() + millis * 1000;
        while self.clock.now() < end {
            self.clock.block_on(self.driver.wait())?;
            self.read()?;
        }
        Ok(())
    }

    pub fn request(&mut self, topic: usize, request: Request) -> Result<Payload, Refusal> {
        self.clock.block_on(self.driver.request(topic, &request, &mut self.out))
    }

    pub fn accel(&self) -> &Topic {
        &self.out.topics[ACCEL]
    }

    pub fn gyro(&self) -> &Topic {
        &self.out.topics[GYRO]
    }
}
