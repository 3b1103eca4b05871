//! Moves a link's frames over Zenoh. A payload is frames, each after its length as 16 bits, little-endian.

use crate::border::Border;
use crate::diagnostics::Explain;
use crate::keys::Identity;
use anyhow::Result;
use orbus_host::link::{Carrier, MAX_FLUSH};
use orbus_protocol::body::HEADER_LEN;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use tokio::sync::mpsc;
use zenoh::pubsub::{Publisher, Subscriber};
use zenoh::qos::{CongestionControl, Priority};
use zenoh::sample::Sample;
use zenoh::{Session, Wait};

/// How many payloads may wait for the link, which has at most 62 frames with samples on their way.
const BACKLOG: usize = 128;
/// No gateway sends more bytes or frames at once.
const MAX_PAYLOAD: usize = 2 * MAX_FLUSH;
const MAX_FRAMES: usize = 128;

type Frames = VecDeque<Vec<u8>>;

pub struct ZenohCarrier {
    publisher: Publisher<'static>,
    outgoing: Vec<u8>,
    _subscriber: Subscriber<()>,
    payloads: mpsc::Receiver<Frames>,
    incoming: Frames,
}

impl ZenohCarrier {
    pub async fn open(session: &Session, here: &Identity, peer: &Identity) -> Result<Self> {
        let (arrivals, payloads) = mpsc::channel(BACKLOG);
        let border = Mutex::new(Border::new(&here.name, &peer.name));
        // Zenoh's threads serve all peers, so they never wait here. The link repairs what is dropped.
        let take = move |sample: Sample| {
            if let (..=MAX_PAYLOAD, Ok(place)) = (sample.payload().len(), arrivals.try_reserve()) {
                let (bytes, mut border) =
                    (sample.payload().to_bytes(), border.lock().unwrap_or_else(PoisonError::into_inner));
                place.send(frames(&bytes).take(MAX_FRAMES).map(|frame| border.admit(frame)).collect());
            }
        };
        let subscriber = session.declare_subscriber(peer.toward(here)).callback(take).await.explain()?;
        // Blocking would let a stalled peer hold up a router, and so every other peer.
        let publisher = session.declare_publisher(here.toward(peer)).congestion_control(CongestionControl::Drop);
        Ok(Self {
            publisher: publisher.priority(Priority::DataHigh).express(true).await.explain()?,
            outgoing: Vec::new(),
            _subscriber: subscriber,
            payloads,
            incoming: Default::default(),
        })
    }
}

/// It ends at one that is cut short, or too short to be a frame.
fn frames(mut payload: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = u16::from_le_bytes(payload.split_off(..2)?.try_into().ok()?);
        payload.split_off(..usize::from(length)).filter(|frame| frame.len() > HEADER_LEN)
    })
}

impl Carrier for ZenohCarrier {
    fn poll_receive(&mut self, context: &mut Context) -> Poll<Option<Vec<u8>>> {
        while self.incoming.is_empty() {
            let Some(frames) = ready!(self.payloads.poll_recv(context)) else { break };
            self.incoming = frames;
        }
        Poll::Ready(self.incoming.pop_front())
    }

    fn send(&mut self, frame: &[u8]) {
        self.outgoing.extend((frame.len() as u16).to_le_bytes());
        self.outgoing.extend(frame);
    }

    fn flush(&mut self) {
        if !self.outgoing.is_empty() {
            let next = Vec::with_capacity(self.outgoing.len());
            // It fails only once the session is closed.
            let _ = self.publisher.put(std::mem::replace(&mut self.outgoing, next)).wait();
        }
    }
}
