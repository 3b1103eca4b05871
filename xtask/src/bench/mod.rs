//! Measures orbus beside its peers, and holds the figures against the targets. `docs/performance.md` has the method.

mod c;
mod chart;
mod links;
mod linux;
mod logs;
mod mcu;
mod modules;
mod python;
mod recorded;
mod size;
mod targets;
mod wire;
mod zenoh;

use crate::shell::Result;
use std::collections::BTreeMap;

const USAGE: &str = "usage: cargo xtask bench [--check] [--counts] [--record] [--chart] [PART...]

  --check   fail if a target is missed
  --counts  run only the parts whose figures are repeatable, and fail if one differs from bench/counts.txt
  --record  run those parts, and write their figures to that file
  --chart   draw docs/performance.svg

With ORBUS_BENCH_MOTION=FILE.ulg, the simulated IMU moves as in that log.";

const OPTIONS: [&str; 4] = ["--check", "--counts", "--record", "--chart"];

/// Figures by key, as in `mcu.pair.orbus`.
type Figures = BTreeMap<String, f64>;

struct Part {
    name: &'static str,
    /// Whether it counts instructions or bytes, and so gives the same figures on any machine.
    is_repeatable: bool,
    measure: fn() -> Result<Vec<(String, f64)>>,
}

const PARTS: &[Part] = &[
    Part { name: "linux", is_repeatable: false, measure: linux::measure },
    Part { name: "c", is_repeatable: false, measure: c::measure },
    Part { name: "links", is_repeatable: false, measure: links::measure },
    Part { name: "logs", is_repeatable: false, measure: logs::measure },
    Part { name: "modules", is_repeatable: false, measure: modules::measure },
    Part { name: "python", is_repeatable: false, measure: python::measure },
    Part { name: "mcu", is_repeatable: true, measure: mcu::measure },
    Part { name: "size", is_repeatable: true, measure: size::measure },
    Part { name: "wire", is_repeatable: true, measure: wire::measure },
    Part { name: "zenoh", is_repeatable: false, measure: zenoh::measure },
];

pub fn run(arguments: &[String]) -> Result {
    let (options, names): (Vec<_>, Vec<_>) =
        arguments.iter().map(String::as_str).partition(|word| word.starts_with('-'));
    let known: Vec<_> = PARTS.iter().map(|part| part.name).collect();
    let is_known = |word: &&str| known.contains(word) || OPTIONS.contains(word);
    if let Some(word) = options.iter().chain(&names).find(|word| !is_known(word)) {
        return Err(format!("`{word}` is no option or part\n{USAGE}\n\nThe parts are {}.", known.join(", ")).into());
    }
    let [checks, counts, records, draws] = OPTIONS.map(|option| options.contains(&option));

    let (mut figures, mut repeatable, mut parts) = (Figures::new(), Figures::new(), Vec::new());
    for part in PARTS.iter().filter(|part| names.is_empty() || names.contains(&part.name)) {
        if part.is_repeatable || !(counts || records) {
            eprintln!("== {}", part.name);
            let measured = (part.measure)()?;
            repeatable.extend(measured.iter().filter(|_| part.is_repeatable).cloned());
            figures.extend(measured);
            parts.push(part.name);
        }
    }
    let missed = targets::report(&figures, &parts);
    if draws {
        chart::write(&figures)?;
    }
    if records {
        recorded::write(&repeatable, names.is_empty())?;
    } else if counts {
        recorded::compare(&repeatable, names.is_empty())?;
    }
    if checks && missed > 0 { Err(format!("targets missed: {missed}").into()) } else { Ok(()) }
}

/// Reads lines of a key and a number.
fn parse_figures(text: &str) -> Result<Vec<(String, f64)>> {
    let parse = |line: &str| line.split_once(' ').and_then(|(key, value)| Some((key.into(), value.parse().ok()?)));
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| parse(line).ok_or_else(|| format!("`{line}` is not a key and a number").into())).collect()
}
