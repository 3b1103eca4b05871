//! The files of `deploy/`, and the system bus that they set up. `.ci/root-tests` runs these.

mod machine;

use crate::process::{Process, await_that};
use machine::{Machine, SETTINGS, UNIT};
use rustix::process::Signal;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

const MEMBER: u32 = 61_001;
const OUTSIDER: u32 = 61_002;
const BUS: &str = "run/orbus";

/// A simulated board on the port in the service's settings, with the group that udev would give it.
fn plug_in_board(machine: &Machine) -> Process {
    let settings = fs::read_to_string(machine.path(SETTINGS)).unwrap();
    fs::write(machine.path(SETTINGS), settings.replace("/dev/orbus-board", "/run/port")).unwrap();
    let sim = machine.0.sim("--pty port");
    // The simulator's own link leads through /proc, which another user cannot follow.
    let port = machine.0.path("port").canonicalize().unwrap();
    symlink(&port, machine.path("run/port")).unwrap();
    chown(&port, None, Some(machine.id("etc/group", "dialout"))).unwrap();
    fs::set_permissions(&port, Permissions::from_mode(0o660)).unwrap();
    sim
}

#[test]
#[ignore = "needs root"]
fn systemd_accepts_the_unit_and_makes_the_groups_folder() {
    let machine = Machine::install();
    let folder = fs::metadata(machine.path(BUS)).unwrap();
    assert_eq!([folder.mode() & 0o7777, folder.uid(), folder.gid()], [0o2770, 0, machine.id("etc/group", "orbus")]);

    fs::write(machine.path("etc/systemd/system/sysinit.target"), "[Unit]\nDefaultDependencies=no\n").unwrap();
    // It only warns of a setting that it ignores.
    let complaints = || machine.tool("systemd-analyze verify orbus-bridge.service").succeeds().stderr.text();
    assert_eq!(complaints(), "");
    let unit = fs::read_to_string(machine.path(UNIT)).unwrap();
    fs::write(machine.path(UNIT), unit.replace("ProtectHome", "ProtectHouse")).unwrap();
    assert!(complaints().contains("ProtectHouse"));
}

#[test]
#[ignore = "needs root"]
fn a_member_in_a_container_reads_the_imu_across_a_restart_of_the_service() {
    let machine = Machine::install();
    let (sim, mut bridge) = (plug_in_board(&machine), machine.start_service());
    let (groups, bus) = ([MEMBER, machine.id("etc/group", "orbus")], machine.path(BUS));
    let reader = machine.container(MEMBER, &groups, Some(&bus), "listen sensor_accel -r 50 --json");
    await_that("samples", || reader.stdout.count() >= 10);

    bridge.signal(Signal::TERM);
    assert_eq!(bridge.wait().code(), Some(0));
    sim.stdout.await_last("IMU off");
    // An upgrade of the package runs this too.
    machine.tool("systemd-tmpfiles --create --clean --remove").succeeds();
    let (restarted, _bridge) = (machine.0.bus.now(), machine.start_service());
    let is_new = |sample: &&serde_json::Value| sample["data"]["timestamp"].as_u64().unwrap() > restarted;
    await_that("new samples", || reader.stdout.json().iter().filter(is_new).count() >= 10);
    assert!(reader.stdout.json().iter().all(|sample| sample["data"]["z"].as_f64().unwrap() > 8.5));
    let owner = fs::metadata(bus.join(".control")).unwrap().uid();
    assert_eq!(owner, machine.id("etc/passwd", "orbus"));

    assert_ne!(sim.stdout.all().last().unwrap(), "IMU off");
    drop(reader);
    sim.stdout.await_last("IMU off");
}

#[test]
#[ignore = "needs root"]
fn a_user_outside_the_group_is_told_to_join_it() {
    let machine = Machine::install();
    let _bridge = machine.start_service();
    let error = machine.container(OUTSIDER, &[OUTSIDER], Some(&machine.path(BUS)), "listen sensor_accel").fails();
    assert!(["permission denied", "join", "group", "/run/orbus"].iter().all(|part| error.contains(part)), "{error}");
}

#[test]
#[ignore = "needs root"]
fn a_missing_or_empty_mount_is_an_error_and_no_bus_is_made() {
    let machine = Machine::install();
    // The second is what a container's engine makes where the source of a mount is missing.
    let (unused, made_up) = (machine.path(BUS), machine.folder("made_up"));
    let cases = [
        (MEMBER, None, "not mounted in this container"),
        (0, None, "not mounted in this container"),
        (MEMBER, Some(&*unused), "there is no bus here"),
        (0, Some(&*made_up), "there is no bus here"),
        (MEMBER, Some(&*made_up), "/run/orbus"),
    ];
    for (user, mount, expected) in cases {
        let groups = [user, machine.id("etc/group", "orbus")];
        let error = machine.container(user, &groups, mount, "listen sensor_accel").fails();
        assert!(error.starts_with("error: ") && error.contains(expected), "{user}, {mount:?}: {error}");
    }
    assert!([unused, made_up].iter().all(|folder| folder.read_dir().unwrap().next().is_none()));
}
