//! Ends a program in good order when it is told to, so that its links leave the bus.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::time::Duration;

/// How long a program may take to tidy up. One that is stuck, as on a full pipe, is then ended by the signal.
const GRACE: Duration = Duration::from_secs(2);

/// Whether this process ignores a signal, as it does SIGHUP under `nohup`.
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is integers and optional pointers, for which zero is valid.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action, the call only fills in `action`.
    let is_known = unsafe { libc::sigaction(signal, std::ptr::null(), &raw mut action) } == 0;
    is_known && action.sa_sigaction == libc::SIG_IGN
}

/// Calls `stop`, on another thread, at Ctrl-C, SIGTERM, a SIGHUP that is not ignored, or one of `more` signals.
pub fn on_signal(more: &[i32], stop: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].iter().chain(&hang_up).chain(more))?;
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            stop();
            std::thread::sleep(GRACE);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(wait).map(drop)
}
