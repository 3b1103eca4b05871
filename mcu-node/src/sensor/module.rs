//! Runs a sensor as a module.

use super::run::Runner;
use super::{Plan, Sensor};
use crate::{DeviceInfo, Mcu};
use core::fmt::{self, Display, Write};
use core::marker::PhantomData;
use orbus_module::{Arguments, Context, Failure, Module};

/// [`run_sensor`](crate::run_sensor) as a module, whose device is the driver `S`.
pub struct SensorModule<S> {
    device: DeviceInfo,
    plan: Option<Plan>,
    driver: PhantomData<fn(S)>,
}

impl<S: Sensor<Error: Display>> Module<Mcu> for SensorModule<S> {
    const USAGE: &'static str = "\
Publishes a sensor's topics, and powers it while they have subscribers. It takes no arguments.
`stop` powers it down and withdraws the topics. `orbus request` reaches the device itself.
";
    type Devices = S;

    fn new(_: &mut Arguments) -> Result<Self, Failure> {
        Ok(Self { device: DeviceInfo::default(), plan: None, driver: PhantomData })
    }

    async fn run(&mut self, context: &Context<'_, Mcu>, sensor: &mut S) -> Result<(), Failure> {
        self.device = sensor.info(0);
        let (mut runner, mut next) = (Runner::new(context.bus(), sensor)?, None);
        loop {
            runner.serve(next).await.map_err(Failure::new)?;
            self.plan = runner.running;
            next = context.wait(self, runner.next()).await;
            if next.is_none() {
                return Ok(());
            }
        }
    }

    async fn stop(&mut self, sensor: &mut S) -> Result<(), Failure> {
        sensor.stop().await.map_err(Failure::new)
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        write!(reply, "{}: ", self.device.name)?;
        match self.plan {
            Some(Plan { interval, latency, .. }) => {
                writeln!(reply, "on, for an interval of {interval} µs and a latency of {latency} µs")
            }
            None => writeln!(reply, "off, as nobody subscribes"),
        }
    }
}
