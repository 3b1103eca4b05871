//! The remote core: the firmware crates and the IMU's driver, on the chip's model.

use super::clock::{BoardClock, Delay};
use super::vhost::Device;
use embassy_futures::select::select;
use orbus_mcu::icm42688::Icm42688;
use orbus_mcu::rpmsg::{Doorbell, Remote, Setup, run_rpmsg_link};
use orbus_mcu::{Clock, StaticBus, run_sensor};
use orbus_sim::icm42688::Icm42688Model;
use orbus_sim::motion::Wobble;
use std::pin::Pin;
use std::task::{Context, Waker};
use std::time::Duration;

static DOORBELL: Doorbell = Doorbell::new();

pub struct Core {
    firmware: Pin<Box<dyn Future<Output = ()>>>,
    clock: &'static BoardClock,
    waker: Waker,
}

impl Core {
    pub fn boot(device: &Device) -> Self {
        let (clock, waker) = BoardClock::start();
        println!("the remote core starts at {} µs", clock.started_at());
        let bus = Box::leak(Box::new(StaticBus::<{ 128 << 10 }>::new())).start("m4", b"m4", clock).unwrap();
        let remote = Remote::new(Setup::Fixed(device.rings), device.memory, device.memory, device.calls.clone());
        let firmware = Box::pin(async move {
            let chip = Icm42688Model::new(clock, Wobble::default());
            let mut imu = Icm42688::new(chip.spi(), chip.interrupt_pin(), Delay(clock));
            let failure = select(run_sensor(&bus, &mut imu), run_rpmsg_link(&bus, remote, &DOORBELL)).await;
            panic!("the firmware has failed: {failure:?}");
        });
        Self { firmware, clock, waker }
    }

    pub fn interrupt(&self) {
        DOORBELL.ring();
    }

    /// Runs the firmware only if it was woken, so that a lost wake-up shows. Returns how long it sleeps.
    pub fn run(&mut self) -> Duration {
        let mut alarm = self.clock.take_alarm();
        if alarm <= self.clock.now() {
            assert!(self.firmware.as_mut().poll(&mut Context::from_waker(&self.waker)).is_pending());
            alarm = self.clock.take_alarm();
        }
        self.clock.set_alarm(alarm);
        Duration::from_micros(alarm.saturating_sub(self.clock.now()))
    }
}
