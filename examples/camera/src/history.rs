//! The last seconds of a topic, for its value between two samples.

use crate::{VehicleAttitude, VehicleGlobalPosition};
use std::collections::VecDeque;

/// How far back it goes, in microseconds and in samples.
const SPAN: u64 = 10_000_000;
const MAX_SAMPLES: usize = 20_000;
/// Samples that are further apart than this many microseconds say nothing of the time between them.
const WIDEST_GAP: u64 = 1_000_000;
/// A sample stands for a time this near to it, if there is none on the other side.
const NEAR: u64 = 100_000;

pub trait Track: Copy {
    fn time(&self) -> u64;
    /// The value `share` of the way to a later one.
    fn toward(&self, later: &Self, share: f64) -> Self;
}

impl Track for VehicleGlobalPosition {
    fn time(&self) -> u64 {
        self.timestamp
    }

    fn toward(&self, later: &Self, share: f64) -> Self {
        let wrapped = |degrees: f64| degrees - 360.0 * (degrees / 360.0).round();
        Self {
            lat: self.lat + (later.lat - self.lat) * share,
            lon: wrapped(self.lon + wrapped(later.lon - self.lon) * share),
            alt: self.alt + (later.alt - self.alt) * share as f32,
            ..*self
        }
    }
}

impl Track for VehicleAttitude {
    fn time(&self) -> u64 {
        self.timestamp
    }

    fn toward(&self, later: &Self, share: f64) -> Self {
        let dot = |a: [f32; 4], b: [f32; 4]| (0..4).map(|index| a[index] * b[index]).sum::<f32>();
        // A quaternion and its negative are one rotation, and the way must be the short one.
        let (sign, share) = (dot(self.q, later.q).signum(), share as f32);
        let q = std::array::from_fn(|index| self.q[index] * (1.0 - share) + sign * later.q[index] * share);
        Self { q: q.map(|part| part / dot(q, q).sqrt()), ..*self }
    }
}

#[derive(Default)]
pub struct History<T>(VecDeque<T>);

impl<T: Track> History<T> {
    pub fn add(&mut self, sample: T) {
        self.0.truncate(self.0.partition_point(|known| known.time() < sample.time()));
        self.0.push_back(sample);
        let old = self.0.partition_point(|known| sample.time() - known.time() > SPAN);
        self.0.drain(..old.max(self.0.len().saturating_sub(MAX_SAMPLES)));
    }

    pub fn reaches(&self, time: u64) -> bool {
        self.0.back().is_some_and(|newest| newest.time() >= time)
    }

    pub fn at(&self, time: u64) -> Option<T> {
        let next = self.0.partition_point(|known| known.time() < time);
        match (next.checked_sub(1).map(|last| &self.0[last]), self.0.get(next)) {
            (Some(before), Some(after)) if after.time() - before.time() <= WIDEST_GAP => {
                Some(before.toward(after, (time - before.time()) as f64 / (after.time() - before.time()) as f64))
            }
            (before, after) => before.into_iter().chain(after).find(|near| near.time().abs_diff(time) <= NEAR).copied(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_found_between_samples_also_across_the_date_line_but_not_in_a_gap() {
        let mut history = History::default();
        for (timestamp, lon) in [(1_000_000, 179.0), (1_100_000, -177.0), (3_000_000, 0.0)] {
            history.add(VehicleGlobalPosition { timestamp, lon, ..Default::default() });
        }
        let lon_at = |time| history.at(time).map(|position| position.lon);
        let times = [800_000, 950_000, 1_050_000, 1_100_000, 1_150_000, 2_000_000, 3_200_000];
        assert_eq!(times.map(lon_at), [None, Some(179.0), Some(-179.0), Some(-177.0), Some(-177.0), None, None]);
    }

    #[test]
    fn an_attitude_takes_the_short_way() {
        let [from, to] = [[1.0, 0.0, 0.0, 0.0], [-0.8, -0.6, 0.0, 0.0]].map(|q| VehicleAttitude { timestamp: 0, q });
        let [w, x, ..] = from.toward(&to, 0.5).q;
        assert!((w - 0.9487).abs() < 1e-4 && (x - 0.3162).abs() < 1e-4);
    }
}
