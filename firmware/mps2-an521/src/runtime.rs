//! Runs a core's tasks in its lowest interrupt. embassy's thread executor sleeps in WFE, on which QEMU spins.

use crate::board::Irq;
use crate::time;
use cortex_m::Peripherals;
use cortex_m::peripheral::SCB;
use cortex_m::peripheral::scb::VectActive;
use embassy_executor::{InterruptExecutor, SendSpawner};

const LOWEST_PRIORITY: u8 = 0xff;

static EXECUTOR: InterruptExecutor = InterruptExecutor::new();

/// Starts the executor, and the clock at `seconds`.
pub fn start(seconds: u64) -> SendSpawner {
    let mut core = Peripherals::take().unwrap();
    time::start(core.SYST, seconds);
    // SAFETY: no critical section here works by priorities.
    unsafe { core.NVIC.set_priority(Irq::EXECUTOR, LOWEST_PRIORITY) };
    EXECUTOR.start(Irq::EXECUTOR)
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
    assert!(active_interrupt() == Some(Irq::EXECUTOR), "an interrupt or fault has no handler");
    // SAFETY: this is the executor's interrupt, which `start` alone enables.
    unsafe { EXECUTOR.on_interrupt() }
}
