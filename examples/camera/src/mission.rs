//! The module that flies a survey: parallel lines, with pictures along each.

use crate::{VEHICLE_COMMAND, VEHICLE_COMMAND_ACK, VEHICLE_GLOBAL_POSITION};
use crate::{VehicleCommand, VehicleCommandAck, VehicleGlobalPosition};
use orbus_core::{Publisher, Subscriber};
use orbus_module::{Arguments, Context, Failure, Module, Platform};
use std::fmt::{self, Write};
use std::time::Duration;

const EARTH_RADIUS: f64 = 6_371_000.0;
const SEND_AGAIN: Duration = Duration::from_millis(500);
const TRIES: u32 = 20;
/// How near to a waypoint is there, in metres.
const ARRIVED: f64 = 0.5;

/// The place that is so many metres north and east of another.
pub fn offset(from: &VehicleGlobalPosition, [north, east]: [f64; 2]) -> VehicleGlobalPosition {
    let lon = from.lon + (east / (EARTH_RADIUS * from.lat.to_radians().cos())).to_degrees();
    VehicleGlobalPosition { lat: from.lat + (north / EARTH_RADIUS).to_degrees(), lon, ..*from }
}

/// How many metres north and east of `from` a nearby place is.
pub fn metres(from: &VehicleGlobalPosition, lat: f64, lon: f64) -> [f64; 2] {
    let east = (lon - from.lon).to_radians() * from.lat.to_radians().cos();
    [(lat - from.lat).to_radians() * EARTH_RADIUS, east * EARTH_RADIUS]
}

/// Commands the aircraft and its camera through a survey, and then stops.
pub struct Mission {
    lines: u16,
    length: u16,
    spacing: u16,
    speed: u16,
    line: u16,
}

struct Aircraft<'a, P: Platform> {
    context: &'a Context<'a, P>,
    commands: Publisher<P, VehicleCommand>,
    acks: Subscriber<P, VehicleCommandAck>,
    positions: Subscriber<P, VehicleGlobalPosition>,
}

impl<P: Platform> Aircraft<'_, P> {
    /// As in MAVLink, a command is sent until it is acknowledged, so it must do no harm twice.
    async fn command(&mut self, command: VehicleCommand) -> Result<(), Failure> {
        for _ in 0..TRIES {
            self.commands.publish(&VehicleCommand { timestamp: self.context.bus().now(), ..command })?;
            while let Some(ack) = self.context.within(SEND_AGAIN, self.acks.recv_async()).await.transpose()? {
                match ack.result {
                    _ if ack.command != command.command => {}
                    VehicleCommandAck::ACCEPTED => return Ok(()),
                    result => {
                        return Err(Failure::new(format_args!("command {} has the result {result}", ack.command)));
                    }
                }
            }
        }
        Err(Failure::new(format_args!("nothing has acknowledged command {}", command.command)))
    }

    async fn position(&mut self) -> Result<VehicleGlobalPosition, Failure> {
        let position = self.context.within(SEND_AGAIN * TRIES, self.positions.recv_async()).await;
        Ok(position.ok_or(Failure::new("the aircraft reports no position"))??)
    }

    async fn fly_to(&mut self, goal: VehicleGlobalPosition, speed: f32) -> Result<(), Failure> {
        let (command, param5, param6, param7) = (VehicleCommand::DO_REPOSITION, goal.lat, goal.lon, goal.alt);
        self.command(VehicleCommand { command, param1: speed, param5, param6, param7, ..Default::default() }).await?;
        loop {
            let here = self.position().await?;
            let [north, east] = metres(&goal, here.lat, here.lon);
            if north.hypot(east) < ARRIVED {
                return Ok(());
            }
        }
    }

    async fn shoot_every(&mut self, param1: f32) -> Result<(), Failure> {
        self.command(VehicleCommand { command: VehicleCommand::DO_SET_CAM_TRIGG_DIST, param1, ..Default::default() })
            .await
    }

    /// Disables the trigger and resets the sequence, and gives the place where the survey begins.
    async fn prepare(&mut self) -> Result<VehicleGlobalPosition, Failure> {
        let command = VehicleCommand::DO_TRIGGER_CONTROL;
        self.command(VehicleCommand { command, param1: 0.0, param2: 1.0, param3: -1.0, ..Default::default() }).await?;
        self.position().await
    }
}

impl<P: Platform> Module<P> for Mission {
    const USAGE: &'static str = "\
Flies parallel lines north and south, east of where the aircraft is, and has the camera fire along them.

start
  --lines COUNT     [3]
  --length METRES   [110]
  --spacing METRES  Between pictures, and between lines [25]
  --speed M/S       [25]
";
    type Devices = ();

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        let mut positive =
            |name, default| arguments.option(name).map(|given| given.map_or(default, std::num::NonZeroU16::get));
        let (lines, length) = (positive("--lines", 3)?, positive("--length", 110)?);
        Ok(Self { lines, length, spacing: positive("--spacing", 25)?, speed: positive("--speed", 25)?, line: 0 })
    }

    async fn run(&mut self, context: &Context<'_, P>, (): &mut ()) -> Result<(), Failure> {
        let bus = context.bus();
        let (commands, acks) = (bus.advertise(VEHICLE_COMMAND)?, bus.subscribe(VEHICLE_COMMAND_ACK)?);
        let mut aircraft = Aircraft { context, commands, acks, positions: bus.subscribe(VEHICLE_GLOBAL_POSITION)? };
        let Some(home) = context.wait(self, aircraft.prepare()).await.transpose()? else { return Ok(()) };
        let (spacing, speed) = (f32::from(self.spacing), f32::from(self.speed));
        for line in 1..=self.lines {
            self.line = line;
            let mut ends =
                [0.0, self.length.into()].map(|north| offset(&home, [north, f64::from(spacing) * f64::from(line)]));
            ends.rotate_left(usize::from(line % 2 == 0));
            let fly = async {
                aircraft.fly_to(ends[0], speed).await?;
                aircraft.shoot_every(spacing).await?;
                aircraft.fly_to(ends[1], speed).await?;
                aircraft.shoot_every(0.0).await
            };
            let flown = context.wait(self, fly).await;
            if flown != Some(Ok(())) {
                // A survey that is stopped or has failed must not leave the camera firing.
                let paused = aircraft.shoot_every(0.0).await;
                return flown.unwrap_or(paused);
            }
        }
        Ok(())
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        writeln!(reply, "line {} of {}", self.line, self.lines)
    }
}
