//! A work queue: a thread whose modules take turns.
#![allow(unsafe_code)]

use super::{ProgramError, WorkQueue, log};
use crate::Bus;
use std::io;
use std::sync::mpsc::sync_channel;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::LocalSet;

const HIGHEST_PRIORITY: u8 = 99;

/// Runs on the queue's thread, where it may call `spawn_local`.
type Errand = Box<dyn FnOnce(&Bus) + Send>;

/// Dropping it ends the thread and its tasks, once the one that is running lets it.
pub struct QueueThread {
    /// With the priority that the system has granted.
    pub granted: WorkQueue,
    errands: UnboundedSender<Errand>,
}

fn make_real_time(priority: u8) -> io::Result<()> {
    // SAFETY: the struct is integers, for which zero is valid.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority.into();
    // SAFETY: the thread is this one, and the call only reads `parameters`.
    match unsafe { libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_FIFO, &parameters) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

/// Gives this thread the queue's priority, and returns the one that it has and the bus for its modules.
fn take_priority(queue @ WorkQueue { priority, .. }: WorkQueue, bus: Bus) -> Result<(u8, Bus), ProgramError> {
    if priority == 0 {
        return Ok((0, bus));
    }
    if let Err(error) = make_real_time(priority) {
        log::refused_priority(queue, &error);
        return Ok((0, bus));
    }
    // A connection's own thread passes on wake-ups and times, and inherits the priority of whoever opens it.
    Ok((priority, Bus::open_at(bus.folder())?))
}

impl QueueThread {
    pub fn start(queue: WorkQueue, bus: Bus) -> Result<Self, ProgramError> {
        if queue.priority > HIGHEST_PRIORITY {
            return Err(ProgramError::Priority(queue));
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ((errands, mut to_do), (tell, told)) = (unbounded_channel::<Errand>(), sync_channel(1));
        let work = move || match take_priority(queue, bus) {
            Ok((priority, bus)) => LocalSet::new().block_on(&runtime, async {
                let _ = tell.send(Ok(priority));
                while let Some(errand) = to_do.recv().await {
                    errand(&bus);
                }
            }),
            Err(error) => _ = tell.send(Err(error)),
        };
        std::thread::Builder::new().name(queue.name.escape_debug().to_string()).spawn(work)?;
        let priority = told.recv().map_err(io::Error::other)??;
        Ok(Self { granted: WorkQueue { priority, ..queue }, errands })
    }

    pub fn send(&self, errand: impl FnOnce(&Bus) + Send + 'static) {
        // The thread outlives this sender.
        let _ = self.errands.send(Box::new(errand));
    }
}
