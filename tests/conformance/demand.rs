//! What publishers learn of their subscribers.

use crate::rig::{LATEST, QUEUED, Rig, Task, ms};
use orbus_core::Demand;
use orbus_core::platform::Platform;
use std::task::Poll;

const ONE: Demand = Demand { subscribers: 1, interval: None, latency: 0, every_sample: true, wakeup: true };

fn it_begins_with_the_first_subscriber_and_ends_with_the_last(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise_next(QUEUED);
    assert_eq!(publisher.demand(), Demand::default());
    let (first, second) = (rig.subscribe(QUEUED), rig.bus.subscribe_raw("count", 0).unwrap());
    assert_eq!(publisher.demand(), Demand { subscribers: 2, ..ONE });
    drop(first);
    assert_eq!(publisher.demand(), ONE);
    drop(second);
    assert_eq!(publisher.demand(), Demand::default());
}

fn it_is_there_for_a_publisher_that_starts_later(rig: &Rig<impl Platform>) {
    let mut subscriber = rig.subscribe(QUEUED);
    subscriber.set_frequency(200).unwrap();
    assert_eq!(rig.advertise_next(QUEUED).demand(), Demand { interval: Some(5000), every_sample: false, ..ONE });
    assert_eq!(subscriber.state().max_frequency(), 200);
}

fn it_follows_a_waiting_subscriber_to_the_publishers_definition(rig: &Rig<impl Platform>) {
    let (mut subscriber, task) = (rig.bus.subscribe_raw("count", 0).unwrap(), Task::new());
    subscriber.set_interval(ms(10)).unwrap();
    subscriber.set_batch_latency(ms(3)).unwrap();
    assert!(subscriber.poll_ready(&mut task.context()).is_pending());
    let publisher = rig.advertise(QUEUED);
    rig.until(|| task.is_woken());
    assert!(subscriber.poll_ready(&mut task.context()).is_pending());
    assert_eq!(publisher.demand(), Demand { interval: Some(10_000), latency: 3000, every_sample: false, ..ONE });
}

fn a_setting_reaches_a_publisher_with_another_definition(rig: &Rig<impl Platform>) {
    let mut subscriber = rig.subscribe(LATEST);
    let publisher = rig.advertise(QUEUED.retained());
    subscriber.set_frequency(50).unwrap();
    assert_eq!(publisher.demand(), Demand { interval: Some(20_000), every_sample: false, ..ONE });
}

fn it_is_the_aggregate_of_both_sides(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise(QUEUED);
    let (mut slow, mut fast) = (rig.subscribe(QUEUED), rig.subscribe(QUEUED));
    slow.set_interval(ms(100)).unwrap();
    slow.set_batch_latency(ms(20)).unwrap();
    assert_eq!(publisher.demand(), Demand { subscribers: 2, interval: Some(100_000), ..ONE });

    fast.set_frequency(400).unwrap();
    fast.set_batch_latency(ms(50)).unwrap();
    let both = Demand { subscribers: 2, interval: Some(2500), latency: 20_000, every_sample: false, wakeup: true };
    assert_eq!(publisher.demand(), both);

    let beside = rig.subscribe_far(QUEUED, ms(1));
    assert_eq!(publisher.demand(), Demand { subscribers: 3, interval: Some(1000), latency: 0, ..both });
    assert_eq!(slow.state().demand.subscribers, 3);
    drop(beside);

    slow.set_wakeup(false).unwrap();
    assert_eq!(publisher.demand(), both);
    drop(fast);
    assert_eq!(publisher.demand(), Demand { subscribers: 1, interval: Some(100_000), wakeup: false, ..both });
    slow.set_frequency(0).unwrap();
    assert_eq!(publisher.demand(), Demand { latency: 20_000, wakeup: false, ..ONE });
}

fn a_publisher_is_woken_by_each_change_and_not_by_a_publish(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise(QUEUED);
    assert_eq!([publisher.poll_change(), publisher.poll_change()], [Some(Demand::default()), None]);
    let expect = |demand| {
        rig.until(|| publisher.is_woken());
        assert_eq!([publisher.poll_change(), publisher.poll_change()], [Some(demand), None]);
    };
    let mut subscriber = rig.subscribe(QUEUED);
    expect(ONE);
    publisher.publish(1);
    assert_eq!(publisher.poll_change(), None);
    subscriber.set_batch_latency(ms(7)).unwrap();
    expect(Demand { latency: 7000, ..ONE });
    subscriber.set_interval(ms(2000)).unwrap();
    expect(Demand { latency: 7000, interval: Some(2_000_000), every_sample: false, ..ONE });
    drop(subscriber);
    expect(Demand::default());
}

fn a_subscriber_is_woken_when_its_publisher_comes_and_goes(rig: &Rig<impl Platform>) {
    let (mut subscriber, task) = (rig.subscribe(QUEUED), Task::new());
    let mut poll = || subscriber.poll_state_change(&mut task.context()).map(|state| state.publishers);
    assert_eq!([poll(), poll()], [Poll::Ready(0), Poll::Pending]);
    let publisher = rig.advertise(QUEUED);
    rig.until(|| task.is_woken());
    assert_eq!([poll(), poll()], [Poll::Ready(1), Poll::Pending]);
    drop(publisher);
    rig.until(|| task.is_woken());
    assert_eq!(poll(), Poll::Ready(0));
}

fn looking_is_not_subscribing(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise_next(QUEUED);
    publisher.poll_change();
    let observer = rig.bus.observe("count", 0).unwrap();
    rig.settle();
    assert!(observer.has_publisher());
    assert_eq!((rig.bus.exists("count", 0), rig.bus.instance_count("count")), (Ok(true), Ok(1)));
    rig.bus.for_each_instance(|found| assert_eq!(found.state.demand, Demand::default())).unwrap();
    assert_eq!((publisher.poll_change(), publisher.demand()), (None, Demand::default()));
}

fn instances_have_their_own(rig: &Rig<impl Platform>) {
    let publishers = [rig.advertise_next(QUEUED), rig.advertise_next(QUEUED)];
    let _subscriber = rig.subscribe(QUEUED.instance(1));
    assert_eq!(publishers.each_ref().map(|publisher| publisher.demand()), [Demand::default(), ONE]);
}

on_every_rig!(
    it_begins_with_the_first_subscriber_and_ends_with_the_last,
    it_is_there_for_a_publisher_that_starts_later,
    it_follows_a_waiting_subscriber_to_the_publishers_definition,
    a_setting_reaches_a_publisher_with_another_definition,
    it_is_the_aggregate_of_both_sides,
    a_publisher_is_woken_by_each_change_and_not_by_a_publish,
    a_subscriber_is_woken_when_its_publisher_comes_and_goes,
    looking_is_not_subscribing,
    instances_have_their_own,
);
