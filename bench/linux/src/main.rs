//! Times the orbus Linux bus beside its peers. `docs/performance.md` explains the figures.

mod contender;
mod cores;
mod from_c;
mod iceoryx;
mod one_thread;
mod orbus;
mod race;
mod samples;
mod two_processes;
mod ways;

use contender::Contender;
use iceoryx::Iceoryx;
use one_thread::{broadcast, publish, publish_and_receive};
use orbus_host::Bus;
use race::Race;
use samples::{Large, Medium, Page, Sample, Small, Tiny};
use std::path::Path;
use std::process::ExitCode;
use two_processes::{Game, follow, lead};

const USAGE: &str = "usage: orbus-bench [--rounds N] [TEXT IN THE TITLES TO RUN]";

/// Standard output is for `cargo xtask bench`, which holds these figures against the targets.
fn give(key: &str, contenders: &[&str], medians: Option<Vec<f64>>) {
    for (contender, median) in contenders.iter().zip(medians.unwrap_or_default()) {
        println!("{key}.{contender} {median}");
    }
}

fn race_pair<T: Sample>(race: &Race, size: &str, orbus: &Bus, iceoryx: &Iceoryx) -> Option<Vec<f64>> {
    let runners = || vec![publish_and_receive::<_, T>(orbus), publish_and_receive::<_, T>(iceoryx), broadcast::<T>()];
    race.on_one_core(&format!("publish + receive, {size}"), runners)
}

fn measure(race: &Race, folder: &Path) {
    const CONTENDERS: &[&str] = &["orbus", "iceoryx2", "tokio"];
    let cores = cores::available();
    cores::pin(cores[0]);
    let (orbus, iceoryx) = (&<Bus as Contender>::open(folder), &Iceoryx::open(folder));
    give("pair", CONTENDERS, race_pair::<Small>(race, "24 B", orbus, iceoryx));
    give("pair1k", CONTENDERS, race_pair::<Medium>(race, "1 KiB", orbus, iceoryx));
    race_pair::<Page>(race, "4 KiB", orbus, iceoryx);
    give("pair64k", CONTENDERS, race_pair::<Large>(race, "64 KiB", orbus, iceoryx));
    let from_c = || vec![from_c::publish_and_copy(), publish_and_receive::<_, Small>(iceoryx)];
    give("c", CONTENDERS, race.on_one_core("publish + copy from C, 24 B", from_c));
    let crowds = || {
        vec![
            publish::<_, Small>(orbus, "orbus, 1", 1),
            publish::<_, Small>(orbus, "orbus, 16", 16),
            publish::<_, Small>(orbus, "orbus, 64", 64),
            publish::<_, Small>(iceoryx, "iceoryx2, 1", 1),
            publish::<_, Small>(iceoryx, "iceoryx2, 16", 16),
        ]
    };
    give("crowd", &["orbus1", "orbus16"], race.on_one_core("publish to subscribers, 24 B", crowds));

    let both = |game, core| move || vec![lead(orbus, game, folder, core), lead(iceoryx, game, folder, core)];
    let blocking = race.on_one_core("two processes blocking on one core, one way, 24 B", both(Game::Block, cores[0]));
    give("block", CONTENDERS, blocking);
    if let Some(&other) = cores.get(1) {
        for (key, title, game) in [
            ("spin", "two processes spinning, one way, 24 B", Game::SpinSmall),
            ("spin1k", "two processes spinning, one way, 1 KiB", Game::SpinMedium),
            ("spin64k", "two processes spinning, one way, 64 KiB", Game::SpinLarge),
            ("stream", "two processes streaming, each sample, 24 B", Game::Stream),
        ] {
            give(key, CONTENDERS, race.on_two_cores(title, other, both(game, other)));
        }
    } else {
        eprintln!("\nspinning and streaming need a second core");
    }

    ways::race::<Tiny>(race, "8 B", folder);
    ways::race::<Small>(race, "24 B", folder);
    ways::race::<Medium>(race, "1 KiB", folder);
    ways::race::<Large>(race, "64 KiB", folder);
}

fn parse(arguments: &[&str]) -> Option<Race> {
    let mut race = Race { rounds: 400, filter: String::new() };
    let mut arguments = arguments.iter().copied();
    while let Some(argument) = arguments.next() {
        match argument {
            "--rounds" => race.rounds = arguments.next()?.parse().ok().filter(|rounds| *rounds > 0)?,
            _ if argument.starts_with('-') => return None,
            _ => race.filter = argument.into(),
        }
    }
    Some(race)
}

fn run(race: &Race) {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    eprintln!("Medians, half the interquartile range, and the ratio to the first line.");
    eprintln!("Load average at the start: {}", load.split(' ').next().unwrap_or_default());
    let folder = tempfile::Builder::new().prefix("orbus-bench-").tempdir_in("/dev/shm").unwrap();
    // SAFETY: no bus is open yet, and nothing else starts a thread.
    unsafe { from_c::choose_bus(folder.path()) };
    measure(race, folder.path());
    iceoryx::tidy_up(folder.path());
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match (&arguments[..], parse(&arguments)) {
        (["--partner", Bus::NAME, game, core, folder], _) => follow::<Bus>(game, core, folder),
        (["--partner", Iceoryx::NAME, game, core, folder], _) => follow::<Iceoryx>(game, core, folder),
        (_, Some(race)) => run(&race),
        (_, None) => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
