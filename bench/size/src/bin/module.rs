//! `link` with its application as a module, which takes an argument and has a status.
#![no_std]
#![no_main]

use core::fmt::{self, Write};
use embassy_futures::select::select3;
use embassy_futures::yield_now;
use orbus_mcu::module::{Arguments, Context, Failure, Module, Modules, Setup};
use orbus_mcu::{Mcu, run_link};
use orbus_size::board::{self, Uart};
use orbus_size::use_topics;

static MODULES: Modules<1> = Modules::new();

struct Application(u32);

impl Module<Mcu> for Application {
    const USAGE: &'static str = "start [--count N]";
    type Devices = ();

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        Ok(Self(arguments.option("--count")?.unwrap_or(0)))
    }

    async fn run(&mut self, context: &Context<'_, Mcu>, (): &mut ()) -> Result<(), Failure> {
        use_topics!(
            context.bus(),
            if context.wait(self, yield_now()).await.is_none() {
                return Ok(());
            },
            [accel_out = ACCEL],
            [accel_in = ACCEL]
        )
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        writeln!(reply, "count: {}", self.0)
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    match board::start().map(|bus| (bus, MODULES.add(&bus, Setup::<Application>::new("application")))) {
        Ok((bus, Ok(module))) => board::run(select3(module.run(()), MODULES.serve(&bus), run_link(&bus, Uart, Uart))),
        error => board::halt(error),
    }
}
