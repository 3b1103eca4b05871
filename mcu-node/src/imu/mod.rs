//! What the IMU drivers share: all but the registers.
//!
//! An [`Imu`] publishes `sensor_accel` and `sensor_gyro` in the chip's own axes, from the chip's FIFO, with a time for
//! each sample. Make one as an [`Icm42688`](crate::icm42688::Icm42688) or an [`Lsm6dso`](crate::lsm6dso::Lsm6dso).
//! `docs/sensors.md` covers wiring, rates and requests.

pub(crate) mod bus;
pub(crate) mod channel;
pub(crate) mod chip;
pub(crate) mod chip_clock;
mod error;
mod measure;
mod requests;
pub(crate) mod schedule;
mod stream;
mod timeline;

use embassy_futures::select::{Either, select};
use embedded_hal_async::delay::DelayNs;
use embedded_hal_async::digital::Wait;
use embedded_hal_async::i2c::I2c;
use embedded_hal_async::spi::SpiDevice;
use orbus_core::sensors::{SENSOR_ACCEL, SENSOR_GYRO};
use orbus_core::{Definition, DeviceInfo, Payload, Refusal, Request};

use crate::sensor::{Output, Plan, Sensor};
use bus::Registers;
pub use bus::{I2cRegisters, RegisterBus, SpiRegisters};
use channel::Channel;
use chip::{Chip, Outcome, Ranges};
pub use error::Error;
pub use requests::SET_RANGE;
use schedule::{Rate, Schedule};
use stream::Stream;

/// Keeps a pin that is stuck high from starving other tasks.
const PAUSE_AFTER_EMPTY_READ_MICROS: u32 = 100;

/// The driver of an accelerometer and gyroscope. Give it to [`run_sensor`](crate::run_sensor).
pub struct Imu<C, P, D> {
    chip: C,
    interrupt: P,
    delay: D,
    fastest: Rate,
    accel: Channel,
    gyro: Channel,
    stream: Option<Stream>,
}

impl<C: Chip<Bus = SpiRegisters<S>>, S: SpiDevice, P: Wait, D: DelayNs> Imu<C, P, D> {
    /// A driver for a chip on `spi` whose INT1 is wired to `interrupt_pin`.
    pub fn new(spi: S, interrupt_pin: P, delay: D) -> Self {
        Self::with_bus(SpiRegisters(spi), interrupt_pin, delay)
    }
}

impl<C: Chip<Bus = I2cRegisters<I>>, I: I2c, P: Wait, D: DelayNs> Imu<C, P, D> {
    /// Like [`Imu::new`], for a chip at a seven-bit `address`. It keeps to rates that a 400 kHz bus carries.
    pub fn with_i2c(i2c: I, address: u8, interrupt_pin: P, delay: D) -> Self {
        Self::with_bus(I2cRegisters(i2c, address), interrupt_pin, delay)
    }
}

impl<C: Chip, P: Wait, D: DelayNs> Imu<C, P, D> {
    /// Like [`Imu::new`], for a chip that is reached by another bus.
    pub fn with_bus(bus: C::Bus, interrupt_pin: P, delay: D) -> Self {
        Self {
            chip: C::new(Registers(bus)),
            interrupt: interrupt_pin,
            delay,
            fastest: Rate::fastest_within(C::Bus::MAX_RATE_HZ, C::SPEC),
            accel: Channel::new(&C::SPEC.accel),
            gyro: Channel::new(&C::SPEC.gyro),
            stream: None,
        }
    }

    /// Sets the most samples a second that the bus carries, so that no subscriber can overload it.
    pub fn with_max_rate(self, hertz: u32) -> Self {
        Self { fastest: Rate::fastest_within(hertz, C::SPEC), ..self }
    }
}

impl<C: Chip, P, D> Imu<C, P, D> {
    fn ranges(&self) -> Ranges {
        [self.accel.halvings, self.gyro.halvings]
    }

    async fn power_down(&mut self) -> Outcome<C> {
        self.stream = None;
        self.chip.power_down().await
    }

    /// After an error the chip's state is unknown, so it is turned off and the next start resets it.
    async fn stop_on_error<T>(&mut self, result: Outcome<C, T>) -> Outcome<C, T> {
        #[cfg(feature = "defmt")]
        crate::log::driver_outcome(&result);
        if result.is_err() {
            // This may well fail too, and the first error is the one that explains why.
            let _ = self.power_down().await;
        }
        result
    }
}

impl<C: Chip, P: Wait, D: DelayNs> Sensor for Imu<C, P, D> {
    type Error = Error<<C::Bus as RegisterBus>::Error>;

    const TOPICS: &'static [Definition<'static>] = &[SENSOR_ACCEL.definition(), SENSOR_GYRO.definition()];
    const DEFAULT_INTERVAL: u32 = C::SPEC.default_rate.period_micros;

    async fn start(&mut self, plan: Plan, out: &mut impl Output) -> Outcome<C> {
        let schedule = Schedule::serving(plan, self.fastest, C::SPEC);
        let result = match self.stream {
            Some(_) => self.reschedule(schedule, out).await,
            None => self.begin_stream(schedule, out).await,
        };
        self.stop_on_error(result).await
    }

    async fn stop(&mut self) -> Outcome<C> {
        let result = self.power_down().await;
        #[cfg(feature = "defmt")]
        crate::log::driver_outcome(&result);
        result
    }

    async fn wait(&mut self, _due: impl Future<Output = ()>) -> Outcome<C> {
        let stream = self.stream.as_mut().ok_or(Error::NotStarted)?;
        if stream.found_nothing {
            self.delay.delay_us(PAUSE_AFTER_EMPTY_READ_MICROS).await;
        }
        match select(self.interrupt.wait_for_high(), self.delay.delay_us(stream.schedule.patience_micros())).await {
            Either::First(Ok(())) => {}
            Either::First(Err(_)) => {
                self.stream = None;
                #[cfg(feature = "defmt")]
                crate::log::driver_outcome(&Outcome::<C>::Err(Error::Pin));
                return Err(Error::Pin);
            }
            // Only the chip can tell why, and a wait, which may be cancelled, must leave the bus alone.
            Either::Second(()) => stream.interrupt_overdue = true,
        }
        Ok(())
    }

    async fn read(&mut self, out: &mut impl Output) -> Outcome<C> {
        let overdue = self.stream.as_ref().is_some_and(|stream| stream.interrupt_overdue);
        let result = self.drain(out).await.and(if overdue { Err(Error::NoInterrupt) } else { Ok(()) });
        self.stop_on_error(result).await
    }

    fn info(&self, topic: usize) -> DeviceInfo {
        self.device_info(topic)
    }

    async fn request(&mut self, topic: usize, request: &Request, out: &mut impl Output) -> Result<Payload, Refusal> {
        let result = self.answer(topic, request, out).await;
        self.stop_on_error(result).await.unwrap_or(Err(Refusal::Failed))
    }
}
