//! The process's one connection, which the first call opens.

use crate::failure::Result;
use crate::lock;
use orbus_host::Bus;
use std::sync::{Mutex, Once};
use std::thread::JoinHandle;

static BUS: Mutex<Option<Bus>> = Mutex::new(None);

/// Ends the bus's thread unless handles are still open, as leak checkers report a running one.
extern "C" fn close_at_exit() {
    let bus = BUS.try_lock().map(|mut bus| bus.take()).ok();
    // Closing asks for the current thread's handle, which the main thread would never free.
    let _ = std::thread::Builder::new().spawn(|| drop(bus)).map(JoinHandle::join);
}

pub fn bus() -> Result<Bus> {
    static AT_EXIT: Once = Once::new();
    // SAFETY: the function may run at any time.
    #[allow(unsafe_code)]
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(close_at_exit) });
    let mut bus = lock(&BUS);
    // In a forked child, the parent's connection has no node.
    match bus.as_ref().filter(|bus| bus.node_name().is_ok()) {
        Some(open) => Ok(open.clone()),
        None => Ok(bus.insert(Bus::open()?).clone()),
    }
}
