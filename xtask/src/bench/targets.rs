//! What the figures must be.

use super::Figures;
use Bound::{AtLeast, AtMost};

#[derive(Clone, Copy)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

/// A description, a formula for [`evaluate`], and its bound.
type Target = (&'static str, &'static str, Bound);

#[rustfmt::skip]
const TARGETS: &[(&str, &[Target])] = &[
    ("linux", &[
        ("publish + receive, lead over iceoryx2", "pair.iceoryx2 / pair.orbus", AtLeast(10.0)),
        ("publish + receive, lead over tokio broadcast", "pair.tokio / pair.orbus", AtLeast(2.0)),
        ("publish, cost with 16 subscribers over 1", "crowd.orbus16 / crowd.orbus1", AtMost(1.2)),
        ("spinning, lead over iceoryx2", "spin.iceoryx2 / spin.orbus", AtLeast(2.5)),
        ("spinning with 1 KiB, lead over iceoryx2", "spin1k.iceoryx2 / spin1k.orbus", AtLeast(2.0)),
        ("blocking on one core, lead over iceoryx2", "block.iceoryx2 / block.orbus", AtLeast(2.0)),
        ("streaming, lead over iceoryx2", "stream.iceoryx2 / stream.orbus", AtLeast(10.0)),
    ]),
    ("c", &[
        ("publish + copy from C, lead over iceoryx2", "c.iceoryx2 / c.orbus", AtLeast(2.0)),
    ]),
    ("links", &[
        ("bridge, samples a second over a Unix socket", "bridge.rate", AtLeast(1e6)),
        ("idle bridge, % of a core", "bridge.idle", AtMost(0.1)),
        // A rate comes from the samples' times, so it may be a little off.
        ("accel and gyro at 921600 baud, Hz", "e2e.fast.rate", AtLeast(3990.0)),
        ("accel and gyro at 921600 baud, missed", "e2e.fast.missed", AtMost(0.0)),
        ("accel and gyro at 115200 baud, Hz", "e2e.slow.rate", AtLeast(498.75)),
        ("accel and gyro at 115200 baud, missed", "e2e.slow.missed", AtMost(0.0)),
    ]),
    ("logs", &[
        ("recording MCAP on one core, samples a second", "record.mcap", AtLeast(1e6)),
        ("recording ULog on one core, samples a second", "record.ulog", AtLeast(1e6)),
        ("reading a ULog, least lead over pyulog", "read.lead", AtLeast(5.0)),
    ]),
    ("python", &[
        ("reading singly, samples a second", "python.read.single.orbus", AtLeast(3e6)),
        ("reading in batches of 32, samples a second", "python.read.batch.orbus", AtLeast(50e6)),
    ]),
    ("mcu", &[
        ("publish + receive, share of embassy-sync's instructions", "mcu.pair.orbus / mcu.pair.embassy", AtMost(0.5)),
        ("ring to UART with an FPU, share of postcard's", "mcu.send.fpu.orbus / mcu.send.fpu.postcard", AtMost(0.5)),
        ("ring to UART without, share of postcard's", "mcu.send.soft.orbus / mcu.send.soft.postcard", AtMost(2.0 / 3.0)),
        ("interrupts masked, instructions", "mcu.masked", AtMost(100.0)),
    ]),
    ("size", &[
        ("flash of the bus alone, bytes", "flash.bus", AtMost(4096.0)),
        ("flash of bus, bridge and UART link, bytes", "flash.link", AtMost(32768.0)),
        ("flash of a further topic, bytes", "flash.topic", AtMost(299.0)),
        ("RAM of 8 topics and a link, bytes", "ram.total", AtMost(4096.0)),
    ]),
    ("wire", &[
        ("IMU samples, lead over postcard-rpc's best batch", "wire.imu.peer / wire.imu.orbus", AtLeast(3.0)),
        ("IMU samples, bytes each", "wire.imu.orbus", AtMost(6.7)),
        ("arbitrary floats, share of postcard-rpc's bytes", "wire.floats.orbus / wire.floats.peer", AtMost(1.0)),
        ("one sample alone, bytes", "wire.alone.orbus", AtMost(32.0)),
    ]),
    ("zenoh", &[
        ("24 B samples a second, over Zenoh alone", "zenoh.small.gateways.rate / zenoh.small.alone.rate", AtLeast(1.0)),
        ("64 KiB samples a second, share of Zenoh alone", "zenoh.large.gateways.rate / zenoh.large.alone.rate", AtLeast(0.5)),
        ("latency that two gateways add to 24 B, µs", "zenoh.small.gateways.added", AtMost(100.0)),
    ]),
];

/// A formula is a sum of keys, or one such sum over another.
pub fn evaluate(formula: &str, figures: &Figures) -> Option<f64> {
    let sum = |keys: &str| keys.split(" + ").map(|key| figures.get(key)).sum::<Option<f64>>();
    match formula.split_once(" / ") {
        Some((above, below)) => Some(sum(above)? / sum(below)?),
        None => sum(formula),
    }
}

/// Prints the targets of these parts, and returns how many are missed. One that was not measured is missed.
pub fn report(figures: &Figures, parts: &[&str]) -> usize {
    let mut missed = 0;
    for (part, targets) in TARGETS.iter().filter(|(part, _)| parts.contains(part)) {
        println!("\n{part}");
        for (description, formula, bound) in *targets {
            let value = evaluate(formula, figures);
            let (sign, limit, is_met) = match *bound {
                AtLeast(limit) => (">=", limit, value.is_some_and(|value| value >= limit)),
                AtMost(limit) => ("<=", limit, value.is_some_and(|value| value <= limit)),
            };
            missed += usize::from(!is_met);
            let value = value.map_or("not measured".into(), show);
            let verdict = if is_met { "met" } else { "MISSED" };
            println!("  {description:<58}{value:>12}  {sign} {:<9}{verdict}", show(limit));
        }
    }
    missed
}

fn show(value: f64) -> String {
    format!("{value:.*}", if value < 50.0 && value.fract() != 0.0 { 2 } else { 0 })
}

#[test]
fn a_target_without_its_figures_is_missed() {
    let figures = |text| super::parse_figures(text).unwrap().into_iter().collect();
    assert_eq!(report(&figures("flash.bus 4096\nflash.link 32769\nflash.topic 10"), &["size"]), 2);
    assert_eq!(report(&figures("mcu.pair.orbus 80\nmcu.pair.embassy 160"), &["mcu"]), 3);
}
