//! Relates the chip's timestamp counter to the node's clock.
//!
//! The driver reads the counter between two readings of the node's clock. Unlike the time of an
//! interrupt, such a pair does not depend on how soon the driver's task got to run.

/// The chip's counter in fifteenths of its own microsecond, in which every chip's ticks and periods are whole numbers.
pub type ChipTime = i64;
pub const CHIP_TIME_PER_MICRO: ChipTime = 15;

/// The node's time in 256ths of a microsecond.
pub type FineTime = i64;
pub const FINE_PER_MICRO: FineTime = 256;

/// Fraction bits of a ratio between the two clocks.
const RATIO_SHIFT: u32 = 24;
const NOMINAL_FINE_PER_CHIP: i64 = (FINE_PER_MICRO << RATIO_SHIFT) / CHIP_TIME_PER_MICRO;
/// The speed is measured over one to two of these: long enough to hide a reading's error, and short
/// enough to follow the temperature.
const BASELINE: FineTime = 2_000_000 * FINE_PER_MICRO;
const READING_INTERVAL: FineTime = 10_000 * FINE_PER_MICRO;

/// The counter, as it was at some moment between two of the node's times.
#[derive(Clone, Copy)]
pub struct CounterReading {
    /// Not yet unwrapped.
    pub counter: ChipTime,
    pub before: u64,
    pub after: u64,
}

impl CounterReading {
    pub fn uncertainty(self) -> u64 {
        self.after.saturating_sub(self.before)
    }

    fn node_time(self) -> FineTime {
        fine(self.before).midpoint(fine(self.after))
    }
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
struct Moment {
    chip: ChipTime,
    node: FineTime,
}

pub struct ChipClock {
    wrap: ChipTime,
    latest: Moment,
    baseline_start: Moment,
    next_baseline_start: Moment,
    fine_per_chip: i64,
    chip_per_fine: i64,
    /// What a reading takes when nothing interrupts it, in µs.
    least_uncertainty: u64,
}

impl ChipClock {
    pub fn new(first: CounterReading, wrap: ChipTime) -> Self {
        let moment = Moment { chip: first.counter, node: first.node_time() };
        Self {
            wrap,
            latest: moment,
            baseline_start: moment,
            next_baseline_start: moment,
            fine_per_chip: NOMINAL_FINE_PER_CHIP,
            chip_per_fine: inverse(NOMINAL_FINE_PER_CHIP),
            least_uncertainty: first.uncertainty(),
        }
    }

    pub fn wants_reading(&self, now: u64) -> bool {
        fine(now) - self.latest.node >= READING_INTERVAL
    }

    /// Whether `reading` took so long that the task must have been interrupted.
    pub fn distrusts(&self, reading: CounterReading) -> bool {
        reading.uncertainty() > self.least_uncertainty.saturating_add(20)
    }

    pub fn observe(&mut self, reading: CounterReading) {
        let distrusted = self.distrusts(reading);
        // It creeps up, so that a bus which has become slower is trusted again.
        self.least_uncertainty = reading.uncertainty().min(self.least_uncertainty + 1);
        if distrusted {
            return;
        }
        let node = reading.node_time();
        let chip = self.unwrap(reading.counter, self.chip_time_of(node));
        self.latest = Moment { chip, node };
        self.measure_speed();
        if node - self.next_baseline_start.node >= BASELINE {
            self.baseline_start = core::mem::replace(&mut self.next_baseline_start, self.latest);
        }
    }

    fn measure_speed(&mut self) {
        let plausible = NOMINAL_FINE_PER_CHIP / 4 * 3..NOMINAL_FINE_PER_CHIP / 4 * 5;
        let measured = (self.latest.node - self.baseline_start.node)
            .checked_mul(1 << RATIO_SHIFT)
            .and_then(|node| node.checked_div(self.latest.chip - self.baseline_start.chip));
        if let Some(ratio) = measured.filter(|ratio| plausible.contains(ratio)) {
            self.fine_per_chip = ratio;
            self.chip_per_fine = inverse(ratio);
        }
    }

    pub fn chip_time_at(&self, micros: u64) -> ChipTime {
        self.chip_time_of(fine(micros))
    }

    fn chip_time_of(&self, node: FineTime) -> ChipTime {
        self.latest.chip + scale(node - self.latest.node, self.chip_per_fine)
    }

    pub fn node_time_at(&self, chip: ChipTime) -> FineTime {
        self.latest.node + self.node_duration(chip - self.latest.chip)
    }

    pub fn node_duration(&self, chip: ChipTime) -> FineTime {
        scale(chip, self.fine_per_chip)
    }

    /// The time of a counter or stamp, given a guess that is right to within half a turn.
    pub fn unwrap(&self, wrapped: ChipTime, guess: ChipTime) -> ChipTime {
        let half = self.wrap / 2;
        guess + (wrapped - guess + half).checked_rem_euclid(self.wrap).unwrap_or(half) - half
    }
}

fn fine(micros: u64) -> FineTime {
    (micros as FineTime).wrapping_mul(FINE_PER_MICRO)
}

fn scale(value: i64, ratio: i64) -> i64 {
    value.saturating_mul(ratio) >> RATIO_SHIFT
}

fn inverse(ratio: i64) -> i64 {
    (1 << (2 * RATIO_SHIFT)) / ratio.max(1)
}
