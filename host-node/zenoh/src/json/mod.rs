//! Serves exported topics to plain Zenoh clients, as JSON.

mod encoder;
mod feed;
mod retained;

use crate::Gateway;
use anyhow::Result;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::future::poll_fn;
use std::sync::Arc;
use tokio::task::JoinSet;

/// Gives each instance a feed once it has had a publisher.
async fn follow_bus(gateway: &Arc<Gateway>) -> Result<Infallible> {
    let Gateway { bus, rules, .. } = &**gateway;
    let (mut watcher, mut known, mut feeds) = (bus.observe("_zenoh", 0)?, BTreeSet::new(), JoinSet::new());
    let mut last_look = None;
    loop {
        let (now, seen) = (bus.now(), bus.changes());
        bus.for_each_instance(|found| {
            let is_served = found.origin.is_some() && rules.is_public(found.topic);
            if is_served && known.insert((found.topic.to_owned(), found.instance)) {
                feeds.spawn(feed::run(gateway.clone(), found.topic.into(), found.instance, last_look));
            }
        })?;
        last_look = Some(now);
        tokio::select! {
            () = poll_fn(|context| watcher.poll_bus_change(seen, None, context)) => tokio::task::yield_now().await,
            Some(failure) = feeds.join_next() => return failure?,
        }
    }
}

pub async fn serve(gateway: &Arc<Gateway>) -> Result<Infallible> {
    tokio::select! {
        failure = follow_bus(gateway) => failure,
        failure = retained::answer_queries(gateway) => failure,
    }
}
