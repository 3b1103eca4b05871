//! A clock from SysTick, which needs no timer that Linux must give up. Tasks wake on whole milliseconds.

use core::cell::{Cell, RefCell};
use core::task::Waker;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m::peripheral::{SCB, SYST};
use cortex_m_rt::exception;
use critical_section::Mutex;
use embassy_time_queue_utils::Queue;
use orbus_mcu::Clock;

/// The boot firmware sets the core's clock. Linux shows it as `ck_mcu` in /sys/kernel/debug/clk/clk_summary.
const CYCLES_PER_MILLISECOND: u32 = 208_878;

static MILLISECONDS: Mutex<Cell<u64>> = Mutex::new(Cell::new(0));
static SLEEPERS: Mutex<RefCell<Queue>> = Mutex::new(RefCell::new(Queue::new()));

pub struct SysTickClock;

pub fn start(mut timer: SYST) {
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CYCLES_PER_MILLISECOND - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

impl Clock for SysTickClock {
    fn now(&self) -> u64 {
        critical_section::with(|section| {
            let (mut milliseconds, mut left) = (MILLISECONDS.borrow(section).get(), SYST::get_current());
            // It has wrapped, before or after that reading, and the handler has not counted it yet.
            if SCB::is_pendst_pending() {
                (milliseconds, left) = (milliseconds + 1, SYST::get_current());
            }
            milliseconds * 1000 + u64::from((CYCLES_PER_MILLISECOND - 1 - left) * 1000 / CYCLES_PER_MILLISECOND)
        })
    }

    fn wake_at(&self, at: u64, waker: &Waker) {
        critical_section::with(|section| SLEEPERS.borrow_ref_mut(section).schedule_wake(at, waker));
    }
}

/// No interrupt has a higher priority, so none can read the clock between the wrap and this count.
#[exception]
fn SysTick() {
    critical_section::with(|section| {
        let milliseconds = MILLISECONDS.borrow(section);
        milliseconds.set(milliseconds.get() + 1);
        SLEEPERS.borrow_ref_mut(section).next_expiration(milliseconds.get() * 1000);
    });
}
