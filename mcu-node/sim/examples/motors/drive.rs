//! The code that would run on a real robot: the topic, each board's motor task, and the Linux program's loop.
//!
//! A setpoint is obeyed only if it is younger than `EXPIRY`, and then for `DEADLINE` at most. So the motors stop
//! within their sum, 45 ms, of the last setpoint's making, whatever has failed on the way. A board that itself
//! hangs needs a hardware watchdog.

use core::convert::Infallible;
use core::time::Duration;
use orbus_mcu::{Bus, Error, Message, Topic};

/// How often the program publishes.
pub const PERIOD: Duration = Duration::from_millis(5);
/// Both of these outlast the 16 ms for which a USB adapter may hold bytes back.
pub const EXPIRY: Duration = Duration::from_millis(20);
const DEADLINE: Duration = Duration::from_millis(25);

#[derive(Message, Clone, Copy)]
pub struct Setpoint {
    pub timestamp: u64,
    #[orbus(unit = "rad/s")]
    pub speed: f32,
}

/// Not retained, so a board that boots gets no old one. Not repaired, as the next comes sooner than a repair.
pub const MOTOR: Topic<Setpoint> = Topic::new("motor").expires(EXPIRY).without_repair();

/// The firmware's task. Both boards run the same image, and neither knows its side.
pub async fn run_motor(bus: &Bus, mut set_speed: impl FnMut(f32)) -> Result<Infallible, Error> {
    set_speed(0.0);
    let mut setpoints = bus.subscribe(MOTOR)?;
    setpoints.set_deadline(DEADLINE)?;
    loop {
        // Any error stops the motor, be it the deadline or a program with another `Setpoint`.
        set_speed(setpoints.recv_async().await.map_or(0.0, |setpoint| setpoint.speed));
    }
}

/// The Linux program. There, `Bus` is `orbus_host::Bus`, and `orbus bridge left=… right=…` names the boards.
pub async fn run_program(
    bus: &Bus,
    mut next_period: impl AsyncFnMut(),
    mut plan: impl AsyncFnMut() -> [f32; 2],
) -> Result<Infallible, Error> {
    let (mut left, mut right) = (bus.advertise(MOTOR.on("left"))?, bus.advertise(MOTOR.on("right"))?);
    loop {
        next_period().await;
        // Stamped before the planning, so that a plan which a freeze has made old expires.
        let timestamp = bus.now();
        let [left_speed, right_speed] = plan().await;
        left.publish(&Setpoint { timestamp, speed: left_speed })?;
        right.publish(&Setpoint { timestamp, speed: right_speed })?;
    }
}
