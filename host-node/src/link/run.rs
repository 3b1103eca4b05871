//! Moves bytes between a port and a link's state machine, and reopens the port.

use super::allowance::{Allowance, Filter};
use super::console::Console;
use super::event::logged;
use super::port::Port;
use super::reporter::Reporter;
use super::suspend::SuspendWatch;
use super::timer::Timer;
use super::{Address, Event, PortError, Rules, Spec};
use crate::{Bus, Error, Linux, NodeName, heapless};
use orbus_bridge::{ByteLink, Config, Resources};
use std::convert::Infallible;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::time::{Instant, sleep};

pub(super) type Machine = ByteLink<Linux, Allowance>;

const REOPEN_INTERVAL: Duration = Duration::from_millis(100);
/// How long the port's last holder may take to exit, as when a bridge is restarted.
const HANDOVER: Duration = Duration::from_millis(500);
/// After this many microseconds without a byte, what has come is not the start of a frame.
const SILENCE: u64 = 250_000;
/// The most bytes to read or to write at once, so that neither direction keeps the other waiting.
const TURN: usize = 32 << 10;
/// The size of an RPMsg buffer.
const MAX_MESSAGE: usize = 512;
/// The most bytes of frames that a [`Carrier`](super::Carrier) is given between two flushes.
pub const MAX_FLUSH: usize = TURN + Allowance::MAX_BODY as usize;
const SILENT_CORE: &str =
    "the core has announced its channel but does not answer: check that it is not halted, and that its doorbell rings";

/// One link of this machine's bus. Dropping it takes the peer's topics and demand off the bus.
pub struct Link {
    name: String,
    address: Address,
    driver: Driver,
}

/// All of a link that outlasts its port.
pub(super) struct Driver {
    machine: Machine,
    reporter: Reporter,
    /// The name by which the rules know the peer.
    peer: Arc<Mutex<NodeName>>,
    clock: SuspendWatch,
    console: Console,
}

/// An open port, and the bytes on their way through it.
pub(super) struct Connection {
    port: Port,
    timer: Timer,
    incoming: Box<[u8]>,
    outgoing: Box<[u8]>,
    unsent: std::ops::Range<usize>,
    /// When the port will have been silent for long enough to end a line.
    silent_at: Option<u64>,
}

impl Connection {
    pub fn over(port: Port) -> Result<Self, PortError> {
        let timer = Timer::new()?;
        let (incoming, outgoing) = (vec![0; TURN].into(), vec![0; TURN].into());
        Ok(Self { port, timer, incoming, outgoing, unsent: 0..0, silent_at: None })
    }
}

impl Link {
    /// A link that has not opened its port yet.
    pub fn new(bus: &Bus, spec: Spec, rules: Rules) -> Result<Self, Error> {
        let baud = if let Address::Serial(_, baud) = spec.address { Some(baud) } else { None };
        let config = Config { peer: spec.peer.as_deref(), baud, is_large: true };
        let filter = Box::new(move |direction, peer: &str, topic: &str| rules.allows(direction, peer, topic));
        let silence = matches!(spec.address, Address::Rpmsg(_)).then_some(SILENT_CORE);
        let name = spec.to_string();
        let driver = Driver::new(bus, config, filter, || Reporter::new(bus, &name, silence))?;
        Ok(Self { name, address: spec.address, driver })
    }

    /// Runs the link on a tokio runtime with I/O and time, and reopens its port whenever that has gone.
    ///
    /// It fails only at the start, if the port is [`PortError::Busy`] or [`PortError::NotSerial`].
    /// Each event goes to `tracing` and to `notify`, and neither may block. A faulty driver can block the opening
    /// of a serial port, so a link that must not be held up by another needs a thread of its own.
    pub async fn run(self, notify: impl FnMut(Event)) -> Result<Infallible, PortError> {
        let Self { name, address, mut driver } = self;
        let mut notify = logged(&name, notify);
        let (started, mut is_starting) = (Instant::now(), true);
        loop {
            let error = match Port::open(&address).await.and_then(Connection::over) {
                Ok(connection) => {
                    driver.carry(connection, &mut notify).await;
                    PortError::Closed
                }
                Err(PortError::Busy) if is_starting && started.elapsed() < HANDOVER => {
                    sleep(REOPEN_INTERVAL).await;
                    continue;
                }
                Err(error @ (PortError::Busy | PortError::NotSerial)) if is_starting => return Err(error),
                Err(error) => error,
            };
            is_starting = false;
            let now = driver.now();
            driver.reporter.update(&mut driver.machine, Some(&error), now, &mut notify);
            sleep(REOPEN_INTERVAL).await;
        }
    }
}

impl Driver {
    /// The reporter is made last, so that a link too many is refused as that.
    pub fn new(
        bus: &Bus,
        config: Config,
        filter: Filter,
        reporter: impl FnOnce() -> Result<Reporter, Error>,
    ) -> Result<Self, Error> {
        let allowance = Allowance::new(filter);
        Ok(Self {
            peer: allowance.peer.clone(),
            machine: Machine::new(bus, config, allowance)?,
            reporter: reporter()?,
            clock: SuspendWatch::new(),
            console: Console::default(),
        })
    }

    /// The time. All reading of it goes through here, so no byte is handled by a clock from before a suspend.
    fn now(&mut self) -> u64 {
        let (now, has_slept) = self.clock.now();
        if has_slept {
            self.machine.handle_clock_jump(now);
        }
        now
    }

    /// Runs sessions until the port ends.
    pub async fn carry(&mut self, mut connection: Connection, notify: &mut impl FnMut(Event)) {
        poll_fn(|context| {
            // A read is followed by a turn that finds nothing more. Yielding in between would cost a system call.
            for _ in 0..2 {
                let Some(turn) = self.take_turn(&mut connection, context, notify) else { return Poll::Ready(()) };
                ready!(turn);
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        drop(connection);
        self.end_text(notify);
        let now = self.now();
        self.machine.restart(now);
    }

    /// Returns whether the next turn is due at once, or `None` if the port has ended.
    fn take_turn(
        &mut self,
        connection: &mut Connection,
        context: &mut Context,
        notify: &mut impl FnMut(Event),
    ) -> Option<Poll<()>> {
        let has_read = self.receive(connection, context, notify)?;
        let now = self.now();
        let is_cut_short = self.transmit(connection, context, now)?;
        self.reporter.update(&mut self.machine, None, now, notify);
        if has_read || is_cut_short {
            return Some(Poll::Ready(()));
        }
        if connection.silent_at.take_if(|at| now >= *at).is_some() {
            self.end_text(notify);
        }
        let wakes_at = self.machine.prepare_to_wait(connection.unsent.is_empty(), context, now);
        let wakes_at = wakes_at.min(connection.silent_at.unwrap_or(u64::MAX));
        match if wakes_at > now { connection.timer.poll_until(wakes_at, context) } else { Poll::Ready(Ok(())) } {
            Poll::Ready(Err(_)) => None,
            due => Some(due.map(drop)),
        }
    }

    /// Returns whether anything was read.
    fn receive(
        &mut self,
        connection: &mut Connection,
        context: &mut Context,
        notify: &mut impl FnMut(Event),
    ) -> Option<bool> {
        let Connection { port, incoming, .. } = connection;
        let (is_framed, mut reads) = (!port.carries_messages(), heapless::Vec::<_, { TURN / MAX_MESSAGE }>::new());
        // Messages that have waited together are one burst, as are the frames of one read.
        for room in incoming.chunks_mut(if is_framed { TURN } else { MAX_MESSAGE }) {
            let Poll::Ready(read) = port.poll_read(context, room) else { break };
            reads.extend([read?]);
        }
        if reads.is_empty() {
            return Some(false);
        }
        let now = self.now();
        for bytes in reads {
            if is_framed {
                self.machine.handle_bytes(&bytes, now, |text| self.console.add(text, |line| notify(Event::Text(line))));
            } else {
                self.machine.handle_frame(&bytes, now);
            }
        }
        *self.peer.lock().unwrap_or_else(PoisonError::into_inner) = self.machine.status(now).peer;
        connection.silent_at = Some(now + SILENCE);
        Some(true)
    }

    /// Sends all frames that are due in one write, or one as a message. Returns whether more may be due.
    fn transmit(&mut self, connection: &mut Connection, context: &mut Context, now: u64) -> Option<bool> {
        let Connection { port, outgoing, unsent, .. } = connection;
        if let Port::Carried(carrier) = port {
            let mut sent = 0;
            while sent < TURN
                && let Some(len) = self.machine.as_mut().poll_transmit(outgoing, now)
            {
                carrier.send(&outgoing[..len]);
                sent += len;
            }
            carrier.flush();
            return Some(sent >= TURN);
        }
        let is_backed_up = unsent.start < unsent.end;
        let is_framed = !port.carries_messages();
        let has_room = |end: usize| if is_framed { end + Machine::MAX_FRAME <= TURN } else { end == 0 };
        let poll_transmit = |machine: &mut Machine, room: &mut [u8]| {
            if is_framed { machine.poll_transmit(room, now) } else { machine.as_mut().poll_transmit(room, now) }
        };
        if is_backed_up {
            // A write to a halted peer may never end, and its demand must lapse all the same.
            self.machine.handle_time(now);
        } else {
            *unsent = 0..0;
            while has_room(unsent.end)
                && let Some(len) = poll_transmit(&mut self.machine, &mut outgoing[unsent.end..])
            {
                unsent.end += len;
            }
        }
        while unsent.start < unsent.end {
            let Poll::Ready(written) = port.poll_write(context, &outgoing[unsent.clone()]) else { return Some(false) };
            unsent.start += written?;
        }
        Some(is_backed_up || !has_room(unsent.end))
    }

    fn end_text(&mut self, notify: &mut impl FnMut(Event)) {
        let mut on_line = |line: &str| notify(Event::Text(line));
        self.machine.handle_silence(|text| self.console.add(text, &mut on_line));
        self.console.end_line(on_line);
    }
}
