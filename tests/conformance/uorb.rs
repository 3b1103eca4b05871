//! What the unit tests of NuttX's and PX4's uORB check. Their topics are all retained.

use crate::rig::{Count, LATEST, NOTHING, Rig, drain, ms, values};
use orbus_core::Topic;
use orbus_core::platform::Platform;

const TOPIC: Topic<Count> = LATEST.retained();

fn single(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise_with(TOPIC, 7);
    let mut subscriber = rig.subscribe_late(TOPIC);
    assert!(subscriber.check());
    assert_eq!(drain(&mut subscriber), [7]);
    assert!(!subscriber.check());
    publisher.publish(2);
    assert!(subscriber.check() && subscriber.check());
    assert_eq!(drain(&mut subscriber), [2]);
    assert!(!subscriber.check());
    assert_eq!(subscriber.missed(), 0);
}

fn ten_instances(rig: &Rig<impl Platform>) {
    for round in [0, 100] {
        let mut subscribers: Vec<_> = (0..10).map(|instance| rig.subscribe(TOPIC.instance(instance))).collect();
        let advertise = |instance| {
            assert_eq!(rig.bus.exists("count", instance), Ok(false));
            let publisher = rig.advertise_next(TOPIC);
            assert_eq!((publisher.instance, rig.bus.exists("count", instance)), (instance, Ok(true)));
            publisher
        };
        let publishers: Vec<_> = (0..10).map(advertise).collect();
        assert_eq!(rig.bus.instance_count("count"), Ok(10));
        publishers.iter().zip(round..).for_each(|(publisher, value)| publisher.publish(value));
        assert_eq!(subscribers.iter_mut().flat_map(drain).collect::<Vec<_>>(), values(round..round + 10));
    }
}

fn multi(rig: &Rig<impl Platform>) {
    let publishers = [rig.advertise_next(TOPIC), rig.advertise_next(TOPIC)];
    publishers[0].publish(103);
    publishers[1].publish(203);
    assert_eq!(drain(&mut rig.subscribe_late(TOPIC)), [103]);
    assert_eq!(drain(&mut rig.subscribe_late(TOPIC.instance(1))), [203]);
}

fn reversed(rig: &Rig<impl Platform>) {
    let _first = [rig.advertise_next(TOPIC), rig.advertise_next(TOPIC)];
    let mut early = rig.subscribe(TOPIC.instance(2));
    let publishers = [rig.advertise_next(TOPIC), rig.advertise_next(TOPIC)];
    assert_eq!([publishers[0].instance, publishers[1].instance], [2, 3]);
    publishers[0].publish(204);
    publishers[1].publish(304);
    assert_eq!(drain(&mut early), [204]);
    assert_eq!(drain(&mut rig.subscribe_late(TOPIC.instance(3))), [304]);
}

fn unadvertise(rig: &Rig<impl Platform>) {
    let _interest = rig.subscribe(TOPIC);
    for _ in 0..2 {
        let publishers = [(); 4].map(|()| rig.advertise_next(TOPIC));
        assert_eq!(publishers.each_ref().map(|publisher| publisher.instance), [0, 1, 2, 3]);
        assert_eq!(rig.bus.instance_count("count"), Ok(4));
        drop(publishers);
        assert_eq!(rig.bus.instance_count("count"), Ok(0));
    }
}

fn three_instances_in_turn(rig: &Rig<impl Platform>) {
    let mut subscribers = [0, 1, 2].map(|instance| rig.subscribe(TOPIC.instance(instance)));
    let publishers = [(); 3].map(|()| rig.advertise_next(TOPIC));
    let (start, mut last) = (rig.far_now(), 0);
    for value in 0..150 {
        let turn = value as usize % 3;
        publishers[turn].send(&[Count { timestamp: start + 1000 * u64::from(value), value }]);
        rig.pass(ms(rig.has_virtual_clock.into()));
        let sample = rig.until_some(|| subscribers[turn].try_recv().unwrap());
        assert!(sample.value == value && sample.timestamp > last, "{sample:?} after {last}");
        last = sample.timestamp;
    }
}

fn queue_from(rig: &Rig<impl Platform>, earlier: u32) {
    let topic = TOPIC.queue(16).instance(earlier as u8);
    let mut subscriber = rig.subscribe(topic);
    let publisher = rig.advertise(topic);
    publisher.publish_each(0..earlier);
    assert_eq!(drain(&mut subscriber), values(0..earlier));

    publisher.publish_each(0..14);
    assert_eq!((drain(&mut subscriber), subscriber.missed()), (values(0..14), 0));
    publisher.publish_each(0..19);
    assert_eq!((drain(&mut subscriber), subscriber.missed()), (values(3..19), 3));
    for _ in 0..3 {
        assert_eq!(drain(&mut subscriber), NOTHING);
        assert_eq!(subscriber.latest().unwrap().unwrap().value, 18);
    }
    publisher.publish(943);
    assert_eq!((drain(&mut subscriber), subscriber.missed()), (vec![943], 3));
    assert_eq!(subscriber.state().generation, u64::from(earlier) + 34);
}

/// Sequence numbers wrap at a ring's sixth sample, which this puts in each place of the first reads.
fn queue(rig: &Rig<impl Platform>) {
    (0..7).for_each(|earlier| queue_from(rig, earlier));
}

fn overflow_across_the_wrap(rig: &Rig<impl Platform>) {
    for count in 1..12 {
        let topic = TOPIC.queue(2).instance(count as u8);
        let mut subscriber = rig.subscribe(topic);
        rig.advertise(topic).publish_each(0..count);
        let lost = count.saturating_sub(2);
        assert_eq!((drain(&mut subscriber), subscriber.missed()), (values(lost..count), lost.into()));
        assert_eq!(drain(&mut rig.subscribe_late(topic)), [count - 1]);
    }
}

fn bursts_of_half_a_queue(rig: &Rig<impl Platform>) {
    let topic = TOPIC.queue(50);
    let (mut subscriber, publisher) = (rig.subscribe(topic), rig.advertise(topic));
    for burst in (0..32).map(|burst| burst * 32..burst * 32 + 32) {
        burst.clone().for_each(|value| publisher.send(&[Count { timestamp: rig.far_now(), value }]));
        rig.settle();
        assert_eq!(drain(&mut subscriber), values(burst));
    }
    assert_eq!(subscriber.missed(), 0);
}

on_every_rig!(
    single,
    ten_instances,
    multi,
    reversed,
    unadvertise,
    three_instances_in_turn,
    queue,
    overflow_across_the_wrap,
    bursts_of_half_a_queue,
);
