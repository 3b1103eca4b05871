//! What `orbus links` says about links that work, and links that do not.

use crate::messages::{Number, retain};
use crate::process::await_that;
use crate::relay::{accept_unix, frame, open_port};
use crate::rig::{Rig, boot_time};
use orbus_host::Topic;
use orbus_protocol::message::VERSION;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustix::process::Signal;
use serde_json::json;
use std::io::Write;
use std::time::Duration;

#[test]
fn a_link_that_is_up_shows_its_peer_and_figures_until_its_bridge_is_frozen() {
    let rig = Rig::new();
    let (sim, bridge) = (rig.sim("--pty port --baud 115200"), rig.start("bridge serial:port@115200"));
    let _listener = rig.start("listen sensor_accel -r 200");
    sim.stdout.await_last("IMU on at 200 Hz");
    let link = rig.fresh_link();
    assert_eq!([&link["peer"], &link["state"], &link["baud"]], [&json!("sim"), &json!("up"), &json!(115_200)]);
    assert_eq!([&link["errors"], &link["missed"], &link["refused_count"]], [0, 0, 0]);
    assert!((0.05..1.0).contains(&link["load_in"].as_f64().unwrap()), "{link}");
    assert!(link["round_trip_us"].as_u64() > Some(1000), "{link}");
    let error = (link["clock_offset_us"].as_i64().unwrap() + boot_time(&sim) as i64).unsigned_abs();
    assert!(error <= link["clock_uncertainty_us"].as_u64().unwrap(), "off by {error}: {link}");
    assert!(rig.run("links").stdout.text().contains("% of 115200 baud"));

    bridge.signal(Signal::STOP);
    rig.await_state("serial:port@115200", "stalled");
}

#[test]
fn each_way_of_not_working_has_its_own_diagnosis() {
    let rig = Rig::new();
    let _sim = rig.sim("--pty port");
    let bridge = rig.start("bridge unix:silent unix:text unix:noise unix:wrong_version unix:one_way unix:no_port");
    let _silent = accept_unix(&rig, "silent");
    let talk = |name: &str, mut next: Box<dyn FnMut() -> Vec<u8> + Send>, pause| {
        let mut socket = accept_unix(&rig, name);
        std::thread::spawn(move || {
            while socket.write_all(&next()).is_ok() {
                std::thread::sleep(Duration::from_millis(pause));
            }
        });
    };
    let mut random = SmallRng::seed_from_u64(0);
    talk("text", Box::new(|| b"nsh> ".into()), 600);
    talk("noise", Box::new(move || random.random::<[u8; 40]>().into()), 20);
    talk("wrong_version", Box::new(|| frame(&[0, 0, 0, 0, VERSION + 1, 9, 9])), 100);
    let (mut board, mut socket) = (open_port(&rig, "port"), accept_unix(&rig, "one_way"));
    std::thread::spawn(move || std::io::copy(&mut board, &mut socket));

    for (state, advice) in [
        ("silent", "nothing is heard"),
        ("text", "console"),
        ("noise", "baud rate"),
        ("wrong_version", &format!("speaks version {}", VERSION + 1)),
        ("one_way", "does not hear this node"),
        ("no_port", "does not exist"),
    ] {
        let link = format!("unix:{state}");
        assert!(rig.await_state(&link, state)["diagnosis"].as_str().unwrap().contains(advice), "{state}");
        await_that(advice, || bridge.stderr.all().iter().any(|line| line.starts_with(&link) && line.contains(advice)));
    }
    bridge.stderr.await_text(r#"unix:text: the peer prints "nsh>""#);
}

#[test]
fn a_topic_that_differs_is_refused_alone_with_its_field() {
    let rig = Rig::new();
    let _subscriber = rig.bus.subscribe(Topic::<Number>::new("pong")).unwrap();
    let _publisher = retain(&rig.bus, "ping", 0, 1);
    let (_sim, bridge) = rig.board();
    let link = rig.await_link("two refusals", |link| link["refused_count"] == 2);
    assert_eq!(
        link["refused"],
        json!([
            {"topic": "pong", "direction": "in", "cause": "mismatch", "field": "value"},
            {"topic": "ping", "direction": "out", "cause": "mismatch", "field": "sequence"},
        ])
    );
    assert!(rig.run("links").stdout.text().contains("the peer refuses `ping`: field `sequence` differs"));
    bridge.stderr.await_text("this machine refuses `pong`: field `value` differs");
    rig.run("listen sensor_accel -n 1");
}
