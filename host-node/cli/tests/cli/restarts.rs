//! Bridges and boards that are killed and started again.

use crate::process::{PATIENCE, Process};
use crate::rig::{Rig, boot_time};
use orbus_host::sensors::{SENSOR_ACCEL, SensorAccel};
use orbus_host::{MAX_QUEUE, Subscriber};
use orbus_ulog::{ImuRecord, write_imu};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustix::process::Signal;
use std::time::Duration;

/// The first sample that was taken after `time`.
fn sample_after(accel: &mut Subscriber<SensorAccel>, time: u64) -> SensorAccel {
    std::iter::repeat_with(|| accel.recv_timeout(PATIENCE).unwrap()).find(|sample| sample.timestamp > time).unwrap()
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[test]
fn data_is_back_within_a_second_of_each_kill() {
    const COMMANDS: [&str; 2] = ["sim --pty port", "bridge serial:port"];
    let (rig, mut random) = (Rig::alone(), SmallRng::seed_from_u64(setting("ORBUS_TEST_SEED", 4)));
    let mut accel = rig.bus.subscribe(SENSOR_ACCEL).unwrap();
    accel.set_backlog(MAX_QUEUE).unwrap();
    let mut processes = COMMANDS.map(|line| rig.start(line));
    let (mut newest, mut outages) = (sample_after(&mut accel, 0).timestamp, Vec::new());
    for _ in 0..setting("ORBUS_TEST_KILLS", 6) {
        // Some kills come in pairs, so that the second falls into the handshake after the first.
        let mut restarted = 0;
        for _ in 0..random.random_range(1..=2) {
            std::thread::sleep(Duration::from_micros(random.random_range(0..150_000)));
            let victim = random.random_range(0..COMMANDS.len());
            processes[victim].signal(Signal::KILL);
            assert!(processes[victim].wait().code().is_none(), "it had ended by itself");
            restarted = rig.bus.now();
            processes[victim] = rig.start(COMMANDS[victim]);
        }
        // The margin keeps a last sample from before the kill from passing for a new one.
        while newest <= restarted + 1000 {
            let sample = accel.recv_timeout(PATIENCE).unwrap();
            assert!(sample.timestamp > newest && (8.5..10.0).contains(&sample.z), "{sample:?} after {newest}");
            newest = sample.timestamp;
        }
        outages.push((rig.bus.now() - restarted) / 1000);
    }
    outages.sort();
    let (median, worst) = (outages[outages.len() / 2], outages[outages.len() - 1]);
    println!("data was back {} times: after {median} ms at the median, and {worst} ms at worst", outages.len());
    assert!(worst < 1000);
}

#[test]
fn two_boards_with_one_name_are_never_swapped() {
    const BOARDS: [(&str, f32); 2] = [("left", -5.0), ("right", 5.0)];
    let rig = Rig::new();
    let start = |board: usize| -> Process {
        let (node, x) = BOARDS[board];
        let log = std::fs::File::create(rig.path(&format!("{node}.ulg"))).unwrap();
        write_imu(&[ImuRecord { timestamp: 1, accel: [x, 0.0, 0.0], gyro: [0.0; 3] }], log).unwrap();
        rig.sim(&format!("--pty {node} --name twin --id {board} --motion {node}.ulg"))
    };
    let listener = rig.start("listen left/sensor_accel,right/sensor_accel,sensor_accel -r 100 --json");
    let _bridge = rig.start("bridge left=serial:left right=serial:right");
    // Both are killed in between, so each gets the terminal that the other had.
    for order in [[1, 0], [0, 1]] {
        let _sims = order.map(|board| {
            let sim = start(board);
            sample_after(&mut rig.bus.subscribe(SENSOR_ACCEL.on(BOARDS[board].0)).unwrap(), boot_time(&sim) + 200_000);
            sim
        });
    }
    listener.signal(Signal::INT);

    // The board that came first keeps instance 0.
    let [left, right] = BOARDS.map(|(_, x)| f64::from(x));
    let lines = listener.succeeds().stdout.json();
    let expected = [
        ("left/sensor_accel", 0, left),
        ("right/sensor_accel", 0, right),
        ("sensor_accel", 0, right),
        ("sensor_accel", 1, left),
    ];
    for (topic, instance, x) in expected {
        let own: Vec<_> = lines.iter().filter(|line| line["topic"] == topic && line["instance"] == instance).collect();
        assert!(!own.is_empty(), "nothing of {topic} {instance}");
        own.iter().for_each(|line| assert!((line["data"]["x"].as_f64().unwrap() - x).abs() < 0.01, "{line}"));
    }
}

#[test]
fn a_frozen_board_stalls_no_other_link_and_comes_back() {
    let rig = Rig::alone();
    let sims = [rig.sim("--pty a --name frozen"), rig.sim("--pty b --name lively")];
    let _bridge = rig.start("bridge serial:a serial:b serial:absent");
    let [mut frozen, mut lively] = ["frozen", "lively"].map(|node| rig.bus.subscribe(SENSOR_ACCEL.on(node)).unwrap());
    lively.set_backlog(MAX_QUEUE).unwrap();
    sample_after(&mut frozen, 0);
    sample_after(&mut lively, 0);

    sims[0].signal(Signal::STOP);
    rig.await_state("serial:a", "silent");
    assert!(!frozen.has_publisher());
    sample_after(&mut lively, rig.bus.now());
    assert_eq!(lively.missed(), 0);
    assert_eq!(rig.await_state("serial:b", "up")["sessions"], 1);

    sims[0].signal(Signal::CONT);
    sample_after(&mut frozen, rig.bus.now());
}

#[test]
fn a_signal_ends_a_bridge_and_a_board_in_good_order() {
    let rig = Rig::new();
    let (sim, bridge) = rig.board();
    bridge.signal(Signal::TERM);
    bridge.succeeds();
    assert!(!rig.bus.exists("sensor_accel", 0).unwrap() && rig.array("links").is_empty());
    sim.signal(Signal::INT);
    sim.succeeds();
    assert_eq!(rig.files(""), ["bus"]);
}
