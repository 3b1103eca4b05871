//! Flies a survey in real time: a simulated aircraft, a noisy link, and real processes on Linux.

mod aircraft;
mod tool;

use aircraft::Aircraft;
use anyhow::{Context, Result, ensure};
use clap::Parser;
use orbus_camera::simulated::Verdict;
use orbus_camera::{CAMERA_CAPTURE, CameraCapture, feedback::Feedback, mission::Mission, telemetry::Telemetry};
use orbus_host::module::{Program, Setup, Shell, State, WorkQueue, shell_topic};
use orbus_host::{Bus, Subscriber};
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;
use tokio::time::{sleep, timeout};
use tool::Tool;

const PATIENCE: Duration = Duration::from_secs(20);
/// A geotag comes within this time of its picture.
const SETTLE: Duration = Duration::from_millis(1500);
const SHARED: WorkQueue = WorkQueue::new("survey", 0);

/// Flies a simulated survey, and holds its geotags against the pictures.
#[derive(Parser)]
struct Args {
    /// Where to put flight.mcap and camera.mavlink, in place of those of the last flight
    #[arg(long, value_name = "FOLDER", default_value = "target/survey")]
    out: PathBuf,
    /// The `orbus` command
    #[arg(long, value_name = "PATH", default_value = "orbus")]
    orbus: PathBuf,
    /// Go on after the flight until Ctrl-C, to try `orbus module`
    #[arg(long)]
    stay: bool,
}

/// Starts the mission once the recorder is ready, and gives the geotags that come until it has ended.
async fn fly(bus: &Bus, mut geotags: Subscriber<CameraCapture>) -> Result<Vec<CameraCapture>> {
    let is_ready = || geotags.has_publisher() && geotags.state().demand.subscribers > 1;
    let ready = async {
        while !is_ready() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(PATIENCE, ready).await.context("the recorder has not subscribed")?;
    let (mut shell, mut all) = (Shell::new(bus, &shell_topic(&bus.node_name()?), 0, PATIENCE)?, Vec::new());
    shell.command("mission", &["start"], &mut String::new()).await?;
    let mut is_flying = true;
    loop {
        match timeout(SETTLE, geotags.recv_async()).await {
            Ok(geotag) => {
                let geotag @ CameraCapture { seq, lat, lon, alt, .. } = geotag?;
                println!("picture {seq:2} at {lat:.7}°, {lon:.7}°, {alt:.1} m");
                all.push(geotag);
            }
            Err(_) if !is_flying => break,
            Err(_) => {}
        }
        is_flying = shell.summary("mission").await?.is_some_and(|mission| mission.state == State::Running);
    }
    shell.command("mission", &["status"], &mut String::new()).await.context("the mission has failed")?;
    Ok(all)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Args { out, orbus, stay } = Args::parse();
    std::fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
    let (folder, flight, mavlink) = (tempfile::tempdir()?, out.join("flight.mcap"), out.join("camera.mavlink"));
    let (bus, socket) = (Bus::open_at(folder.path().join("bus"))?, folder.path().join("uart"));
    let tool = |words: &[&str]| Tool::start(&orbus, &bus, words);
    println!("While it flies, try `{} --bus {} module`.", orbus.display(), bus.folder().display());

    let aircraft = Aircraft::start(&socket, bus.clone())?;
    let _bridge = tool(&["bridge", &format!("unix:{}", socket.display())])?;
    let recorder = tool(&["record", "camera_trigger,camera_capture", "--force", "-o", &flight.to_string_lossy()])?;

    let mut program = Program::new(&bus);
    program.add(Setup::<Feedback>::new("camera_feedback").on(SHARED).started("--hot-shoe"), ())?;
    program.add(Setup::<Mission>::new("mission").on(SHARED), ())?;
    program.add(Setup::<Telemetry<_>>::new("mavlink").started(""), File::create(&mavlink)?)?;

    let survey = async {
        let geotags = fly(&bus, bus.subscribe(CAMERA_CAPTURE)?).await?;
        recorder.finish().await?;
        tool(&["module"])?.wait().await?;
        let verdict = Verdict::of(&aircraft.exposures()?, &geotags, |time| aircraft.booted_at + time);
        println!("{verdict}\nThe flight is in {} and {}.", flight.display(), mavlink.display());
        ensure!(verdict.is_good(), "the geotags do not fit the pictures");
        if stay {
            tokio::signal::ctrl_c().await?;
        }
        Ok(())
    };
    let mut outcome = Ok(());
    let until_done = async {
        tokio::select! {
            surveyed = survey => outcome = surveyed,
            _ = tokio::signal::ctrl_c() => {}
        }
    };
    program.run_until(until_done).await?;
    outcome
}
