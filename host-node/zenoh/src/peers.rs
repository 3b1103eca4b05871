//! Follows the gateways that come and go, and keeps a link to each that either side has a use for.

use crate::Gateway;
use crate::diagnostics::Explain;
use crate::keys::{Identity, PRESENCES};
use crate::link::Running;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::sync::watch;
use zenoh::pubsub::Subscriber;
use zenoh::sample::{Sample, SampleKind};

/// How often a link that could not start is tried again.
const RETRY: Duration = Duration::from_secs(1);

/// The gateways that hold a token of one kind.
struct Holders {
    found: watch::Receiver<BTreeSet<Identity>>,
    _subscriber: Subscriber<()>,
}

impl Holders {
    async fn of(gateway: &Gateway, tokens: String) -> Result<Self> {
        let (holders, found) = watch::channel(BTreeSet::new());
        let note = move |token: Sample| {
            let Some(holder) = Identity::of_token(token.key_expr()) else { return };
            holders.send_if_modified(|all| match token.kind() {
                SampleKind::Put => all.insert(holder),
                SampleKind::Delete => all.remove(&holder),
            });
        };
        let subscriber = gateway.session.liveliness().declare_subscriber(tokens).history(true).callback(note).await;
        Ok(Self { found, _subscriber: subscriber.explain()? })
    }

    fn now(&mut self) -> BTreeSet<Identity> {
        self.found.borrow_and_update().clone()
    }
}

/// The names that more than one gateway has.
fn ambiguous(gateways: &BTreeSet<Identity>) -> BTreeSet<&str> {
    let neighbours = gateways.iter().zip(gateways.iter().skip(1));
    neighbours.filter(|(one, next)| one.name == next.name).map(|(one, _)| one.name.as_str()).collect()
}

pub async fn follow(gateway: &Arc<Gateway>) -> Result<Infallible> {
    let Gateway { session, identity, rules, log, .. } = &**gateway;
    let mut present = Holders::of(gateway, PRESENCES.into()).await?;
    let mut calling = Holders::of(gateway, identity.calls()).await?;
    let _presence = session.liveliness().declare_token(identity.presence()).await.explain()?;
    let (mut links, mut told) = (BTreeMap::<Identity, Running>::new(), BTreeSet::new());
    loop {
        let (mut gateways, callers) = (present.now(), calling.now());
        gateways.insert(identity.clone());
        let ambiguous = ambiguous(&gateways);
        gateway.has_namesake.store(ambiguous.contains(identity.name.as_str()), Relaxed);
        let complain =
            |name| format!("two gateways are called `{name}`, so neither is used: set ORBUS_NODE for each bus");
        let mut problems: BTreeSet<_> = ambiguous.iter().map(complain).collect();

        let is_wanted = |peer: &Identity| {
            [peer, identity].iter().all(|end| !ambiguous.contains(end.name.as_str()))
                && (rules.seeks(&peer.name) || (callers.contains(peer) && rules.serves(&peer.name)))
        };
        let wanted: BTreeSet<_> = gateways.iter().filter(|peer| *peer != identity && is_wanted(peer)).collect();
        links.retain(|peer, link| wanted.contains(peer) && !link.has_ended());
        for peer in wanted {
            if !links.contains_key(peer) {
                match Running::start(gateway, peer).await {
                    Ok(link) => drop(links.insert(peer.clone(), link)),
                    Err(error) => drop(problems.insert(format!("no link to `{}`: {error:#}", peer.name))),
                }
            }
        }
        problems.difference(&told).for_each(|problem| log.line(problem.clone()));
        told = problems;

        tokio::select! {
            changed = present.found.changed() => changed?,
            changed = calling.found.changed() => changed?,
            () = tokio::time::sleep(RETRY) => {}
        }
    }
}
