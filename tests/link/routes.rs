//! Several boards: relays, cycles, instance numbers and addresses.

use crate::rig::*;
use orbus_mcu::{Cause, Direction, Error, LinkState, Message, Topic};
use orbus_sim::{Board, Cable, Node, Simulation};

const DATA: Topic<Small> = Topic::new("data").queue(16).depth(64);
const MOTOR: Topic<Small> = Topic::new("motor");

fn own_stream(node: &Node, source: u32) {
    node.on_boot(async move |bus, clock| {
        publish(&mut bus.advertise_next(DATA).unwrap(), clock, source, ms(10), u32::MAX).await;
    });
}

#[test]
fn boards_relay_topics_that_they_do_not_know_in_both_directions() {
    for ends in [[Board::host, Board::mcu], [Board::mcu, Board::mcu], [Board::host, Board::host]] {
        let sim = Simulation::new(1);
        let boards = [ends[0]("a"), Board::mcu("b").drift_ppm(80), Board::mcu("c").drift_ppm(-80), ends[1]("d")];
        let nodes = boards.map(|board| sim.add(board));
        let _cables = [0, 1, 2].map(|at| sim.connect(&nodes[at], &nodes[at + 1], UART.bit_error_rate(1e-5)));
        let records = [Record::of(&nodes[0], DATA), Record::of(&nodes[3], DATA.instance(1))];
        sim.run_for(ms(1000));
        stream_some(&nodes[3], DATA, 0, ms(5), 1000);
        stream_some(&nodes[0], DATA.instance(1), 0, ms(5), 1000);
        sim.run_for(ms(6000));
        for record in records {
            assert_eq!(record.numbers(), Vec::from_iter(0..1000));
            assert!(record.arrivals().iter().all(|arrival| arrival.time_error.abs() < 200));
        }
    }
}

#[test]
fn one_link_of_a_cycle_is_held_until_it_is_needed() {
    for (seed, size) in (0..24).map(|seed| (seed, 2 + seed as usize % 4)) {
        let sim = Simulation::new(seed);
        let nodes =
            Vec::from_iter((0..size).map(|at| sim.add(Board::mcu(&format!("n{at}")).unique_id(seed * 9 + at as u64))));
        let records = Vec::from_iter(nodes.iter().map(|node| Record::of(node, DATA)));
        stream(&nodes[0], DATA, 0, ms(10));
        let connect = |at: usize| {
            sim.run_for(ms([0, 30, 400][seed as usize % 3]));
            sim.connect(&nodes[at], &nodes[(at + 1) % size], UART.jitter(ms(2)))
        };
        let cables = Vec::from_iter((0..size).map(connect));
        let states = || Vec::from_iter((0..size).map(|at| cables[at].status(&nodes[at]).unwrap().state));
        let count = |state| states().iter().filter(|other| **other == state).count();
        let all_hear = || records.iter().all(|record| record.has_sample_from_after(sim.now() - 50_000));
        sim.run_for(ms(2000));
        assert_eq!((count(LinkState::Held), count(LinkState::Up)), (1, size - 1), "seed {seed}: {:?}", states());
        assert!(all_hear(), "seed {seed}");

        cables[states().iter().position(|state| *state == LinkState::Up).unwrap()].unplug();
        sim.run_for(ms(2000));
        assert!(count(LinkState::Up) == size - 1 && all_hear(), "seed {seed}: {:?}", states());
        for record in &records {
            assert!(record.numbers().is_sorted_by(|older, newer| older < newer), "seed {seed}: {:?}", record.numbers());
        }
    }
}

/// Linux and two boards with the same image, which start in the given order.
fn twins(
    order: [usize; 2],
    names: Option<[&str; 2]>,
    firmware: impl Fn(&Node, u32),
) -> (Simulation, Node, [Node; 2], [Cable; 2]) {
    let sim = Simulation::new(2);
    let (host, boards) = (sim.add(Board::host("linux")), [0, 1].map(|_| sim.add(Board::mcu("wheel"))));
    let cables = [0, 1].map(|side| match names {
        Some(names) => sim.connect_as(&host, names[side], &boards[side], UART),
        None => sim.connect(&host, &boards[side], UART),
    });
    (0..2).for_each(|side| firmware(&boards[side], side as u32));
    boards.iter().for_each(Node::power_off);
    for side in order {
        boards[side].reset();
        sim.run_for(ms(300));
    }
    (sim, host, boards, cables)
}

#[test]
fn owned_instances_keep_their_numbers_when_they_reconnect() {
    let (sim, host, boards, _) = twins([1, 0], Some(["left", "right"]), own_stream);
    let records = [0, 1].map(|instance| Record::of(&host, DATA.instance(instance)));
    boards.iter().for_each(Node::power_off);
    sim.run_for(ms(1000));
    for board in &boards {
        board.reset();
        sim.run_for(ms(300));
    }
    assert_eq!(records.map(|record| record.sources()), [[1].into(), [0].into()]);
    let origin = |instance| host.bus().lookup("data", instance, |found| found.origin.unwrap().to_string()).unwrap();
    assert_eq!([0, 1].map(origin), [Some("right".into()), Some("left".into())]);
}

#[test]
fn a_name_reaches_its_board_alone_in_any_order_and_after_reboots() {
    for order in [[0, 1], [1, 0]] {
        let motors = [Record::default(), Record::default()];
        let (sim, host, boards, _) = twins(order, Some(["left", "right"]), |board, side| {
            own_stream(board, side);
            let motor = motors[side as usize].clone();
            board.on_boot(async move |bus, clock| motor.clone().fill(bus.subscribe(MOTOR).unwrap(), clock).await);
        });
        let sensors = ["left", "right"].map(|name| Record::of(&host, DATA.on(name)));
        stream(&host, MOTOR.on("left"), 0, ms(10));
        stream(&host, MOTOR.on("right"), 1, ms(10));
        for side in [0, 1, 1, 0] {
            boards[side].reset();
            sim.run_for(ms(300));
            assert!(sensors.iter().chain(&motors).all(|record| record.has_sample_from_after(sim.now() - 20_000)));
        }
        for records in [sensors, motors] {
            assert_eq!(records.map(|record| record.sources()), [[0].into(), [1].into()]);
        }
    }
}

#[test]
fn a_node_behind_a_relay_can_be_addressed() {
    let sim = Simulation::new(3);
    let [host, hub, hand] = [Board::host("linux"), Board::mcu("hub"), Board::mcu("hand")].map(|board| sim.add(board));
    let _cables = [sim.connect(&host, &hub, UART), sim.connect(&hub, &hand, UART)];
    let (at_hub, at_hand, sensor) =
        (Record::of(&hub, MOTOR), Record::of(&hand, MOTOR), Record::of(&host, DATA.on("hand")));
    stream(&host, MOTOR.on("hand"), 0, ms(10));
    own_stream(&hub, 1);
    own_stream(&hand, 2);
    sim.run_for(ms(1000));
    assert_eq!((at_hub.len(), at_hand.sources(), sensor.sources()), (0, [0].into(), [2].into()));
}

#[test]
fn a_name_that_fits_two_nodes_is_an_error() {
    let (sim, host, boards, _) = twins([0, 1], None, own_stream);
    let motors = boards.each_ref().map(|board| Record::of(board, MOTOR));
    let mut sensor = host.bus().subscribe(DATA.on("wheel")).unwrap();
    let mut motor = host.bus().advertise(MOTOR.on("wheel")).unwrap();
    let _ = motor.publish(&sample(host.clock(), 0, 0));
    sim.run_for(ms(300));
    assert!(matches!(sensor.try_recv(), Err(Error::Ambiguous { .. })));
    assert!(matches!(motor.publish(&sample(host.clock(), 0, 1)), Err(Error::Ambiguous { .. })));
    assert_eq!(motors.each_ref().map(Record::len), [0, 0]);

    boards[1].power_off();
    sim.run_for(ms(1500));
    motor.publish(&sample(host.clock(), 0, 2)).unwrap();
    sim.run_for(ms(10));
    assert_eq!((motors[0].numbers(), sensor.try_recv().unwrap().unwrap().label.source), (vec![2], 0));
}

#[test]
fn a_type_that_differs_is_refused_alone_and_both_ends_name_the_field() {
    #[derive(Message, Debug)]
    struct Older {
        timestamp: u64,
        timestamp_sample: u64,
        label: Label,
        bytes: [u8; 3],
    }
    let pair = Pair::new(4, UART);
    let mut older = pair.host.bus().subscribe(Topic::<Older>::new("motor")).unwrap();
    let other = Record::of(&pair.host, DATA);
    stream(&pair.board, MOTOR, 0, ms(10));
    stream(&pair.board, DATA, 0, ms(10));
    pair.sim.run_for(ms(300));

    let error = older.try_recv().unwrap_err().to_string();
    assert!(["`bytes`", "`linux`", "`board`"].iter().all(|part| error.contains(part)), "{error}");
    assert!(other.len() > 20);
    for (node, direction) in [(&pair.host, Direction::In), (&pair.board, Direction::Out)] {
        let mut refused = Vec::new();
        pair.cable.for_each_refused(node, |one| {
            refused.push((format!("{}.{}", one.topic, one.field), one.direction, one.cause))
        });
        assert_eq!(refused, [("motor.bytes".into(), direction, Cause::Mismatch)]);
    }

    drop(older);
    pair.sim.run_for(ms(100));
    let rebuilt = Record::of(&pair.host, MOTOR);
    pair.sim.run_for(ms(100));
    assert!(rebuilt.len() > 5);
}

#[test]
fn a_ring_that_grows_at_either_end_loses_nothing() {
    for (seed, grown) in (0..12).zip([DATA.queue(128), DATA.retained(), DATA.retained_while_published()].iter().cycle())
    {
        let sim = Simulation::new(seed);
        let nodes = [Board::host("linux"), Board::mcu("hub"), Board::mcu("hand")].map(|board| sim.add(board));
        let _cables = [0, 1].map(|at| sim.connect(&nodes[at], &nodes[at + 1], UART.delay(ms(5)).loss(0.01)));
        let mut subscriber = nodes[0].bus().subscribe(DATA).unwrap();
        subscriber.set_batch_latency(ms(20)).unwrap();
        let record = Record::from(&nodes[0], subscriber);
        sim.run_for(ms(1000));
        stream_some(&nodes[2], DATA, 0, ms(5), 200);
        sim.run_for(ms(400 + seed));
        let _second = nodes[seed as usize / 4].bus().advertise(*grown).unwrap();
        sim.run_for(ms(1000));
        assert_eq!(record.numbers(), Vec::from_iter(0..200), "seed {seed}");
    }
}

#[test]
fn a_copy_of_an_old_type_never_displaces_a_newer_retained_value() {
    let pair = Pair::new(5, UART).up();
    let (old, new) = (Topic::<Small>::new("setup").retained(), Topic::<Medium>::new("setup").retained());
    pair.host.bus().advertise(old).unwrap().publish(&sample(pair.host.clock(), 0, 1)).unwrap();
    let mut reader = pair.board.bus().subscribe_raw("setup", 0).unwrap();
    assert!(pair.sim.run_until(ms(100), || reader.check()));

    pair.host.bus().advertise(new).unwrap().publish(&sample(pair.host.clock(), 0, 2)).unwrap();
    for _ in 0..2 {
        pair.sim.run_for(ms(500));
        let records = [&pair.host, &pair.board].map(|node| Record::of(node, new));
        pair.sim.run_for(ms(100));
        assert_eq!(records.map(|record| record.numbers()), [[2], [2]]);
        pair.cable.restart_link(&pair.host);
    }
}

#[test]
fn linux_learns_that_a_board_has_no_room_for_its_link() {
    let pair = Pair::with(6, Board::mcu("board").arena::<16_384>(), UART).up();
    let names = Vec::from_iter((0..100).map(|index| format!("topic_{index}")));
    let bus = pair.board.bus();
    let _publishers = Vec::from_iter(names.iter().map_while(|name| bus.advertise(Topic::<Small>::new(name)).ok()));
    pair.sim.run_for(ms(1000));
    let problem = pair.cable.status(&pair.host).unwrap().problem.unwrap().to_string();
    assert!(problem.contains("`board`") && problem.contains("StaticBus<N>"), "{problem}");
    assert!(pair.sessions() == 1 && pair.bytes_up_in(ms(1000)) < 2000);
}
