//! Requests reach the owner, run at most once, and end in a reply or a timeout.

use crate::rig::{Count, FarPublisher, QUEUED, Rig, Task, drain, ms, values};
use orbus_core::platform::Platform;
use orbus_core::{Capacity, DeviceInfo, Error, Handle, MAX_PAYLOAD, Payload, Refusal, Request, RequestKind};
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

const LONG: Duration = ms(20_000);
const SELF_TEST: Request = Request::new(RequestKind::SelfTest);

/// A request that has been polled once, and after that only when woken.
struct Asking<'a> {
    future: Pin<Box<dyn Future<Output = Result<Payload, Error>> + 'a>>,
    task: Task,
    outcome: Poll<Result<Payload, Error>>,
}

impl<'a> Asking<'a> {
    fn new(handle: &'a mut Handle<impl Platform>, request: &'a Request, timeout: Duration) -> Self {
        let (mut future, task) = (Box::pin(handle.request_async(request, timeout)), Task::new());
        let outcome = future.as_mut().poll(&mut task.context());
        Self { future, task, outcome }
    }

    fn is_done(&mut self) -> bool {
        if self.outcome.is_pending() && self.task.is_woken() {
            self.outcome = self.future.as_mut().poll(&mut self.task.context());
        }
        self.outcome.is_ready()
    }

    #[track_caller]
    fn taken_by<P: Platform>(&mut self, rig: &Rig<P>, owner: &FarPublisher<P>) -> Request {
        rig.until_some(|| {
            assert!(!self.is_done(), "{:?}", self.outcome);
            owner.poll_request()
        })
    }

    #[track_caller]
    fn outcome(mut self, rig: &Rig<impl Platform>) -> Result<Vec<u8>, Error> {
        rig.until(|| self.is_done());
        let Poll::Ready(outcome) = self.outcome else { unreachable!() };
        outcome.map(|payload| payload.to_vec())
    }
}

fn owner<P: Platform>(rig: &Rig<P>) -> FarPublisher<'_, P> {
    let owner = rig.advertise_next(QUEUED);
    owner.accept_requests();
    owner
}

fn observer<P: Platform>(rig: &Rig<P>) -> Handle<P> {
    rig.bus.observe("count", 0).unwrap()
}

fn every_kind_and_size_gets_there_and_back(rig: &Rig<impl Platform>) {
    use RequestKind::*;
    let (owner, mut caller) = (owner(rig), observer(rig));
    let kinds = [Info, Flush, SelfTest, Calibrate, SetCalibration, Driver(0), Driver(u16::MAX)];
    for (kind, len) in kinds.into_iter().zip([0, 1, 7, MAX_PAYLOAD, 255, 9, MAX_PAYLOAD]) {
        let bytes: Vec<u8> = (0..MAX_PAYLOAD).map(|index| (index * 3 + len) as u8).collect();
        let request = Request::with_payload(kind, &bytes[..len]).unwrap();
        let mut asking = Asking::new(&mut caller, &request, LONG);
        assert_eq!(asking.taken_by(rig, &owner), request);
        assert_eq!(owner.poll_request(), None);
        owner.reply(Ok(&bytes[len..])).unwrap();
        assert_eq!(asking.outcome(rig).unwrap(), bytes[len..]);
    }
    assert_eq!(owner.demand().subscribers, 0);
}

fn device_info_and_refusals_come_back(rig: &Rig<impl Platform>) {
    let (owner, mut caller) = (owner(rig), observer(rig));
    let info = DeviceInfo { name: "imu".try_into().unwrap(), max_range: 156.9, min_delay: -1, ..Default::default() };
    let payload = info.to_payload();
    for reply in [Err(Refusal::Unsupported), Err(Refusal::Invalid), Err(Refusal::Failed), Ok(&payload[..])] {
        let request = Request::new(RequestKind::Info);
        let mut asking = Asking::new(&mut caller, &request, LONG);
        asking.taken_by(rig, &owner);
        owner.reply(reply).unwrap();
        let outcome = asking.outcome(rig).map(|payload| DeviceInfo::from_payload(&payload));
        assert_eq!(outcome, reply.map(|_| Some(info.clone())).map_err(Error::Refused));
    }
}

fn too_much_is_an_error(rig: &Rig<impl Platform>) {
    let too_much = [0; MAX_PAYLOAD + 1];
    assert_eq!(Request::with_payload(RequestKind::Calibrate, &too_much), Err(Capacity::Payload));
    let (owner, mut caller, request) = (owner(rig), observer(rig), SELF_TEST);
    Asking::new(&mut caller, &request, LONG).taken_by(rig, &owner);
    assert!(owner.reply(Ok(&too_much)).unwrap_err().contains("MAX_PAYLOAD"));
}

fn a_request_wakes_its_owner(rig: &Rig<impl Platform>) {
    let (owner, mut caller, request) = (owner(rig), observer(rig), SELF_TEST);
    assert_eq!(owner.poll_request(), None);
    let mut asking = Asking::new(&mut caller, &request, LONG);
    rig.until(|| !asking.is_done() && owner.is_woken());
}

fn a_request_waits_for_an_owner_that_starts_later(rig: &Rig<impl Platform>) {
    let (mut caller, request) = (observer(rig), SELF_TEST);
    let mut asking = Asking::new(&mut caller, &request, LONG);
    let owner = owner(rig);
    asking.taken_by(rig, &owner);
    owner.reply(Ok(b"fine")).unwrap();
    assert_eq!(asking.outcome(rig).unwrap(), b"fine");
}

fn without_an_owner_it_times_out_and_never_runs(rig: &Rig<impl Platform>) {
    let (mut caller, start) = (observer(rig), rig.bus.now());
    assert_eq!(Asking::new(&mut caller, &SELF_TEST, ms(20)).outcome(rig), Err(Error::Timeout));
    assert!(rig.bus.now() - start >= 20_000);
    assert_eq!(owner(rig).poll_request(), None);
}

fn one_that_timed_out_untaken_never_runs(rig: &Rig<impl Platform>) {
    let (owner, mut caller) = (owner(rig), observer(rig));
    rig.settle();
    assert_eq!(Asking::new(&mut caller, &SELF_TEST, ms(20) + rig.transit).outcome(rig), Err(Error::Timeout));
    assert_eq!(owner.poll_request(), None);
}

fn a_late_reply_is_not_taken_for_the_next_one(rig: &Rig<impl Platform>) {
    let (owner, mut caller) = (owner(rig), observer(rig));
    let (first, second) = (SELF_TEST, Request::new(RequestKind::Calibrate));
    let mut asking = Asking::new(&mut caller, &first, ms(400));
    asking.taken_by(rig, &owner);
    assert_eq!(asking.outcome(rig), Err(Error::Timeout));

    let mut asking = Asking::new(&mut caller, &second, LONG);
    owner.reply(Ok(b"late")).unwrap();
    assert_eq!(asking.taken_by(rig, &owner), second);
    owner.reply(Ok(b"right")).unwrap();
    assert_eq!(asking.outcome(rig).unwrap(), b"right");
}

fn callers_take_turns(rig: &Rig<impl Platform>) {
    let owner = owner(rig);
    let mut callers = [(); 3].map(|()| observer(rig));
    let requests = [1, 2, 3].map(|number| Request::with_payload(RequestKind::Driver(1), &[number]).unwrap());
    let mut askings: Vec<_> =
        callers.iter_mut().zip(&requests).map(|(caller, request)| Asking::new(caller, request, LONG)).collect();
    let mut ran = 0;
    rig.until(|| {
        if let Some(request) = owner.poll_request() {
            ran += 1;
            owner.reply(Ok(&request.payload)).unwrap();
        }
        askings.iter_mut().map(Asking::is_done).filter(|is_done| *is_done).count() == 3
    });
    assert_eq!(askings.into_iter().flat_map(|asking| asking.outcome(rig).unwrap()).collect::<Vec<_>>(), [1, 2, 3]);
    assert_eq!((ran, owner.poll_request()), (3, None));
}

fn a_caller_that_leaves_does_not_block_the_next(rig: &Rig<impl Platform>) {
    let (owner, request) = (owner(rig), SELF_TEST);
    Asking::new(&mut observer(rig), &request, LONG).taken_by(rig, &owner);
    owner.reply(Ok(b"first")).unwrap();
    let mut caller = observer(rig);
    let mut asking = Asking::new(&mut caller, &request, LONG);
    asking.taken_by(rig, &owner);
    owner.reply(Ok(b"second")).unwrap();
    assert_eq!(asking.outcome(rig).unwrap(), b"second");
}

fn a_plain_publisher_refuses_all_but_a_flush(rig: &Rig<impl Platform>) {
    let (_publisher, mut caller) = (rig.advertise(QUEUED), observer(rig));
    assert_eq!(Asking::new(&mut caller, &SELF_TEST, LONG).outcome(rig), Err(Error::Refused(Refusal::Unsupported)));
    assert_eq!(Asking::new(&mut caller, &Request::new(RequestKind::Flush), LONG).outcome(rig), Ok(vec![]));
}

fn a_flush_ends_after_its_samples(rig: &Rig<impl Platform>) {
    let (owner, mut subscriber, request) = (owner(rig), rig.subscribe(QUEUED), Request::new(RequestKind::Flush));
    subscriber.set_batch_latency(LONG).unwrap();
    let mut asking = Asking::new(&mut subscriber, &request, LONG);
    asking.taken_by(rig, &owner);
    owner.send(&(0..10).map(|value| Count { timestamp: rig.far_now(), value }).collect::<Vec<_>>());
    owner.reply(Ok(&[])).unwrap();
    asking.outcome(rig).unwrap();
    assert_eq!(drain(&mut subscriber), values(0..10));
}

on_every_rig!(
    every_kind_and_size_gets_there_and_back,
    device_info_and_refusals_come_back,
    too_much_is_an_error,
    a_request_wakes_its_owner,
    a_request_waits_for_an_owner_that_starts_later,
    without_an_owner_it_times_out_and_never_runs,
    one_that_timed_out_untaken_never_runs,
    a_late_reply_is_not_taken_for_the_next_one,
    callers_take_turns,
    a_caller_that_leaves_does_not_block_the_next,
    a_plain_publisher_refuses_all_but_a_flush,
    a_flush_ends_after_its_samples,
);

#[test]
fn a_waiting_request_outlasts_the_moment_before_its_owner_accepts_requests() {
    let rig = crate::rig::static_bus();
    let (mut handle, request) = (observer(&rig), SELF_TEST);
    let mut asking = Asking::new(&mut handle, &request, LONG);
    let mut owner = rig.bus.advertise_owned(QUEUED).unwrap();
    assert!(!asking.is_done());
    owner.accept_requests().unwrap();
    assert!(!asking.is_done());
    assert_eq!(owner.try_next_request().unwrap().unwrap().1, SELF_TEST);
}
