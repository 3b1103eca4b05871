//! Links whose frames a program moves itself, as over a network library.

use super::event::logged;
use super::port::Port;
use super::reporter::Reporter;
use super::run::{Connection, Driver};
use super::{Direction, Event, PortError};
use crate::{Bus, Error};
use orbus_bridge::Config;
use std::task::{Context, Poll};

/// Moves whole frames. It may lose them, but must neither damage nor reorder them, and must not block.
pub trait Carrier: Send {
    /// The next frame from the peer, or `None` to end the link.
    fn poll_receive(&mut self, context: &mut Context) -> Poll<Option<Vec<u8>>>;
    /// Adds a frame to those that leave at the next flush.
    fn send(&mut self, frame: &[u8]);
    /// Sends the frames that were added, which are at most [`MAX_FLUSH`](super::MAX_FLUSH) bytes.
    fn flush(&mut self);
}

/// A link over a [`Carrier`]. Dropping it takes the peer's topics and demand off the bus.
pub struct CarriedLink {
    name: String,
    driver: Driver,
}

impl CarriedLink {
    /// Its reports have `name` as the link, and `silence` as the diagnosis while nothing is heard.
    ///
    /// `allows` says whether a topic may cross.
    pub fn new(
        bus: &Bus,
        name: &str,
        peer: &str,
        silence: &'static str,
        allows: impl Fn(Direction, &str) -> bool + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let config = Config { peer: Some(peer), baud: None, is_large: true };
        let filter = Box::new(move |direction, _: &str, topic: &str| allows(direction, topic));
        let driver = Driver::new(bus, config, filter, || Reporter::new(bus, name, Some(silence)))?;
        Ok(Self { name: name.into(), driver })
    }

    /// Runs the link on a tokio runtime with I/O, until the carrier ends.
    ///
    /// Each event goes to `tracing` and to `notify`, and neither may block.
    pub async fn run(mut self, carrier: Box<dyn Carrier>, notify: impl FnMut(Event)) -> Result<(), PortError> {
        self.driver.carry(Connection::over(Port::Carried(carrier))?, &mut logged(&self.name, notify)).await;
        Ok(())
    }
}
