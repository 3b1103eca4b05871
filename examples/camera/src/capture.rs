//! The module that reports when the camera has really exposed.

use crate::utc::Utc;
use crate::{CameraTrigger, RealTimeClock, TRIGGERS, fault};
use core::fmt::{self, Write};
use core::marker::PhantomData;
use core::time::Duration;
use embedded_hal_async::digital::Wait;
use orbus_module::select::{Either, select};
use orbus_module::{Arguments, Context, Failure, Module, Platform};

/// What [`Capture`] is lent.
pub struct HotShoe<I> {
    /// The input from the camera's flash contact.
    pub pin: I,
    /// For UTC, until a PPS capture has come.
    pub clock: &'static dyn RealTimeClock,
}

/// Turns hot-shoe edges into `camera_trigger` samples with `feedback = true`.
pub struct Capture<I> {
    is_active_high: bool,
    rest: Duration,
    seq: u32,
    pin: PhantomData<fn(I)>,
}

async fn level(pin: &mut impl Wait, is_high: bool) -> Result<(), Failure> {
    let reached = if is_high { pin.wait_for_high().await } else { pin.wait_for_low().await };
    reached.map_err(|error| fault("the hot shoe's pin", error))
}

impl<P: Platform, I: Wait> Module<P> for Capture<I> {
    const USAGE: &'static str = "\
Publishes camera_trigger with feedback = true for each pulse on the hot shoe.
Its sequence begins again at 0 when that of the shots does.

start
  --rising   A pulse goes high. By default it goes low, as a flash contact shorts to ground.
  --rest MS  A contact bounces, so only an edge after this much rest begins a pulse [5]
";
    type Devices = HotShoe<I>;

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        let rest = Duration::from_millis(arguments.option::<u16>("--rest")?.unwrap_or(5).into());
        Ok(Self { is_active_high: arguments.flag("--rising"), rest, seq: 0, pin: PhantomData })
    }

    async fn run(&mut self, context: &Context<'_, P>, shoe: &mut HotShoe<I>) -> Result<(), Failure> {
        let (bus, active, rest) = (context.bus(), self.is_active_high, self.rest);
        let (mut triggers, mut shots) = (bus.advertise(TRIGGERS)?, bus.subscribe(TRIGGERS)?);
        let mut utc = Utc::new(bus, shoe.clock)?;
        loop {
            let edge = async {
                level(&mut shoe.pin, !active).await?;
                while let Some(bounce) = context.within(rest, level(&mut shoe.pin, active)).await {
                    bounce.and(level(&mut shoe.pin, !active).await)?;
                }
                level(&mut shoe.pin, active).await.map(|()| bus.now())
            };
            // Shots do not end the wait, as a pulse could pass while it is set up again.
            let mut is_reset = false;
            let follow_shots = async {
                loop {
                    is_reset |= shots.recv_async().await.is_ok_and(|shot| !shot.feedback && shot.seq == 0);
                }
            };
            let Some(Either::First(timestamp)) = context.wait(self, select(edge, follow_shots)).await else {
                return Ok(());
            };
            let (timestamp, seq) = (timestamp?, if is_reset { 0 } else { self.seq });
            triggers.publish(&CameraTrigger { timestamp, timestamp_utc: utc.at(timestamp), seq, feedback: true })?;
            self.seq = seq.wrapping_add(1);
        }
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        writeln!(reply, "exposures: {}", self.seq)
    }
}
