//! Subscribes to one instance for as long as any Zenoh subscriber matches its key.

use super::encoder::Encoder;
use crate::Gateway;
use crate::diagnostics::Explain;
use anyhow::Result;
use orbus_host::MAX_QUEUE;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use tokio::sync::watch;
use zenoh::Wait;
use zenoh::bytes::Encoding;
use zenoh::matching::MatchingStatus;
use zenoh::pubsub::Publisher;
use zenoh::qos::CongestionControl;

/// A subscriber that shows this soon after a new topic counts as having waited for it.
const MATCHING_TIME: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(1);

async fn stream(
    gateway: &Gateway,
    topic: &str,
    instance: u8,
    since: Option<u64>,
    to: &Publisher<'_>,
) -> Result<Infallible> {
    let mut subscriber = gateway.bus.subscribe_raw(topic, instance)?;
    subscriber.set_backlog(MAX_QUEUE)?;
    since.into_iter().for_each(|since| subscriber.catch_up(since));
    let (mut sample, mut encoder) = (Vec::new(), Encoder::default());
    loop {
        subscriber.recv_async(&mut sample).await?;
        let payload = encoder.encode(&subscriber, &sample)?;
        if !gateway.has_namesake.load(Relaxed) {
            to.put(payload).wait().explain()?;
        }
        tokio::task::consume_budget().await;
    }
}

/// `absent_at` is when the instance was last seen to have had no publisher, if ever.
pub async fn run(gateway: Arc<Gateway>, topic: String, instance: u8, mut absent_at: Option<u64>) -> Result<Infallible> {
    let (key, started) = (gateway.identity.json(&topic, instance), Instant::now());
    let publisher = gateway.session.declare_publisher(&key).encoding(Encoding::APPLICATION_JSON);
    let publisher = publisher.congestion_control(CongestionControl::Drop).await.explain()?;
    let (matches, mut is_wanted) = watch::channel(false);
    let note = move |status: MatchingStatus| _ = matches.send(status.matching());
    let _listener = publisher.matching_listener().callback(note).await.explain()?;
    loop {
        is_wanted.wait_for(|is_wanted| *is_wanted).await?;
        let since = absent_at.take().filter(|_| started.elapsed() < MATCHING_TIME);
        let error = tokio::select! {
            Err(error) = stream(&gateway, &topic, instance, since, &publisher) => error,
            // A subscriber that has replaced the last one needs the retained sample too.
            _ = is_wanted.changed() => continue,
        };
        gateway.log.line(format!("{key}: {error}"));
        tokio::time::sleep(RETRY).await;
    }
}
