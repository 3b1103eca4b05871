//! The chip's own time, in its own microseconds.

pub struct Oscillator {
    /// The true time and the chip's when the speed last changed.
    origin: (f64, f64),
    speed: f64,
}

impl Oscillator {
    pub fn new(now: u64) -> Self {
        Self { origin: (now as f64, 0.0), speed: 1.0 }
    }

    pub fn set_error_ppm(&mut self, chip_now: f64, ppm: i32) {
        self.origin = (self.true_time(chip_now), chip_now);
        self.speed = 1.0 + f64::from(ppm.clamp(-500_000, 500_000)) / 1e6;
    }

    pub fn chip_time(&self, true_time: u64) -> f64 {
        self.origin.1 + (true_time as f64 - self.origin.0) * self.speed
    }

    pub fn true_time(&self, chip_time: f64) -> f64 {
        self.origin.0 + (chip_time - self.origin.1) / self.speed
    }
}
