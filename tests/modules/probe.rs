//! A module that does whatever a test asks of it, on any node.

use core::fmt::{self, Write};
use core::time::Duration;
use orbus_core::{Message, Topic, heapless};
use orbus_mcu::module::{Arguments, Context, Failure, Module, Platform, gather};

#[derive(Message, Clone, Copy)]
pub struct Tick {
    pub timestamp: u64,
    pub samples: u32,
}
pub const INPUT: Topic<Tick> = Topic::new("input").queue(64);
/// One for each run, with the samples that it has found.
pub const OUTPUT: Topic<Tick> = Topic::new("output").queue(256);

/// What a test lends it: a function that `block` calls, and one that every stop does.
pub struct Hooks {
    pub block: Box<dyn Fn() + Send>,
    pub stopped: Box<dyn Fn() + Send>,
}

impl Default for Hooks {
    fn default() -> Self {
        Self { block: Box::new(|| ()), stopped: Box::new(|| ()) }
    }
}

pub struct Probe {
    count: usize,
    timeout: Duration,
    period: Option<Duration>,
    lingers: Duration,
    fails_at_once: bool,
    total: u32,
    next: Option<&'static str>,
}

impl<P: Platform> Module<P> for Probe {
    const USAGE: &'static str = include_str!("probe.rs");
    type Devices = Hooks;

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        let mut millis = |name| arguments.option(name).map(|millis| millis.map(Duration::from_millis));
        Ok(Self {
            timeout: millis("--timeout")?.unwrap_or(Duration::MAX),
            period: millis("--every")?,
            lingers: millis("--linger")?.unwrap_or_default(),
            count: arguments.option("--count")?.unwrap_or(1),
            fails_at_once: arguments.flag("--fail"),
            total: 0,
            next: None,
        })
    }

    async fn run(&mut self, context: &Context<'_, P>, hooks: &mut Hooks) -> Result<(), Failure> {
        let (bus, mut batch) = (context.bus(), heapless::Vec::<Tick, 8>::new());
        let (mut input, mut output) = (bus.subscribe(INPUT)?, bus.advertise(OUTPUT)?);
        let (mut ticker, count, timeout) = (self.period.map(|period| context.every(period)), self.count, self.timeout);
        self.next = self.fails_at_once.then_some("fail");
        loop {
            match self.next.take() {
                Some("fail") => return Err(Failure::new("the probe has broken")),
                Some("quit") => return Ok(()),
                Some(_) => (hooks.block)(),
                None => {}
            }
            let wake = async {
                match &mut ticker {
                    Some(ticker) => _ = ticker.tick().await,
                    None => _ = context.within(timeout, gather(&mut input, &mut batch, count)).await,
                }
            };
            let wake = orbus_mcu::module::select::select(wake, context.commanded());
            let Some(woken) = context.wait(self, wake).await else { break };
            if woken.is_first() {
                output.publish(&Tick { timestamp: bus.now(), samples: batch.drain(..).count() as u32 })?;
            }
        }
        context.sleep(self.lingers).await;
        Ok(())
    }

    async fn stop(&mut self, hooks: &mut Hooks) -> Result<(), Failure> {
        (hooks.stopped)();
        Ok(())
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        writeln!(reply, "total {}", self.total)
    }

    fn command(&mut self, command: &str, arguments: &mut Arguments, reply: &mut dyn Write) -> Result<(), Failure> {
        match command {
            "add" => {
                self.total += arguments.word::<u32>("NUMBER")?;
                write!(reply, "{}", self.total)?;
            }
            "repeat" => {
                let (text, times) = (arguments.text().unwrap_or_default(), arguments.word("TIMES")?);
                (0..times).try_for_each(|_: u32| reply.write_str(text))?;
            }
            _ => {
                let known = ["fail", "quit", "block"].into_iter().find(|known| *known == command);
                self.next = Some(known.ok_or_else(|| Failure::unknown_command(command))?);
            }
        }
        Ok(())
    }
}
