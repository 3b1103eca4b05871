//! A driver for the TDK InvenSense ICM-42688-P accelerometer and gyroscope.
//!
//! It publishes `sensor_accel` and `sensor_gyro` in the chip's own axes, from the chip's FIFO, with a
//! time for each sample. `docs/icm42688.md` covers wiring, rates and requests.

mod bus;
mod channel;
mod chip_clock;
mod error;
mod measure;
mod packet;
mod registers;
mod requests;
mod schedule;
mod setup;
mod stream;
mod timeline;

use embassy_futures::select::{Either, select};
use embedded_hal_async::delay::DelayNs;
use embedded_hal_async::digital::Wait;
use embedded_hal_async::spi::SpiDevice;
use orbus_core::sensors::{SENSOR_ACCEL, SENSOR_GYRO};
use orbus_core::{Definition, DeviceInfo, Payload, Refusal, Request};

use crate::sensor::{Output, Plan, Sensor};
pub use bus::{RegisterBus, SpiRegisters};
use channel::Channel;
pub use error::Error;
use registers::Registers;
pub use requests::SET_RANGE;
use schedule::Schedule;
use stream::Stream;

/// Keeps a pin that is stuck high from starving other tasks.
const PAUSE_AFTER_EMPTY_READ_MICROS: u32 = 100;

/// The driver. Give it to [`run_sensor`](crate::run_sensor).
pub struct Icm42688<B, P, D> {
    registers: Registers<B>,
    interrupt: P,
    delay: D,
    accel: Channel,
    gyro: Channel,
    stream: Option<Stream>,
}

impl<S: SpiDevice, P: Wait, D: DelayNs> Icm42688<SpiRegisters<S>, P, D> {
    /// A driver for a chip on `spi` whose INT1 is wired to `interrupt_pin`.
    pub fn new(spi: S, interrupt_pin: P, delay: D) -> Self {
        Self::with_bus(SpiRegisters(spi), interrupt_pin, delay)
    }
}

impl<B: RegisterBus, P: Wait, D: DelayNs> Icm42688<B, P, D> {
    /// Like [`Icm42688::new`], for a chip that is reached by another bus.
    pub fn with_bus(bus: B, interrupt_pin: P, delay: D) -> Self {
        Self {
            registers: Registers::new(bus),
            interrupt: interrupt_pin,
            delay,
            accel: Channel::new(&channel::ACCELEROMETER),
            gyro: Channel::new(&channel::GYROSCOPE),
            stream: None,
        }
    }

    /// After an error the chip's state is unknown, so it is turned off and the next start resets it.
    async fn stop_on_error<T>(&mut self, result: Result<T, Error<B::Error>>) -> Result<T, Error<B::Error>> {
        if result.is_err() {
            // This may well fail too, and the first error is the one that explains why.
            let _ = self.power_down().await;
        }
        result
    }
}

impl<B: RegisterBus, P: Wait, D: DelayNs> Sensor for Icm42688<B, P, D> {
    type Error = Error<B::Error>;

    const TOPICS: &'static [Definition<'static>] = &[SENSOR_ACCEL.definition(), SENSOR_GYRO.definition()];

    async fn start(&mut self, plan: Plan, out: &mut impl Output) -> Result<(), Self::Error> {
        let schedule = Schedule::serving(plan);
        let result = match self.stream {
            Some(_) => self.reschedule(schedule, out).await,
            None => self.begin_stream(schedule, out).await,
        };
        self.stop_on_error(result).await
    }

    async fn stop(&mut self) -> Result<(), Self::Error> {
        self.power_down().await
    }

    async fn wait(&mut self) -> Result<(), Self::Error> {
        let stream = self.running()?;
        let patience = stream.schedule.patience_micros();
        if stream.found_nothing {
            self.delay.delay_us(PAUSE_AFTER_EMPTY_READ_MICROS).await;
        }
        let error = match select(self.interrupt.wait_for_high(), self.delay.delay_us(patience)).await {
            Either::First(Ok(())) => return Ok(()),
            Either::First(Err(_)) => Error::Pin,
            Either::Second(()) => Error::NoInterrupt,
        };
        self.stream = None;
        Err(error)
    }

    async fn read(&mut self, out: &mut impl Output) -> Result<(), Self::Error> {
        let result = self.drain(out).await;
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
