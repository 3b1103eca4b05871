//! What runs on the kernel: the `orbus` command, as a user would run it.

use super::PROMPT;
use crate::imu::{ICM42688_STEPS, assert_follows};
use crate::process::{Process, await_some, await_that};
use crate::rig::Rig;
use orbus_sim::motion::Wobble;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::Path;

const DRIVER: &str = "/sys/bus/virtio/drivers/virtio_rpmsg_bus";
const CHANNEL: &str = "virtio0.orbus.-1.1024";

fn tell_host(order: &str) {
    println!("{PROMPT}{order}");
}

fn await_diagnosis(rig: &Rig, text: &str) {
    rig.await_link(text, |link| link["diagnosis"].as_str().unwrap().contains(text));
}

/// A new listener gets right values, and one that was there all along gets fresh ones again.
fn assert_streams(rig: &Rig, lasting: &Process, after: &str) {
    assert_eq!(rig.await_state("rpmsg:", "up")["peer"], "m4");
    let started = rig.bus.now();
    let listener = rig.run("listen sensor_accel,sensor_gyro -r 500 -n 2000 --json");
    let (ended, link) = (rig.bus.now(), rig.fresh_link());
    // The guest knows the remote's clock only from the link, so its own clock must confirm the times.
    assert_follows(&listener, &Wobble::default(), -link["clock_offset_us"].as_i64().unwrap() as u64, ICM42688_STEPS);
    let last_time = |listener: &Process| listener.stdout.json().last()?["data"]["timestamp"].as_u64();
    assert!((started + 1_900_000..ended).contains(&last_time(&listener).unwrap()));
    await_that("the lasting listener", || last_time(lasting) > Some(ended));
    println!("right data after {after}: {link}");
}

fn endpoint_files() -> usize {
    fs::read_dir("/sys/class/rpmsg").unwrap().count() - 1
}

fn open_own_endpoint() -> Result<OwnedFd, Errno> {
    let node = fs::read_dir(format!("/sys/bus/rpmsg/devices/{CHANNEL}/rpmsg")).unwrap().next().unwrap().unwrap();
    rustix::fs::open(Path::new("/dev").join(node.file_name()), OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty())
}

/// Fills the ring through an endpoint of the kernel's own making, which the next bridge must then take.
fn fill_ring() {
    fs::write(format!("/sys/bus/rpmsg/devices/{CHANNEL}/driver_override"), "rpmsg_chrdev").unwrap();
    fs::write("/sys/bus/rpmsg/drivers/rpmsg_chrdev/bind", CHANNEL).unwrap();
    let file = open_own_endpoint().unwrap();
    let refusal = await_some("a full ring", || (0..256).find_map(|_| rustix::io::write(&file, &[0]).err()));
    assert_eq!(refusal, Errno::AGAIN);
}

pub fn run() {
    let rig = Rig::new();
    let lasting = rig.start("listen sensor_accel -r 10 --json");
    let mut bridge = rig.start("bridge rpmsg: rpmsg:absent");
    assert_streams(&rig, &lasting, "the start");
    await_diagnosis(&rig, r#"announced are ["orbus"]"#);
    assert_eq!(rig.await_state("rpmsg:", "up")["errors"], 0);

    let mut second = rig.start("bridge rpmsg:");
    assert_eq!(second.wait().code(), Some(1));
    second.stderr.await_text("in use by another bridge");

    drop(bridge);
    bridge = rig.start("bridge rpmsg:");
    assert_streams(&rig, &lasting, "kill -9 of the bridge");
    assert_eq!(endpoint_files(), 1);

    for round in 0..5 {
        fs::write(format!("{DRIVER}/unbind"), "virtio0").unwrap();
        await_diagnosis(&rig, "no core runs RPMsg");
        fs::write(format!("{DRIVER}/bind"), "virtio0").unwrap();
        let before = lasting.stdout.count();
        await_that(&format!("data in round {round}"), || lasting.stdout.count() > before + 1);
    }
    assert_streams(&rig, &lasting, "unbind and bind");

    let sessions = rig.fresh_link()["sessions"].as_u64();
    tell_host("reboot");
    rig.await_link("a new session", |link| link["sessions"].as_u64() > sessions);
    assert_streams(&rig, &lasting, "a reboot that Linux did not see");

    tell_host("halt");
    await_diagnosis(&rig, "does not answer");
    fill_ring();
    // A bridge that is stuck in a write would make no report.
    (0..3).for_each(|_| assert_eq!(rig.fresh_link()["state"], "silent"));
    tell_host("resume");
    assert_streams(&rig, &lasting, "a halt with the ring full");

    drop(bridge);
    bridge = rig.start("bridge rpmsg:");
    assert_streams(&rig, &lasting, "a start on the kernel's own endpoint");
    assert_eq!(open_own_endpoint().err(), Some(Errno::BUSY));

    drop(bridge);
    fs::write(format!("{DRIVER}/unbind"), "virtio0").unwrap();
    tell_host("passed");
}
