//! Ends a command in good order when it is told to.

pub use orbus_host::link::on_signal;
use rustix::process::{Pid, Signal, getppid, set_parent_process_death_signal};

/// Has this process sent SIGTERM when its parent ends, even if that is killed.
pub fn with_parent(parent: i32) -> anyhow::Result<()> {
    set_parent_process_death_signal(Some(Signal::TERM))?;
    anyhow::ensure!(Pid::as_raw(getppid()) == parent, "process {parent} has ended, or is not this one's parent");
    Ok(())
}
