//! What a late subscriber gets first, and what it must not.

use crate::rig::{Count, NOTHING, QUEUED, Rig, Task, drain};
use orbus_core::Topic;
use orbus_core::platform::Platform;

const ALWAYS: Topic<Count> = QUEUED.retained();
const WHILE_PUBLISHED: Topic<Count> = QUEUED.retained_while_published();

fn only_the_newest_comes_and_it_comes_first(rig: &Rig<impl Platform>) {
    for topic in [ALWAYS, WHILE_PUBLISHED.instance(1)] {
        let publisher = rig.advertise(topic);
        assert_eq!(drain(&mut rig.subscribe_late(topic)), NOTHING);
        publisher.publish_each(0..3);
        let mut subscriber = rig.subscribe(topic);
        publisher.publish_each(3..5);
        assert_eq!((drain(&mut subscriber), subscriber.missed()), (vec![2, 3, 4], 0));
    }
}

fn each_subscriber_gets_it_once(rig: &Rig<impl Platform>) {
    for topic in [ALWAYS, WHILE_PUBLISHED.instance(1)] {
        let _publisher = rig.advertise_with(topic, 5);
        let mut first = rig.subscribe_late(topic);
        assert_eq!(drain(&mut first), [5]);
        assert_eq!(drain(&mut rig.subscribe_late(topic)), [5]);
        assert_eq!(drain(&mut first), NOTHING);
        drop(first);
        rig.settle();
        assert_eq!(drain(&mut rig.subscribe_late(topic)), [5]);
    }
}

fn it_outlives_its_publisher(rig: &Rig<impl Platform>) {
    rig.advertise(ALWAYS).publish_each(0..3);
    let mut subscriber = rig.subscribe_late(ALWAYS);
    assert!(!subscriber.has_publisher());
    assert_eq!(drain(&mut subscriber), [2]);
    assert_eq!(subscriber.latest().unwrap().unwrap().value, 2);
    let _successor = rig.advertise(ALWAYS);
    assert_eq!(drain(&mut rig.subscribe_late(ALWAYS)), [2]);
}

fn it_outlives_its_ring(rig: &Rig<impl Platform>) {
    rig.advertise(ALWAYS).publish(1);
    let _successor = rig.advertise(ALWAYS.depth(4096));
    let mut subscriber = rig.subscribe_late(ALWAYS);
    assert_eq!((drain(&mut subscriber), subscriber.missed()), (vec![1], 0));
}

fn a_px4_style_sample_goes_with_its_publisher(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise_with(WHILE_PUBLISHED, 1);
    let (mut prompt, mut slow) = (rig.subscribe_late(WHILE_PUBLISHED), rig.subscribe_late(WHILE_PUBLISHED));
    assert_eq!(drain(&mut prompt), [1]);
    drop(publisher);
    assert_eq!((drain(&mut slow), slow.missed()), (vec![], 0));
    assert_eq!(prompt.latest(), Ok(None));
    assert_eq!(drain(&mut rig.subscribe_late(WHILE_PUBLISHED)), NOTHING);
    let _successor = rig.advertise(WHILE_PUBLISHED);
    assert_eq!(drain(&mut rig.subscribe_late(WHILE_PUBLISHED)), NOTHING);
}

fn a_subscriber_cannot_make_a_sample_outlive_its_publisher(rig: &Rig<impl Platform>) {
    let _early = rig.subscribe(ALWAYS);
    rig.advertise(QUEUED).publish(1);
    assert_eq!(drain(&mut rig.subscribe_late(ALWAYS)), NOTHING);
}

fn a_later_publisher_does_not_revive_an_old_setpoint(rig: &Rig<impl Platform>) {
    let _early = rig.subscribe(WHILE_PUBLISHED);
    rig.advertise(WHILE_PUBLISHED).publish(1);
    let retaining = rig.advertise(ALWAYS);
    assert_eq!(drain(&mut rig.subscribe_late(ALWAYS)), NOTHING);
    retaining.publish(2);
    drop(retaining);

    rig.advertise(QUEUED).publish(3);
    let _retaining = rig.advertise(ALWAYS);
    assert_eq!(drain(&mut rig.subscribe_late(ALWAYS)), NOTHING);
}

fn the_publisher_decides_that_it_is_retained(rig: &Rig<impl Platform>) {
    let mut early = rig.subscribe(QUEUED);
    rig.advertise(ALWAYS).publish(1);
    assert_eq!(drain(&mut early), [1]);
    assert_eq!(drain(&mut rig.subscribe_late(QUEUED)), [1]);
}

fn a_second_publisher_may_make_it_retained(rig: &Rig<impl Platform>) {
    // The first publisher follows the topic to a block with room for that, whatever it did before.
    for changes in 0..4 {
        let topic = QUEUED.instance(changes);
        let first = rig.advertise(topic);
        first.publish(1);
        let _second = rig.advertise(topic.retained());
        let _others: Vec<_> = (0..changes).map(|_| rig.subscribe(topic)).collect();
        first.poll_change();
        first.publish(2);
        assert_eq!(drain(&mut rig.subscribe_late(topic)), [2]);
    }
}

fn the_newest_of_both_sides_wins(rig: &Rig<impl Platform>) {
    let (far, mut near) = (rig.advertise(ALWAYS), rig.bus.advertise(ALWAYS).unwrap());
    near.publish(&Count { timestamp: rig.bus.now(), value: 1 }).unwrap();
    far.publish(2);
    assert_eq!(drain(&mut rig.subscribe_late(ALWAYS)).last(), Some(&2));
    rig.settle();
    near.publish(&Count { timestamp: rig.bus.now(), value: 3 }).unwrap();
    assert_eq!(drain(&mut rig.subscribe_late(ALWAYS)), [3]);
}

fn loss_before_it_is_not_a_late_subscribers(rig: &Rig<impl Platform>) {
    let (_early, publisher) = (rig.subscribe(ALWAYS), rig.advertise(ALWAYS));
    publisher.count_missed(4);
    publisher.publish(4);
    let mut late = rig.subscribe_late(ALWAYS);
    assert_eq!((drain(&mut late), late.missed()), (vec![4], 0));
}

fn a_waiting_task_gets_it(rig: &Rig<impl Platform>) {
    rig.advertise(ALWAYS).publish(1);
    let (mut subscriber, task) = (rig.subscribe(ALWAYS), Task::new());
    while subscriber.poll_ready(&mut task.context()).is_pending() {
        rig.until(|| task.is_woken());
    }
    assert_eq!(drain(&mut subscriber), [1]);
}

on_every_rig!(
    only_the_newest_comes_and_it_comes_first,
    each_subscriber_gets_it_once,
    it_outlives_its_publisher,
    it_outlives_its_ring,
    a_px4_style_sample_goes_with_its_publisher,
    a_subscriber_cannot_make_a_sample_outlive_its_publisher,
    a_later_publisher_does_not_revive_an_old_setpoint,
    the_publisher_decides_that_it_is_retained,
    a_second_publisher_may_make_it_retained,
    the_newest_of_both_sides_wins,
    loss_before_it_is_not_a_late_subscribers,
    a_waiting_task_gets_it,
);

#[test]
fn a_sample_of_any_size_is_retained() {
    macro_rules! with_bytes {
        ($($len:literal)*) => {$({
            #[derive(orbus_core::Message, Debug, PartialEq)]
            struct Odd {
                timestamp: u64,
                bytes: [u8; $len],
            }
            let (bus, topic) = (crate::rig::static_bus().bus, orbus_core::Topic::new("odd").retained_while_published());
            let sample = Odd { timestamp: 1, bytes: [7; $len] };
            let _publisher = bus.advertise(topic).unwrap().with_initial(&sample).unwrap();
            assert_eq!(bus.subscribe(topic).unwrap().try_recv(), Ok(Some(sample)));
        })*};
    }
    with_bytes!(1 2 3 4 5 6 7 8);
}
