//! Estimates the peer's clock from probes.
//!
//! A probe cannot arrive before it left. So each one that goes out puts an upper bound on the offset,
//! and each that comes in a lower bound, tight when it was quick. The estimate is the line down the
//! middle of the widest corridor between the bounds, which queueing does not move.

/// Slopes are fractions of this.
pub const ONE: i64 = 1 << 24;
const MAX_DRIFT: i32 = (ONE / 20) as i32;
const BUCKETS: usize = 8;
const FIRST_BUCKET: u64 = 50_000;
const LONGEST_BUCKET: u64 = 3_200_000;
/// The slope changes only for bounds that are this many microseconds apart: nearer ones show only jitter.
const INERTIA: i64 = 250_000;

/// A bound on the offset at a local time. Both are low 32 bits.
#[derive(Clone, Copy)]
pub struct Bound {
    pub at: u32,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub enum Side {
    Upper = 0,
    Lower = 1,
}

pub struct Estimate {
    /// The peer's time minus the local one, wrapping, at the local time `at`.
    offset: u64,
    at: u64,
    pub drift: i32,
    /// The corridor's width, which is the least round trip.
    pub width: u32,
    /// The tightest bound of each side in each stretch of time, oldest first.
    buckets: heapless::Vec<[Option<Bound>; 2], BUCKETS>,
    bucket_len: u64,
    bucket_ends: u64,
}

pub fn scaled(span: i64, slope: i32) -> i64 {
    // Twelve days: any more would overflow.
    (span.clamp(-(1 << 40), 1 << 40) * i64::from(slope)) >> ONE.ilog2()
}

/// The corridor at one slope.
struct Corridor {
    upper: i64,
    lower: i64,
    /// How fast it widens as the slope grows.
    gradient: i64,
}

impl Estimate {
    pub fn new(peer_time: u64, now: u64) -> Self {
        let (offset, buckets) = (peer_time.wrapping_sub(now), heapless::Vec::new());
        Self { offset, at: now, drift: 0, width: 0, buckets, bucket_len: FIRST_BUCKET, bucket_ends: now }
    }

    pub fn offset_at(&self, now: u64) -> u64 {
        self.offset.wrapping_add_signed(scaled(now.wrapping_sub(self.at) as i64, self.drift))
    }

    /// A bound's time from `at`, and how far inside `offset` it lies along a slope. Less is tighter.
    fn slack(&self, bound: Bound, side: usize, slope: i32) -> (i64, i64) {
        let time = i64::from(bound.at.wrapping_sub(self.at as u32) as i32);
        let above = i64::from(bound.offset.wrapping_sub(self.offset as u32) as i32) - scaled(time, slope);
        (if side == Side::Upper as usize { above } else { -above }, time)
    }

    fn tighter(&self, bounds: [Option<Bound>; 2], side: usize) -> Option<Bound> {
        bounds.into_iter().flatten().min_by_key(|bound| self.slack(*bound, side, self.drift).0)
    }

    pub fn add(&mut self, side: Side, bound: Bound, now: u64) {
        if now >= self.bucket_ends {
            self.make_room();
            let _ = self.buckets.push([None; 2]);
            self.bucket_ends = now + self.bucket_len;
        }
        let side = side as usize;
        let tighter = self.buckets.last().and_then(|bucket| self.tighter([bucket[side], Some(bound)], side));
        if let Some(bucket) = self.buckets.last_mut() {
            bucket[side] = tighter;
        }
    }

    fn make_room(&mut self) {
        if self.buckets.is_full() && self.bucket_len < LONGEST_BUCKET {
            let merge = |[older, newer]: &[[Option<Bound>; 2]; 2]| {
                [0, 1].map(|side| self.tighter([older[side], newer[side]], side))
            };
            self.buckets = self.buckets.as_chunks().0.iter().map(merge).collect();
            self.bucket_len *= 2;
        } else if self.buckets.is_full() {
            self.buckets.remove(0);
        }
    }

    fn corridor(&self, slope: i32) -> Option<Corridor> {
        let tightest =
            |side: usize| self.buckets.iter().filter_map(|bucket| Some(self.slack(bucket[side]?, side, slope))).min();
        let ((upper, upper_at), (lower, lower_at)) = (tightest(0)?, tightest(1)?);
        Some(Corridor { upper, lower: -lower, gradient: lower_at - upper_at })
    }

    /// The width is concave in the slope, so bisection finds its top.
    fn widest(&self, inertia: i64) -> Option<(i32, Corridor)> {
        let (mut low, mut high) = (-MAX_DRIFT, MAX_DRIFT);
        while low < high {
            let middle = (low + high) >> 1;
            let pull = if middle < self.drift { inertia } else { -inertia };
            if self.corridor(middle)?.gradient + pull > 0 { low = middle + 1 } else { high = middle }
        }
        Some((low, self.corridor(low)?))
    }

    /// Brings the line up to date. Returns false if no steady clock fits even the latest bounds.
    pub fn fit(&mut self, now: u64) -> bool {
        // Rounding to microseconds can make bounds overlap by this much on a link without delay.
        const ROUNDING: i64 = 4;
        let is_open = |(_, corridor): &(i32, Corridor)| corridor.upper - corridor.lower >= -ROUNDING;
        while self.corridor(0).is_some() {
            if let Some((slope, corridor)) =
                self.widest(INERTIA).filter(is_open).or_else(|| self.widest(1).filter(is_open))
            {
                let middle = (corridor.upper + corridor.lower) / 2 + scaled(now.wrapping_sub(self.at) as i64, slope);
                (self.offset, self.at, self.drift) = (self.offset.wrapping_add_signed(middle), now, slope);
                self.width = (corridor.upper - corridor.lower).clamp(0, u32::MAX.into()) as u32;
                return true;
            }
            if self.buckets.len() == 1 {
                return false;
            }
            // The peer's oscillator has changed speed, so the oldest bounds no longer hold.
            self.buckets.remove(0);
        }
        true
    }
}
