//! `orbus-zenoh`: shows chosen topics of a bus on other computers. `docs/zenoh.md` is its manual.

mod border;
mod carrier;
mod config;
mod diagnostics;
mod json;
mod keys;
mod link;
mod peers;
mod rules;

use anyhow::{Context, Result};
use clap::Parser;
use diagnostics::Explain;
use keys::Identity;
use orbus_host::Bus;
use orbus_host::link::{Log, on_signal};
use rules::Rules;
use std::convert::Infallible;
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use zenoh::{Session, Wait};

/// Shows chosen topics of a bus on other computers, through Zenoh.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
A PATTERN is [PEER/]TOPIC, with the wildcards * and ?. PEER is the node name of the other gateway's bus.

Examples:
  orbus-zenoh --listen tcp/0.0.0.0:7447 --import '*' --send motor
  orbus-zenoh --connect tcp/ground.local:7447 --export 'sensor_*' --accept ground/motor"
)]
struct Args {
    /// The bus: a name, or its folder if it has a slash [default: default]
    #[arg(long, env = "ORBUS_BUS", value_name = "NAME|PATH")]
    bus: Option<OsString>,
    #[command(flatten)]
    network: config::Network,
    #[command(flatten)]
    rules: Rules,
}

/// What all parts of the program share.
struct Gateway {
    bus: Bus,
    session: Session,
    identity: Identity,
    rules: Rules,
    log: Log,
    /// Whether another gateway has this one's name.
    has_namesake: AtomicBool,
}

async fn serve(gateway: Gateway) -> Result<Infallible> {
    let gateway = &Arc::new(gateway);
    gateway.log.line(format!("serving the bus {} as `{}`", gateway.bus.folder().display(), gateway.identity.name));
    tokio::select! {
        failure = peers::follow(gateway) => failure,
        failure = json::serve(gateway) => failure,
    }
}

async fn run(Args { bus, network, rules }: Args) -> Result<()> {
    let (stop, stopped) = tokio::sync::oneshot::channel();
    on_signal(&[], || _ = stop.send(()))?;
    let config = network.config()?;
    let bus = bus.filter(|name| !name.is_empty()).map_or_else(Bus::open, Bus::open_at)?;
    let log = Log::to(std::io::stderr())?;
    diagnostics::forward_to(log.clone());

    let mut opened = None;
    let work = async {
        // A client's session opens only once it is connected, and blocks until then even if it is awaited.
        let session = tokio::task::spawn_blocking(|| zenoh::open(config).wait()).await?;
        let session = opened.insert(session.explain().context("Zenoh cannot start")?).clone();
        let identity = Identity { name: bus.node_name()?.to_string(), id: session.zid().to_string() };
        serve(Gateway { bus, session, identity, rules, log, has_namesake: false.into() }).await
    };
    let outcome = tokio::select! {
        Err(error) = work => Err(error),
        _ = stopped => Ok(()),
    };
    if let Some(session) = opened {
        let _ = session.close().await;
    }
    outcome
}

fn run_to_end(args: Args) -> Result<()> {
    // The one worker writes JSON. Each link has a thread of its own.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_time().build()?;
    let outcome = runtime.block_on(run(args));
    runtime.shutdown_background();
    outcome
}

fn main() -> ExitCode {
    let Err(error) = run_to_end(Args::parse()) else { return ExitCode::SUCCESS };
    let _ = writeln!(std::io::stderr(), "error: {}", diagnostics::printable(&format!("{error:#}")));
    ExitCode::FAILURE
}
