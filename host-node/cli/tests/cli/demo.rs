//! `orbus demo`.

use crate::process::{Process, await_that};
use crate::rig::Rig;
use rustix::process::Signal;

fn start_demo(rig: &Rig, seconds: u32) -> Process {
    std::fs::create_dir(rig.path("tmp")).unwrap();
    let mut command = rig.command(&format!("demo -t {seconds}"));
    command.env("TMPDIR", rig.path("tmp"));
    Process::start(command)
}

/// How many processes run in the demo's folder.
fn helpers(rig: &Rig) -> usize {
    let folders =
        std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.path().join("cwd").read_link().ok());
    folders.filter(|folder| folder.starts_with(rig.path("tmp"))).count()
}

#[test]
fn it_tells_its_story_and_leaves_nothing_behind() {
    let rig = Rig::alone();
    let text = start_demo(&rig, 1).succeeds().stdout.text();
    let story = [
        "IMU off",
        "sensor_gyro",
        "IMU on at 50 Hz",
        " 50 Hz, 0 missed",
        "IMU on at 1000 Hz",
        " Hz, 0 missed",
        "IMU off",
    ];
    story
        .iter()
        .fold(text.as_str(), |rest, step| rest.split_once(step).unwrap_or_else(|| panic!("no {step}:\n{text}")).1);
    assert_eq!((helpers(&rig), rig.files("tmp")), (0, vec![]));
    assert!(rig.topics().is_empty());
}

#[test]
fn it_tidies_up_when_it_is_interrupted() {
    let rig = Rig::new();
    let demo = start_demo(&rig, 100);
    demo.stdout.await_text("IMU on");
    assert_eq!(helpers(&rig), 3);
    demo.signal(Signal::INT);
    assert_eq!(demo.succeeds().stderr.text(), "");
    assert_eq!((helpers(&rig), rig.files("tmp")), (0, vec![]));
}

#[test]
fn its_processes_end_even_if_it_is_killed() {
    let rig = Rig::new();
    let demo = start_demo(&rig, 100);
    demo.stdout.await_text("IMU on");
    drop(demo);
    await_that("its processes to end", || helpers(&rig) == 0);
}
