//! A forked child has copies of its parent's bus and handles.

use crate::messages::{TICK, tick};
use crate::rig::{PATIENCE, Rig, block_on, role};
use crate::system::{fork, in_fork, take_sigterm};
use orbus_host::{Bus, Pollable};
use rustix::process::{Signal, getpid, kill_process};
use std::task::{Context, Waker};

#[test]
fn a_child_that_drops_its_copies_does_not_harm_its_parent() {
    let forker = role(|parent| {
        let bus = Bus::open().unwrap();
        let polled = Pollable::new(bus.subscribe(TICK).unwrap()).unwrap();
        let mut all = Some((bus.advertise(TICK).unwrap(), bus.subscribe(TICK).unwrap(), polled, bus.clone()));
        let mut busy = bus.subscribe(TICK.instance(1)).unwrap();
        drop(bus);
        // Some forks find this thread inside the bus's own locks.
        std::thread::spawn(move || while busy.poll_ready(&mut Context::from_waker(Waker::noop())).is_pending() {});
        (0..30).for_each(|_| in_fork(|| drop(all.take())));
        parent.pause();
        let (mut publisher, mut subscriber, mut polled, _) = all.unwrap();
        assert_eq!(block_on(subscriber.recv_async()), Ok(tick(1)));
        assert_eq!(polled.try_recv(), Ok(Some(tick(1))));
        publisher.publish(&tick(2)).unwrap();
    });
    let rig = Rig::new();
    let mut forker = rig.start(forker, 0);
    let mut publisher = rig.open().advertise(TICK).unwrap();
    assert_eq!((publisher.state().publishers, publisher.demand().subscribers), (2, 2));
    forker.proceed();
    publisher.publish(&tick(1)).unwrap();
    forker.finish();
}

#[test]
fn a_child_that_drops_the_last_copy_of_the_bus_leaves_its_parent_on_it() {
    let forker = role(|parent| {
        let mut subscriber = Some(Bus::open().unwrap().subscribe(TICK).unwrap());
        in_fork(|| drop(subscriber.take()));
        parent.pause();
    });
    let rig = Rig::new();
    let _forker = rig.start(forker, 0);
    assert_eq!(rig.open().advertise(TICK).unwrap().demand().subscribers, 1);
}

#[test]
fn a_child_does_not_keep_its_dead_parents_demand_alive() {
    let forker = role(|parent| {
        let _subscriber = Bus::open().unwrap().subscribe(TICK).unwrap();
        if fork().is_none() {
            // It ends when the test closes the socket.
            parent.pause();
            return parent.say("alive");
        }
        loop {
            std::thread::park();
        }
    });
    let rig = Rig::new();
    let mut publisher = rig.open().advertise(TICK).unwrap();
    let mut forker = rig.start(forker, 0);
    assert_eq!(publisher.try_state_change().unwrap().demand.subscribers, 1);
    forker.kill();
    assert_eq!(publisher.state_change(PATIENCE).unwrap().demand.subscribers, 0);
    forker.proceed();
    assert_eq!(forker.hear(), "alive");
}

#[test]
fn a_child_is_told_to_open_the_bus_again_and_can() {
    let forker = role(|_| {
        let bus = Bus::open().unwrap();
        let (mut publisher, mut subscriber) = (bus.advertise(TICK).unwrap(), bus.subscribe(TICK).unwrap());
        publisher.publish(&tick(1)).unwrap();
        in_fork(|| {
            for error in [publisher.publish(&tick(2)).unwrap_err(), bus.subscribe(TICK).unwrap_err()] {
                assert!(error.to_string().contains("open it again"), "{error}");
            }
            Bus::open().unwrap().advertise(TICK).unwrap().publish(&tick(3)).unwrap();
        });
        assert_eq!([(); 3].map(|()| subscriber.try_recv().unwrap()), [Some(tick(1)), Some(tick(3)), None]);
    });
    Rig::new().run(forker, 0);
}

#[test]
fn the_buss_thread_takes_none_of_the_programs_signals() {
    // The fork sheds the test runner's main thread, which would take the signal.
    let program = role(|_| {
        in_fork(|| {
            let _bus = Bus::open().unwrap();
            take_sigterm(|| kill_process(getpid(), Signal::TERM).unwrap());
        });
    });
    Rig::new().run(program, 0);
}
