//! Holds a survey's geotags against the pictures that were really taken.

use super::{EPOCH, Exposure, HOME};
use crate::CameraCapture;
use crate::mission::metres;
use std::fmt::{self, Display, Formatter};

/// How well the geotags of a survey at 25 m/s with a spacing of 25 m fit. The errors are the worst ones.
#[derive(Debug, Default)]
pub struct Verdict {
    /// How many pictures were taken.
    pub exposures: usize,
    /// How many geotags came.
    pub geotags: usize,
    /// How many geotags have another `seq` than their picture's place on the card.
    pub misnumbered: usize,
    /// Of `timestamp`, in microseconds.
    pub time_error: u64,
    /// Of `timestamp_utc`, in microseconds.
    pub utc_error: u64,
    /// In metres.
    pub place_error: f64,
    /// Of any part of the quaternion.
    pub attitude_error: f32,
    /// The metres from each geotag to the next on its line, from the least to the most.
    pub spacings: Vec<f64>,
}

impl Verdict {
    /// `host_time` gives what the clock of the geotags' node read at a true time.
    pub fn of(exposures: &[Exposure], geotags: &[CameraCapture], host_time: impl Fn(u64) -> u64) -> Self {
        let mut verdict = Self { exposures: exposures.len(), geotags: geotags.len(), ..Self::default() };
        let mut last = None::<[f64; 2]>;
        for ((exposure, geotag), seq) in exposures.iter().zip(geotags).zip(0..) {
            let ([north, east], [true_north, true_east]) = (metres(&HOME, geotag.lat, geotag.lon), exposure.place);
            verdict.misnumbered += usize::from(geotag.seq != seq);
            verdict.time_error = verdict.time_error.max(geotag.timestamp.abs_diff(host_time(exposure.time)));
            verdict.utc_error = verdict.utc_error.max(geotag.timestamp_utc.abs_diff(EPOCH + exposure.time));
            verdict.place_error = verdict.place_error.max((north - true_north).hypot(east - true_east));
            let errors = geotag.q.iter().zip(exposure.q).map(|(part, true_part)| (part - true_part).abs());
            verdict.attitude_error = errors.fold(verdict.attitude_error, f32::max);
            let on_this_line = last.replace([north, east]).filter(|[_, last_east]| (east - last_east).abs() < 1.0);
            verdict.spacings.extend(on_this_line.map(|[last_north, _]| (north - last_north).abs()));
        }
        verdict.spacings.sort_by(f64::total_cmp);
        verdict
    }

    /// Whether each picture has its one geotag, within 1 ms and 10 cm, at the right spacing.
    ///
    /// The trigger sees a position every 0.5 m, and the aircraft goes 0.75 m during the shutter's lag.
    pub fn is_good(&self) -> bool {
        let is_whole = self.geotags == self.exposures && self.misnumbered == 0 && !self.spacings.is_empty();
        let is_exact = self.time_error.max(self.utc_error) <= 1000 && self.place_error < 0.1;
        is_whole && is_exact && self.attitude_error < 1e-3 && self.spacings.iter().all(|gap| (24.9..26.3).contains(gap))
    }
}

impl Display for Verdict {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { exposures, geotags, misnumbered, time_error, utc_error, place_error, .. } = self;
        writeln!(out, "{exposures} exposures, {geotags} geotags, {misnumbered} with a wrong seq")?;
        if let Some((least, most)) = self.spacings.first().zip(self.spacings.last()) {
            writeln!(out, "spacing: {least:.2} to {most:.2} m")?;
        }
        write!(out, "worst errors: time {time_error} µs, UTC {utc_error} µs, place {:.0} mm", place_error * 1e3)
    }
}
