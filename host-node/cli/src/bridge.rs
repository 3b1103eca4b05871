//! `orbus bridge`: runs links, each on a thread of its own so that none can stall another.

mod log;

use crate::stop;
use anyhow::{Context, Result, bail};
use orbus_host::Bus;
use orbus_host::link::{Link, Pattern, Rules, Spec};
use tokio::sync::watch;

#[derive(clap::Args)]
#[command(after_help = "\
A PATTERN is [in:|out:][NODE/]TOPIC, with the wildcards * and ?. `in` is towards this machine.
The log is standard error. RUST_LOG=warn leaves only trouble in it.

Examples:
  orbus bridge serial:/dev/ttyUSB0@115200
  orbus bridge rpmsg:
  orbus bridge left=serial:/dev/ttyUSB0 right=serial:/dev/ttyUSB1 --allow 'in:sensor_*,out:motor'")]
pub struct Args {
    /// serial:PATH[@BAUD], rpmsg:[NAME], tcp:HOST:PORT or unix:PATH. PEER= before it renames the far node; BAUD is 921600
    #[arg(value_name = "LINK", required = true)]
    links: Vec<Spec>,
    /// Carry only these topics, in the directions that they cover
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    allow: Vec<Pattern>,
    /// Never carry these topics, even if they are allowed
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    deny: Vec<Pattern>,
}

/// Ends all links when one has failed or panicked, so that a bridge never runs with a link silently missing.
struct StopsAll(watch::Sender<bool>);

impl Drop for StopsAll {
    fn drop(&mut self) {
        self.0.send_replace(true);
    }
}

#[tokio::main(flavor = "current_thread")]
async fn run_link(bus: &Bus, spec: &Spec, rules: &Rules, stop: StopsAll) -> Result<()> {
    let link = Link::new(bus, spec.clone(), rules.clone())?;
    let mut stopped = stop.0.subscribe();
    tokio::select! {
        Err(error) = link.run(|_| {}) => Err(error.into()),
        _ = stopped.wait_for(|is_stopped| *is_stopped) => Ok(()),
    }
}

pub fn run(bus: &Bus, Args { links, allow, deny }: Args) -> Result<()> {
    for (index, link) in links.iter().enumerate() {
        if let Some(twin) = links[..index].iter().find(|other| link.peer.is_some() && other.peer == link.peer) {
            bail!("{twin} and {link} give their peers the same name");
        }
    }
    let _log = scopeguard::guard(log::start()?, |log| log.flush());
    let (rules, stop) = (&Rules { allow, deny }, watch::Sender::new(false));
    let on_signal = StopsAll(stop.clone());
    stop::on_signal(&[], || drop(on_signal))?;
    tracing::info!("bridging the bus {}", bus.folder().display());
    std::thread::scope(|scope| {
        let start = |spec| {
            let stop = StopsAll(stop.clone());
            scope.spawn(move || run_link(bus, spec, rules, stop).with_context(|| spec.to_string()))
        };
        let threads: Vec<_> = links.iter().map(start).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    tracing::info!("stopped: the links have left the bus");
    Ok(())
}
