//! Runs a core's tasks in its lowest interrupts. embassy's thread executor sleeps in WFE, on which QEMU spins.

use crate::board::Irq;
use crate::time;
use cortex_m::Peripherals;
use cortex_m::peripheral::SCB;
use cortex_m::peripheral::scb::VectActive;
use embassy_executor::{InterruptExecutor, SendSpawner};

const LOWEST_PRIORITY: u8 = 0xff;
const URGENT_PRIORITY: u8 = 0x80;

static EXECUTOR: InterruptExecutor = InterruptExecutor::new();
static URGENT_EXECUTOR: InterruptExecutor = InterruptExecutor::new();

/// The work queues. A task of `urgent` interrupts those of `usual`.
pub struct Queues {
    pub usual: SendSpawner,
    pub urgent: SendSpawner,
}

/// Starts the executors, and the clock at `seconds`.
pub fn start(seconds: u64) -> Queues {
    let mut core = Peripherals::take().unwrap();
    time::start(core.SYST, seconds);
    // SAFETY: no critical section here works by priorities.
    unsafe {
        core.NVIC.set_priority(Irq::EXECUTOR, LOWEST_PRIORITY);
        core.NVIC.set_priority(Irq::URGENT_EXECUTOR, URGENT_PRIORITY);
    }
    Queues { usual: EXECUTOR.start(Irq::EXECUTOR), urgent: URGENT_EXECUTOR.start(Irq::URGENT_EXECUTOR) }
}

pub fn sleep() -> ! {
    loop {
        cortex_m::asm::wfi();
    }
}

/// The interrupt whose handler is running.
pub fn active_interrupt() -> Option<Irq> {
    match SCB::vect_active() {
        VectActive::Interrupt { irqn } => Some(Irq(irqn.into())),
        _ => None,
    }
}

/// Handles an interrupt that is no device's.
pub fn on_other_interrupt() {
    let executor = match active_interrupt() {
        Some(Irq::EXECUTOR) => &EXECUTOR,
        Some(Irq::URGENT_EXECUTOR) => &URGENT_EXECUTOR,
        _ => panic!("an interrupt or fault has no handler"),
    };
    // SAFETY: this is that executor's interrupt, which `start` alone enables.
    unsafe { executor.on_interrupt() }
}
