//! From what subscribers want to the chip's rate and watermark.

use super::chip::Spec;
use crate::sensor::Plan;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    /// By the chip's own oscillator.
    pub period_micros: u32,
    pub code: u8,
}

impl Rate {
    pub const fn new(period_micros: u32, code: u8) -> Self {
        Self { period_micros, code }
    }

    pub fn fastest_within(hertz: u32, spec: &Spec) -> Self {
        let allowed = |rate: &&Rate| rate.period_micros.saturating_mul(hertz) >= 1_000_000;
        *spec.faster_rates.iter().rfind(allowed).unwrap_or(&spec.slowest_rate)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    pub rate: Rate,
    /// Packets that raise the interrupt.
    pub watermark: u16,
}

impl Schedule {
    pub fn serving(plan: Plan, fastest: Rate, spec: &Spec) -> Self {
        let interval = plan.interval.max(fastest.period_micros);
        let mut rates = [&spec.slowest_rate].into_iter().chain(spec.faster_rates);
        let rate = *rates.find(|rate| rate.period_micros <= interval).unwrap_or(&fastest);
        let batch = plan.latency.checked_div(rate.period_micros).unwrap_or(0).min(plan.max_batch);
        // The other half of the FIFO is room for a late reader.
        Self { rate, watermark: batch.min(spec.fifo_capacity / 2).max(1) as u16 }
    }

    /// How long a working chip can leave the driver without a batch, with a wide margin.
    pub fn patience_micros(self) -> u32 {
        2 * u32::from(self.watermark) * self.rate.period_micros + 100_000
    }
}
