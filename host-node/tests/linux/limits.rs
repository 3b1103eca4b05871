//! What a bus holds, and the error past each capacity.

use crate::messages::{FRAME, Frame, TICK, Tick, tick};
use crate::rig::{PATIENCE, Rig, assert_explains, role, set_limit};
use orbus_host::{
    Bus, Capacity, Error, MAX_BLOCKS, MAX_CLIENTS, MAX_HANDLES, MAX_INSTANCES, MAX_QUEUE, Message, Topic,
};
use rustix::process::Resource;
use std::fmt::Debug;

#[track_caller]
fn assert_full(result: Result<impl Debug, Error>, expected: Capacity, name: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::Full { capacity, .. } if capacity == expected), "{error}");
    assert!(error.to_string().contains(name), "{error}");
}

#[test]
fn the_stated_sizes_fit_in_1024_descriptors() {
    let names: Vec<_> = (0..1000).map(|number| format!("topic{number}")).collect();
    let topics = || names.iter().map(|name| Topic::<Tick>::new(name));
    let subscriber = role(|parent| {
        set_limit(Resource::Nofile, 1024);
        let bus = Bus::open().unwrap();
        let crowds = (0..16).flat_map(|instance| [TICK.instance(instance); 64]);
        let mut subscribers: Vec<_> = topics().chain(crowds).map(|topic| bus.subscribe(topic).unwrap()).collect();
        let mut frames = bus.subscribe(FRAME).unwrap();
        parent.say("ready");
        assert!(frames.recv_timeout(PATIENCE) == Ok(Frame::new(1, 1)));
        for subscriber in &mut subscribers {
            assert_eq!(subscriber.try_recv(), Ok(Some(tick(subscriber.instance().into()))));
        }
        assert!(std::fs::read_dir("/proc/self/fd").unwrap().count() < 32);
    });
    let publisher = role(|_| {
        set_limit(Resource::Nofile, 1024);
        let bus = Bus::open().unwrap();
        let mut publishers: Vec<_> = topics().map(|topic| bus.advertise(topic).unwrap()).collect();
        publishers.extend((0..16).map(|_| bus.advertise_next(TICK).unwrap()));
        assert_eq!(publishers.last().unwrap().demand().subscribers, 64);
        for publisher in &mut publishers {
            publisher.publish(&tick(publisher.instance().into())).unwrap();
        }
        assert_eq!(Frame::new(1, 1).to_bytes().len(), 64 << 10);
        bus.advertise(FRAME).unwrap().publish(&Frame::new(1, 1)).unwrap();
    });
    let rig = Rig::new();
    let mut subscriber = rig.start(subscriber, 0);
    rig.run(publisher, 0);
    subscriber.finish();
}

#[test]
fn five_processes_publish_700_bytes_on_one_instance() {
    #[derive(Message, Debug, PartialEq)]
    struct Report {
        timestamp: u64,
        text: [u8; 692],
    }
    const REPORT: Topic<Report> = Topic::new("report").queue(5);
    let report = |number| Report { timestamp: number, text: [number as u8; 692] };
    let publisher = role(|parent| {
        let _publisher = Bus::open().unwrap().advertise(REPORT).unwrap().with_initial(&report(parent.argument));
        parent.pause();
    });
    let rig = Rig::new();
    let mut reports = rig.open().subscribe(REPORT).unwrap();
    let _publishers = [1, 2, 3, 4, 5].map(|number| rig.start(publisher, number));
    assert_eq!(reports.state().publishers, 5);
    (1..=5).for_each(|number| assert_eq!(reports.try_recv(), Ok(Some(report(number)))));
}

#[test]
fn handles_instances_and_queues_each_have_their_error() {
    let rig = Rig::new();
    let bus = rig.open();
    let mut handles: Vec<_> = (0..MAX_HANDLES).map(|_| bus.subscribe(TICK).unwrap()).collect();
    let no_seat = Capacity::Handles { limit: MAX_HANDLES as u32 };
    assert_full(bus.subscribe(TICK), no_seat, "MAX_HANDLES");
    assert_full(bus.advertise(TICK), no_seat, "MAX_HANDLES");
    handles.pop();

    let _owners: Vec<_> = (0..MAX_INSTANCES).map(|_| bus.advertise_next(TICK).unwrap()).collect();
    assert_full(bus.advertise_next(TICK), Capacity::Instances, "MAX_INSTANCES");
    assert_full(bus.subscribe(TICK.instance(MAX_INSTANCES)), Capacity::Instances, "MAX_INSTANCES");

    let long = Topic::<Tick>::new("long");
    let short = bus.advertise(long).unwrap();
    assert!(short.depth() < MAX_QUEUE);
    assert_eq!(bus.advertise(long.queue(MAX_QUEUE)).unwrap().depth(), MAX_QUEUE);
    assert_full(bus.advertise(long.queue(MAX_QUEUE + 1)), Capacity::Queue, "MAX_QUEUE");
    assert_full(bus.advertise(FRAME.queue(1025)), Capacity::Queue, "64 MiB");
}

#[test]
fn a_full_bus_says_so_and_makes_room_from_unused_topics() {
    // This size has the smallest ring.
    #[derive(Message, Debug, PartialEq)]
    struct Page {
        timestamp: u64,
        fill: [u64; 127],
    }
    const KEPT: Topic<Tick> = Topic::new("kept").retained();
    let rig = Rig::new();
    let bus = rig.open();
    bus.advertise(KEPT).unwrap().publish(&tick(1)).unwrap();
    let subscribe = |number: u32| bus.subscribe(Topic::<Page>::new(&format!("topic{number}")));
    let mut subscribers: Vec<_> = (1..MAX_BLOCKS).map(|number| subscribe(number).unwrap()).collect();
    assert_full(subscribe(0), Capacity::Blocks { limit: MAX_BLOCKS }, "MAX_BLOCKS");
    subscribers.truncate(subscribers.len() - 10);
    subscribe(0).unwrap();
    assert_eq!(rig.files().len(), 1 + MAX_BLOCKS as usize - 9);
    assert_eq!(bus.subscribe(KEPT).unwrap().try_recv(), Ok(Some(tick(1))));
}

#[test]
fn one_client_too_many_is_told_and_a_dead_ones_place_is_free() {
    const PROCESSES: usize = 4;
    let crowd = role(|parent| {
        let _buses: Vec<_> = (0..MAX_CLIENTS / PROCESSES).map(|_| Bus::open().unwrap()).collect();
        parent.pause();
    });
    let rig = Rig::new();
    let mut crowds = [(); PROCESSES].map(|()| {
        let crowd = rig.start(crowd, 0);
        // Hundreds of idle threads would slow the other tests.
        crowd.freeze();
        crowd
    });
    assert_explains(Bus::open_at(rig.folder()), &rig.folder(), "MAX_CLIENTS");
    crowds[1].kill();
    rig.open();
}

#[test]
fn a_closed_bus_leaves_no_descriptor_thread_or_mapping() {
    let program = role(|_| {
        let count = |folder| std::fs::read_dir(folder).unwrap().count();
        let before = ["/proc/self/fd", "/proc/self/task"].map(count);
        let bus = Bus::open().unwrap();
        let folder = bus.folder().to_str().unwrap().to_owned();
        drop((orbus_host::Pollable::new(bus.subscribe(TICK).unwrap()), bus.advertise(FRAME), bus));
        crate::rig::until("all is released", || ["/proc/self/fd", "/proc/self/task"].map(count) == before);
        assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains(&folder));
    });
    Rig::new().run(program, 0);
}
