//! Serves exported topics to plain Zenoh clients, as JSON.

mod encoder;
mod feed;
mod retained;

use crate::Gateway;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::future::poll_fn;
use std::sync::Arc;
use tokio::task::{AbortHandle, JoinError, JoinSet};

/// Keeps a feed for each instance on the bus that has had a publisher.
async fn follow_bus(gateway: &Arc<Gateway>) -> Result<Infallible> {
    let Gateway { bus, rules, .. } = &**gateway;
    let (mut watcher, mut tasks) = (bus.observe("_zenoh", 0)?, JoinSet::new());
    let (mut feeds, mut last_look) = (BTreeMap::<_, AbortHandle>::new(), None);
    loop {
        let (now, seen, mut served) = (bus.now(), bus.changes(), BTreeSet::new());
        bus.for_each_instance(|found| {
            if rules.is_public(found.topic) {
                let key = (found.topic.to_owned(), found.instance);
                served.extend((found.origin.is_some() || feeds.contains_key(&key)).then_some(key));
            }
        })?;
        feeds.iter().filter(|(key, _)| !served.contains(key)).for_each(|(_, feed)| feed.abort());
        feeds.retain(|key, _| served.contains(key));
        for key in served {
            let start = |(topic, instance): &(String, u8)| {
                tasks.spawn(feed::run(gateway.clone(), topic.clone(), *instance, last_look))
            };
            feeds.entry(key).or_insert_with_key(start);
        }
        last_look = Some(now);
        tokio::select! {
            () = poll_fn(|context| watcher.poll_bus_change(seen, None, context)) => tokio::task::yield_now().await,
            Some(end) = tasks.join_next() => if !end.as_ref().is_err_and(JoinError::is_cancelled) {
                return end?;
            },
        }
    }
}

pub async fn serve(gateway: &Arc<Gateway>) -> Result<Infallible> {
    tokio::select! {
        failure = follow_bus(gateway) => failure,
        failure = retained::answer_queries(gateway) => failure,
    }
}
