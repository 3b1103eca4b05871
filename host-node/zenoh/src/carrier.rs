//! Moves a link's frames over Zenoh. A payload is frames, each after its length as 16 bits, little-endian.

use crate::border::Border;
use crate::diagnostics::Explain;
use crate::keys::Identity;
use anyhow::Result;
use orbus_host::link::{Carrier, MAX_FLUSH};
use std::task::{Context, Poll, ready};
use tokio::sync::mpsc;
use zenoh::pubsub::{Publisher, Subscriber};
use zenoh::qos::{CongestionControl, Priority};
use zenoh::sample::Sample;
use zenoh::{Session, Wait};

/// How many payloads may wait for the link, which has at most 62 frames with samples on their way.
const BACKLOG: usize = 128;
/// No gateway sends more at once, even with the lengths.
const MAX_PAYLOAD: usize = 2 * MAX_FLUSH;

pub struct ZenohCarrier {
    publisher: Publisher<'static>,
    outgoing: Vec<u8>,
    _subscriber: Subscriber<()>,
    payloads: mpsc::Receiver<Vec<u8>>,
    /// The payload that is being read, and how far.
    incoming: (Vec<u8>, usize),
    border: Border,
}

impl ZenohCarrier {
    pub async fn open(session: &Session, here: &Identity, peer: &Identity) -> Result<Self> {
        let (arrivals, payloads) = mpsc::channel(BACKLOG);
        // Zenoh's threads serve all peers, so they never wait here. The link repairs what is dropped.
        let take = move |sample: Sample| {
            if let (..=MAX_PAYLOAD, Ok(place)) = (sample.payload().len(), arrivals.try_reserve()) {
                place.send(sample.payload().to_bytes().into_owned());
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
            border: Border::new(&here.name, &peer.name),
        })
    }
}

fn first_frame(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.get(..u16::from_le_bytes(*length).into())
}

impl Carrier for ZenohCarrier {
    fn poll_receive(&mut self, context: &mut Context) -> Poll<Option<Vec<u8>>> {
        loop {
            let (payload, read) = &mut self.incoming;
            if let Some(frame) = first_frame(&payload[*read..]) {
                *read += size_of::<u16>() + frame.len();
                return Poll::Ready(Some(self.border.admit(frame)));
            }
            let Some(next) = ready!(self.payloads.poll_recv(context)) else { return Poll::Ready(None) };
            self.incoming = (next, 0);
        }
    }

    fn send(&mut self, frame: &[u8]) {
        self.outgoing.extend((frame.len() as u16).to_le_bytes());
        self.outgoing.extend(frame);
    }

    fn flush(&mut self) {
        if !self.outgoing.is_empty() {
            // It fails only once the session is closed.
            let _ = self.publisher.put(&self.outgoing[..]).wait();
            self.outgoing.clear();
        }
    }
}
