//! The chips and the buses, and what the tests expect of each.

use embedded_hal_async::digital::Wait;
use orbus_mcu::Plan;
use orbus_mcu::icm42688::{self, Icm42688};
use orbus_mcu::imu::{I2cRegisters, RegisterBus, SpiRegisters};
use orbus_mcu::lsm6dso::{self, Lsm6dso};
use orbus_sim::icm42688::Icm42688Model;
use orbus_sim::imu::{BusFault, I2c, ImuModel, Spi};
use orbus_sim::lsm6dso::Lsm6dsoModel;
use orbus_sim::motion::{GRAVITY, Motion};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::clock::{Delay, TestClock};
use crate::plan;
use crate::rig::{Driver, Rig};

#[derive(PartialEq)]
pub struct Part {
    pub name: &'static str,
    pub identity: u8,
    pub i2c_address: u8,
    /// In microseconds, from slow to fast.
    pub periods: [u32; 10],
    /// The steps at the widest ranges, and how many ranges there are.
    pub steps: [f32; 2],
    pub ranges: [u8; 2],
    pub temperature_step: f32,
    pub largest_batch: usize,
    /// Whole packets that its model's FIFO holds.
    pub fifo_packets: usize,
    /// The most that a time may be off, in microseconds, on an idle processor.
    pub time_error: u64,
    /// The registers that a start sets.
    pub settings: &'static [u8],
    /// Writing zeros here turns the sensors off, and here the interrupt.
    pub power_registers: &'static [u8],
    pub interrupt_register: u8,
}

pub const ICM42688: Part = Part {
    name: "ICM-42688-P",
    identity: 0x47,
    i2c_address: icm42688::I2C_ADDRESS,
    periods: [80_000, 40_000, 20_000, 10_000, 5_000, 2_000, 1_000, 500, 250, 125],
    steps: [GRAVITY / 2048.0, 2000f32.to_radians() / 32768.0],
    ranges: [4, 8],
    temperature_step: 1.0 / 2.07,
    largest_batch: 64,
    fifo_packets: 128,
    time_error: 20,
    settings: &[0x14, 0x16, 0x4c, 0x4d, 0x4e, 0x4f, 0x50, 0x54, 0x5f, 0x60, 0x64, 0x65],
    power_registers: &[0x4e],
    interrupt_register: 0x65,
};

pub const LSM6DSO: Part = Part {
    name: "LSM6DSO",
    identity: 0x6c,
    i2c_address: lsm6dso::I2C_ADDRESS,
    periods: [76_800, 38_400, 19_200, 9_600, 4_800, 2_400, 1_200, 600, 300, 150],
    steps: [0.488e-3 * GRAVITY, 0.07f32.to_radians()],
    ranges: [4, 5],
    temperature_step: 1.0 / 256.0,
    largest_batch: 69,
    fifo_packets: 170,
    // A tick of its counter in a reading, and one in the first measurement of its speed.
    time_error: 50,
    settings: &[0x07, 0x09, 0x0a, 0x0d, 0x10, 0x11, 0x12, 0x13, 0x18, 0x19],
    power_registers: &[0x10, 0x11],
    interrupt_register: 0x0d,
};

impl Part {
    pub fn model(&self, clock: &'static TestClock, motion: impl Motion + 'static) -> ImuModel {
        if *self == ICM42688 {
            ImuModel::clone(&Icm42688Model::new(clock, motion))
        } else {
            ImuModel::clone(&Lsm6dsoModel::new(clock, motion))
        }
    }

    pub fn driver(
        &self,
        bus: impl RegisterBus<Error = BusFault> + 'static,
        pin: impl Wait + 'static,
        delay: Delay,
    ) -> Box<dyn Driver> {
        if *self == ICM42688 {
            Box::new(Icm42688::with_bus(bus, pin, delay))
        } else {
            Box::new(Lsm6dso::with_bus(bus, pin, delay))
        }
    }

    pub fn slowest(&self) -> u32 {
        self.periods[0]
    }

    /// About 200 Hz.
    pub fn moderate(&self) -> u32 {
        self.periods[4]
    }

    /// The default, about 1 kHz.
    pub fn usual(&self) -> u32 {
        self.periods[6]
    }

    pub fn fastest(&self) -> u32 {
        self.periods[9]
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Wiring {
    Spi,
    I2c,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub part: &'static Part,
    pub wiring: Wiring,
}

/// Each is printed as its turn comes, so a failed test's output ends with the one that failed.
pub fn setups() -> impl Iterator<Item = (Setup, &'static Part)> {
    let wired = |part| [Wiring::Spi, Wiring::I2c].map(|wiring| (Setup { part, wiring }, part));
    [&ICM42688, &LSM6DSO]
        .into_iter()
        .flat_map(wired)
        .inspect(|(setup, part)| println!("{} on {:?}", part.name, setup.wiring))
}

impl Setup {
    pub fn rig(self, motion: impl Motion + 'static) -> Rig {
        self.held_up(motion, |_| 0)
    }

    /// After 20 batches at the default rate, or at the one given.
    pub fn running(self, motion: impl Motion + 'static, given: impl Into<Option<Plan>>) -> Rig {
        let mut rig = self.rig(motion);
        rig.start(given.into().unwrap_or(plan(self.part.usual(), 0))).unwrap();
        rig.run_batches(20).unwrap();
        rig
    }

    pub fn held_up(self, motion: impl Motion + 'static, hold_up: HoldUp) -> Rig {
        let clock = TestClock::leak();
        self.attach(clock, self.part.model(clock, motion), hold_up)
    }

    /// A new driver for a chip in any state.
    pub fn attach(self, clock: &'static TestClock, chip: ImuModel, hold_up: HoldUp) -> Rig {
        let bus = HeldUpBus {
            wiring: self.wiring,
            spi: SpiRegisters(chip.spi()),
            i2c: I2cRegisters(chip.i2c(), self.part.i2c_address),
            clock,
            hold_up,
            random: SmallRng::seed_from_u64(1),
        };
        let driver = self.part.driver(bus, chip.interrupt_pin(), Delay(clock));
        Rig::new(clock, chip, driver)
    }
}

/// How long the task is held up on either side of a transfer, in µs.
pub type HoldUp = fn(&mut SmallRng) -> u64;

/// As on a busy MCU: a few microseconds, and now and then an interrupt handler or another task.
pub fn busy(random: &mut SmallRng) -> u64 {
    if random.random_ratio(1, 100) { random.random_range(50..1500) } else { random.random_range(2..10) }
}

/// Its bytes take no time, so that even I²C carries every rate.
struct HeldUpBus {
    wiring: Wiring,
    spi: SpiRegisters<Spi>,
    i2c: I2cRegisters<I2c>,
    clock: &'static TestClock,
    hold_up: HoldUp,
    random: SmallRng,
}

impl HeldUpBus {
    fn hold_up(&mut self) {
        self.clock.advance((self.hold_up)(&mut self.random));
    }
}

impl RegisterBus for HeldUpBus {
    type Error = BusFault;

    async fn read(&mut self, address: u8, bytes: &mut [u8]) -> Result<(), BusFault> {
        self.hold_up();
        let result = match self.wiring {
            Wiring::Spi => self.spi.read(address, bytes).await,
            Wiring::I2c => self.i2c.read(address, bytes).await,
        };
        result.inspect(|()| self.hold_up())
    }

    async fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), BusFault> {
        self.hold_up();
        let result = match self.wiring {
            Wiring::Spi => self.spi.write(address, bytes).await,
            Wiring::I2c => self.i2c.write(address, bytes).await,
        };
        result.inspect(|()| self.hold_up())
    }
}
