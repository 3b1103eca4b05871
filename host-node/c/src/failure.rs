//! Why a call failed, as an `errno` and in words.

use libc::c_int;
use orbus_host::{Capacity, Error, Refusal};
use std::borrow::Cow;
use std::io::Write;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub errno: c_int,
    pub cause: Cow<'static, str>,
}

impl Failure {
    pub fn new(errno: c_int, cause: impl Into<Cow<'static, str>>) -> Self {
        Self { errno, cause: cause.into() }
    }

    pub fn invalid(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(libc::EINVAL, cause)
    }
}

/// For faults of set-up that no `errno` explains, as a program written for uORB prints no more than that.
pub fn warn(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "orbus: {text}");
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let errno = match error {
            Error::Mismatch(_) => libc::EPROTOTYPE,
            Error::Ambiguous { .. } => libc::ENOTUNIQ,
            Error::Taken { .. } => libc::EBUSY,
            Error::Full {
                capacity: Capacity::Handles { .. } | Capacity::Blocks { .. } | Capacity::Instances, ..
            } => libc::ENOSPC,
            Error::Frozen { .. } => libc::EAGAIN,
            Error::Lost { .. } => libc::ENODEV,
            Error::Deadline | Error::Timeout => libc::ETIMEDOUT,
            Error::Refused(Refusal::Unsupported) => libc::ENOTSUP,
            Error::Refused(Refusal::Denied) => libc::EACCES,
            Error::Refused(Refusal::Failed) | Error::System(_) => libc::EIO,
            _ => libc::EINVAL,
        };
        if matches!(error, Error::Mismatch(_) | Error::System(_)) {
            warn(&error);
        }
        Self::new(errno, error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.raw_os_error().unwrap_or(libc::EIO), error.to_string())
    }
}

impl From<rustix::io::Errno> for Failure {
    fn from(errno: rustix::io::Errno) -> Self {
        std::io::Error::from(errno).into()
    }
}
