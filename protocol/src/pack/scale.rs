//! Floats that stand for a sensor's integer counts, and the way back to those counts.

use serde::{Deserialize, Serialize};

/// The grid that a float lies on, such as the steps of a sensor's converter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The value of one count.
    pub step: f32,
    /// The value at a count of zero.
    pub offset: f32,
}

impl Scale {
    /// The float for a count. Only floats with exactly these bits are packed as counts, so a
    /// driver should compute its samples with this.
    #[inline]
    pub fn value(self, count: i32) -> f32 {
        count as f32 * self.step + self.offset
    }
}

/// Whether each float operation is a library call. Both ways of counting work everywhere.
const SOFT_FLOAT: bool = cfg!(all(target_os = "none", any(target_abi = "eabi", target_arch = "riscv32")));

/// The inverse of [`Scale::value`].
pub(super) struct Counter {
    scale: Scale,
    counts_per_unit: f32,
}

impl Counter {
    pub fn new(scale: Scale) -> Self {
        Self { scale, counts_per_unit: 1.0 / scale.step }
    }

    /// A count whose value has exactly these bits.
    #[inline(always)]
    pub fn count(&self, bits: u32) -> Option<i32> {
        if SOFT_FLOAT && let Some(count) = self.count_with_integers(bits) {
            return Some(count);
        }
        self.count_with_floats(bits)
    }

    #[inline(always)]
    fn count_with_floats(&self, bits: u32) -> Option<i32> {
        let value = f32::from_bits(bits);
        // Processors differ in the NaN that they compute, so the far end might not get these bits.
        if exponent(bits) == NON_FINITE_EXPONENT {
            return None;
        }
        let estimate = (value - self.scale.offset) * self.counts_per_unit;
        let nearest = (estimate + 0.5_f32.copysign(estimate)) as i32;
        if self.scale.value(nearest).to_bits() == bits { Some(nearest) } else { self.count_beside(nearest, bits) }
    }

    /// Above 22 bits, as from a barometer, rounding can put the estimate on a neighbour.
    #[cold]
    fn count_beside(&self, estimate: i32, bits: u32) -> Option<i32> {
        [estimate.wrapping_sub(1), estimate.wrapping_add(1)]
            .into_iter()
            .find(|&count| self.scale.value(count).to_bits() == bits)
    }

    /// A shortcut for scales without an offset. It passes on rare cases, so `None` proves nothing.
    #[inline(always)]
    fn count_with_integers(&self, bits: u32) -> Option<i32> {
        let (step, inverse) = (self.scale.step.to_bits(), self.counts_per_unit.to_bits());
        // In this range the step, its inverse and 22 bits' worth of steps are all normal floats.
        if self.scale.offset.to_bits() != 0 || !(32..224).contains(&exponent(step)) {
            return None;
        }
        if bits == 0 {
            return Some(0);
        }
        // The value is `significand(bits) << magnitude`, in units of the step's last place.
        let magnitude = exponent(bits).wrapping_sub(exponent(step));
        if magnitude > 21 {
            return None;
        }
        // Value times inverse, in half counts. Each significand is 2^(150 - exponent) too large and
        // the product's top word is 2^16 too small, so the shift is 300 - 16 - 1 less the exponents.
        let product = u64::from(significand(bits) << 8) * u64::from(significand(inverse) << 8);
        let halves = ((product >> 32) as u32).checked_shr(283 - exponent(bits) - exponent(inverse))?;
        let count = halves.div_ceil(2);

        // The count is within two steps of the value, so the low 32 bits hold the whole error.
        let exact = count.wrapping_mul(significand(step));
        let error = exact.wrapping_sub(significand(bits) << magnitude) as i32;
        // Floats lie closer together just below a power of two.
        if error < 0 && significand(bits) == LEADING_ONE {
            return None;
        }
        // A product rounds to the nearest float, and to the even one in a tie.
        let rounds_to_value = 2 * error.unsigned_abs() + (bits & 1) <= 1 << magnitude;
        let is_negative = ((bits ^ step) as i32) < 0;
        rounds_to_value.then_some(if is_negative { -(count as i32) } else { count as i32 })
    }
}

const NON_FINITE_EXPONENT: u32 = 0xff;
const LEADING_ONE: u32 = 1 << 23;

fn exponent(bits: u32) -> u32 {
    bits >> 23 & 0xff
}

fn significand(bits: u32) -> u32 {
    bits & (LEADING_ONE - 1) | LEADING_ONE
}

// The integer shortcut runs only on chips without an FPU, so tests of the public API miss it.
#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn the_integer_shortcut_never_gives_a_wrong_count() {
        let mut rng = SmallRng::seed_from_u64(1);
        let mut found = 0;
        for _ in 0..2_000_000 {
            // Short significands make ties and powers of two common.
            let step = rng.random::<u32>() & u32::MAX << rng.random_range(0..24);
            let step = f32::from_bits(step.wrapping_add_signed(rng.random_range(-1..=1)));
            let scale = Scale { step, offset: 0.0 };
            let on_grid = scale.value(rng.random::<i32>() >> rng.random_range(6..32));
            let near_grid = on_grid.to_bits().wrapping_add_signed(rng.random_range(-1..=1));
            for bits in [near_grid, rng.random()] {
                if let Some(count) = Counter::new(scale).count_with_integers(bits) {
                    assert_eq!(scale.value(count).to_bits(), bits, "{scale:?} {count}");
                    found += 1;
                }
            }
        }
        assert!(found > 400_000, "{found}");
    }

    #[test]
    fn the_integer_shortcut_finds_an_imus_counts() {
        for step in [16.0 * 9.80665 / 32768.0, -0.001_065_264_4, 1.0 / 256.0] {
            let scale = Scale { step, offset: 0.0 };
            let counter = Counter::new(scale);
            let missed =
                (-32768..32768).filter(|&n| counter.count_with_integers(scale.value(n).to_bits()) != Some(n)).count();
            assert!(missed < 40, "{scale:?} missed {missed}");
        }
    }
}
