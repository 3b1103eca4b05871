//! Times, rates and choices as Python gives them.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::time::Duration;

/// The bus keeps its settings as 32 bits of microseconds.
const LONGEST_SETTING: Duration = Duration::from_micros(u32::MAX as u64);

/// `None` and infinity mean for ever.
pub fn timeout(seconds: Option<f64>) -> PyResult<Duration> {
    match seconds {
        None => Ok(Duration::MAX),
        Some(seconds) if seconds >= 0.0 => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        Some(seconds) => Err(PyValueError::new_err(format!("timeout must be 0 or more seconds, not {seconds}"))),
    }
}

/// A time that the bus keeps. `None` and 0 turn it off.
pub fn setting(name: &str, seconds: Option<f64>) -> PyResult<Duration> {
    let seconds = seconds.unwrap_or(0.0);
    Duration::try_from_secs_f64(seconds).ok().filter(|time| *time <= LONGEST_SETTING).ok_or_else(|| {
        PyValueError::new_err(format!("{name} must be from 0 to {} seconds, not {seconds}", LONGEST_SETTING.as_secs()))
    })
}

/// Rounded down, so that the rate is never below the one asked for. `None` and 0 ask for every sample.
pub fn interval_of(hertz: Option<f64>) -> PyResult<Duration> {
    let Some(hertz) = hertz.filter(|hertz| *hertz != 0.0) else { return Ok(Duration::ZERO) };
    let interval = Duration::from_micros(((1e6 / hertz) as u64).max(1));
    if hertz > 0.0 && interval <= LONGEST_SETTING {
        return Ok(interval);
    }
    Err(PyValueError::new_err(format!("hz must be 0, or at least one sample in 71 minutes, not {hertz}")))
}

/// The value that has this name among the choices.
pub fn choice<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    choices.iter().find(|(own, _)| *own == name).map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        PyValueError::new_err(format!("{what} is one of {}, not {name:?}", names.join(", ")))
    })
}

/// The name that this value has among the choices.
pub fn name_of<T: PartialEq>(value: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, own)| *own == value).map_or("", |(name, _)| name)
}
