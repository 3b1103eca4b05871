//! Types that agree, types that differ, and handles that know only a schema.

use crate::rig::{Count, QUEUED, Rig, Task, drain};
use orbus_core::heapless::{String, Vec as Bounded};
use orbus_core::platform::Platform;
use orbus_core::schema::Difference;
use orbus_core::{Definition, Error, Field, Message, Topic};
use std::task::Poll;

#[derive(Field, Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Idle,
    Armed = 7,
}

#[derive(Field, Clone, Copy, Debug, Default, PartialEq)]
struct Point {
    x: f32,
    y: f64,
}

#[derive(Message, Clone, Debug, PartialEq)]
struct Everything {
    timestamp: u64,
    small: i8,
    large: u64,
    flag: bool,
    mode: Mode,
    corners: [Point; 2],
    label: String<12>,
    route: Bounded<Point, 3>,
    blob: [u8; 700],
}

fn every_kind_of_field_arrives(rig: &Rig<impl Platform>) {
    let topic = Topic::<Everything>::new("everything");
    let (mut subscriber, publisher) = (rig.subscribe(topic), rig.advertise_raw(topic).unwrap());
    let point = Point { x: f32::MIN_POSITIVE, y: -1e300 };
    let sample = Everything {
        timestamp: 0,
        small: -128,
        large: u64::MAX,
        flag: true,
        mode: Mode::Armed,
        corners: [Point::default(), point],
        label: "größe".try_into().unwrap(),
        route: [point; 2].into(),
        blob: std::array::from_fn(|index| (index * index) as u8),
    };
    publisher.publish_sample(&sample);
    assert_eq!(rig.until_some(|| subscriber.try_recv().unwrap()), sample);
}

#[derive(Message)]
struct Reordered {
    #[orbus(unit = "apples")]
    value: u32,
    timestamp: u64,
}

fn order_units_and_queues_are_no_part_of_a_type(rig: &Rig<impl Platform>) {
    let mut early = rig.subscribe(QUEUED);
    let publisher = rig.advertise_raw(Topic::<Reordered>::new("count").queue(3)).unwrap();
    assert!(!early.check());
    let mut late = rig.subscribe(QUEUED);
    publisher.publish_sample(&Reordered { value: 5, timestamp: 0 });
    assert_eq!([drain(&mut early), drain(&mut late)], [[5], [5]]);
    assert_eq!(late.schema().fields().last().unwrap().unit(), "apples");
}

#[derive(Message, Debug, Default, PartialEq)]
struct Changed {
    timestamp: u64,
    value: f32,
}

#[derive(Message, Debug, PartialEq)]
struct Extended {
    timestamp: u64,
    added: u16,
    value: u32,
}

impl Default for Extended {
    fn default() -> Self {
        Self { timestamp: 0, added: 99, value: 0 }
    }
}

const CHANGED: Topic<Changed> = Topic::new("count");
const EXTENDED: Topic<Extended> = Topic::new("count").queue(4);

#[track_caller]
fn assert_names_field_and_nodes(rig: &Rig<impl Platform>, error: Error, field: &str) -> Difference {
    let Error::Mismatch(mismatch) = &error else { panic!("{error}") };
    assert_eq!((mismatch.topic.as_str(), mismatch.field.as_str()), ("count", field));
    for part in [field, &rig.far_name(), &rig.bus.node_name().unwrap()] {
        assert!(error.to_string().contains(&format!("`{part}`")), "{part} is not in: {error}");
    }
    mismatch.difference
}

fn a_waiting_subscriber_is_told_which_field_differs(rig: &Rig<impl Platform>) {
    let other = Topic::new("other");
    let (mut subscriber, mut unrelated, task) = (rig.subscribe(QUEUED), rig.subscribe(other), Task::new());
    assert!(subscriber.poll_recv(&mut task.context()).is_pending());
    // Its own node has no reason to refuse a publisher behind a link.
    let publisher = rig.advertise_raw(CHANGED);
    match &publisher {
        Ok(publisher) => publisher.publish_sample(&Changed::default()),
        Err(error) => assert!(error.contains("`value`"), "{error}"),
    }
    assert_eq!(publisher.is_ok(), rig.is_linked());
    rig.until(|| task.is_woken());
    assert!(subscriber.check());
    let Poll::Ready(Err(error)) = subscriber.poll_recv(&mut task.context()) else { panic!("no error") };
    assert_eq!(assert_names_field_and_nodes(rig, error, "value"), Difference::Type);

    rig.advertise(other).publish(1);
    assert_eq!(drain(&mut unrelated), [1]);
    drop(publisher);
    rig.advertise(QUEUED).publish(2);
    assert_eq!(drain(&mut subscriber), [2]);
}

fn a_later_subscriber_is_told_too(rig: &Rig<impl Platform>) {
    let publisher = rig.advertise_raw(EXTENDED).unwrap();
    let outcome = rig.bus.subscribe(QUEUED).and_then(|mut subscriber| {
        publisher.publish_sample(&Extended::default());
        subscriber.try_recv()
    });
    assert_ne!(assert_names_field_and_nodes(rig, outcome.unwrap_err(), "added"), Difference::Type);
}

fn a_refused_publisher_does_not_disturb_a_working_topic(rig: &Rig<impl Platform>) {
    let (mut subscriber, publisher) = (rig.subscribe(QUEUED), rig.advertise(QUEUED));
    assert!(rig.advertise_raw(CHANGED).is_err());
    assert!(matches!(rig.bus.advertise(CHANGED), Err(Error::Mismatch(_))));
    publisher.publish(1);
    assert_eq!(drain(&mut subscriber), [1]);
}

fn a_definition_that_nothing_uses_can_be_replaced(rig: &Rig<impl Platform>) {
    let mut any = rig.bus.subscribe_raw("count", 0).unwrap();
    let (old, mut bytes) = (rig.advertise_with(QUEUED.retained(), 1), Vec::new());
    assert_eq!(rig.until_some(|| any.try_recv(&mut bytes).unwrap()), Count::SIZE);
    drop(old);
    let publisher = rig.advertise_raw(EXTENDED).unwrap();
    let mut subscriber = rig.subscribe(EXTENDED);
    publisher.publish_sample(&Extended::default());
    assert_eq!(subscriber.try_recv(), Ok(Some(Extended::default())));
    assert_eq!(any.try_recv(&mut bytes), Ok(Some(Extended::SIZE)));
    assert_eq!(any.schema().as_bytes(), Extended::SCHEMA);
}

fn by_field_name_ignores_extra_fields_in_any_start_order(rig: &Rig<impl Platform>) {
    let mut early = rig.bus.subscribe_by_field_name(QUEUED).unwrap();
    let publisher = rig.advertise_raw(EXTENDED).unwrap();
    let mut late = rig.bus.subscribe_by_field_name(QUEUED).unwrap();
    (1..3).for_each(|value| publisher.publish_sample(&Extended { timestamp: 0, added: 0xffff, value }));
    assert_eq!([drain(&mut early), drain(&mut late)], [[1, 2], [1, 2]]);
    assert_eq!(late.latest(), Ok(Some(Count { timestamp: 0, value: 2 })));
}

fn by_field_name_gives_defaults_for_absent_fields(rig: &Rig<impl Platform>) {
    let mut subscriber = rig.bus.subscribe_by_field_name(EXTENDED).unwrap();
    let publisher = rig.advertise(QUEUED);
    assert!(!subscriber.check());
    publisher.publish_sample(&Count { timestamp: 0, value: 3 });
    assert_eq!(subscriber.try_recv(), Ok(Some(Extended { timestamp: 0, added: 99, value: 3 })));
}

fn by_field_name_reaches_into_nested_fields(rig: &Rig<impl Platform>) {
    #[derive(Field, Clone, Copy, Debug, Default, PartialEq)]
    struct Height {
        y: f64,
        z: u8,
    }
    #[derive(Message, Debug, Default, PartialEq)]
    struct Old {
        timestamp: u64,
        pair: [Height; 2],
        route: Bounded<Height, 3>,
    }
    #[derive(Message)]
    struct New {
        timestamp: u64,
        mode: Mode,
        pair: [Point; 2],
        route: Bounded<Point, 3>,
    }
    let publisher = rig.advertise_raw(Topic::<New>::new("nested")).unwrap();
    let mut subscriber = rig.bus.subscribe_by_field_name(Topic::<Old>::new("nested")).unwrap();
    rig.settle();
    assert!(!subscriber.check());
    let (pair, heights) = ([1.0, 2.0].map(|y| Point { x: 9.0, y }), [1.0, 2.0].map(|y| Height { y, z: 0 }));
    publisher.publish_sample(&New { timestamp: 0, mode: Mode::Armed, pair, route: pair.into() });
    assert_eq!(subscriber.try_recv(), Ok(Some(Old { timestamp: 0, pair: heights, route: heights.into() })));
}

fn by_field_name_still_refuses_another_type(rig: &Rig<impl Platform>) {
    let mut subscriber = rig.bus.subscribe_by_field_name(CHANGED).unwrap();
    let publisher = rig.advertise(QUEUED);
    publisher.publish(1);
    assert_eq!(assert_names_field_and_nodes(rig, subscriber.try_recv().unwrap_err(), "value"), Difference::Type);
    // An error that never ended would keep a waiting task busy.
    publisher.publish(2);
    assert_eq!((subscriber.check(), subscriber.try_recv(), subscriber.latest()), (false, Ok(None), Ok(None)));
    drop(publisher);
    rig.advertise_raw(CHANGED).unwrap().publish_sample(&Changed::default());
    assert_eq!(subscriber.try_recv(), Ok(Some(Changed::default())));
}

fn a_raw_subscriber_learns_the_type_from_the_publisher(rig: &Rig<impl Platform>) {
    let (mut subscriber, mut bytes) = (rig.bus.subscribe_raw("count", 0).unwrap(), [0; 40]);
    assert_eq!(subscriber.try_recv(&mut bytes[..]), Ok(None));
    let publisher = rig.advertise_raw(EXTENDED).unwrap();
    assert!(!subscriber.check());
    let samples = [1, 2].map(|value| Extended { value, ..Extended::default() });
    publisher.publish_bytes(&[samples[0].to_bytes(), samples[1].to_bytes()].concat()).unwrap();
    assert!(matches!(subscriber.try_recv(&mut bytes[..5]), Err(Error::WrongSize { expected: 14, found: 5, .. })));
    for sample in samples {
        assert_eq!(subscriber.try_recv(&mut bytes[..]), Ok(Some(14)));
        assert_eq!(Extended::from_bytes(&bytes[..14]), Some(sample));
    }
    let names: Vec<_> = subscriber.schema().fields().map(|field| field.name()).collect();
    assert_eq!(names, ["timestamp", "added", "value"]);
}

fn raw_bytes_are_checked(rig: &Rig<impl Platform>) {
    #[derive(Message, Debug, PartialEq)]
    struct Status {
        timestamp: u64,
        mode: Mode,
    }
    let topic = Topic::<Status>::new("status").queue(4);
    let (mut subscriber, publisher) = (rig.subscribe(topic), rig.advertise_raw(topic).unwrap());
    for len in [0, 8, 10] {
        assert_eq!(publisher.publish_bytes(&vec![0; len]), Err(format!("a sample of `status` has 9 bytes, not {len}")));
    }
    for mode in [3, 7] {
        publisher.publish_bytes(&[0, 0, 0, 0, 0, 0, 0, 0, mode]).unwrap();
    }
    assert_eq!((subscriber.try_recv(), subscriber.missed()), (Ok(Some(Status { timestamp: 0, mode: Mode::Armed })), 1));
    assert!(matches!(rig.bus.advertise_raw(Definition::new("bad", &[1, 2, 3])), Err(Error::BadSchema { .. })));
}

on_every_rig!(
    every_kind_of_field_arrives,
    order_units_and_queues_are_no_part_of_a_type,
    a_waiting_subscriber_is_told_which_field_differs,
    a_later_subscriber_is_told_too,
    a_refused_publisher_does_not_disturb_a_working_topic,
    a_definition_that_nothing_uses_can_be_replaced,
    by_field_name_ignores_extra_fields_in_any_start_order,
    by_field_name_gives_defaults_for_absent_fields,
    by_field_name_reaches_into_nested_fields,
    by_field_name_still_refuses_another_type,
    a_raw_subscriber_learns_the_type_from_the_publisher,
    raw_bytes_are_checked,
);
