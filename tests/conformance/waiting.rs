//! Futures, streams, deadlines, and who is woken.

use crate::rig::{Count, QUEUED, Rig, Task, drain, ms};
use embassy_futures::join::join;
use futures_core::Stream;
use orbus_core::platform::Platform;
use orbus_core::{Error, Message};
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;

fn a_sample_wakes_every_waiting_task(rig: &Rig<impl Platform>) {
    let mut waiters = [(); 3].map(|()| (rig.subscribe(QUEUED), Task::new()));
    let publisher = rig.advertise(QUEUED);
    for value in 0..10 {
        for (subscriber, task) in &mut waiters {
            assert!(subscriber.poll_recv(&mut task.context()).is_pending());
        }
        publisher.publish(value);
        for (subscriber, task) in &mut waiters {
            rig.until(|| task.is_woken());
            assert_eq!(drain(subscriber), [value]);
        }
    }
}

fn the_last_task_to_poll_is_the_one_woken(rig: &Rig<impl Platform>) {
    let (mut subscriber, publisher) = (rig.subscribe(QUEUED), rig.advertise(QUEUED));
    let tasks = [Task::new(), Task::new()];
    for task in &tasks {
        assert!(pin!(subscriber.recv_async()).poll(&mut task.context()).is_pending());
    }
    publisher.publish(1);
    rig.until(|| tasks[1].is_woken());
    // Neither of the dropped futures has taken the sample.
    assert_eq!(drain(&mut subscriber), [1]);
}

fn a_task_may_wait_for_a_sample_and_a_change_at_once(rig: &Rig<impl Platform>) {
    let (mut subscriber, publisher, task) = (rig.subscribe(QUEUED), rig.advertise(QUEUED), Task::new());
    let wait_for_both = |subscriber: &mut orbus_core::Subscriber<_, Count>| {
        subscriber.try_state_change();
        let mut context = task.context();
        subscriber.poll_recv(&mut context).is_pending() && subscriber.poll_state_change(&mut context).is_pending()
    };
    assert!(wait_for_both(&mut subscriber));
    publisher.publish(1);
    rig.until(|| task.is_woken());
    assert_eq!(drain(&mut subscriber), [1]);

    // The wake-up may still be on its way from another process when the second wait begins.
    for value in 0..50 {
        assert!(subscriber.poll_recv(&mut task.context()).is_pending());
        let mut context = task.context();
        publisher.publish(value);
        assert!(subscriber.poll_state_change(&mut context).is_pending());
        rig.until(|| task.is_woken());
        assert_eq!(drain(&mut subscriber), [value]);
    }

    subscriber.set_deadline(ms(30)).unwrap();
    while wait_for_both(&mut subscriber) {
        rig.until(|| task.is_woken());
    }
}

fn a_non_wakeup_subscriber_sleeps_on_and_finds_its_samples_later(rig: &Rig<impl Platform>) {
    let (mut quiet, mut loud) = (rig.subscribe(QUEUED), rig.subscribe(QUEUED));
    quiet.set_wakeup(false).unwrap();
    let (publisher, tasks) = (rig.advertise(QUEUED), [Task::new(), Task::new()]);
    assert!(
        quiet.poll_recv(&mut tasks[0].context()).is_pending() && loud.poll_recv(&mut tasks[1].context()).is_pending()
    );
    publisher.publish_each(0..3);
    rig.until(|| tasks[1].is_woken());
    assert!(!tasks[0].is_woken());
    assert_eq!(drain(&mut quiet), [0, 1, 2]);
}

async fn exchange(rig: &Rig<impl Platform>) {
    let (mut subscriber, mut raw) = (rig.subscribe(QUEUED), rig.bus.subscribe_raw("count", 0).unwrap());
    let publisher = rig.advertise(QUEUED);
    // The receiver is polled first, so only a wake-up makes the executor poll it again.
    let publish = async |value| publisher.publish(value);
    assert_eq!(join(subscriber.recv_async(), publish(1)).await.0.unwrap().value, 1);
    let next = poll_fn(|context| Pin::new(&mut subscriber).poll_next(context));
    assert_eq!(join(next, publish(2)).await.0.unwrap().unwrap().value, 2);

    let mut bytes = Vec::new();
    while raw.try_recv(&mut bytes).unwrap().is_some() {}
    join(raw.recv_async(&mut bytes), publish(3)).await.0.unwrap();
    assert_eq!(Count::from_bytes(&bytes).unwrap().value, 3);
    subscriber.try_state_change();
    assert_eq!(join(subscriber.state_change_async(), async { drop(publisher) }).await.0.publishers, 0);
}

fn futures_and_streams_work_under_tokio(rig: &Rig<impl Platform>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    // The alarm is polled first, so that its wake-up cannot stand in for a lost one.
    let first = runtime
        .block_on(async { embassy_futures::select::select(tokio::time::sleep(ms(10_000)), exchange(rig)).await });
    assert!(first.is_second(), "a wake-up was lost");
}

fn futures_and_streams_work_under_embassy(rig: &Rig<impl Platform>) {
    embassy_futures::block_on(exchange(rig));
}

fn a_deadline_reports_silence_whatever_its_cause(rig: &Rig<impl Platform>) {
    let (mut subscriber, task, silence) = (rig.subscribe(QUEUED), Task::new(), ms(20) + rig.transit * 4);
    let expect_deadline = |subscriber: &mut orbus_core::Subscriber<_, Count>, since: u64| {
        let outcome = loop {
            match subscriber.poll_recv(&mut task.context()) {
                Poll::Ready(outcome) => break outcome,
                Poll::Pending => rig.until(|| task.is_woken()),
            }
        };
        let waited = std::time::Duration::from_micros(rig.bus.now() - since);
        assert_eq!(outcome, Err(Error::Deadline));
        assert!(waited >= silence && (!rig.has_virtual_clock || waited <= silence + ms(1)), "{waited:?}");
    };
    let start = rig.bus.now();
    subscriber.set_deadline(silence).unwrap();
    expect_deadline(&mut subscriber, start);

    let mut publisher = Some(rig.advertise(QUEUED));
    for leaves in [false, true] {
        publisher.as_ref().unwrap().publish(1);
        publisher.take_if(|_| leaves);
        let heard = rig.bus.now();
        assert_eq!(subscriber.try_recv().unwrap().unwrap().value, 1);
        expect_deadline(&mut subscriber, heard);
    }
    rig.until(|| subscriber.check());
    subscriber.set_deadline(ms(0)).unwrap();
    assert_eq!(subscriber.try_recv(), Ok(None));
}

fn a_task_can_watch_the_whole_bus(rig: &Rig<impl Platform>) {
    let (mut handle, task) = (rig.bus.observe("count", 0).unwrap(), Task::new());
    let seen = rig.until_some(|| {
        let seen = rig.bus.changes();
        handle.poll_bus_change(seen, None, &mut task.context()).is_pending().then_some(seen)
    });
    let _publisher = rig.advertise(QUEUED.instance(5));
    rig.until(|| task.is_woken());
    assert!(handle.poll_bus_change(seen, None, &mut task.context()).is_ready());
}

on_every_rig!(
    a_sample_wakes_every_waiting_task,
    the_last_task_to_poll_is_the_one_woken,
    a_task_may_wait_for_a_sample_and_a_change_at_once,
    a_non_wakeup_subscriber_sleeps_on_and_finds_its_samples_later,
    futures_and_streams_work_under_tokio,
    futures_and_streams_work_under_embassy,
    a_deadline_reports_silence_whatever_its_cause,
    a_task_can_watch_the_whole_bus,
);
