//! The two ways to wire a camera's remote release.

use crate::fault;
use embedded_hal::digital::OutputPin;
use embedded_hal::pwm::SetDutyCycle;
use orbus_module::{Arguments, Failure};

/// An output that releases the shutter.
pub trait Shutter {
    /// What stands for "shoot" and for "rest".
    type Levels;

    /// Takes them from the arguments of `start`.
    fn levels(arguments: &mut Arguments) -> Result<Self::Levels, Failure>;
    /// For how many microseconds a level must last for the camera to see it.
    fn shortest_level(&self) -> u64;
    /// Puts out one of the two.
    fn set(&mut self, levels: &Self::Levels, shoots: bool) -> Result<(), Failure>;
}

/// A digital output.
pub struct Pin<O>(pub O);

impl<O: OutputPin> Shutter for Pin<O> {
    /// Whether "shoot" is high.
    type Levels = bool;

    fn levels(arguments: &mut Arguments) -> Result<bool, Failure> {
        match arguments.text_option("--polarity")? {
            None | Some("low") => Ok(false),
            Some("high") => Ok(true),
            Some(_) => Err(Failure::new("--polarity is `low` or `high`")),
        }
    }

    fn shortest_level(&self) -> u64 {
        1000
    }

    fn set(&mut self, is_active_high: &bool, shoots: bool) -> Result<(), Failure> {
        self.0.set_state((shoots == *is_active_high).into()).map_err(|error| fault("the shutter's pin", error))
    }
}

/// A servo output.
pub struct Pwm<O> {
    /// The timer's channel.
    pub output: O,
    /// The timer's period in microseconds, which is 20,000 at the usual 50 Hz.
    pub period: u16,
}

impl<O: SetDutyCycle> Shutter for Pwm<O> {
    /// The widths of "rest" and "shoot", in microseconds.
    type Levels = [u16; 2];

    fn levels(arguments: &mut Arguments) -> Result<[u16; 2], Failure> {
        let neutral = arguments.option("--pwm-neutral")?.unwrap_or(1500);
        let shoot = arguments.option("--pwm-shoot")?.unwrap_or(1900);
        (neutral != shoot).then_some([neutral, shoot]).ok_or(Failure::new("--pwm-shoot and --pwm-neutral must differ"))
    }

    fn shortest_level(&self) -> u64 {
        self.period.into()
    }

    fn set(&mut self, &[neutral, shoot]: &[u16; 2], shoots: bool) -> Result<(), Failure> {
        if neutral.max(shoot) >= self.period {
            return Err(Failure::new(format_args!("a pulse must be shorter than the period of {} µs", self.period)));
        }
        let width = if shoots { shoot } else { neutral };
        self.output.set_duty_cycle_fraction(width, self.period).map_err(|error| fault("the shutter's PWM", error))
    }
}
