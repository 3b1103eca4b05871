//! From what subscribers want to the chip's rate and watermark.

use crate::sensor::Plan;

/// Packets that the FIFO holds.
pub const FIFO_CAPACITY: u32 = 128;
/// The other half of the FIFO is room for a late reader.
pub const MAX_WATERMARK: u32 = FIFO_CAPACITY / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    pub period_micros: u32,
    pub code: u8,
}

impl Rate {
    pub const SLOWEST: Self = Self::new(80_000, 11);
    pub const DEFAULT: Self = Self::new(1_000, 6);
    pub const FASTEST: Self = Self::new(125, 3);
    const SLOW_TO_FAST: [Self; 10] = [
        Self::SLOWEST,
        Self::new(40_000, 10),
        Self::new(20_000, 9),
        Self::new(10_000, 8),
        Self::new(5_000, 7),
        Self::new(2_000, 15),
        Self::DEFAULT,
        Self::new(500, 5),
        Self::new(250, 4),
        Self::FASTEST,
    ];

    const fn new(period_micros: u32, code: u8) -> Self {
        Self { period_micros, code }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    pub rate: Rate,
    /// Packets that raise the interrupt.
    pub watermark: u16,
}

impl Schedule {
    pub fn serving(plan: Plan) -> Self {
        let default = Rate::DEFAULT.period_micros;
        let interval = match plan.interval {
            Some(interval) if plan.every_sample => interval.min(default),
            Some(interval) => interval,
            None => default,
        };
        let mut rates = Rate::SLOW_TO_FAST.into_iter();
        let rate = rates.find(|rate| rate.period_micros <= interval).unwrap_or(Rate::FASTEST);
        let batch = plan.latency.checked_div(rate.period_micros).unwrap_or(0).min(plan.max_batch);
        Self { rate, watermark: batch.clamp(1, MAX_WATERMARK) as u16 }
    }

    /// How long a working chip can leave the driver without a batch, with a wide margin.
    pub fn patience_micros(self) -> u32 {
        2 * u32::from(self.watermark) * self.rate.period_micros + 100_000
    }
}
