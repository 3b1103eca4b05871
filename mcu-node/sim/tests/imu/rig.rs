//! A driver under test, with calls that block on the test's clock.

use std::pin::Pin;

use orbus_mcu::imu::{self, RegisterBus, SpiRegisters};
use orbus_mcu::{Bus, Clock, DeviceInfo, Payload, Plan, Refusal, Request, Sensor, run_sensor};
use orbus_sim::imu::{BusFault, ImuModel};

use crate::clock::TestClock;
use crate::recorder::{Recorder, Topic};

pub const ACCEL: usize = 0;
pub const GYRO: usize = 1;

pub type Error = imu::Error<BusFault>;

/// [`Sensor`] as an object, so that one test serves every chip and bus.
pub trait Driver {
    fn start(&mut self, plan: Plan, out: &mut Recorder) -> Result<(), Error>;
    fn stop(&mut self, clock: &TestClock) -> Result<(), Error>;
    fn wait(&mut self, clock: &TestClock) -> Result<(), Error>;
    fn read(&mut self, out: &mut Recorder) -> Result<(), Error>;
    fn request(&mut self, topic: usize, request: Request, out: &mut Recorder) -> Result<Payload, Refusal>;
    fn info(&self, topic: usize) -> DeviceInfo;
    /// Ends with the reason why `run_sensor` has.
    fn run_on(&mut self, bus: Bus) -> Pin<Box<dyn Future<Output = String> + '_>>;
}

impl<S: Sensor<Error = Error>> Driver for S {
    fn start(&mut self, plan: Plan, out: &mut Recorder) -> Result<(), Error> {
        out.clock.block_on(Sensor::start(self, plan, out))
    }

    fn stop(&mut self, clock: &TestClock) -> Result<(), Error> {
        clock.block_on(Sensor::stop(self))
    }

    fn wait(&mut self, clock: &TestClock) -> Result<(), Error> {
        clock.block_on(Sensor::wait(self, std::future::pending()))
    }

    fn read(&mut self, out: &mut Recorder) -> Result<(), Error> {
        out.clock.block_on(Sensor::read(self, out))
    }

    fn request(&mut self, topic: usize, request: Request, out: &mut Recorder) -> Result<Payload, Refusal> {
        out.clock.block_on(Sensor::request(self, topic, &request, out))
    }

    fn info(&self, topic: usize) -> DeviceInfo {
        Sensor::info(self, topic)
    }

    fn run_on(&mut self, bus: Bus) -> Pin<Box<dyn Future<Output = String> + '_>> {
        Box::pin(async move { run_sensor(&bus, self).await.unwrap_err().to_string() })
    }
}

/// `C` is what stands in for the chip.
pub struct Rig<C = ImuModel> {
    pub clock: &'static TestClock,
    pub chip: C,
    pub driver: Box<dyn Driver>,
    out: Recorder,
}

impl<C> Rig<C> {
    pub fn new(clock: &'static TestClock, chip: C, driver: Box<dyn Driver>) -> Self {
        Self { clock, chip, driver, out: Recorder { clock, topics: Default::default() } }
    }

    pub fn start(&mut self, plan: Plan) -> Result<(), Error> {
        self.driver.start(plan, &mut self.out)
    }

    pub fn stop(&mut self) -> Result<(), Error> {
        self.driver.stop(self.clock)
    }

    pub fn read(&mut self) -> Result<(), Error> {
        self.driver.read(&mut self.out)
    }

    pub fn run_batches(&mut self, count: usize) -> Result<(), Error> {
        (0..count).try_for_each(|_| self.driver.wait(self.clock).and_then(|()| self.read()))
    }

    /// Waits and reads until at least `millis` have passed.
    pub fn run(&mut self, millis: u64) -> Result<(), Error> {
        let end = self.clock.now() + millis * 1000;
        while self.clock.now() < end {
            self.run_batches(1)?;
        }
        Ok(())
    }

    pub fn request(&mut self, topic: usize, request: Request) -> Result<Payload, Refusal> {
        self.driver.request(topic, request, &mut self.out)
    }

    pub fn accel(&self) -> &Topic {
        &self.out.topics[ACCEL]
    }

    pub fn gyro(&self) -> &Topic {
        &self.out.topics[GYRO]
    }
}

/// Behind the driver's back.
impl Rig {
    pub fn write_registers(&self, settings: &[(u8, u8)]) {
        for &(address, value) in settings {
            self.clock.block_on(SpiRegisters(self.chip.spi()).write(address, &[value])).unwrap();
        }
    }

    pub fn read_registers<const N: usize>(&self, address: u8) -> [u8; N] {
        let mut bytes = [0; N];
        self.clock.block_on(SpiRegisters(self.chip.spi()).read(address, &mut bytes)).unwrap();
        bytes
    }
}
