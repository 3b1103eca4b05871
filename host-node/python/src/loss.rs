//! Tells the user of samples that a subscriber has missed.

use crate::errors::{LossWarning, Missed};
use pyo3::prelude::*;
use std::ffi::CString;
use std::time::{Duration, Instant};

/// A subscriber that is too slow must not be made slower by its warnings.
const BETWEEN_WARNINGS: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum OnLoss {
    Warn,
    Raise,
    Ignore,
}

pub const POLICIES: [(&str, OnLoss); 3] =
    [("warn", OnLoss::Warn), ("raise", OnLoss::Raise), ("ignore", OnLoss::Ignore)];

pub struct Losses {
    policy: OnLoss,
    /// How many of the missed samples the user knows of.
    told: u64,
    warned_at: Option<Instant>,
}

/// A loss that the user is to learn of, once the subscriber is unlocked.
pub struct Report {
    count: u64,
    in_all: u64,
    raises: bool,
}

impl Losses {
    pub fn new(policy: OnLoss) -> Self {
        Self { policy, told: 0, warned_at: None }
    }

    /// Leaves out samples that the user has asked to skip.
    pub fn excuse(&mut self, count: u64) {
        self.told += count;
    }

    /// Whether something is to be told now, of `missed` in all.
    #[inline]
    pub fn is_due(&self, missed: u64) -> bool {
        self.is_untold(missed) && self.warned_at.is_none_or(|time| time.elapsed() >= BETWEEN_WARNINGS)
    }

    #[inline]
    fn is_untold(&self, missed: u64) -> bool {
        missed != self.told && self.policy != OnLoss::Ignore
    }

    /// What is to be told now.
    #[inline]
    pub fn due(&mut self, missed: u64) -> Option<Report> {
        self.is_due(missed).then(|| self.report(missed, self.policy == OnLoss::Raise))
    }

    /// What is still untold when the subscriber ends.
    pub fn last(&mut self, missed: u64) -> Option<Report> {
        self.is_untold(missed).then(|| self.report(missed, false))
    }

    #[cold]
    fn report(&mut self, missed: u64, raises: bool) -> Report {
        self.warned_at = (!raises).then(Instant::now);
        Report { count: missed - std::mem::replace(&mut self.told, missed), in_all: missed, raises }
    }
}

impl Report {
    pub fn tell(self, py: Python, topic: &str) -> PyResult<()> {
        let plural = if self.count == 1 { "" } else { "s" };
        let mut text = format!("missed {} sample{plural} of `{topic}`", self.count);
        if self.raises {
            return Err(Missed::new_err((text, self.count)));
        }
        // The sum makes each warning differ, for the filter "once".
        if self.in_all != self.count {
            text += &format!(" ({} in all)", self.in_all);
        }
        // With no registry, Python does not hold back a warning for having shown the same words before.
        let category = py.get_type::<LossWarning>();
        PyErr::warn_explicit(py, &category, &CString::new(text)?, c"orbus", 0, Some(c"orbus"), None)
    }
}
