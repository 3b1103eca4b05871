//! Random kills and stops under load. `ORBUS_CHAOS_STEPS` says how many, and `ORBUS_CHAOS_SEED` which.

use crate::messages::{FRAME, Frame, Rebuilt, TICK, Tick, is_being_written, tick};
use crate::rig::{PATIENCE, Process, Rig, block_on, role, until};
use orbus_host::{Bus, Error, MAX_HANDLES, Message, Topic};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// The writer number of the test's own frames, and the timestamp of its last.
const OURS: u64 = 0;
const LAST: u64 = 1 << 39;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Checks that frames are whole, and that each writer's come in order and once.
#[derive(Default)]
struct Checker(HashMap<u64, u64>);

impl Checker {
    /// Returns the frame's timestamp if it is the test's own.
    fn check(&mut self, frame: &Frame) -> Option<u64> {
        frame.assert_whole();
        assert!(self.0.insert(frame.writer, frame.timestamp) < Some(frame.timestamp), "a repeated sample");
        (frame.writer == OURS).then_some(frame.timestamp)
    }
}

/// Other processes may be frozen, or may hold the other definition.
fn tolerate<T>(result: Result<T, Error>) -> Option<T> {
    match result {
        Err(Error::Frozen { .. } | Error::Mismatch(_)) => None,
        other => Some(other.unwrap()),
    }
}

fn redefine<T: Message>(bus: &Bus, sample: &T) {
    if let Some(mut publisher) = tolerate(bus.advertise(Topic::new("shifting"))) {
        tolerate(publisher.publish(sample));
    }
}

#[test]
fn kills_and_stops_harm_no_survivor_and_leave_nothing_behind() {
    let publisher = role(|parent| {
        let bus = Bus::open().unwrap();
        let mut publisher = (0..).find_map(|_| tolerate(bus.advertise(FRAME))).unwrap();
        for number in 1.. {
            tolerate(publisher.publish(&Frame::new(parent.argument, number)));
        }
    });
    let blocking_subscriber = role(|_| {
        let (mut frames, mut checker) = (Bus::open().unwrap().subscribe(FRAME).unwrap(), Checker::default());
        loop {
            checker.check(&frames.recv().unwrap());
        }
    });
    let async_subscriber = role(|_| {
        let (mut frames, mut checker) = (Bus::open().unwrap().subscribe(FRAME).unwrap(), Checker::default());
        loop {
            checker.check(&block_on(frames.recv_async()).unwrap());
        }
    });
    let redefiner = role(|_| {
        let bus = Bus::open().unwrap();
        loop {
            redefine(&bus, &tick(1));
            redefine(&bus, &Rebuilt { timestamp: 1, added: 1 });
        }
    });
    let visitor = role(|_| {
        loop {
            let bus = Bus::open().unwrap();
            let _handles = (tolerate(bus.subscribe(TICK)), tolerate(bus.advertise_next(TICK)), bus.subscribe(FRAME));
        }
    });
    let roles = [publisher, publisher, blocking_subscriber, async_subscriber, redefiner, redefiner, visitor];

    let rig = Rig::new();
    let bus = rig.open();
    let mut ours = bus.advertise(FRAME).unwrap();
    let [mut blocking, mut polled] = [(); 2].map(|()| bus.subscribe(FRAME).unwrap());
    let mut follower = bus.subscribe_raw("shifting", 0).unwrap();
    static REACHED: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
    let survive = |index: usize, mut receive: Box<dyn FnMut() -> Frame + Send>| {
        std::thread::spawn(move || {
            let mut checker = Checker::default();
            while REACHED[index].load(SeqCst) != LAST {
                REACHED[index].fetch_max(checker.check(&receive()).unwrap_or(0), SeqCst);
            }
        })
    };
    let survivors = [
        survive(0, Box::new(move || blocking.recv().unwrap())),
        survive(1, Box::new(move || block_on(polled.recv_async()).unwrap())),
    ];
    let follower = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        while !bytes.starts_with(&LAST.to_le_bytes()) {
            tolerate(block_on(follower.recv_async(&mut bytes)));
        }
    });

    let mut random = SmallRng::seed_from_u64(setting("ORBUS_CHAOS_SEED", 1));
    let mut started = OURS;
    let mut spawn = |role| {
        started += 1;
        rig.spawn(role, started)
    };
    let mut victims = roles.map(&mut spawn);
    let (mut kills, mut in_publish) = (0, 0);
    let steps = setting("ORBUS_CHAOS_STEPS", 120);
    for _ in 0..steps {
        // These pauses only spread the blows over the victims' lives. Nothing depends on their length.
        std::thread::sleep(Duration::from_micros(random.random_range(0..15_000)));
        let index = random.random_range(0..victims.len());
        let (victim, blow) = (&mut victims[index], random.random_range(0..3));
        if blow != 0 {
            victim.freeze();
            std::thread::sleep(Duration::from_millis(if random.random_ratio(1, 16) { 120 } else { 2 }));
        }
        if blow == 1 {
            victim.thaw();
        } else {
            in_publish += u32::from(index < 2 && blow == 2 && is_being_written(&ours));
            kills += 1;
            victim.kill();
            *victim = spawn(roles[index]);
        }
    }
    victims.iter_mut().for_each(Process::kill);
    println!("{steps} steps: {kills} kills, at least {in_publish} of them with a publish under way");

    ours.publish(&Frame::new(OURS, LAST)).unwrap();
    until("the survivors have the last frame", || survivors.iter().all(|thread| thread.is_finished()));
    survivors.into_iter().for_each(|thread| thread.join().unwrap());
    until("the files of the dead are gone", || rig.files().iter().all(|file| !file.starts_with(".draft")));
    let _last = bus.advertise(Topic::<Tick>::new("shifting")).unwrap().with_initial(&tick(LAST)).unwrap();
    follower.join().unwrap();

    while ours.state().publishers != 1 || ours.demand().subscribers != 0 {
        ours.state_change(PATIENCE).unwrap();
    }
    assert_eq!(bus.advertise_next(TICK).unwrap().instance(), 0);
    for (topic, held) in [("frame", 1), ("shifting", 1), ("tick", 0)] {
        let free: Vec<_> = std::iter::from_fn(|| bus.observe(topic, 0).ok()).collect();
        assert_eq!(free.len() + held, MAX_HANDLES, "`{topic}` has lost seats");
    }
    assert_eq!(rig.files(), [".control", "frame.0", "shifting.0", "tick.0"]);
}

#[test]
fn processes_that_create_a_bus_at_once_share_it() {
    let member = role(|parent| {
        parent.pause();
        let _subscriber = Bus::open().unwrap().subscribe(TICK).unwrap();
        parent.pause();
    });
    for _ in 0..5 {
        let rig = Rig::new();
        let mut members = [(); 6].map(|()| rig.start(member, 0));
        members.iter_mut().for_each(Process::proceed);
        members.iter_mut().for_each(Process::await_pause);
        assert_eq!(rig.open().advertise(TICK).unwrap().demand().subscribers, 6);
        assert_eq!(rig.files(), [".control", "tick.0"]);
    }
}
