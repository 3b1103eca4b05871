//! Keeps the program's signals away from the bus's thread.
#![allow(unsafe_code)]

/// Runs `spawn` with signals blocked, which a new thread inherits.
///
/// A thread that left them open would take those that the program blocks for `signalfd` or `sigwait`.
pub fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    // SAFETY: a `sigset_t` is plain integers, and each call gets pointers to valid ones.
    let before = unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        before
    };
    let spawned = spawn();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut()) };
    spawned
}
