//! Runs the link to one peer, on a thread of its own so that none can stall another.

use crate::Gateway;
use crate::carrier::ZenohCarrier;
use crate::diagnostics::Explain;
use crate::keys::Identity;
use anyhow::Result;
use orbus_host::link::CarriedLink;
use std::fmt::Display;
use std::sync::Arc;
use std::thread::JoinHandle;
use tokio::sync::oneshot;
use zenoh::liveliness::LivelinessToken;

const SILENCE: &str =
    "the gateway does not answer: it or the network has stopped, or it has no --export or --accept for this node";

/// Dropping it ends the link, and waits until the peer's topics have left the bus.
pub struct Running {
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
    _call: Option<LivelinessToken>,
}

fn run(
    link: CarriedLink,
    carrier: ZenohCarrier,
    stopped: oneshot::Receiver<()>,
    say: impl Fn(&dyn Display),
) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        tokio::select! {
            outcome = link.run(Box::new(carrier), |event| say(&event)) => Ok(outcome?),
            _ = stopped => Ok(()),
        }
    })
}

impl Running {
    pub async fn start(gateway: &Arc<Gateway>, peer: &Identity) -> Result<Self> {
        let Gateway { bus, session, identity, rules, log, .. } = &**gateway;
        let (name, log) = (format!("zenoh:{}", peer.name), log.clone());
        let (shared, peer_name) = (gateway.clone(), peer.name.clone());
        let allows = move |direction, topic: &str| shared.rules.allows(direction, &peer_name, topic);
        let link = CarriedLink::new(bus, &name, &peer.name, SILENCE, allows)?;
        let carrier = ZenohCarrier::open(session, identity, peer).await?;
        let call = match rules.seeks(&peer.name) {
            true => Some(session.liveliness().declare_token(identity.toward(peer)).await.explain()?),
            false => None,
        };

        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name(peer.name.clone()).spawn(move || {
            let say = |news: &dyn Display| log.line(format!("{name}: {news}"));
            match run(link, carrier, stopped, say) {
                Ok(()) => say(&"closed"),
                Err(error) => say(&error),
            }
        })?;
        Ok(Self { stop: Some(stop), thread: Some(thread), _call: call })
    }

    pub fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
