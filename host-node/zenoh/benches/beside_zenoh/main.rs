//! Measures two gateways, and a gateway's JSON, beside Zenoh alone. All use TCP on loopback.
//!
//! The table goes to standard error, and the figures to standard output, as `KEY VALUE`.
//! An argument of `small`, `medium` or `large` chooses one size.
#![allow(dead_code, reason = "the benchmark of links uses the rest of its modules")]

mod chain;
#[path = "../../../../bench/links/src/folder.rs"]
mod folder;
mod plain;
#[allow(unsafe_code)]
#[path = "../../../../bench/links/src/process.rs"]
mod process;
#[path = "../../../../bench/links/src/samples.rs"]
mod samples;
#[path = "../../../../bench/links/src/stream.rs"]
mod stream;

use anyhow::{Result, ensure};
use chain::Chain;
use samples::{Image, Imu, Sample, Scan};
use std::time::Duration;
use stream::Stream;

const ROUND: Duration = Duration::from_secs(1);
const ROUNDS: usize = 3;

/// Samples a second with none lost, and the median microseconds that a single one takes.
type Figures = [f64; 2];
type Contender<'a> = (&'static str, &'a dyn Fn() -> Result<Figures>);

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn through_gateways<T: Sample>() -> Result<Figures> {
    let chain = Chain::new()?;
    let mut stream = Stream::<T>::with_prefix(&chain, 1, &format!("{}/", chain::SOURCE))?;
    let latency = stream.latency(ROUND)?.median;
    let flow = stream.flat_out(ROUND)?;
    ensure!(flow.missed == 0, "{} samples were missed", flow.missed);
    Ok([flow.rate, latency])
}

/// The contenders take turns, so that a busy spell of the machine hits all alike.
fn compare<T: Sample>(size: &str, more: &[Contender]) -> Result<()> {
    if std::env::args().nth(1).is_some_and(|only| only != "--bench" && only != size) {
        return Ok(());
    }
    let both: [Contender; 2] = [("alone", &|| plain::alone(T::SIZE)), ("gateways", &through_gateways::<T>)];
    let contenders = [&both, more].concat();
    let round = |_| contenders.iter().map(|(_, measure)| measure()).collect::<Result<Vec<_>>>();
    let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
    let figures = |place: usize| [0, 1].map(|figure| median(rounds.iter().map(|round| round[place][figure]).collect()));
    for (place, (name, _)) in contenders.iter().enumerate() {
        let [rate, latency] = figures(place);
        let (megabytes, added) = (rate * T::SIZE as f64 / 1e6, latency - figures(0)[1]);
        eprintln!("{:<8}{name:<10}{rate:>12.0}{megabytes:>8.0}{latency:>13.0}{added:>8.0}", T::LABEL);
        println!(
            "zenoh.{size}.{name}.rate {rate}\nzenoh.{size}.{name}.latency {latency}\nzenoh.{size}.{name}.added {added}"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    eprintln!("\n{:<18}{:>12}{:>8}{:>13}{:>8}", "", "samples/s", "MB/s", "latency, µs", "added");
    compare::<Imu>("small", &[("json", &plain::json::<Imu>)])?;
    compare::<Scan>("medium", &[])?;
    compare::<Image>("large", &[])
}
