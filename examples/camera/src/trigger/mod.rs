//! The module that fires the camera.

mod commands;
mod schedule;
mod shutter;

pub use shutter::{Pin, Pwm, Shutter};

use crate::utc::Utc;
use crate::{
    CameraTrigger, RealTimeClock, TRIGGERS, VEHICLE_COMMAND, VEHICLE_COMMAND_ACK, VEHICLE_LOCAL_POSITION,
    VehicleCommand, VehicleCommandAck, fault,
};
use core::fmt::{self, Write};
use core::future::pending;
use core::marker::PhantomData;
use embedded_hal::digital::OutputPin;
use orbus_module::select::{Either4, select4};
use orbus_module::{Arguments, Context, Failure, Module, Platform};
use schedule::{Mode, Schedule, Shot};

/// How long `test_power` holds the button, in microseconds.
const PRESS: u64 = 200_000;
/// A position that is older than this many microseconds says nothing of where the aircraft is.
const STALE: u64 = 200_000;
/// MAV_MOUNT_MODE_MAVLINK_TARGETING, in which a mount takes the angles that it is sent.
const TARGETING: f32 = 2.0;

/// What [`Trigger`] is lent. Set the outputs to rest before that, as it does so only when it starts.
pub struct Camera<S, B> {
    /// A [`Pin`] or a [`Pwm`].
    pub shutter: S,
    /// An output that presses the camera's power button while it is high.
    pub power_button: Option<B>,
    /// For UTC, until a PPS capture has come.
    pub clock: &'static dyn RealTimeClock,
    /// `None` at first. It is kept here so that the minimum interval holds through a restart.
    pub last_shot: Option<u64>,
}

/// Fires a camera by time or by distance, and publishes `camera_trigger` with `feedback = false`.
pub struct Trigger<S: Shutter, B> {
    schedule: Schedule,
    levels: S::Levels,
    has_button: bool,
    must_press: bool,
    pressed_until: Option<u64>,
    button: PhantomData<fn(B)>,
}

impl<S: Shutter, B: OutputPin> Camera<S, B> {
    fn press(&mut self, is_pressed: bool) -> Result<(), Failure> {
        let pressed = self.power_button.iter_mut().try_for_each(|button| button.set_state(is_pressed.into()));
        pressed.map_err(|error| fault("the power button's pin", error))
    }
}

impl<S: Shutter, B: OutputPin> Trigger<S, B> {
    /// Makes the changes that are due. Returns the time and the number of a shot that counts.
    fn drive(&mut self, camera: &mut Camera<S, B>, now: impl Fn() -> u64) -> Result<Option<(u64, u32)>, Failure> {
        let mut counted = None;
        if self.schedule.next_change().is_some_and(|at| at <= now()) {
            let shoots = self.schedule.release_at.is_none();
            camera.shutter.set(&self.levels, shoots)?;
            match now() {
                now if shoots => counted = self.schedule.note_shot(now).map(|seq| (now, seq)),
                now => self.schedule.note_release(now),
            }
        }
        if core::mem::take(&mut self.must_press) {
            camera.press(true)?;
            self.pressed_until = Some(now() + PRESS);
        } else if self.pressed_until.take_if(|until| *until <= now()).is_some() {
            camera.press(false)?;
        }
        Ok(counted)
    }
}

impl<P: Platform, S: Shutter, B: OutputPin> Module<P> for Trigger<S, B> {
    const USAGE: &'static str = "\
Fires a camera by time or by distance, and publishes camera_trigger with feedback = false.
It obeys DO_TRIGGER_CONTROL, DO_DIGICAM_CONTROL, DO_SET_CAM_TRIGG_DIST and OBLIQUE_SURVEY on vehicle_command.

start
  --mode time|distance  [time]
  --always              Begin at once, and not on command
  --interval MS         [40]
  --distance METRES     [25]
  --activation MS       How long the output is active [40]
  --min-interval MS     The least that the camera needs from shot to shot [1]
  --polarity low|high   Only on a pin: the active level [low]
  --pwm-shoot US        Only on PWM [1900]
  --pwm-neutral US      Only on PWM [1500]
test                    Take one picture
test_power              Press the camera's power button for 200 ms
";
    type Devices = Camera<S, B>;

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        let mut time = |name, default| {
            let micros = commands::micros(arguments.option(name)?.unwrap_or(default));
            micros.ok_or_else(|| Failure::new(format_args!("{name} is from 0.001 to 3600000 ms")))
        };
        let schedule = Schedule {
            interval: time("--interval", 40.0)?,
            activation: time("--activation", 40.0)?,
            min_interval: time("--min-interval", 1.0)?,
            distance: Some(arguments.option("--distance")?.unwrap_or(25.0))
                .filter(|metres: &f32| metres.is_finite() && *metres > 0.0)
                .ok_or(Failure::new("--distance is a positive number of metres"))?,
            mode: match arguments.text_option("--mode")? {
                None | Some("time") => Mode::Time,
                Some("distance") => Mode::Distance,
                Some(_) => return Err(Failure::new("--mode is `time` or `distance`")),
            },
            is_enabled: arguments.flag("--always"),
            is_paused: false,
            shortest_level: 0,
            oblique: None,
            owed: None,
            seq: 0,
            release_at: None,
            past: Default::default(),
        };
        let levels = S::levels(arguments)?;
        Ok(Self { schedule, levels, has_button: false, must_press: false, pressed_until: None, button: PhantomData })
    }

    async fn run(&mut self, context: &Context<'_, P>, camera: &mut Camera<S, B>) -> Result<(), Failure> {
        let bus = context.bus();
        let (mut triggers, mut acks) = (bus.advertise(TRIGGERS)?, bus.advertise(VEHICLE_COMMAND_ACK)?);
        let (mut commands, mut to_mount) = (bus.subscribe(VEHICLE_COMMAND)?, bus.advertise(VEHICLE_COMMAND)?);
        let (mut utc, mut positions) = (Utc::new(bus, camera.clock)?, None);
        (self.has_button, self.schedule.shortest_level) =
            (camera.power_button.is_some(), camera.shutter.shortest_level());
        camera.shutter.set(&self.levels, false)?;
        self.schedule.note_release(bus.now());
        self.schedule.past.shot_at = camera.last_shot;
        loop {
            if let Some((timestamp, seq)) = self.drive(camera, || bus.now())? {
                let timestamp_utc = utc.at(timestamp);
                triggers.publish(&CameraTrigger { timestamp, timestamp_utc, seq, feedback: false })?;
            }
            if let Some((param1, param2)) = self.schedule.take_aim() {
                let (timestamp, command) = (bus.now(), VehicleCommand::DO_MOUNT_CONTROL);
                let aim =
                    VehicleCommand { timestamp, command, param1, param2, param7: TARGETING, ..Default::default() };
                to_mount.publish(&aim)?;
            }
            if self.schedule.runs_by(Mode::Distance) != positions.is_some() {
                positions = positions.is_none().then(|| bus.subscribe(VEHICLE_LOCAL_POSITION)).transpose()?;
            }
            let position = async {
                match &mut positions {
                    Some(positions) => positions.recv_async().await,
                    None => pending().await,
                }
            };
            let next_change = self.schedule.next_change().into_iter().chain(self.pressed_until).min();
            let timer = context.sleep_until(next_change.unwrap_or(u64::MAX));
            match context.wait(self, select4(commands.recv_async(), position, timer, context.commanded())).await {
                Some(Either4::First(command)) => {
                    let command = command?;
                    if let Some(result) = self.schedule.obey(&command) {
                        acks.publish(&VehicleCommandAck { timestamp: bus.now(), command: command.command, result })?;
                    }
                }
                Some(Either4::Second(position)) => {
                    let position = position?;
                    let is_fresh = bus.now().saturating_sub(position.timestamp) <= STALE;
                    let is_valid = is_fresh && position.xy_valid && position.x.is_finite() && position.y.is_finite();
                    self.schedule.move_to(is_valid.then_some([position.x, position.y]));
                }
                Some(Either4::Third(()) | Either4::Fourth(())) => {}
                None => break,
            }
        }
        // A shot that has been published must not be cut so short that the camera misses it.
        context.sleep_until(self.schedule.release_at.unwrap_or(0).min(bus.now() + 1_000_000)).await;
        Ok(())
    }

    async fn stop(&mut self, camera: &mut Camera<S, B>) -> Result<(), Failure> {
        camera.last_shot = camera.last_shot.max(self.schedule.past.shot_at);
        camera.shutter.set(&self.levels, false).and(camera.press(false))
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        let (Schedule { is_enabled, is_paused, activation, seq, .. }, min_interval) =
            (&self.schedule, self.schedule.least_interval());
        let state = if !is_enabled { "disabled" } else { ["enabled", "paused"][usize::from(*is_paused)] };
        match self.schedule.mode {
            Mode::Time => writeln!(reply, "{state}, every {} µs", self.schedule.real_interval())?,
            Mode::Distance => writeln!(reply, "{state}, every {} cm", (self.schedule.distance * 100.0 + 0.5) as u64)?,
        }
        if let Some(oblique) = self.schedule.oblique {
            writeln!(reply, "oblique, at position {} of {}", oblique.next + 1, oblique.positions)?;
        }
        writeln!(reply, "activation: {activation} µs\nminimum interval: {min_interval} µs\nnext seq: {seq}")
    }

    fn command(&mut self, command: &str, arguments: &mut Arguments, _: &mut dyn Write) -> Result<(), Failure> {
        arguments.finish()?;
        match command {
            "test" => self.schedule.owe(Shot::Counted).or(Err(Failure::new("a shot is waiting for the camera"))),
            "test_power" if !self.has_button => Err(Failure::new("the board has no output to the power button")),
            "test_power" => {
                self.must_press = true;
                Ok(())
            }
            _ => Err(Failure::unknown_command(command)),
        }
    }
}
