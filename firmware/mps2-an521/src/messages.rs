//! The board's own topics. The Linux side of the test compiles this file too.

use orbus_mcu::{Message, Topic};

/// Each core's timer interrupt publishes it.
#[derive(Message, Clone, Copy, Debug)]
pub struct Health {
    pub timestamp: u64,
    /// The interrupt whose handler published it.
    pub interrupt: u16,
    #[orbus(unit = "B")]
    pub arena_used: u32,
    /// The most since the reset, with that of interrupts.
    #[orbus(unit = "B")]
    pub stack_used: u32,
}
pub const HEALTH: Topic<Health> = Topic::new("health");

/// A command to core 1.
#[derive(Message, Clone, Copy, Debug)]
pub struct Leds {
    pub timestamp: u64,
    pub sequence: u32,
    /// A bit for each of the two LEDs.
    pub lit: u8,
}
pub const LEDS: Topic<Leds> = Topic::new("leds");

/// Core 1's answer to each command.
#[derive(Message, Clone, Copy, Debug)]
pub struct Status {
    pub timestamp: u64,
    pub sequence: u32,
    /// What the LEDs' register reads.
    pub lit: u8,
    /// The timestamp as core 1 wrote it, which no link converts.
    #[orbus(unit = "us")]
    pub own_time: u64,
    /// The chip model's word, and 0 while it is off.
    #[orbus(unit = "Hz")]
    pub imu_rate: f32,
}
pub const STATUS: Topic<Status> = Topic::new("status");
