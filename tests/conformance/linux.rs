//! What only Linux has: threads that block.

use crate::rig::{Count, LATEST, QUEUED, Rig, drain, ms, values};
use orbus_host::{DeviceInfo, Error, Linux, MAX_QUEUE};
use std::sync::mpsc::channel;
use std::thread::{scope, spawn};

const LONG: std::time::Duration = ms(10_000);

/// The bound only tells a wake-up from the periodic look that would hide a lost one. Benchmarks measure it.
fn each_sample_wakes_a_blocked_thread_promptly(rig: &Rig<Linux>) {
    let (mut subscriber, publisher, bus) = (rig.subscribe(LATEST), rig.advertise(LATEST), rig.bus.clone());
    let (report, reports) = channel();
    spawn(move || {
        for sample in std::iter::repeat_with(|| subscriber.recv().unwrap()).take(1000) {
            report.send((sample.value, bus.now() - sample.timestamp)).unwrap();
        }
    });
    let mut slow = 0;
    for value in 0..1000 {
        publisher.publish(value);
        let (got, delay) = reports.recv_timeout(LONG).unwrap();
        slow += u32::from(delay > 100_000);
        assert!(got == value && slow < 5, "{slow} slow wake-ups by sample {value}");
    }
}

fn blocking_calls_time_out(rig: &Rig<Linux>) {
    let (mut subscriber, mut raw) = (rig.subscribe(QUEUED), rig.bus.subscribe_raw("count", 0).unwrap());
    subscriber.try_state_change();
    let start = rig.bus.now();
    assert_eq!(subscriber.recv_timeout(ms(5)), Err(Error::Timeout));
    assert_eq!(subscriber.wait(ms(5)), Err(Error::Timeout));
    assert_eq!(subscriber.state_change(ms(5)), Err(Error::Timeout));
    assert_eq!(subscriber.flush(ms(5)), Err(Error::Timeout));
    assert_eq!(raw.recv_timeout(&mut Vec::new(), ms(5)), Err(Error::Timeout));
    subscriber.set_deadline(ms(5)).unwrap();
    assert_eq!(subscriber.recv_timeout(std::time::Duration::MAX), Err(Error::Deadline));
    assert!(rig.bus.now() - start >= 30_000);
}

fn a_blocked_thread_gets_a_whole_batch(rig: &Rig<Linux>) {
    let mut subscriber = rig.subscribe(QUEUED);
    let reader = spawn(move || {
        let mut samples = Vec::new();
        while samples.len() < 10 {
            assert!((1..=4).contains(&subscriber.recv_many(&mut samples, 4).unwrap()));
        }
        values(samples.iter().map(|sample| sample.value))
    });
    rig.advertise(QUEUED.retained()).publish_batch(0..10);
    rig.until(|| reader.is_finished());
    assert_eq!(reader.join().unwrap(), values(0..10));
}

fn a_blocked_caller_gets_its_reply(rig: &Rig<Linux>) {
    let (owner, mut caller) = (rig.advertise_next(QUEUED), rig.bus.observe("count", 0).unwrap());
    owner.accept_requests();
    let info = DeviceInfo { version: 3, ..DeviceInfo::default() };
    let asking = spawn(move || caller.device_info(LONG));
    rig.until_some(|| owner.poll_request());
    owner.reply(Ok(&info.to_payload())).unwrap();
    assert_eq!(asking.join().unwrap(), Ok(info));
}

fn the_ring_is_deeper_than_the_queue(rig: &Rig<Linux>) {
    let mut recorder = rig.subscribe(LATEST);
    recorder.set_backlog(MAX_QUEUE).unwrap();
    rig.advertise(LATEST).publish_each(0..200);
    assert_eq!(drain(&mut recorder), values(0..200));
}

fn racing_publishers_keep_their_order_and_every_sample_is_accounted_for(rig: &Rig<Linux>) {
    const EACH: u32 = 30_000;
    let mut subscriber = rig.subscribe(QUEUED);
    scope(|threads| {
        for writer in 0..3 {
            let mut publisher = rig.bus.advertise(QUEUED).unwrap();
            threads.spawn(move || {
                for value in (0..EACH).map(|index| index * 3 + writer) {
                    // A loaded machine may stop the lock's holder for as long as a frozen one.
                    while publisher.publish(&Count { timestamp: value.into(), value }).is_err() {}
                }
            });
        }
        let (mut last, mut received) = ([None; 3], 0);
        while received + subscriber.missed() < u64::from(3 * EACH) {
            let Count { timestamp, value } = subscriber.recv_timeout(LONG).unwrap();
            assert!(timestamp == u64::from(value) && last[value as usize % 3].replace(value) < Some(value));
            received += 1;
        }
        assert_eq!(received + subscriber.missed(), u64::from(3 * EACH));
    });
    assert_eq!(subscriber.try_recv(), Ok(None));
}

fn a_ring_that_grows_under_a_busy_publisher_loses_nothing(rig: &Rig<Linux>) {
    for instance in 0..8 {
        let topic = QUEUED.instance(instance);
        let (mut subscriber, mut publisher) = (rig.subscribe(topic), rig.bus.advertise(topic).unwrap());
        let busy = spawn(move || {
            let mut sent = 0;
            while publisher.depth() < MAX_QUEUE {
                // A loaded machine may stop the other side for as long as a frozen one.
                sent += u32::from(publisher.publish(&Count { timestamp: 0, value: sent }).is_ok());
            }
            sent
        });
        for queue in [5000, 10_000, 20_000, MAX_QUEUE] {
            rig.until_some(|| rig.try_advertise(topic.queue(queue)).ok());
            drop(rig.subscribe(topic));
        }
        let (sent, got) = (busy.join().unwrap(), drain(&mut subscriber));
        assert!(got == values(subscriber.missed() as u32..sent), "{} of {sent}", got.len());
        assert_eq!((subscriber.state().publishers, subscriber.state().demand.subscribers), (0, 1));
    }
}

on!([two_connections, two_processes]:
    each_sample_wakes_a_blocked_thread_promptly,
    blocking_calls_time_out,
    a_blocked_thread_gets_a_whole_batch,
    a_blocked_caller_gets_its_reply,
    the_ring_is_deeper_than_the_queue,
    a_ring_that_grows_under_a_busy_publisher_loses_nothing,
);
on!([two_connections]:
    racing_publishers_keep_their_order_and_every_sample_is_accounted_for,
);
