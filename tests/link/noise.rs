//! Damaged and stray bytes.

use crate::rig::*;
use orbus_mcu::sensors::{SENSOR_ACCEL, SENSOR_GYRO};
use orbus_mcu::{Field, LinkState, Message, Topic};
use orbus_protocol::frame::{encode, encoded_len};
use orbus_sim::{Board, Node, Wire};
use std::cell::Cell;
use std::rc::Rc;

const QUEUED: Topic<Medium> = Topic::new("queued").queue(16).depth(128);

fn usb_with_noise() -> Wire {
    UART.bit_error_rate(1e-5).bursts(ms(16))
}

/// Returns how many samples of a 1 kHz topic have been received and missed. A gap fails the test.
fn count<T: Message + 'static>(node: &Node, topic: Topic<T>, hertz: u32) -> Rc<Cell<(u64, u64)>> {
    let (mut subscriber, counts) = (node.bus().subscribe(topic).unwrap(), Rc::new(Cell::new((0, 0))));
    subscriber.set_frequency(hertz).unwrap();
    let (shared, mut previous) = (counts.clone(), None);
    node.spawn(async move {
        for received in 1.. {
            let time = u64::decode(subscriber.recv_async().await.unwrap().to_bytes().as_ref());
            assert!(previous.replace(time).is_none_or(|previous| (900..1100).contains(&(time - previous))));
            shared.set((received, subscriber.missed()));
        }
    });
    counts
}

#[test]
fn the_imu_misses_nothing_in_ten_noisy_minutes() {
    let pair = Pair::with(count_from("SEED", 1), Board::mcu("board"), usb_with_noise());
    let _chip = fit_imu(&pair.board);
    let counts = [count(&pair.host, SENSOR_ACCEL, 0), count(&pair.host, SENSOR_GYRO, 1000)];
    pair.sim.run_for(ms(601_000));
    let link = pair.cable.status(&pair.host).unwrap();
    println!("{:?}", link.counters);
    for (received, missed) in counts.map(|counts| counts.get()) {
        assert!(received > 600_000 && missed == 0, "{received} received, {missed} missed");
    }
    assert!(link.counters.errors > 1000 && link.counters.sessions == 1, "{link:?}");
}

#[test]
fn half_load_misses_nothing_in_ten_noisy_minutes_with_rings_of_150_ms() {
    // 64 samples at 427 Hz last 150 ms.
    let (topic, period) = (QUEUED.depth(64), std::time::Duration::from_micros(2344));
    let pair = Pair::new(count_from("SEED", 2), usb_with_noise());
    let record = Record::of(&pair.host, topic);
    stream(&pair.board, topic, 0, period);
    pair.sim.run_for(ms(1000));
    let missed_before_the_link = record.arrivals()[0].missed;
    let load = pair.bytes_up_in(ms(600_000)) as f64 / (600.0 * 92_160.0);
    println!("load {load:.2}, {:?}", pair.cable.status(&pair.host).unwrap().counters);
    assert!(load > 0.5, "{load}");
    assert_eq!((record.missed(), missed_before_the_link, pair.sessions()), (0, 0, 1));
    assert!(record.len() > 256_000);
    record.assert_accounted_for();
}

#[test]
fn heavy_noise_delivers_nothing_wrong_and_retained_values_converge() {
    const MODE: Topic<Small> = Topic::new("mode").retained();
    for seed in 0..10 {
        let pair = Pair::new(seed, UART.bit_error_rate(1e-3).bursts(ms(16)));
        let (data, mode) = (Record::of(&pair.host, QUEUED), Record::of(&pair.host, MODE));
        let command = Record::of(&pair.board, MODE.instance(1));
        stream(&pair.board, QUEUED, 0, ms(5));
        stream_some(&pair.board, MODE, 0, ms(100), 100);
        stream_some(&pair.host, MODE.instance(1), 0, ms(100), 100);
        pair.sim.run_for(ms(12_000));
        assert_eq!([&mode, &command].map(|record| record.numbers().pop()), [Some(99); 2], "seed {seed}");
        assert!(data.len() > 20 && data.numbers().is_sorted_by(|older, newer| older < newer), "seed {seed}");
    }
}

#[test]
fn a_topic_without_repair_counts_what_is_lost() {
    let pair = Pair::new(3, UART).up();
    let record = Record::of(&pair.host, QUEUED.without_repair());
    stream(&pair.board, QUEUED.without_repair(), 0, ms(5));
    pair.cable.set_wire(UART.loss(0.1));
    pair.sim.run_for(ms(10_000));
    assert!((100..300).contains(&record.missed()), "{}", record.missed());
    record.assert_accounted_for();
}

#[test]
fn the_last_sample_before_a_silence_is_repaired() {
    let pair = Pair::new(4, UART).up();
    let record = Record::of(&pair.host, QUEUED);
    let mut publisher = pair.board.bus().advertise(QUEUED).unwrap();
    pair.sim.run_for(ms(100));
    pair.cable.set_wire(UART.loss(1.0));
    publisher.publish(&sample(pair.board.clock(), 0, 7)).unwrap();
    pair.sim.run_for(ms(2));
    pair.cable.set_wire(UART);
    pair.sim.run_for(ms(40));
    assert_eq!(record.numbers(), [7]);
}

#[test]
fn large_samples_cross_in_parts_under_noise() {
    fn cross<T: Labelled>(seed: u64, period: u64) {
        let topic = Topic::<T>::new("large").queue(4).depth(16);
        let pair = Pair::new(seed, usb_with_noise()).up();
        let (up, down) = (Record::of(&pair.host, topic), Record::of(&pair.board, topic.instance(1)));
        stream_some(&pair.board, topic, 0, ms(period), 200);
        stream_some(&pair.host, topic.instance(1), 0, ms(period), 200);
        pair.sim.run_for(ms(200 * period + 1000));
        assert_eq!([up.len(), down.len()], [200; 2], "seed {seed}, every {period} ms");
    }
    for seed in 0..10 {
        cross::<Large>(seed, 25);
        cross::<Huge>(seed, 200);
    }
}

#[test]
fn text_between_frames_costs_no_sample() {
    let pair = Pair::new(6, UART).up();
    let record = Record::of(&pair.host, QUEUED.without_repair());
    stream_some(&pair.board, QUEUED.without_repair(), 0, ms(5), 200);
    for _ in 0..400 {
        pair.sim.run_for(ms(3));
        pair.cable.inject(&pair.host, b"\x1b[32mINFO\x1b[0m battery at 12.1 V\r\n");
    }
    assert_eq!(record.numbers(), Vec::from_iter(0..200));
    assert_eq!(pair.cable.status(&pair.host).unwrap().counters.errors, 0);
}

#[test]
fn endless_bytes_without_a_delimiter_starve_nobody() {
    let pair = Pair::new(7, UART).up();
    let record = Record::of(&pair.host, QUEUED);
    stream_some(&pair.board, QUEUED, 0, ms(5), 200);
    pair.sim.run_for(ms(200));
    pair.cable.inject(&pair.host, &[0xff; 5000]);
    pair.sim.run_for(ms(1000));
    assert_eq!(record.numbers(), Vec::from_iter(0..200));
}

#[test]
fn each_kind_of_trouble_has_its_own_diagnosis() {
    let diagnose = |trouble: &dyn Fn(&Pair)| {
        let pair = Pair::new(8, UART).up();
        for _ in 0..40 {
            trouble(&pair);
            pair.sim.run_for(ms(100));
        }
        pair.state()
    };
    let hearing = |bytes: &[u8]| {
        diagnose(&|pair| {
            pair.board.power_off();
            pair.cable.inject(&pair.host, bytes);
        })
    };
    let mut future_hello = [0; encoded_len(8)];
    let len = encode(&[0, 0, 0, 0, 99, 1, 2, 3], &mut future_hello).unwrap();

    assert_eq!(hearing(b""), LinkState::Silent);
    assert_eq!(hearing(b"nsh> \r\n"), LinkState::Text);
    assert_eq!(hearing(&future_hello[..len]), LinkState::WrongVersion(99));
    assert_eq!(diagnose(&|pair| pair.cable.set_wire(UART.bit_error_rate(0.3))), LinkState::Noise);
    assert_eq!(diagnose(&|pair| pair.cable.set_wire_toward(&pair.board, UART.loss(1.0))), LinkState::OneWay);
}
