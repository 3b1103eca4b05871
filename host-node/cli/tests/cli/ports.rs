//! Devices and sockets as they really behave.

use crate::process::{PATIENCE, Process, await_that};
use crate::relay::{accept_tcp, accept_unix, frame, join, open_port};
use crate::rig::Rig;
use orbus_host::link::{Condition, Event, Link, Rules};
use orbus_host::sensors::SENSOR_ACCEL;
use orbus_protocol::body::Header;
use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;
use std::time::Instant;

#[test]
fn a_missing_device_is_awaited_without_spinning_and_reopened_by_its_path() {
    let rig = Rig::new();
    let bridge = rig.start("bridge serial:port");
    for _ in 0..2 {
        rig.await_state("serial:port", "no_port");
        let (started, used) = (Instant::now(), bridge.busy_time());
        rig.fresh_link();
        assert!(rig.fresh_link()["diagnosis"].as_str().unwrap().contains("does not exist"));
        assert!(bridge.busy_time() - used < started.elapsed() / 20);

        let _sim = rig.sim("--pty port");
        rig.run("listen sensor_accel -n 1");
    }
}

#[test]
fn a_port_that_another_bridge_holds_is_refused_and_left_alone() {
    let (rig, other) = Rig::pair();
    let _board = rig.board();
    std::os::unix::fs::symlink(rig.path("port"), other.path("alias")).unwrap();
    let mut second = other.start("bridge serial:alias@9600");
    assert_eq!(second.wait().code(), Some(1));
    second.stderr.await_text("serial:alias@9600: the port is in use by another bridge");

    assert_eq!(rustix::termios::tcgetattr(open_port(&rig, "port")).unwrap().output_speed(), 921_600);
    let link = rig.fresh_link();
    assert_eq!([&link["sessions"], &link["errors"]], [1, 0]);
}

#[test]
fn a_bridge_that_was_waiting_for_a_port_takes_it_when_its_holder_ends() {
    let (rig, other) = Rig::pair();
    let ((_sim, first), _second) = (rig.board(), other.start("bridge serial:alias"));
    other.await_state("serial:alias", "no_port");
    std::os::unix::fs::symlink(rig.path("port"), other.path("alias")).unwrap();
    other.await_state("serial:alias", "busy");
    drop(first);
    other.await_state("serial:alias", "up");
}

#[test]
fn text_between_frames_is_logged_escaped_and_costs_no_sample() {
    let rig = Rig::alone();
    let (_sim, bridge) = (rig.sim("--pty port"), rig.start("bridge unix:socket"));
    let mut pieces = [&b"boot "[..], b"\x1b[31mok\r\n", b"", b"", b""].into_iter().cycle();
    join(open_port(&rig, "port"), accept_unix(&rig, "socket"), move |body| {
        [pieces.next().unwrap(), &frame(body)].concat()
    });

    let lines = rig.run("listen sensor_accel -n 500 --json").stdout.json();
    assert!(lines.iter().all(|line| line["missed"] == 0));
    bridge.stderr.await_text(r#"unix:socket: the peer prints "boot \u{1b}[31mok""#);
    assert!(!bridge.stderr.text().contains('\x1b'));
    let link = rig.fresh_link();
    assert_eq!([&link["errors"], &link["repairs"]], [0, 0]);
}

#[test]
fn a_log_that_nobody_reads_does_not_stall_a_link() {
    let rig = Rig::new();
    let (_unread, log) = std::io::pipe().unwrap();
    let _bridge = Process::adopt(rig.command("bridge unix:socket").stdout(Stdio::null()).stderr(log).spawn().unwrap());
    let _sim = rig.sim("--pty port");
    let chatter = "a line of the firmware's log\n".repeat(50);
    join(open_port(&rig, "port"), accept_unix(&rig, "socket"), move |body| [chatter.as_bytes(), &frame(body)].concat());
    rig.run("listen sensor_accel -n 500");
}

#[test]
fn a_tcp_link_repairs_damage_and_connects_again() {
    let (rig, server) = (Rig::alone(), TcpListener::bind("127.0.0.1:0").unwrap());
    let _bridge = rig.start(&format!("bridge board=tcp:{}", server.local_addr().unwrap()));
    accept_tcp(&server).write_all(b"goodbye").unwrap();

    let (_sim, mut count) = (rig.sim("--pty port"), 0);
    join(open_port(&rig, "port"), accept_tcp(&server), move |body| {
        let mut bytes = frame(body);
        count += u32::from(Header::split(body).unwrap().0.is_numbered);
        if count == 30 {
            (count, bytes[3]) = (0, !bytes[3]);
        }
        bytes
    });
    let lines = rig.run("listen board/sensor_accel -n 1000 --json").stdout.json();
    assert!(lines.iter().all(|line| line["missed"] == 0));
    let link = rig.fresh_link();
    assert!(link["errors"].as_u64() > Some(0) && link["repairs"].as_u64() > Some(0), "{link}");
}

#[tokio::test]
async fn a_program_runs_a_link_of_its_own() {
    let rig = Rig::new();
    let _sim = rig.sim("--pty port");
    let spec = format!("own=serial:{}", rig.path("port").display()).parse().unwrap();
    let (link, (sender, peers)) = (Link::new(&rig.bus, spec, Rules::default()).unwrap(), std::sync::mpsc::channel());
    let task = tokio::spawn(link.run(move |event| match event {
        Event::Condition(report) if report.condition == Condition::Up => sender.send(report.peer.clone()).unwrap(),
        _ => {}
    }));
    let mut accel = rig.bus.subscribe(SENSOR_ACCEL.on("own")).unwrap();
    assert!(tokio::time::timeout(PATIENCE, accel.recv_async()).await.unwrap().unwrap().z > 8.5);
    assert_eq!(peers.try_recv().unwrap(), "own");

    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    await_that("the topic to go", || !accel.has_publisher());
}
