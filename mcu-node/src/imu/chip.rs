//! What sets one IMU apart from another.

use core::ops::Range;

use embedded_hal_async::delay::DelayNs;

use super::bus::{RegisterBus, Registers};
use super::channel::Kind;
use super::chip_clock::{ChipTime, CounterReading};
use super::error::Error;
use super::schedule::{Rate, Schedule};

/// The result of talking to chip `C`.
pub type Outcome<C, T = ()> = Result<T, Error<<<C as Chip>::Bus as RegisterBus>::Error>>;

/// How often the widest range is halved, for the accelerometer and for the gyroscope.
pub type Ranges = [u8; 2];

/// A chip's figures.
pub struct Spec {
    pub name: &'static str,
    pub vendor: &'static str,
    /// With both sensors on.
    pub milliamps: f32,
    pub accel: Kind,
    pub gyro: Kind,
    /// In °C. A count of 0 is 25 °C.
    pub temperature_step: f32,
    /// From slow to fast, without the slowest, which is always allowed.
    pub faster_rates: &'static [Rate],
    pub slowest_rate: Rate,
    pub default_rate: Rate,
    /// Packets that the FIFO is sure to hold.
    pub fifo_capacity: u32,
    /// The FIFO is counted and read in entries of this many bytes.
    pub entry_size: usize,
    pub entries_per_packet: u32,
    /// When the counter, and the stamps that are taken from it, start again at 0.
    pub counter_wrap: ChipTime,
    pub stamp_step: ChipTime,
    /// The chip's speed is first measured over this time. A coarser counter needs longer.
    pub first_baseline_ms: u32,
}

/// What both sensors measured at one moment, in counts.
#[derive(Debug, PartialEq, Eq)]
pub struct Packet {
    /// `None` where the chip wrote its no-data marker, as for the next two.
    pub accel: Option<[i16; 3]>,
    pub gyro: Option<[i16; 3]>,
    pub temperature: Option<i16>,
    /// The counter, not yet unwrapped.
    pub stamp: ChipTime,
}

/// What one entry of the FIFO turned out to be.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// A packet, or the last part of one.
    Packet(Packet),
    Part,
    /// Nothing that the chip has been set up to write.
    Garbage,
}

/// One kind of chip on a bus.
#[allow(async_fn_in_trait, reason = "firmware runs a sensor on one executor, so its futures need not be Send")]
pub trait Chip: Sized {
    type Bus: RegisterBus;
    const SPEC: &'static Spec;

    fn new(registers: Registers<Self::Bus>) -> Self;

    /// Takes the chip from any state to sampling into its FIFO.
    async fn power_up(&mut self, schedule: Schedule, ranges: Ranges, delay: &mut impl DelayNs) -> Outcome<Self>;
    /// Also turns off a chip that was left on when the MCU restarted.
    async fn power_down(&mut self) -> Outcome<Self>;
    async fn set_sampling(&mut self, rate: Rate, ranges: Ranges) -> Outcome<Self>;
    async fn set_watermark(&mut self, packets: u16) -> Outcome<Self>;

    /// Reads the counter between two calls of `now`. `None` asks for another try.
    async fn read_counter(&mut self, now: impl Fn() -> u64) -> Outcome<Self, Option<CounterReading>>;
    /// Reads what changes slowly and is not in the FIFO. It comes before the first packet, and then every 10 ms at most.
    async fn check_up(&mut self) -> Outcome<Self> {
        Ok(())
    }

    async fn count_entries(&mut self) -> Outcome<Self, u32>;
    async fn read_entries(&mut self, bytes: &mut [u8]) -> Outcome<Self>;
    fn decode(&mut self, entry: &[u8]) -> Entry;
    async fn discard_fifo(&mut self) -> Outcome<Self>;

    /// A sensor's latest counts, apart from the FIFO.
    async fn read_axes(&mut self, kind: &Kind) -> Outcome<Self, Option<[i16; 3]>>;
    /// Applies the self-test's force to one sensor, or to none.
    async fn push(&mut self, kind: Option<&Kind>) -> Outcome<Self>;
    /// By how many counts that force moves each axis of a sound sensor.
    async fn sound_responses(&mut self, kind: &Kind) -> Outcome<Self, [Range<f32>; 3]>;
}
