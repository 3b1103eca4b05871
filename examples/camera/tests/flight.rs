//! Whole surveys in virtual time, commanded over a noisy link.

use mavlink::dialects::common::MavMessage;
use orbus_camera::simulated::{EPOCH, NOISY_UART, SHUTTER_LAG, Verdict, equip};
use orbus_camera::{CAMERA_CAPTURE, feedback::Feedback, mission::Mission, telemetry::Telemetry};
use orbus_mcu::{MAX_QUEUE, Mcu};
use orbus_module::{Module, Modules, Setup, State};
use orbus_sim::{Board, Node, Simulation};
use std::io::{Seek, SeekFrom};
use std::time::Duration;

fn spawn<M: Module<Mcu> + 'static>(node: &Node, modules: &'static Modules<3>, setup: Setup<M>, devices: M::Devices) {
    let worker = modules.add(&node.bus(), setup).unwrap();
    node.spawn(async { _ = worker.run(devices).await });
}

/// Also checks the MAVLink stream, and that the link was noisy.
fn fly(seed: u64, feedback: &'static str) -> Verdict {
    let sim = Simulation::new(seed);
    let (host, board) = (sim.add(Board::host("linux")), sim.add(Board::mcu("autopilot").drift_ppm(50)));
    let (cable, exposures, mut radio) =
        (sim.connect(&host, &board, NOISY_UART), equip(&board), tempfile::tempfile().unwrap());
    let (modules, mut geotags) = (&*Box::leak(Box::new(Modules::new())), host.bus().subscribe(CAMERA_CAPTURE).unwrap());
    geotags.set_backlog(MAX_QUEUE).unwrap();
    spawn(&host, modules, Setup::<Mission>::new("mission").started("--lines 4 --length 310"), ());
    spawn(&host, modules, Setup::<Feedback>::new("camera_feedback").started(feedback), ());
    spawn(&host, modules, Setup::<Telemetry<_>>::new("mavlink").started(""), radio.try_clone().unwrap());

    let (mut all, mut ended_at) = (Vec::new(), None);
    assert!(sim.run_until(Duration::from_secs(120), || {
        geotags.try_recv_many(&mut all, usize::MAX).unwrap();
        let has_ended = modules.summaries(0).next().unwrap().state == State::Stopped;
        has_ended && sim.now() - *ended_at.get_or_insert(sim.now()) > 2_000_000
    }));
    assert!(cable.status(&host).unwrap().counters.errors > 20);

    radio.seek(SeekFrom::Start(0)).unwrap();
    let mut reader = mavlink::MavlinkReader::new(radio);
    let shots =
        std::iter::from_fn(|| reader.read_message(mavlink::MavlinkVersion::V2).ok()).filter_map(|(_, message)| {
            match message {
                MavMessage::CAMERA_TRIGGER(shot) => Some(shot),
                _ => None,
            }
        });
    let (shots, exposures) = (Vec::from_iter(shots), exposures.borrow());
    assert_eq!(shots.len(), exposures.len());
    for ((shot, exposure), seq) in shots.iter().zip(exposures.iter()).zip(0..) {
        assert_eq!(shot.seq, seq);
        assert!((shot.time_usec + SHUTTER_LAG.as_micros() as u64).abs_diff(EPOCH + exposure.time) < 100);
    }
    Verdict::of(&exposures, &all, |time| host.clock().reading_at(time))
}

#[test]
fn each_exposure_gets_one_geotag_at_the_right_place_and_time() {
    let seeds = std::env::var("SURVEY_SEEDS").map_or(10, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let verdict = fly(seed, "--hot-shoe");
        println!("seed {seed}: {verdict}");
        assert!(verdict.is_good() && verdict.exposures == 4 * 13 && verdict.spacings.len() == 4 * 12, "{verdict:?}");
    }
}

#[test]
fn without_the_hot_shoe_geotags_are_early_by_the_shutters_lag() {
    let verdict = fly(0, "");
    assert_eq!((verdict.exposures, verdict.geotags, verdict.misnumbered), (52, 52, 0));
    assert!((29_000..31_000).contains(&verdict.time_error) && (0.7..0.8).contains(&verdict.place_error), "{verdict}");
}
