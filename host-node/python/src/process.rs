//! Keeps a forked child from its parent's bus and handles, whose seats and locks are not its own.

use crate::errors::Error;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCFunction};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static FORKS: AtomicU32 = AtomicU32::new(0);

pub fn count_forks(py: Python) -> PyResult<()> {
    let count = PyCFunction::new_closure(py, None, None, |_, _| _ = FORKS.fetch_add(1, Relaxed))?;
    py.import("os")?.call_method("register_at_fork", (), Some(&[("after_in_child", count)].into_py_dict(py)?)).map(drop)
}

/// The process that has opened something.
#[derive(Clone, Copy, PartialEq)]
pub struct Process(u32);

impl Process {
    #[inline]
    pub fn current() -> Self {
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self == Self::current()
    }

    #[inline]
    pub fn check(self) -> PyResult<()> {
        if self.is_current() { Ok(()) } else { Err(inherited()) }
    }
}

/// It is no `Closed`, which would end a loop in silence.
#[cold]
fn inherited() -> PyErr {
    Error::new_err("a forked child cannot use its parent's bus or handles (open it again)")
}
