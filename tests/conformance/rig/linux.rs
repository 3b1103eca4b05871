//! The rigs that have one Linux bus.

use super::stage::{Answer, Order, Stage};
use super::{Rig, World};
use orbus_host::Linux;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::Duration;
use tempfile::TempDir;

/// A folder for one bus, which goes with it.
pub fn folder() -> TempDir {
    use std::os::unix::fs::PermissionsExt;
    let mut builder = tempfile::Builder::new();
    builder.prefix("orbus-test-").permissions(PermissionsExt::from_mode(0o700));
    builder.tempdir_in("/dev/shm").or_else(|_| builder.tempdir()).unwrap()
}

fn connect(folder: impl AsRef<std::ffi::OsStr>) -> orbus_core::Bus<Linux> {
    (*orbus_host::Bus::open_at(folder).unwrap()).clone()
}

impl World for (RefCell<Stage<Linux>>, TempDir) {
    fn obey(&self, order: Order) -> Answer {
        self.0.borrow_mut().obey(order)
    }

    fn pass(&self, time: Duration) {
        std::thread::sleep(time);
    }
}

pub fn two_connections() -> Rig<Linux> {
    let folder = folder();
    let (bus, far) = (connect(folder.path()), connect(folder.path()));
    let world = Box::new((RefCell::new(Stage::new(far)), folder));
    Rig { bus, has_virtual_clock: false, transit: Duration::ZERO, world }
}

const FAR_BUS: &str = "ORBUS_TEST_FAR_BUS";

fn send(mut pipe: &UnixStream, message: &impl Serialize) {
    let bytes = postcard::to_stdvec(message).unwrap();
    pipe.write_all(&[&bytes.len().to_le_bytes()[..], &bytes].concat()).unwrap();
}

fn receive<T: DeserializeOwned>(mut pipe: &UnixStream) -> Option<T> {
    let mut len = [0; size_of::<usize>()];
    pipe.read_exact(&mut len).ok()?;
    let mut bytes = vec![0; usize::from_le_bytes(len)];
    pipe.read_exact(&mut bytes).ok()?;
    postcard::from_bytes(&bytes).ok()
}

struct OtherProcess {
    child: Child,
    pipe: UnixStream,
    _folder: TempDir,
}

impl World for OtherProcess {
    fn obey(&self, order: Order) -> Answer {
        send(&self.pipe, &order);
        receive(&self.pipe).expect("the far process has died")
    }

    fn pass(&self, time: Duration) {
        std::thread::sleep(time);
    }
}

impl Drop for OtherProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn two_processes() -> Rig<Linux> {
    let (folder, (pipe, far_end)) = (folder(), UnixStream::pair().unwrap());
    let child = crate::runner::command(std::env::current_exe().unwrap())
        .args(["--exact", "rig::linux::far_process", "--ignored", "--nocapture"])
        .env(FAR_BUS, folder.path())
        .stdin(OwnedFd::from(far_end))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let bus = connect(folder.path());
    let world = Box::new(OtherProcess { child, pipe, _folder: folder });
    Rig { bus, has_virtual_clock: false, transit: Duration::ZERO, world }
}

/// The `main` of the process that [`two_processes`] starts.
#[test]
#[ignore = "not a test: the `two_processes` rig runs it"]
fn far_process() {
    let folder = std::env::var_os(FAR_BUS).expect("only the `two_processes` rig runs this");
    let pipe = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().unwrap());
    let mut stage = Stage::new(connect(folder));
    while let Some(order) = receive(&pipe) {
        send(&pipe, &stage.obey(order));
    }
}
