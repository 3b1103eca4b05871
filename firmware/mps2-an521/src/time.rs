//! embassy's time driver: the board's counter gives the time, and this core's SysTick the alarm.

use crate::board::{CLOCK_HZ, COUNTER};
use core::cell::RefCell;
use core::task::Waker;
use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use critical_section::Mutex;
use embassy_time_driver::{Driver, TICK_HZ, time_driver_impl};
use embassy_time_queue_utils::Queue;

const _: () = assert!(TICK_HZ == CLOCK_HZ as u64);

/// SysTick has 24 bits. So the counter is read at least every 0.84 s, and no wrap of it is missed.
const LONGEST_ALARM: u64 = (1 << 24) - 1;
/// SysTick repeats, so a shorter one could leave no time between its interrupts.
const SHORTEST_ALARM: u64 = 400;

struct State {
    alarm: Option<SYST>,
    queue: Queue,
    ticks: u64,
    counted: u32,
}

impl State {
    fn now(&mut self) -> u64 {
        let count = COUNTER.read();
        self.ticks += u64::from(count.wrapping_sub(self.counted));
        self.counted = count;
        self.ticks
    }

    fn wake_and_set_alarm(&mut self) {
        let now = self.now();
        let wait = (self.queue.next_expiration(now) - now).clamp(SHORTEST_ALARM, LONGEST_ALARM);
        if let Some(alarm) = &mut self.alarm {
            alarm.set_reload(wait as u32);
            alarm.clear_current();
        }
    }
}

struct Time(Mutex<RefCell<State>>);

time_driver_impl!(static TIME: Time =
    Time(Mutex::new(RefCell::new(State { alarm: None, queue: Queue::new(), ticks: 0, counted: 0 }))));

impl Time {
    fn with<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        critical_section::with(|section| action(&mut self.0.borrow_ref_mut(section)))
    }
}

impl Driver for Time {
    fn now(&self) -> u64 {
        self.with(State::now)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        self.with(|state| {
            if state.queue.schedule_wake(at, waker) {
                state.wake_and_set_alarm();
            }
        });
    }
}

/// Starts the clock at `seconds`.
pub fn start(mut alarm: SYST, seconds: u64) {
    alarm.set_clock_source(SystClkSource::Core);
    alarm.set_reload(LONGEST_ALARM as u32);
    alarm.enable_interrupt();
    alarm.enable_counter();
    TIME.with(|state| (state.alarm, state.ticks, state.counted) = (Some(alarm), seconds * TICK_HZ, COUNTER.read()));
}

#[exception]
fn SysTick() {
    TIME.with(State::wake_and_set_alarm);
}
