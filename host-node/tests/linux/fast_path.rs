//! A publish allocates nothing, and makes no system call unless a subscriber sleeps and is due.

use crate::messages::{TICK, Tick, tick};
use crate::rig::{Rig, block_on, role, until};
use crate::system::{allocations, exit_after_no_system_calls};
use orbus_host::{Bus, EventLoop, Message, Pollable, Subscriber, Topic};
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};
use std::thread::ThreadId;
use std::time::Duration;

const TOPICS: [Topic<Tick>; 3] =
    [TICK, Topic::new("kept").retained(), Topic::new("fleeting").expires(Duration::from_secs(3600))];

/// Gives a function that publishes in every way on every kind of topic. Its times advance.
fn publishers(bus: &Bus) -> impl FnMut() + use<> {
    let mut typed = TOPICS.map(|topic| bus.advertise(topic).unwrap());
    let mut raw = TOPICS.map(|topic| bus.advertise_raw(topic.definition()).unwrap());
    let mut time = bus.now();
    move || {
        time += 4;
        for (typed, raw) in typed.iter_mut().zip(&mut raw) {
            typed.publish(&tick(time)).unwrap();
            typed.publish_batch(&[tick(time + 1), tick(time + 2)]).unwrap();
            raw.publish(&tick(time + 3).to_bytes()).unwrap();
        }
    }
}

#[test]
fn a_run_of_raw_samples_ends_with_its_room_and_before_a_loss() {
    let rig = Rig::new();
    let bus = rig.open();
    let (mut publisher, mut subscriber) = (bus.advertise(TICK).unwrap(), bus.subscribe_raw("tick", 0).unwrap());
    let mut bytes = [0; 20];
    assert_eq!(subscriber.try_recv(&mut bytes[..]), Ok(None));
    publisher.publish_batch(&[tick(1), tick(2), tick(3)]).unwrap();
    publisher.count_missed(5);
    publisher.publish(&tick(4)).unwrap();

    assert_eq!(subscriber.try_recv_run(&mut bytes), 16);
    assert_eq!(bytes[..16], [tick(1).to_bytes(), tick(2).to_bytes()].concat());
    assert_eq!((subscriber.try_recv_run(&mut bytes), bytes[0], subscriber.missed()), (8, 3, 0));
    assert_eq!(subscriber.try_recv_run(&mut bytes), 0);
    assert_eq!((subscriber.try_recv(&mut bytes[..]), bytes[0], subscriber.missed()), (Ok(Some(8)), 4, 5));
}

#[test]
fn publishing_and_receiving_allocate_nothing() {
    let rig = Rig::new();
    let bus = rig.open();
    let mut publish = publishers(&bus);
    let mut subscribers = TOPICS.map(|topic| bus.subscribe(topic).unwrap());
    let round = |_| {
        publish();
        subscribers.iter_mut().for_each(|subscriber| assert!(subscriber.try_recv().unwrap().is_some()));
    };
    assert_eq!(allocations(|| (0..1000).for_each(round)), 0);
}

#[test]
fn a_publish_that_wakes_subscribers_allocates_nothing() {
    let rig = Rig::new();
    let bus = rig.open();
    let mut publisher = bus.advertise(TICK).unwrap();
    let mut polled = [&bus, &rig.open()].map(|bus| Pollable::new(bus.subscribe(TICK).unwrap()).unwrap());
    let mut events = EventLoop::new();
    events.on_sample(bus.subscribe(TICK).unwrap(), |_| ControlFlow::Continue(()));
    for number in 1..=200 {
        let _ = events.run_for(Duration::from_micros(100));
        assert_eq!(allocations(|| publisher.publish(&tick(number)).unwrap()), 0);
        polled.iter_mut().for_each(|polled| assert_eq!(polled.try_recv(), Ok(Some(tick(number)))));
    }
}

#[test]
fn a_publish_makes_a_system_call_only_for_a_subscriber_that_sleeps_and_is_due() {
    let publisher = role(|parent| {
        let bus = Bus::open().unwrap();
        let (mut publish, mut own) = (publishers(&bus), bus.subscribe(TICK).unwrap());
        publish();
        parent.pause();
        exit_after_no_system_calls(|| {
            for _ in 0..1000 {
                publish();
                assert!(own.try_recv().unwrap().is_some());
            }
        })
    });
    let rig = Rig::new();
    let bus = rig.open();
    let _awake = TOPICS.map(|topic| bus.subscribe(topic).unwrap());
    let [mut not_due, mut non_wakeup, mut due] = [(); 3].map(|()| bus.subscribe(TICK).unwrap());
    not_due.set_interval(Duration::from_secs(3600)).unwrap();
    non_wakeup.set_wakeup(false).unwrap();

    for (mut sleepers, signal) in [(vec![&mut not_due, &mut non_wakeup], None), (vec![&mut due], Some(libc::SIGSYS))] {
        let mut publisher = rig.start(publisher, 0);
        for sleeper in &mut sleepers {
            block_on(sleeper.recv_async()).unwrap();
            while sleeper.poll_recv(&mut Context::from_waker(Waker::noop())).is_ready() {}
        }
        publisher.proceed();
        let status = publisher.status();
        assert_eq!((status.signal(), status.success()), (signal, signal.is_none()));
    }
}

/// A subscriber that reads and is asleep again before its wake-up returns, as one that preempts its publisher is.
struct Eager {
    subscriber: Mutex<Subscriber<Tick>>,
    woken_by: Mutex<Vec<ThreadId>>,
}

impl Wake for Eager {
    fn wake(self: Arc<Self>) {
        let (mut subscriber, waker) = (self.subscriber.lock().unwrap(), Waker::from(self.clone()));
        while subscriber.poll_recv(&mut Context::from_waker(&waker)).is_ready() {}
        self.woken_by.lock().unwrap().push(std::thread::current().id());
    }
}

#[test]
fn a_subscriber_that_is_asleep_again_at_once_is_woken_once_a_publish() {
    let rig = Rig::new();
    let bus = rig.open();
    let mut publisher = bus.advertise(TICK).unwrap();
    let eager = Arc::new(Eager { subscriber: bus.subscribe(TICK).unwrap().into(), woken_by: Mutex::default() });
    eager.clone().wake();
    for number in 1..=100 {
        eager.woken_by.lock().unwrap().clear();
        publisher.publish(&tick(number)).unwrap();
        until("it is woken", || !eager.woken_by.lock().unwrap().is_empty());
        // The bus's own thread may step in for a publisher that is slow.
        let ours = eager.woken_by.lock().unwrap().iter().filter(|id| **id == std::thread::current().id()).count();
        assert!(ours <= 1, "publish {number} woke it {ours} times");
    }
}
