//! Gives each sample its time, and finds the samples that never arrived.
//!
//! Losses are read from gaps in the chip's stamps. That covers overflow, flushes and bad packets
//! alike, which a chip's own count of lost packets does not.

use super::chip_clock::{CHIP_TIME_PER_MICRO, ChipClock, ChipTime, FINE_PER_MICRO, FineTime};
use super::schedule::Rate;

/// The most that one interval is stretched or shrunk to follow the chip's stamps.
const MAX_SLEW: FineTime = FINE_PER_MICRO / 2;
/// A larger error is removed at once.
const MAX_ERROR: FineTime = 60 * FINE_PER_MICRO;
/// The share of the error that each sample removes is one in this many.
const SMOOTHING: FineTime = 64;

/// What the next sample is measured from.
#[derive(Clone, Copy)]
enum Previous {
    /// A sample at the present rate, with its smoothed time.
    Sample(ChipTime, FineTime),
    /// A moment within one period of which the first sample at this rate comes.
    Start(ChipTime),
    /// The FIFO may hold samples at two rates.
    MixedRates,
}

pub struct Timeline {
    period: ChipTime,
    stamp_step: ChipTime,
    previous: Previous,
    last_timestamp: u64,
}

impl Timeline {
    pub fn new(rate: Rate, start: ChipTime, stamp_step: ChipTime) -> Self {
        Self { period: period_of(rate), stamp_step, previous: Previous::Start(start), last_timestamp: 0 }
    }

    /// The chip has just been set to `rate`. [`Self::restart`] follows once the FIFO has been read.
    pub fn mix_with(&mut self, rate: Rate) {
        self.period = self.period.min(period_of(rate));
        self.previous = Previous::MixedRates;
    }

    pub fn restart(&mut self, rate: Rate, start: ChipTime) {
        self.period = period_of(rate);
        self.previous = Previous::Start(start);
    }

    /// Roughly when the oldest of `packets` was taken, if the FIFO held that many at `now`.
    pub fn guess_oldest(&self, packets: u32, now: ChipTime) -> ChipTime {
        now - ChipTime::from(packets) * self.period
    }

    /// The timestamp of the sample `taken`, and how many were lost just before it. Timestamps rise,
    /// and do not pass `now` to do so.
    pub fn place(&mut self, taken: ChipTime, clock: &ChipClock, now: u64) -> (u64, u32) {
        let measured = clock.node_time_at(taken);
        let (time, lost) = match self.previous {
            Previous::Sample(previous, time) if taken - previous < self.period * 3 / 2 => {
                (follow(time + clock.node_duration(self.period), measured), 0)
            }
            Previous::Sample(previous, _) => (measured, self.periods_in(taken - previous - self.period / 2)),
            Previous::Start(start) => (measured, self.periods_in(taken - start - 2 * self.stamp_step)),
            Previous::MixedRates => (measured, 0),
        };
        if !matches!(self.previous, Previous::MixedRates) {
            self.previous = Previous::Sample(taken, time);
        }
        let micros = u64::try_from(time / FINE_PER_MICRO).unwrap_or(0);
        self.last_timestamp = micros.min(now).max(self.last_timestamp + 1);
        (self.last_timestamp, lost)
    }

    fn periods_in(&self, span: ChipTime) -> u32 {
        span.checked_div(self.period).unwrap_or(0).clamp(0, u32::MAX.into()) as u32
    }
}

/// Stamps come in steps of 17 or 25 µs, while samples are evenly spaced. So a sample's time is the last
/// one's plus a period, nudged towards its stamp.
fn follow(predicted: FineTime, measured: FineTime) -> FineTime {
    let error = measured - predicted;
    if error.abs() > MAX_ERROR {
        return measured;
    }
    predicted + (error / SMOOTHING).clamp(-MAX_SLEW, MAX_SLEW)
}

fn period_of(rate: Rate) -> ChipTime {
    ChipTime::from(rate.period_micros) * CHIP_TIME_PER_MICRO
}
