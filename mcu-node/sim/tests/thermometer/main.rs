//! The manual's example of a sensor, which also tests how `run_sensor` paces a device without an interrupt.

mod driver;

use std::cell::Cell;
use std::convert::Infallible;
use std::rc::Rc;
use std::time::Duration;

use driver::Thermometer;
use embedded_hal_async::i2c::{ErrorType, I2c, Operation};
use orbus_mcu::sensors::{SENSOR_TEMP, SensorTemp};
use orbus_mcu::{Subscriber, run_sensor};
use orbus_sim::{Board, Node, Simulation, VirtualClock};

/// It reads -12.5 °C, and each transfer takes 300 µs.
struct Chip {
    clock: &'static VirtualClock,
    is_on: Rc<Cell<bool>>,
}

impl ErrorType for Chip {
    type Error = Infallible;
}

impl I2c for Chip {
    async fn transaction(&mut self, _address: u8, operations: &mut [Operation<'_>]) -> Result<(), Infallible> {
        self.clock.sleep(Duration::from_micros(300)).await;
        match operations {
            [Operation::Write([1, power])] => self.is_on.set(*power == 1),
            [Operation::Write([0]), Operation::Read(bytes)] if self.is_on.get() => bytes.copy_from_slice(&[0xf9, 0xc0]),
            _ => panic!("the chip cannot answer {operations:?}"),
        }
        Ok(())
    }
}

fn board() -> (Simulation, Node, Rc<Cell<bool>>) {
    let (sim, is_on) = (Simulation::new(1), Rc::new(Cell::new(true)));
    let board = sim.add(Board::mcu("board"));
    let (bus, chip) = (board.bus(), Chip { clock: board.clock(), is_on: is_on.clone() });
    board.spawn(async move { panic!("{:?}", run_sensor(&bus, &mut Thermometer(chip)).await) });
    sim.run_for(Duration::from_millis(1));
    (sim, board, is_on)
}

/// The times of the next `count` samples, from the present on.
fn times(sim: &Simulation, subscriber: &mut Subscriber<SensorTemp>, count: usize) -> Vec<u64> {
    let (began, mut times) = (sim.now(), Vec::new());
    assert!(sim.run_until(Duration::from_secs(10), || {
        while let Some(sample) = subscriber.try_recv().unwrap() {
            assert_eq!(sample.temperature, -12.5);
            times.push(sample.timestamp - began);
        }
        times.len() >= count
    }));
    times
}

#[test]
fn the_manual_shows_this_driver() {
    assert!(include_str!("../../../../docs/drivers.md").contains(include_str!("driver.rs")));
}

#[test]
fn it_is_on_while_someone_subscribes_and_is_read_soon_and_then_at_its_default_rate() {
    let (sim, board, is_on) = board();
    assert!(!is_on.get());
    let mut subscriber = board.bus().subscribe(SENSOR_TEMP).unwrap();
    assert_eq!(times(&sim, &mut subscriber, 3), [20_600, 1_020_600, 2_020_600]);
    drop(subscriber);
    sim.run_for(Duration::from_millis(1));
    assert!(!is_on.get());
}

#[test]
fn it_follows_the_demand_at_once_up_to_its_fastest_rate() {
    let (sim, board, _) = board();
    let mut every_sample = board.bus().subscribe(SENSOR_TEMP).unwrap();
    let mut other = board.bus().subscribe(SENSOR_TEMP).unwrap();
    times(&sim, &mut every_sample, 1);
    for (hertz, interval) in [(10, 100_000), (1_000, 20_000)] {
        other.set_frequency(hertz).unwrap();
        assert_eq!(times(&sim, &mut every_sample, 50), Vec::from_iter((1..=50).map(|n| n * interval + 600)));
    }
}

#[test]
fn a_hold_up_is_not_made_up_for() {
    let (sim, board, _) = board();
    let mut subscriber = board.bus().subscribe(SENSOR_TEMP).unwrap();
    times(&sim, &mut subscriber, 1);
    board.freeze(Duration::from_millis(5_500));
    assert_eq!(times(&sim, &mut subscriber, 2), [5_500_300, 6_500_300]);
}
