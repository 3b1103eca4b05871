//! The thread that answers requests for an advertiser with device info, as a uORB program has no call for that.

use crate::descriptors;
use crate::endpoint::Endpoint;
use crate::failure::Result;
use orbus_host::{DeviceInfo, Refusal, RequestKind, with_signals_blocked};
use std::os::fd::RawFd;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn answer_all(endpoint: &mut Endpoint, info: &[u8], listener: &Waker) -> Result {
    let (waker, publisher) = (endpoint.waker_for(listener), endpoint.publisher()?);
    while let Poll::Ready(Ok((ticket, request))) = publisher.poll_next_request(&mut Context::from_waker(&waker)) {
        let reply = match request.kind {
            RequestKind::Info => Ok(info),
            RequestKind::Flush => Ok(&[][..]),
            _ => Err(Refusal::Unsupported),
        };
        // A caller that cannot be answered times out.
        let _ = publisher.reply(ticket, reply);
    }
    Ok(())
}

/// It ends when the handle is closed.
pub fn start(fd: RawFd, info: &DeviceInfo) -> Result {
    let (identity, info) = (descriptors::with(fd, |endpoint| Ok(endpoint.listeners.clone()))?, info.to_payload());
    let serve = move || {
        let listener = Waker::from(Arc::new(Unpark(thread::current())));
        while descriptors::with_same(fd, &identity, |endpoint| answer_all(endpoint, &info, &listener)).is_ok() {
            thread::park();
        }
    };
    descriptors::adopt(fd, with_signals_blocked(|| thread::Builder::new().name("orbus-info".into()).spawn(serve))?)
}
