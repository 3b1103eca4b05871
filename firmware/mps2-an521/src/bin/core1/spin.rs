//! A module that keeps its queue busy, to show how `orbus module` finds one that does.

use core::time::Duration;
use orbus_mcu::module::{Arguments, Context, Failure, Module, Platform};

pub struct Spin {
    busy_millis: u16,
}

impl<P: Platform> Module<P> for Spin {
    const USAGE: &'static str = "Blocks its queue ten times a second.\n\nstart\n  --busy MS  For this long [1]\n";
    type Devices = ();

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        Ok(Self { busy_millis: arguments.option("--busy")?.unwrap_or(1) })
    }

    async fn run(&mut self, context: &Context<'_, P>, (): &mut ()) -> Result<(), Failure> {
        let mut ticker = context.every(Duration::from_millis(100));
        while context.wait(self, ticker.tick()).await.is_some() {
            let until = context.bus().now() + 1000 * u64::from(self.busy_millis);
            while context.bus().now() < until {}
        }
        Ok(())
    }
}
