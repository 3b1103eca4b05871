//! `orbus` on Linux's own RPMsg drivers.
//!
//! The test boots User Mode Linux, plays the remote core for it, and runs itself again as the guest's program.

#[path = "../../../src/sim/clock.rs"]
mod clock;
mod guest;
mod remote;
mod vhost;

use crate::process::Process;
use remote::Core;
use rustix::process::Signal;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use vhost::Device;

const NAME: &str = "rpmsg::a_bridge_carries_an_imu_through_linuxs_drivers";
/// Set only in the guest, whose part would stop a real machine's cores.
const IN_GUEST: &str = "ORBUS_IN_GUEST";
/// The guest prints this before what it wants of the remote core, and before its result.
const PROMPT: &str = "guest: ";
const KERNEL_FAULTS: [&str; 5] = ["WARNING", "BUG", "Oops", "Kernel panic", "inbound msg too big"];

/// The kernel has processes of its own, which it ends only if it is asked to stop.
struct Kernel(Process);

impl Kernel {
    fn boot(image: &Path, folder: &Path, socket: &Path) -> Self {
        let (init, test) = (folder.join("init"), std::env::current_exe().unwrap());
        let script = format!(
            "#!/bin/sh
            mount -t proc proc /proc && mount -t sysfs sysfs /sys && mkdir /dev/shm && mount -t tmpfs tmpfs /dev/shm &&
                {IN_GUEST}=1 TMPDIR=/dev/shm '{}' --ignored --exact --nocapture {NAME}
            echo \"{PROMPT}exit $?\"
            exec sleep 1000",
            test.display()
        );
        std::fs::write(&init, script).unwrap();
        std::fs::set_permissions(&init, PermissionsExt::from_mode(0o755)).unwrap();
        // The kernel signals its whole process group. The time limit also ends it if the test is killed.
        let mut command = Command::new("setsid");
        command.args(["timeout", "300"]).arg(image);
        command.args("mem=256M root=/dev/root rootfstype=hostfs rootflags=/ ro con=null con0=null,fd:1".split(' '));
        command.arg(format!("uml_dir={}", folder.display())).arg(format!("init={}", init.display()));
        command.arg(format!("virtio_uml.device={}:7", socket.display()));
        // Its memory is a file there, which must be executable.
        command.env("TMPDIR", env!("CARGO_TARGET_TMPDIR")).stdin(std::process::Stdio::null());
        Self(Process::start(command))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.0.signal(Signal::TERM);
        self.0.wait();
    }
}

#[test]
#[ignore = "needs a kernel: run `cargo xtask test-rpmsg`"]
fn a_bridge_carries_an_imu_through_linuxs_drivers() {
    if std::env::var_os(IN_GUEST).is_some() {
        return guest::run();
    }
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("vhost");
    let listener = UnixListener::bind(&socket).unwrap();
    let kernel = Kernel::boot(std::env::var("ORBUS_KERNEL").unwrap().as_ref(), folder.path(), &socket);
    let console = kernel.0.stdout.clone();
    let (mut device, mut core) = (Device::accept(&listener), None::<Core>);
    // Dropped first, as a kernel that loses its device complains.
    let _kernel = kernel;

    let (mut seen, mut is_halted) = (0, false);
    loop {
        let wait = core.as_mut().filter(|_| !is_halted).map_or(Duration::MAX, Core::run);
        let kicked = device.serve(wait.min(Duration::from_millis(10)), || core = None);
        if kicked {
            core.get_or_insert_with(|| Core::boot(&device)).interrupt();
        }
        if console.count() == seen {
            continue;
        }
        for line in console.all().into_iter().skip(seen) {
            seen += 1;
            println!("{line}");
            assert!(!KERNEL_FAULTS.iter().any(|fault| line.contains(fault)), "the kernel reports a fault");
            match line.split_once(PROMPT).map(|(_, order)| order.trim()) {
                None => {}
                Some("halt") => is_halted = true,
                Some("resume") => is_halted = false,
                Some("reboot") => core = Some(Core::boot(&device)),
                Some("passed") => return,
                Some(other) => panic!("the guest has ended with `{other}`"),
            }
        }
    }
}
