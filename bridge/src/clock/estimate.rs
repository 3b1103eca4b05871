//! Estimates the peer's clock from probes.
//!
//! A probe cannot arrive before it left. So each one that goes out puts an upper bound on the offset,
//! and each that comes in a lower bound, tight when it was quick. The estimate is the line down the
//! middle of the corridor between the bounds, which queueing does not move. Each side's bounds give
//! a slope, and the side that scatters less counts for more, as a busy direction has few quick probes.

/// Slopes are fractions of this.
pub const ONE: i64 = 1 << 24;
const MAX_DRIFT: i32 = (ONE / 20) as i32;
/// 150 ppm, which two crystals keep to.
const USUAL_DRIFT: i64 = ONE * 150 / 1_000_000;
const BUCKETS: usize = 16;
const FIRST_BUCKET: u64 = 25_000;
const LONGEST_BUCKET: u64 = 1_600_000;
/// Rounding to microseconds can make bounds overlap by this much on a link without delay.
const ROUNDING: i64 = 4;

/// A bound on the offset at a local time. Both are low 32 bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Bound {
    pub at: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Upper = 0,
    Lower = 1,
}

const SIDES: [Side; 2] = [Side::Upper, Side::Lower];

pub struct Estimate {
    /// The peer's time minus the local one, wrapping, at the local time `at`.
    offset: u64,
    at: u64,
    pub drift: i32,
    /// The corridor's width, which is the least round trip.
    pub width: u32,
    /// How far a side's bounds lie from its line on average, on the worse side.
    pub scatter: i64,
    /// The tightest bound of each side in each stretch of time, oldest first.
    buckets: heapless::Vec<[Option<Bound>; 2], BUCKETS>,
    bucket_len: u64,
    bucket_ends: u64,
    is_fitted: bool,
}

pub fn scaled(span: i64, slope: i32) -> i64 {
    // Twelve days: any more would overflow.
    (span.clamp(-(1 << 40), 1 << 40) * i64::from(slope)) >> ONE.ilog2()
}

/// Bisects for the slope from which on `is_too_low` is false.
fn bisect(is_too_low: impl Fn(i32) -> Option<bool>) -> Option<i32> {
    let (mut low, mut high) = (-MAX_DRIFT, MAX_DRIFT);
    while low < high {
        let middle = (low + high) >> 1;
        if is_too_low(middle)? { low = middle + 1 } else { high = middle }
    }
    Some(low)
}

impl Estimate {
    pub fn new(peer_time: u64, now: u64) -> Self {
        let (offset, buckets) = (peer_time.wrapping_sub(now), heapless::Vec::new());
        Self {
            offset,
            at: now,
            drift: 0,
            width: 0,
            scatter: i64::MAX,
            buckets,
            bucket_len: FIRST_BUCKET,
            bucket_ends: now,
            is_fitted: false,
        }
    }

    pub fn offset_at(&self, now: u64) -> u64 {
        self.offset.wrapping_add_signed(scaled(now.wrapping_sub(self.at) as i64, self.drift))
    }

    /// How far outside `offset` a bound lies along a slope, and its time from `at`. Less is tighter.
    fn slack(&self, bound: Bound, side: Side, slope: i32) -> (i64, i64) {
        let time = i64::from(bound.at.wrapping_sub(self.at as u32) as i32);
        let above = i64::from(bound.offset.wrapping_sub(self.offset as u32) as i32) - scaled(time, slope);
        (if side == Side::Upper { above } else { -above }, time)
    }

    fn slacks(&self, side: Side, slope: i32) -> impl Iterator<Item = (i64, i64)> {
        self.buckets.iter().filter_map(move |bucket| Some(self.slack(bucket[side as usize]?, side, slope)))
    }

    fn tighter(&self, bounds: [Option<Bound>; 2], side: Side) -> Option<Bound> {
        bounds.into_iter().flatten().min_by_key(|bound| self.slack(*bound, side, self.drift).0)
    }

    pub fn add(&mut self, side: Side, bound: Bound, now: u64) {
        if now >= self.bucket_ends {
            self.make_room();
            let _ = self.buckets.push([None; 2]);
            self.bucket_ends = now + self.bucket_len;
        }
        let tighter = self.buckets.last().and_then(|bucket| self.tighter([bucket[side as usize], Some(bound)], side));
        if let Some(bucket) = self.buckets.last_mut() {
            self.is_fitted &= core::mem::replace(&mut bucket[side as usize], tighter) == tighter;
        }
    }

    fn make_room(&mut self) {
        if self.buckets.is_full() && self.bucket_len < LONGEST_BUCKET {
            let merge = |[older, newer]: &[[Option<Bound>; 2]; 2]| {
                SIDES.map(|side| self.tighter([older[side as usize], newer[side as usize]], side))
            };
            self.buckets = self.buckets.as_chunks().0.iter().map(merge).collect();
            self.bucket_len *= 2;
        } else if self.buckets.is_full() {
            self.buckets.remove(0);
        }
    }

    /// The slope of the line that lies closest to one side's bounds without crossing any, its likely error, and the scatter.
    fn slope_along(&self, side: Side) -> Option<(i64, i64, i64)> {
        // The newest bucket has seen too few probes to say how they scatter.
        let count = self.slacks(side, 0).count().checked_sub(1).filter(|count| *count > 3)?;
        let mean = |slope, part: fn((i64, i64)) -> i64| {
            self.slacks(side, slope).take(count).map(part).sum::<i64>() / count.max(1) as i64
        };
        let (middle, first) = (mean(0, |(_, time)| time), self.slacks(side, 0).next()?.1);
        let slope = bisect(|slope| Some((self.slacks(side, slope).min()?.1 < middle) == (side == Side::Upper)))?;
        let scatter = mean(slope, |(slack, _)| slack) - self.slacks(side, slope).min()?.0;
        let error = (scatter + ROUNDING) * ONE / ((middle - first) * count as i64 / 4).max(1);
        Some((slope.into(), error.clamp(1, MAX_DRIFT.into()), scatter))
    }

    fn likely_slope(&mut self) -> i32 {
        let [(upper, upper_error, upper_scatter), (lower, lower_error, lower_scatter)] =
            SIDES.map(|side| self.slope_along(side).unwrap_or((0, MAX_DRIFT.into(), i64::MAX)));
        self.scatter = upper_scatter.max(lower_scatter);
        let share = |value: i64, own: i64, other: i64| value * own.pow(2) / (own.pow(2) + other.pow(2)).max(1);
        let slope = share(upper, lower_error, upper_error) + share(lower, upper_error, lower_error);
        // Most clocks drift little, so a steep slope is believed only as far as its error cannot explain it.
        let error = upper_error.min(lower_error);
        share(slope, USUAL_DRIFT.max(slope.abs() - 32 * error), error) as i32
    }

    /// The width is concave in the slope, so bisection finds its top.
    fn widest_slope(&self) -> Option<i32> {
        bisect(|slope| Some(self.slacks(Side::Upper, slope).min()?.1 < self.slacks(Side::Lower, slope).min()?.1))
    }

    /// Takes the middle of the corridor at this slope, unless the bounds leave none.
    fn adopt(&mut self, slope: i32, now: u64) -> bool {
        let [Some((upper, _)), Some((lower, _))] = SIDES.map(|side| self.slacks(side, slope).min()) else {
            return true;
        };
        if upper + lower < -ROUNDING {
            return false;
        }
        let middle = (upper - lower) / 2 + scaled(now.wrapping_sub(self.at) as i64, slope);
        (self.offset, self.at, self.drift) = (self.offset.wrapping_add_signed(middle), now, slope);
        self.width = (upper + lower).clamp(0, u32::MAX.into()) as u32;
        true
    }

    /// Brings the line up to date. Returns false if no steady clock fits even the latest bounds.
    pub fn fit(&mut self, now: u64) -> bool {
        while !self.is_fitted {
            let likely = self.likely_slope();
            self.is_fitted = self.adopt(likely, now) || self.widest_slope().is_some_and(|slope| self.adopt(slope, now));
            if !self.is_fitted {
                if self.buckets.len() <= 1 {
                    return false;
                }
                // The peer's oscillator has changed speed, so the oldest bounds no longer hold.
                self.buckets.remove(0);
            }
        }
        true
    }
}
