//! MAVLink's camera commands. One that is not accepted changes nothing.

use super::schedule::{Mode, Oblique, Schedule, Shot};
use crate::{VehicleCommand as Command, VehicleCommandAck as Ack};

/// The longest time that a command or an argument may give, in milliseconds: an hour.
const LONGEST: f32 = 3_600_000.0;

/// Milliseconds as microseconds, if they are a time that makes sense.
pub fn micros(millis: f32) -> Option<u64> {
    (0.001..=LONGEST).contains(&millis).then_some((f64::from(millis) * 1e3 + 0.5) as u64)
}

/// MAVLink says "as it is" with 0, -1 or NaN.
fn time_or(millis: f32, present: u64) -> Result<u64, u8> {
    if millis > 0.0 { micros(millis).ok_or(Ack::DENIED) } else { Ok(present) }
}

fn switch_or(parameter: f32, present: bool) -> bool {
    parameter == 1.0 || (parameter != 0.0 && present)
}

impl Schedule {
    /// The result to acknowledge, or `None` for a command that is not the camera's.
    pub fn obey(&mut self, command: &Command) -> Option<u8> {
        let done = match command.command {
            Command::DO_TRIGGER_CONTROL => {
                self.is_enabled = switch_or(command.param1, self.is_enabled);
                // MAVLink has no "resume", so an enable without a pause is one.
                self.is_paused = switch_or(command.param3, self.is_paused && command.param1 != 1.0);
                self.seq = if command.param2 == 1.0 { 0 } else { self.seq };
                Ok(())
            }
            Command::DO_DIGICAM_CONTROL if command.param5 != 1.0 => Ok(()),
            Command::DO_DIGICAM_CONTROL => self.owe(if command.param7 == 1.0 { Shot::Test } else { Shot::Counted }),
            Command::DO_SET_CAM_TRIGG_DIST | Command::OBLIQUE_SURVEY => self.set_distance(command),
            _ => return None,
        };
        self.settle();
        Some(done.err().unwrap_or(Ack::ACCEPTED))
    }

    pub fn owe(&mut self, shot: Shot) -> Result<(), u8> {
        self.owed.is_none().then(|| self.owed = Some(shot)).ok_or(Ack::TEMPORARILY_REJECTED)
    }

    fn set_distance(&mut self, command: &Command) -> Result<(), u8> {
        let &Command { param1: distance, param2, param3, param4, param5, param6, .. } = command;
        let (activation, is_on) = (time_or(param2, self.activation)?, distance > 0.0);
        if !distance.is_finite() {
            return Err(Ack::DENIED);
        }
        let is_oblique = command.command == Command::OBLIQUE_SURVEY;
        let shoots_now = !is_oblique && param3 == 1.0;
        self.oblique = if is_oblique && is_on {
            let is_valid = (2.0..=1000.0).contains(&param4) && (0.0..=180.0).contains(&param5) && param6.abs() <= 180.0;
            let min_interval = time_or(param3, 0).ok().filter(|_| is_valid).ok_or(Ack::DENIED)?;
            let (positions, widest_roll, pitch) = (param4 as u16, param5 as f32, param6 as f32);
            Some(Oblique { positions, widest_roll, pitch, min_interval, next: 0, is_aimed: false })
        } else {
            None
        };
        if shoots_now {
            // A shot that waits already is this one too.
            self.owed = Some(Shot::Counted);
        }
        if is_oblique || shoots_now {
            // The series begins again from here.
            self.is_paused = true;
            self.settle();
        }
        (self.activation, self.is_paused) = (activation, !is_on);
        if is_on {
            (self.mode, self.distance, self.is_enabled) = (Mode::Distance, distance, true);
        }
        Ok(())
    }
}
