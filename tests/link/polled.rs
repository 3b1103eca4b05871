//! A board whose link is polled, against a host that runs the async one.

use crate::rig::{Large, Record, Small, ms, stream, stream_some};
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};
use orbus_mcu::{Clock, LinkConfig, PolledLink, Topic, run_link};
use orbus_sim::{Board, Node, Simulation, VirtualClock};
use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

const UP: Topic<Small> = Topic::new("up").queue(64);
const BULK: Topic<Large> = Topic::new("bulk").queue(16);
const DOWN: Topic<Small> = Topic::new("down").queue(64);

/// The host moves a FIFO's worth in each step, which is about 1.6 Mbaud.
const FIFO: usize = 16;
const STEP: Duration = Duration::from_micros(100);

#[derive(Default)]
struct Lines {
    to_board: VecDeque<u8>,
    to_host: VecDeque<u8>,
    interrupt: Option<Waker>,
    is_broken: bool,
}

/// The board's UART. A call that would block fails the test.
#[derive(Clone, Default)]
struct Uart(Rc<RefCell<Lines>>);

impl Uart {
    fn working(&self) -> Result<RefMut<'_, Lines>, ErrorKind> {
        Some(self.0.borrow_mut()).filter(|lines| !lines.is_broken).ok_or(ErrorKind::Other)
    }

    fn interrupt(&self) {
        self.0.borrow_mut().interrupt.take().into_iter().for_each(Waker::wake);
    }
}

impl ErrorType for Uart {
    type Error = ErrorKind;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(!self.0.borrow().to_board.is_empty())
    }
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        buffer[0] = self.0.borrow_mut().to_board.pop_front().expect("a read would block");
        self.working().map(|_| 1)
    }
}

impl WriteReady for Uart {
    fn write_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(self.0.borrow().to_host.len() < FIFO)
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let mut lines = self.working()?;
        let len = bytes.len().min(FIFO - lines.to_host.len());
        assert!(len > 0, "a write would block");
        lines.to_host.extend(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        panic!("a flush would block")
    }
}

struct HostEnd<'a>(&'a Uart, &'a VirtualClock);

impl ErrorType for HostEnd<'_> {
    type Error = ErrorKind;
}

impl embedded_io_async::Read for HostEnd<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        loop {
            self.1.sleep(STEP).await;
            let len = std::io::Read::read(&mut self.0.0.borrow_mut().to_host, buffer).unwrap();
            if len > 0 {
                self.0.interrupt();
                return Ok(len);
            }
        }
    }
}

impl embedded_io_async::Write for HostEnd<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.1.sleep(STEP).await;
        let len = bytes.len().min(FIFO);
        self.0.0.borrow_mut().to_board.extend(&bytes[..len]);
        self.0.interrupt();
        Ok(len)
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Style {
    /// Polls at every turn, and heeds nothing that the link says.
    Superloop,
    /// Polls only on the UART's interrupt, the link's waker and the time that it returns.
    Sleeping,
}

struct Device {
    sim: Simulation,
    host: Node,
    board: Node,
    uart: Uart,
    polls: Rc<Cell<u32>>,
}

impl Device {
    fn new(style: Style) -> Self {
        let (sim, uart, polls) = (Simulation::new(1), Uart::default(), Rc::new(Cell::new(0)));
        let (host, board) = (sim.add(Board::host("linux")), sim.add(Board::mcu("board").drift_ppm(100)));
        let (far, near, count) = (uart.clone(), uart.clone(), polls.clone());
        host.on_boot(async move |bus, clock| {
            run_link(&bus, HostEnd(&far, clock), HostEnd(&far, clock)).await.unwrap();
        });
        board.on_boot(async move |bus, clock| {
            let mut link = PolledLink::new(&bus, LinkConfig::default(), near.clone()).unwrap();
            poll_fn(|context| {
                count.set(count.get() + 1);
                if let Style::Superloop = style {
                    link.poll(bus.now());
                    clock.wake_at(bus.now() + 50, context.waker());
                } else {
                    link.set_waker(context.waker().clone());
                    link.port().0.borrow_mut().interrupt = Some(context.waker().clone());
                    clock.wake_at(link.poll(bus.now()), context.waker());
                }
                Poll::Pending
            })
            .await
        });
        Self { sim, host, board, uart, polls }
    }

    #[track_caller]
    fn await_demand(&self, node: &Node, topic: &str, subscribers: u32) {
        let handle = node.bus().observe(topic, 0).unwrap();
        assert!(self.sim.run_until(ms(1000), || handle.state().demand.subscribers == subscribers));
    }

    #[track_caller]
    fn await_fresh(&self, record: &Record) {
        let since = self.sim.now();
        assert!(self.sim.run_until(ms(2000), || record.has_sample_from_after(since)));
    }
}

#[test]
fn every_sample_crosses_each_way_promptly_and_in_the_receivers_time() {
    for style in [Style::Superloop, Style::Sleeping] {
        let device = Device::new(style);
        let Device { sim, host, board, .. } = &device;
        let records = [Record::of(host, UP), Record::of(host, BULK), Record::of(board, DOWN)];
        stream_some(board, UP, 0, ms(1), 0);
        stream_some(board, BULK, 0, ms(1), 0);
        stream_some(host, DOWN, 0, ms(1), 0);
        for (node, topic) in [(board, "up"), (board, "bulk"), (host, "down")] {
            device.await_demand(node, topic, 1);
        }
        stream_some(board, UP, 0, ms(7), 200);
        stream_some(board, BULK, 0, ms(31), 200);
        stream_some(host, DOWN, 0, ms(11), 200);
        assert!(sim.run_until(ms(7000), || records.iter().all(|record| record.len() == 200)));
        for record in records {
            assert_eq!(record.numbers(), Vec::from_iter(0..200));
            assert!(record.longest_delay() < 10_000, "{} µs", record.longest_delay());
            assert!(record.arrivals().iter().all(|arrival| arrival.time_error.abs() < 500));
        }
    }
}

#[test]
fn an_idle_link_lets_the_board_sleep_and_a_publish_wakes_it() {
    let device = Device::new(Style::Sleeping);
    let record = Record::of(&device.host, UP);
    stream(&device.board, UP, 0, ms(997));
    device.sim.run_for(ms(40_000));
    device.polls.set(0);
    device.sim.run_for(ms(10_000));
    assert!(device.polls.get() < 3000, "{} polls", device.polls.get());
    assert_eq!(record.len(), 50);
    assert!(record.longest_delay() < 1000, "{} µs", record.longest_delay());
}

#[test]
fn what_a_failing_port_loses_is_repaired() {
    let device = Device::new(Style::Sleeping);
    let record = Record::of(&device.host, UP);
    stream(&device.board, UP, 0, ms(2));
    for _ in 0..20 {
        device.await_fresh(&record);
        device.uart.0.borrow_mut().is_broken = true;
        device.sim.run_for(ms(15));
        device.uart.0.borrow_mut().is_broken = false;
    }
    device.await_fresh(&record);
    record.assert_accounted_for();
    assert_eq!(record.missed(), 0);
}

#[test]
fn demand_lapses_while_the_port_stays_full_and_the_stream_returns_after_a_halt_or_a_reset() {
    for style in [Style::Superloop, Style::Sleeping] {
        let device = Device::new(style);
        let record = Record::of(&device.host, BULK);
        stream(&device.board, BULK, 0, ms(20));
        device.await_fresh(&record);
        device.host.freeze(ms(1500));
        device.await_demand(&device.board, "bulk", 0);
        assert_eq!(device.uart.0.borrow().to_host.len(), FIFO);
        device.await_fresh(&record);
        device.board.reset();
        device.await_fresh(&record);
    }
}

#[test]
fn a_flood_is_taken_a_little_at_a_time() {
    let (sim, uart) = (Simulation::new(1), Uart::default());
    let bus = sim.add(Board::mcu("board")).bus();
    let mut link = PolledLink::new(&bus, LinkConfig::default(), uart.clone()).unwrap();
    uart.0.borrow_mut().to_board.extend([0x55; 1000]);
    assert_eq!(link.poll(bus.now()), bus.now());
    assert_eq!(uart.0.borrow().to_board.len(), 1000 - 256);
}

/// RTIC moves a task's resources out of `init`.
const _: fn(PolledLink<()>) -> Box<dyn Send> = |link| Box::new(link);
