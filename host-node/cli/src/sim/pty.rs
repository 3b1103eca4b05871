//! The pseudo-terminal that stands for the board's serial port.

use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct Pty {
    board_end: OwnedFd,
    /// Kept open, so that the board's end sees no hang-up between two bridges.
    host_end: OwnedFd,
    link: PathBuf,
}

fn unless_blocked(result: Result<usize, Errno>) -> Result<usize, Errno> {
    result.or_else(|errno| if matches!(errno, Errno::AGAIN | Errno::INTR) { Ok(0) } else { Err(errno) })
}

impl Pty {
    pub fn linked_at(link: &Path) -> Result<Self> {
        let board_end = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        grantpt(&board_end)?;
        unlockpt(&board_end)?;
        rustix::io::ioctl_fionbio(&board_end, true)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let host_end = rustix::fs::open(ptsname(&board_end, Vec::new())?, flags, Mode::empty())?;
        let mut settings = tcgetattr(&host_end)?;
        settings.make_raw();
        tcsetattr(&host_end, OptionalActions::Now, &settings)?;

        ensure!(!link.exists(), "something is there already, perhaps another simulator's port");
        if link.is_symlink() {
            std::fs::remove_file(link)?;
        }
        std::os::unix::fs::symlink(target(&host_end), link)?;
        Ok(Self { board_end, host_end, link: link.into() })
    }

    /// Reads what is waiting, which may be nothing.
    pub fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        unless_blocked(rustix::io::read(&self.board_end, buffer))
    }

    /// Bytes that nobody reads are lost, as a UART does not wait.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Errno> {
        unless_blocked(rustix::io::write(&self.board_end, bytes)).map(drop)
    }

    /// Sleeps for this many microseconds, or until there is something to read if `wants_input`.
    pub fn wait(&self, wants_input: bool, micros: u64) -> Result<()> {
        let events = if wants_input { PollFlags::IN } else { PollFlags::empty() };
        let timeout = Timespec::try_from(Duration::from_micros(micros))?;
        unless_blocked(poll(&mut [PollFd::new(&self.board_end, events)], Some(&timeout)))?;
        Ok(())
    }
}

/// A link to `/dev/pts/N` would outlive a simulator that is killed, and lead a bridge to whichever
/// terminal or board gets that number next. This path ends with the process.
fn target(host_end: &OwnedFd) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), host_end.as_raw_fd()).into()
}

impl Drop for Pty {
    fn drop(&mut self) {
        if self.link.read_link().is_ok_and(|found| found == target(&self.host_end)) {
            let _ = std::fs::remove_file(&self.link);
        }
    }
}
