//! Requests to an instance's owner. Each runs at most once, and ends in a reply or a timeout.

use crate::block::Seat;
use crate::handle::Handle;
use crate::platform::{Block, Blocking, Extra, Platform};
use crate::state::Census;
use crate::wake::{Sleep, Step, block_on_step, poll_step};
use crate::{Capacity, Error, Field, Publication};
use core::future::poll_fn;
use core::task::{Context, Poll};
use core::time::Duration;

/// The most bytes in a request, and in a reply.
pub const MAX_PAYLOAD: usize = 256;
/// How many microseconds a new publisher has to call `accept_requests` before a waiting request is refused.
const TIME_TO_ACCEPT: u64 = 100_000;
/// The bytes of a request or a reply.
pub type Payload = heapless::Vec<u8, MAX_PAYLOAD>;

/// What is asked of an owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// Reply with a [`DeviceInfo`].
    Info,
    /// Publish what is waiting in a FIFO. When the reply comes, those samples can be received.
    Flush,
    /// Test the device.
    SelfTest,
    /// Measure a calibration, and reply with it.
    Calibrate,
    /// Apply the calibration in the payload.
    SetCalibration,
    /// Whatever the driver defines under this number, such as setting a range.
    Driver(u16),
}

impl RequestKind {
    const STANDARD: [Self; 5] = [Self::Info, Self::Flush, Self::SelfTest, Self::Calibrate, Self::SetCalibration];
    const FIRST_DRIVER: u32 = 64;

    /// Its number in shared memory and on the wire.
    #[doc(hidden)]
    pub fn code(self) -> u32 {
        match self {
            Self::Driver(number) => Self::FIRST_DRIVER + u32::from(number),
            standard => Self::STANDARD.iter().position(|kind| *kind == standard).unwrap_or(0) as u32,
        }
    }

    /// The kind with this number.
    #[doc(hidden)]
    pub fn from_code(code: u32) -> Self {
        Self::STANDARD.get(code as usize).copied().unwrap_or(Self::Driver(code.wrapping_sub(Self::FIRST_DRIVER) as u16))
    }
}

/// A request and its argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// What is asked.
    pub kind: RequestKind,
    /// Its argument.
    pub payload: Payload,
}

impl Request {
    /// A request without an argument.
    pub const fn new(kind: RequestKind) -> Self {
        Self { kind, payload: Payload::new() }
    }

    /// A request with an argument of up to [`MAX_PAYLOAD`] bytes.
    pub fn with_payload(kind: RequestKind, payload: &[u8]) -> Result<Self, Capacity> {
        Ok(Self { kind, payload: Payload::from_slice(payload).map_err(|_| Capacity::Payload)? })
    }
}

/// Why an owner did not do what was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Refusal {
    #[error("the publisher does not support it")]
    Unsupported = 1,
    #[error("its argument is not valid")]
    Invalid = 2,
    #[error("the device tried and failed")]
    Failed = 3,
    #[error("a link's --allow or --deny keeps requests for this topic from crossing")]
    Denied = 4,
}

impl Refusal {
    /// The refusal with this number, or `None` for 0.
    #[doc(hidden)]
    pub fn from_code(code: u32) -> Option<Self> {
        let known = [Self::Unsupported, Self::Invalid, Self::Failed, Self::Denied];
        (code != 0).then(|| known.into_iter().find(|refusal| *refusal as u32 == code).unwrap_or(Self::Failed))
    }
}

/// Names the request that a reply is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// Tells it from the instance's other requests.
    pub number: u32,
    /// When its caller gives up, in the local clock.
    pub deadline: u64,
}

/// A sensor's description, with the fields of uORB's `sensor_device_info`.
#[derive(Clone, Debug, Default, PartialEq, Field)]
pub struct DeviceInfo {
    /// The part's name.
    pub name: heapless::String<32>,
    /// Its maker.
    pub vendor: heapless::String<32>,
    /// The version of the part or its driver.
    pub version: u32,
    /// Its current when on, in mA.
    pub power: f32,
    /// The largest value, in the topic's unit.
    pub max_range: f32,
    /// The smallest step, in the topic's unit.
    pub resolution: f32,
    /// The shortest interval in microseconds; 0 if it reports changes, -1 if it fires once.
    pub min_delay: i32,
    /// The longest interval in microseconds.
    pub max_delay: i32,
    /// The samples that its FIFO is sure to hold.
    pub fifo_reserved_event_count: u32,
    /// The most samples that its FIFO holds.
    pub fifo_max_event_count: u32,
}

impl DeviceInfo {
    /// The reply to [`RequestKind::Info`].
    pub fn to_payload(&self) -> Payload {
        let mut payload = Payload::from([0; Self::SIZE]);
        self.encode(&mut payload);
        payload
    }

    /// Reads that reply.
    pub fn from_payload(payload: &[u8]) -> Option<Self> {
        (payload.len() == Self::SIZE && Self::is_valid(payload)).then(|| Self::decode(payload))
    }
}

/// One request on its way, as its caller sees it.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// When to give up, in the local clock.
    pub deadline: u64,
    state: CallState,
}

#[derive(Clone, Copy, Debug)]
enum CallState {
    Waiting { retry_at: u64 },
    Posted(Ticket),
    Unanswered(RequestKind),
}

impl Call {
    /// A request that is not posted yet.
    pub fn new(deadline: u64) -> Self {
        Self { deadline, state: CallState::Waiting { retry_at: deadline } }
    }

    /// Posts the request unless it is posted. False while there is no publisher, or the owner is busy.
    pub fn post<P: Platform>(&mut self, handle: &Handle<P>, request: &Request) -> Result<bool, Error> {
        if let CallState::Waiting { retry_at } = &mut self.state {
            let census = Census::among(&handle.block, &|via| via.link == 0 || via.link != handle.via.link);
            if census.answers {
                match handle.post(request, self.deadline)? {
                    Ok(ticket) => self.state = CallState::Posted(ticket),
                    Err(busy_until) => *retry_at = busy_until.min(self.deadline),
                }
            } else if census.publishers > 0 {
                let decided_at = handle.block.header().started().0.saturating_add(TIME_TO_ACCEPT);
                if request.kind == RequestKind::Flush || handle.platform.now() >= decided_at {
                    self.state = CallState::Unanswered(request.kind);
                } else {
                    *retry_at = decided_at.min(self.deadline);
                }
            }
        }
        Ok(!matches!(self.state, CallState::Waiting { .. }))
    }

    /// The reply, if it has come.
    pub fn reply<P: Platform>(&self, handle: &Handle<P>) -> Option<Result<Payload, Refusal>> {
        match self.state {
            CallState::Waiting { .. } => None,
            CallState::Posted(ticket) => handle.reply_to(ticket),
            // A publisher with no FIFO has nothing to flush.
            CallState::Unanswered(RequestKind::Flush) => Some(Ok(Payload::new())),
            CallState::Unanswered(_) => Some(Err(Refusal::Unsupported)),
        }
    }

    /// Makes room for the next request.
    pub fn finish<P: Platform>(self, handle: &Handle<P>) {
        if let CallState::Posted(ticket) = self.state {
            handle.withdraw(ticket);
        }
    }

    fn look<P: Platform>(&mut self, handle: &mut Handle<P>, request: &Request) -> Step<Result<Payload, Error>> {
        let is_waiting = matches!(self.state, CallState::Waiting { .. });
        let outcome =
            match if is_waiting { handle.follow().and_then(|()| self.post(handle, request)) } else { Ok(true) } {
                Err(error) => Err(error),
                Ok(_) => match (self.reply(handle), self.state) {
                    (Some(reply), _) => reply.map_err(Error::Refused),
                    _ if handle.platform.now() >= self.deadline => Err(Error::Timeout),
                    (_, CallState::Waiting { retry_at }) if retry_at > handle.platform.now() => {
                        return Err(Sleep { data: None, until: Some(retry_at) });
                    }
                    _ => return Err(Sleep { data: None, until: Some(self.deadline) }),
                },
            };
        self.finish(handle);
        Ok(outcome)
    }
}

impl<P: Platform> Handle<P> {
    /// Asks the instance's owner, on any node, and waits for its reply or [`Error::Timeout`].
    ///
    /// An instance handles one request at a time. A request that timed out may have run.
    pub async fn request_async(&mut self, request: &Request, timeout: Duration) -> Result<Payload, Error> {
        let mut call = Call::new(self.after(timeout));
        poll_fn(|context| poll_step(self, context.waker(), |handle| call.look(handle, request))).await
    }
}

impl<P: Blocking> Handle<P> {
    /// The blocking form of [`Handle::request_async`].
    pub fn request(&mut self, request: &Request, timeout: Duration) -> Result<Payload, Error> {
        let mut call = Call::new(self.after(timeout));
        block_on_step(self, None, |handle| call.look(handle, request)).unwrap_or(Err(Error::Timeout))
    }

    /// Asks the owner for its description.
    pub fn device_info(&mut self, timeout: Duration) -> Result<DeviceInfo, Error> {
        let reply = self.request(&Request::new(RequestKind::Info), timeout)?;
        DeviceInfo::from_payload(&reply).ok_or(Error::Refused(Refusal::Failed))
    }

    /// Returns once the samples that were waiting in the owner's FIFO or in links can be received.
    pub fn flush(&mut self, timeout: Duration) -> Result<(), Error> {
        self.request(&Request::new(RequestKind::Flush), timeout).map(drop)
    }
}

impl<P: Platform> Publication<P> {
    /// Promises to answer requests. Until then the bus refuses them, and completes a flush at once.
    pub fn accept_requests(&mut self) -> Result<(), Error> {
        self.platform.reserve(&self.block, Extra::Mailbox)?;
        self.seat().set_flag(Seat::ANSWERS, true);
        self.announce()
    }

    /// Takes the request that is waiting, if any. Answer it with [`Publication::reply`].
    pub fn try_next_request(&mut self) -> Result<Option<(Ticket, Request)>, Error> {
        self.handle.follow()?;
        Ok(self.take_request()?.and_then(|ticket| Some((ticket, self.running(ticket)?))))
    }

    fn look_for_request(&mut self) -> Step<Result<(Ticket, Request), Error>> {
        self.try_next_request().transpose().ok_or(Sleep::default())
    }

    /// [`Publication::next_request_async`] for code that polls by hand.
    pub fn poll_next_request(&mut self, context: &mut Context) -> Poll<Result<(Ticket, Request), Error>> {
        poll_step(self, context.waker(), Self::look_for_request)
    }

    /// Waits for a request. It is safe to cancel.
    pub async fn next_request_async(&mut self) -> Result<(Ticket, Request), Error> {
        poll_fn(|context| self.poll_next_request(context)).await
    }

    /// Ready when [`Handle::try_state_change`] or [`Publication::try_next_request`] would give something.
    pub fn poll_ready(&mut self, context: &mut Context) -> Poll<()> {
        poll_step(self, context.waker(), |this| {
            (this.has_news() || this.has_request()).then_some(()).ok_or(Sleep::default())
        })
    }

    /// Answers a request. If its caller has given up, nothing happens.
    pub fn reply(&mut self, ticket: Ticket, reply: Result<&[u8], Refusal>) -> Result<(), Error> {
        self.answer(ticket, reply)
    }
}

impl<P: Blocking> Publication<P> {
    /// Blocks until a request comes, or fails with [`Error::Timeout`].
    pub fn next_request(&mut self, timeout: Duration) -> Result<(Ticket, Request), Error> {
        let limit = self.after(timeout);
        block_on_step(self, Some(limit), Self::look_for_request).unwrap_or(Err(Error::Timeout))
    }
}
