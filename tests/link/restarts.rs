//! A link comes back by itself.

use crate::rig::*;
use orbus_mcu::sensors::SENSOR_ACCEL;
use orbus_mcu::{LinkState, Topic};
use orbus_sim::Wire;
use std::time::Duration;

const DATA: Topic<Small> = Topic::new("data").queue(16).depth(256);
const MODE: Topic<Small> = Topic::new("mode").retained();
const SETPOINT: Topic<Small> = Topic::new("setpoint").retained_while_published();

#[test]
fn data_is_back_soon_after_a_restart_at_any_moment() {
    for (wire, within) in [(UART, 100), (UART.bursts(ms(16)), 300), (Wire::uart(57_600), 1000)] {
        let pair = Pair::with(1, orbus_sim::Board::mcu("board"), wire);
        let record = Record::of(&pair.host, DATA);
        stream(&pair.board, DATA, 0, ms(10));
        let mut slowest = 0;
        for round in 0..150 {
            // The first of each two restarts leaves the link at another step of its start.
            for _ in 0..2 {
                pair.sim.run_for(Duration::from_micros(round * round * 7 % (within * 1000)));
                match round % 3 {
                    0 => pair.board.reset(),
                    1 => pair.cable.restart_link(&pair.host),
                    _ => pair.cable.restart_link(&pair.board),
                }
            }
            let restarted_at = pair.sim.now();
            let is_back = pair.sim.run_until(ms(within), || record.has_sample_from_after(restarted_at));
            assert!(is_back, "round {round} on {wire:?}");
            slowest = slowest.max(pair.sim.now() - restarted_at);
        }
        println!("back within {slowest} µs on {wire:?}");
    }
}

#[test]
fn silence_is_noticed_within_a_second_and_turns_the_sensor_off() {
    for baud in [57_600, 921_600] {
        let pair = Pair::new(2, Wire::uart(baud));
        let chip = fit_imu(&pair.board);
        let mut accel = pair.host.bus().subscribe(SENSOR_ACCEL).unwrap();
        accel.set_frequency(50).unwrap();
        pair.sim.run_for(ms(2000));
        assert!(accel.has_publisher() && chip().is_powered());

        pair.cable.unplug();
        pair.sim.run_for(ms(1000));
        assert!(!accel.has_publisher() && !chip().is_powered() && pair.state() == LinkState::Silent);

        pair.cable.plug();
        assert!(pair.sim.run_until(ms(1000), || accel.has_publisher() && chip().is_powered()));
    }
}

#[test]
fn samples_from_before_an_outage_are_not_replayed() {
    let pair = Pair::new(3, UART).up();
    let record = Record::of(&pair.host, DATA);
    stream(&pair.board, DATA, 0, ms(10));
    pair.sim.run_for(ms(105));
    pair.cable.unplug();
    pair.sim.run_for(ms(1000));
    let (before, plugged_at) = (record.len(), pair.sim.now());
    pair.cable.plug();
    pair.sim.run_for(ms(500));
    assert!(record.arrivals()[before].label.true_time >= plugged_at);
}

#[test]
fn a_short_freeze_of_either_side_loses_nothing() {
    let pair = Pair::new(4, UART).up();
    let record = Record::of(&pair.host, DATA);
    stream_some(&pair.board, DATA, 0, ms(10), 300);
    for node in [&pair.host, &pair.board] {
        pair.sim.run_for(ms(500));
        node.freeze(ms(150));
    }
    pair.sim.run_for(ms(3000));
    assert_eq!((record.numbers(), pair.sessions()), (Vec::from_iter(0..300), 1));
}

#[test]
fn a_halted_peer_holds_up_no_local_topic() {
    let pair = Pair::new(5, UART).up();
    let (local, _far) = (Record::of(&pair.host, DATA), Record::of(&pair.board, DATA));
    stream_some(&pair.host, DATA, 0, ms(1), 3000);
    pair.board.freeze(ms(10_000));
    pair.sim.run_for(ms(3001));
    assert_eq!((local.numbers(), local.longest_delay()), (Vec::from_iter(0..3000), 0));
}

#[test]
fn a_rebooted_board_gets_a_retained_value_but_no_dead_publishers_setpoint() {
    let pair = Pair::new(6, UART).up();
    let (mode, setpoint) = (Record::default(), Record::default());
    for (record, topic) in [(mode.clone(), MODE), (setpoint.clone(), SETPOINT)] {
        pair.board.on_boot(async move |bus, clock| record.clone().fill(bus.subscribe(topic).unwrap(), clock).await);
    }
    let first = sample(pair.host.clock(), 0, 1);
    let publishers = [MODE, SETPOINT].map(|topic| pair.host.bus().advertise(topic).unwrap().with_initial(&first));
    pair.sim.run_for(ms(200));
    pair.board.reset();
    pair.sim.run_for(ms(200));
    assert_eq!((mode.numbers(), setpoint.numbers()), (vec![1, 1], vec![1, 1]));

    drop(publishers);
    pair.board.reset();
    pair.sim.run_for(ms(200));
    assert_eq!((mode.numbers(), setpoint.numbers()), (vec![1, 1, 1], vec![1, 1]));
}

#[test]
fn a_retained_value_is_not_repeated_after_an_outage() {
    let pair = Pair::new(7, UART).up();
    let record = Record::of(&pair.host, MODE);
    let mut publisher = pair.board.bus().advertise(MODE).unwrap();
    for number in 0..3 {
        publisher.publish(&sample(pair.board.clock(), 0, number)).unwrap();
        pair.cable.plug();
        pair.sim.run_for(ms(500));
        pair.cable.restart_link(&pair.host);
        pair.sim.run_for(ms(500));
        pair.cable.unplug();
        pair.sim.run_for(ms(1000));
    }
    assert_eq!(record.numbers(), [0, 1, 2]);
}

#[test]
fn a_value_that_changes_while_the_host_sleeps_wins() {
    let pair = Pair::new(8, UART).up();
    let records = [&pair.host, &pair.board].map(|node| Record::of(node, MODE));
    let set = |node: &orbus_sim::Node, source| {
        node.bus().advertise(MODE).unwrap().publish(&sample(node.clock(), source, 0)).unwrap();
    };
    set(&pair.host, 1);
    pair.sim.run_for(ms(100));
    pair.host.suspend(ms(60_000));
    pair.sim.run_for(ms(10_000));
    pair.board.reset();
    set(&pair.board, 2);
    pair.sim.run_for(ms(51_000));
    assert_eq!(records[0].last().unwrap().label.source, 2);
    assert_eq!(pair.board.bus().subscribe(MODE).unwrap().try_recv().unwrap().unwrap().label.source, 2);
}

#[test]
fn the_value_of_a_rebooted_board_wins_however_long_ago_that_was() {
    let pair = Pair::new(9, UART).up();
    let record = Record::of(&pair.host, MODE);
    stream_some(&pair.board, MODE, 1, ms(10), 50);
    pair.sim.run_for(ms(510));
    pair.cable.unplug();
    pair.board.reset();
    stream_some(&pair.board, MODE, 2, ms(10), 1);
    pair.sim.run_for(ms(600_000));
    pair.cable.plug();
    pair.sim.run_for(ms(500));
    assert_eq!(record.last().unwrap().label.source, 2);
}

#[test]
fn a_setpoint_ends_with_its_publisher_though_another_lives_on() {
    let pair = Pair::new(10, UART).up();
    let _record = Record::of(&pair.board, SETPOINT);
    let _silent = pair.host.bus().advertise(SETPOINT).unwrap();
    let publisher = pair.host.bus().advertise(SETPOINT).unwrap().with_initial(&sample(pair.host.clock(), 0, 1));
    let is_retained = || {
        pair.sim.run_for(ms(100));
        pair.board.bus().subscribe(SETPOINT).unwrap().check()
    };
    assert!(is_retained());
    drop(publisher);
    assert!(!is_retained());
}
