//! Publishes a core's use of memory from an interrupt handler.

use crate::board::Timer;
use crate::messages::{HEALTH, Health};
use crate::runtime::active_interrupt;
use core::cell::RefCell;
use cortex_m_rt::STACK_PAINT_VALUE;
use critical_section::Mutex;
use orbus_mcu::{Bus, Error, Publisher};

const RATE_HZ: u32 = 10;

static PUBLISHER: Mutex<RefCell<Option<Publisher<Health>>>> = Mutex::new(RefCell::new(None));

unsafe extern "C" {
    /// The stack's lowest word and the one above its highest, from the linker script.
    static _stack_end: u32;
    static _stack_start: u32;
}

pub fn start(bus: &Bus, timer: Timer) -> Result<(), Error> {
    let publisher = bus.advertise_next(HEALTH)?;
    critical_section::with(|section| PUBLISHER.replace(section, Some(publisher)));
    timer.start(RATE_HZ);
    Ok(())
}

pub fn on_timer(bus: &Bus, timer: Timer) {
    timer.clear();
    let health = Health {
        timestamp: bus.now(),
        interrupt: active_interrupt().map_or(0, |irq| irq.0),
        arena_used: bus.platform().used() as u32,
        stack_used: stack_used() as u32,
    };
    critical_section::with(|section| {
        if let Some(publisher) = PUBLISHER.borrow_ref_mut(section).as_mut() {
            publisher.publish(&health).unwrap();
        }
    });
}

fn stack_used() -> usize {
    let (mut word, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the start-up code has painted the stack, and the search ends below the frames that are in use.
    while unsafe { word.read_volatile() } == STACK_PAINT_VALUE {
        word = word.wrapping_add(1);
    }
    top.addr() - word.addr()
}
