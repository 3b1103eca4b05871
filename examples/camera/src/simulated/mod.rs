//! An aircraft with a camera, on a simulated board that runs the real modules.

mod airframe;
mod line;
mod verdict;

pub use airframe::{Airframe, HOME};
pub use line::Line;
pub use verdict::Verdict;

use crate::capture::{Capture, HotShoe};
use crate::trigger::{Camera, Pin, Trigger};
use crate::{PPS_CAPTURE, PpsCapture, RealTimeClock};
use embedded_hal_async::digital::Wait;
use orbus_module::{Modules, Setup, WorkQueue};
use orbus_sim::{Node, VirtualClock, Wire};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

/// UTC at the simulation's time 0, in microseconds: the start of 2026.
pub const EPOCH: u64 = 1_767_225_600_000_000;
/// From the shutter line to the exposure.
pub const SHUTTER_LAG: Duration = Duration::from_millis(30);
/// By how many microseconds the board's real-time clock is fast.
pub const RTC_ERROR: u64 = 700_000;

/// The cable to Linux, which flips one bit in 10,000.
pub const NOISY_UART: Wire = Wire::uart(921_600).bit_error_rate(1e-4);

const QUEUE: WorkQueue = WorkQueue::new("camera", 1);

/// The real-time clock of a simulated board.
pub struct Calendar(pub &'static VirtualClock);

impl RealTimeClock for Calendar {
    fn utc(&self) -> u64 {
        EPOCH + self.0.true_time() + RTC_ERROR
    }
}

/// A picture, as only the simulation knows it.
#[derive(Clone, Copy, Debug)]
pub struct Exposure {
    /// In the simulation's true time.
    pub time: u64,
    /// Metres north and east of [`HOME`].
    pub place: [f64; 2],
    /// The aircraft's attitude.
    pub q: [f32; 4],
}

async fn camera(clock: &VirtualClock, mut shutter: Line, hot_shoe: Line, mut expose: impl FnMut()) {
    loop {
        let Ok(()) = shutter.wait_for_falling_edge().await;
        clock.sleep(SHUTTER_LAG).await;
        expose();
        // The contact bounces as it closes and as it opens.
        for (is_high, micros) in [(false, 100), (true, 100), (false, 2000), (true, 200), (false, 100), (true, 0)] {
            hot_shoe.set(is_high);
            clock.sleep(Duration::from_micros(micros)).await;
        }
    }
}

/// Publishes `pps_capture` at each true second.
pub async fn gnss_receiver(bus: orbus_mcu::Bus, clock: &VirtualClock) {
    let mut pulses = bus.advertise(PPS_CAPTURE).expect("the board has room");
    for second in (clock.true_time().div_ceil(1_000_000)..).map(|second| second * 1_000_000) {
        orbus_mcu::sleep_until(clock, clock.reading_at(second)).await;
        pulses.publish(&PpsCapture { timestamp: bus.now(), rtc_timestamp: EPOCH + second }).expect("it is advertised");
    }
}

/// Gives a board its airframe, camera, GNSS receiver and firmware. Returns the camera's pictures as they are taken.
pub fn equip(board: &Node) -> Rc<RefCell<Vec<Exposure>>> {
    let (bus, clock) = (board.bus(), board.clock());
    let (shutter, hot_shoe) = (Line::new(clock, true), Line::new(clock, true));
    let (airframe, exposures) = (Airframe::default(), Rc::<RefCell<Vec<_>>>::default());
    let (seen_from, card) = (airframe.clone(), exposures.clone());
    let expose = move || card.borrow_mut().push(seen_from.at(clock.true_time()));
    board.spawn(camera(clock, shutter.clone(), hot_shoe.clone(), expose));
    board.spawn(async move { airframe.fly(bus, clock).await.expect("the board has room") });
    board.spawn(gnss_receiver(bus, clock));

    // From here on it is what real firmware does, where the first two are statics.
    let (modules, clock) = (&*Box::leak(Box::new(Modules::<2>::new())), &*Box::leak(Box::new(Calendar(clock))));
    let camera =
        Camera { shutter: Pin(shutter), power_button: Some(Line::new(clock.0, false)), clock, last_shot: None };
    let trigger = Setup::<Trigger<_, _>>::new("camera_trigger").on(QUEUE).started("--mode distance --min-interval 100");
    let capture = Setup::<Capture<_>>::new("camera_capture").on(QUEUE).started("");
    board.spawn(async move { _ = modules.add(&bus, trigger).expect("it has a place").run(camera).await });
    let shoe = HotShoe { pin: hot_shoe, clock };
    board.spawn(async move { _ = modules.add(&bus, capture).expect("it has a place").run(shoe).await });
    board.spawn(async move { _ = modules.serve(&bus).await.expect("the board has room") });
    exposures
}
