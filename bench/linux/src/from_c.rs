//! The C library as a contender. Its caller is compiled C, so no call is inlined.

use crate::race::{Runner, time};
use orbus_c as _;
use std::path::Path;

unsafe extern "C" {
    safe fn pair_open() -> bool;
    safe fn pair_run(count: u64) -> bool;
}

/// # Safety
/// No other thread is running.
pub unsafe fn choose_bus(folder: &Path) {
    // SAFETY: the caller's promise.
    unsafe { std::env::set_var("ORBUS_BUS", folder.join("c")) };
}

pub fn publish_and_copy() -> Runner {
    assert!(pair_open());
    Runner::new("orbus from C", |count| time(|| assert!(pair_run(count))))
}
