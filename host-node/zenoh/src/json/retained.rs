//! Answers queries with retained samples, as Zenoh does not tell of a key's second subscriber.

use super::encoder::Encoder;
use crate::Gateway;
use crate::diagnostics::Explain;
use anyhow::Result;
use orbus_host::Retention;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use zenoh::Wait;
use zenoh::bytes::Encoding;
use zenoh::key_expr::KeyExpr;
use zenoh::query::Query;

/// How long a link may take to bring a sample from an MCU.
const PATIENCE: Duration = Duration::from_millis(500);
/// How many queries are answered at a time.
const MAX_QUERIES: usize = 16;

async fn answer(gateway: &Gateway, query: &Query) -> Result<()> {
    let Gateway { bus, identity, rules, .. } = gateway;
    let mut asked = Vec::new();
    bus.for_each_instance(|found| {
        if found.settings.retention != Retention::None
            && rules.is_public(found.topic)
            && let Ok(key) = KeyExpr::try_from(identity.json(found.topic, found.instance))
            && key.intersects(query.key_expr())
        {
            asked.push((key, found.topic.to_owned(), found.instance));
        }
    })?;
    let subscribe = |(key, topic, instance): (_, String, _)| Ok((key, bus.subscribe_raw(&topic, instance)?));
    let (deadline, mut sample) = (Instant::now() + PATIENCE, Vec::new());
    for (key, mut subscriber) in asked.into_iter().map(subscribe).collect::<Result<Vec<_>>>()? {
        if timeout_at(deadline, subscriber.recv_async(&mut sample)).await.ok().transpose()?.is_some() {
            let payload = Encoder::default().encode(&subscriber, &sample)?.to_vec();
            let query = query.clone();
            // A reply waits for a slow client, which must not hold up the feeds.
            let reply = move || query.reply(key, payload).encoding(Encoding::APPLICATION_JSON).wait();
            tokio::task::spawn_blocking(reply).await?.explain()?;
        }
    }
    Ok(())
}

pub async fn answer_queries(gateway: &Arc<Gateway>) -> Result<Infallible> {
    let (shared, runtime) = (gateway.clone(), tokio::runtime::Handle::current());
    let places = Arc::new(Semaphore::new(MAX_QUERIES));
    // This runs on Zenoh's threads, so it must not wait, not even to send a refusal.
    let take = move |query: Query| {
        let gateway = shared.clone();
        let (Ok(place), false) = (places.clone().try_acquire_owned(), gateway.has_namesake.load(Relaxed)) else {
            return;
        };
        runtime.spawn(async move {
            if let Err(error) = answer(&gateway, &query).await {
                gateway.log.line(format!("a query is not answered: {error}"));
            }
            let _ = tokio::task::spawn_blocking(move || drop((query, place))).await;
        });
    };
    let _queryable =
        gateway.session.declare_queryable(gateway.identity.json("*", "*")).callback(take).await.explain()?;
    std::future::pending().await
}
