//! The bus's errors as the exceptions of `orbus.errors`.

use orbus_host::Error as Cause;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

macro_rules! exceptions {
    ($($name:ident)*) => { $(pyo3::import_exception!(orbus.errors, $name);)* };
}
exceptions!(Error Closed Deadline LossWarning Mismatch Missed Refused Taken Timeout UnknownTopic);

/// `topic` completes the messages that do not name theirs.
#[cold]
pub fn exception(cause: Cause, topic: &str) -> PyErr {
    match cause {
        Cause::BadName { .. } | Cause::BadSchema { .. } => PyValueError::new_err(cause.to_string()),
        Cause::Mismatch(_) => Mismatch::new_err(cause.to_string()),
        Cause::Taken { .. } => Taken::new_err(cause.to_string()),
        Cause::Deadline => Deadline::new_err(format!("`{topic}`: {cause}")),
        Cause::Timeout => Timeout::new_err(format!("`{topic}`: {cause}")),
        Cause::Refused(refusal) => {
            Refused::new_err((format!("`{topic}`: {cause}"), crate::request::refusal_name(refusal)))
        }
        _ => Error::new_err(cause.to_string()),
    }
}

pub trait About<T> {
    /// Turns an error of the bus into an exception about this topic.
    fn about(self, topic: &str) -> PyResult<T>;
}

impl<T> About<T> for Result<T, Cause> {
    #[inline]
    fn about(self, topic: &str) -> PyResult<T> {
        self.map_err(|cause| exception(cause, topic))
    }
}
