//! The folder that is a bus: who may use it, and its files.

use crate::Error;
use orbus_core::link::is_node_name;
use rustix::fs::{self, AtFlags, FallocateFlags, Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Resource, Uid, geteuid, getrlimit};
use std::ffi::OsStr;
use std::fmt::Display;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

const SHARE: &str = "to share a bus, make its folder with `install -d -m 2770 -g GROUP FOLDER` and join that group";
/// The name of the bus that a machine's users share. The system makes its folder.
const SYSTEM_NAME: &str = "system";
const SYSTEM_FOLDER: &str = "/run/orbus";

/// An error of the system. It ends with the path, so that a long one does not push out the remedy.
pub fn failure(what: impl Display, path: &Path) -> Error {
    let mut message = orbus_core::heapless::String::new();
    let _ = format!("{what}: {path:?}").chars().try_for_each(|character| message.push(character));
    Error::System(message)
}

fn os_failure(errno: Errno, path: &Path) -> Error {
    match errno {
        Errno::ACCESS | Errno::PERM => failure(format_args!("permission denied ({SHARE})"), path),
        Errno::NOSPC | Errno::DQUOT => {
            failure("no space left for the bus (free some, or enlarge that file system)", path)
        }
        Errno::FBIG => failure("the bus needs a larger file than this process may make (raise `ulimit -f`)", path),
        Errno::NOTDIR => failure("a bus is a folder, and this is not a folder (remove it, or use another)", path),
        _ => failure(std::io::Error::from(errno), path),
    }
}

/// Gives a file all its memory now, so that touching it later cannot raise SIGBUS.
fn reserve(fd: &OwnedFd, len: usize) -> Result<(), Errno> {
    // Past this limit the kernel sends a signal that kills.
    if getrlimit(Resource::Fsize).current.is_some_and(|limit| len as u64 > limit) {
        return Err(Errno::FBIG);
    }
    match retry_on_intr(|| fs::fallocate(fd, FallocateFlags::empty(), 0, len as u64)) {
        Err(Errno::OPNOTSUPP) => {}
        allocated => return allocated,
    }
    let (zeroes, mut left) = ([0; 4096], len);
    while left > 0 {
        left -= retry_on_intr(|| rustix::io::write(fd, &zeroes[..left.min(zeroes.len())]))?;
    }
    Ok(())
}

pub struct Folder {
    path: PathBuf,
    fd: OwnedFd,
    owner: Uid,
    is_shared: bool,
}

fn absence(path: &Path) -> Error {
    failure("there is no bus here, and this program must not make one (is it mounted, and its bridge started?)", path)
}

impl Folder {
    pub fn locate(name_or_path: &OsStr) -> Result<PathBuf, Error> {
        match name_or_path.to_str() {
            _ if name_or_path.as_bytes().contains(&b'/') => Ok(name_or_path.into()),
            Some(SYSTEM_NAME) => Ok(SYSTEM_FOLDER.into()),
            Some(name) if is_node_name(name) => Ok(format!("/dev/shm/orbus-{}-{name}", geteuid().as_raw()).into()),
            _ => Err(failure(
                "a bus is named by up to 24 letters, digits, `_` and `-`, or by a folder with a slash, not",
                name_or_path.as_ref(),
            )),
        }
    }

    pub fn open(name_or_path: &OsStr, must_exist: bool) -> Result<Self, Error> {
        let (path, is_system) = (Self::locate(name_or_path)?, name_or_path == SYSTEM_NAME);
        let is_named = path != name_or_path && !is_system;
        let fail = |errno| os_failure(errno, &path);
        let create = || std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&path);
        // A system bus that root had made by accident would be closed to everyone else.
        let created = (!must_exist && !is_system).then(create);
        // Anyone can plant a link in /dev/shm, so a named bus must be a real folder of the user's own.
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC | if is_named { OFlags::NOFOLLOW } else { OFlags::empty() };
        let fd = fs::open(&path, flags, Mode::empty()).map_err(|errno| match created {
            _ if errno == Errno::ACCESS && is_system => {
                failure("permission denied (join the group `orbus`, and log in again)", &path)
            }
            _ if errno != Errno::NOENT => fail(errno),
            Some(created) => fail(created.err().as_ref().and_then(Errno::from_io_error).unwrap_or(errno)),
            None if is_system => failure("the system bus is not set up, or not mounted in this container", &path),
            None => absence(&path),
        })?;
        // An empty folder is no bus: a container's engine makes one where the source of a mount is missing.
        if must_exist
            && fs::statat(&fd, crate::control::FILE, AtFlags::empty()).is_err_and(|errno| errno == Errno::NOENT)
        {
            return Err(absence(&path));
        }
        let stat = fs::fstat(&fd).map_err(fail)?;
        let (mode, owner) = (Mode::from_raw_mode(stat.st_mode), Uid::from_raw(stat.st_uid));
        let is_shared = mode.contains(Mode::SGID | Mode::WGRP);
        if mode.contains(Mode::WOTH) {
            return Err(failure("anyone can write to the bus's folder (give the bus one of its own)", &path));
        }
        if owner != geteuid() && (is_named || !(is_shared || geteuid().is_root())) {
            return Err(failure(format_args!("the bus belongs to user {} ({SHARE})", owner.as_raw()), &path));
        }
        Ok(Self { path, fd, owner, is_shared })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn failure(&self, errno: Errno, file: &str) -> Error {
        let path = self.path.join(file);
        match errno {
            Errno::NOENT => failure("the bus has been removed (restart the programs that use it)", &self.path),
            Errno::ISDIR | Errno::LOOP | Errno::NXIO => self.foreign(file),
            Errno::ACCESS if self.is_shared && fs::statat(&self.fd, file, AtFlags::empty()).is_ok() => {
                failure("permission denied (run `chgrp -R GROUP` and `chmod -R g+rw` on the bus's folder)", &path)
            }
            _ => os_failure(errno, &path),
        }
    }

    /// The error for a file that orbus did not leave so.
    pub fn foreign(&self, file: &str) -> Error {
        failure("the bus is damaged (stop its programs and remove its folder)", &self.path.join(file))
    }

    pub fn open_file(&self, file: &str) -> Result<Option<OwnedFd>, Error> {
        match fs::openat(&self.fd, file, OFlags::RDWR | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty()) {
            Err(Errno::NOENT) => Ok(None),
            opened => opened.map(Some).map_err(|errno| self.failure(errno, file)),
        }
    }

    /// Makes a zeroed file, in place of any other.
    pub fn create_file(&self, file: &str, len: usize) -> Result<OwnedFd, Error> {
        self.remove(file);
        let create = || {
            let flags = OFlags::RDWR | OFlags::CLOEXEC | OFlags::CREATE | OFlags::EXCL;
            let fd = fs::openat(&self.fd, file, flags, Mode::from_raw_mode(0o600))?;
            fs::fchmod(&fd, Mode::from_raw_mode(if self.is_shared { 0o660 } else { 0o600 }))?;
            if geteuid().is_root() && !self.owner.is_root() {
                fs::fchown(&fd, Some(self.owner), None)?;
            }
            reserve(&fd, len).map(|()| fd)
        };
        create().map_err(|errno| {
            self.remove(file);
            self.failure(errno, file)
        })
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        fs::renameat(&self.fd, from, &self.fd, to).map_err(|errno| self.failure(errno, to))
    }

    /// Gives a file its name, unless another has it already.
    pub fn offer(&self, draft: &str, name: &str) -> Result<(), Error> {
        let linked = fs::linkat(&self.fd, draft, &self.fd, name, AtFlags::empty());
        self.remove(draft);
        // The draft is gone if another process has found the bus complete and has tidied up.
        linked.or_else(|errno| {
            if matches!(errno, Errno::EXIST | Errno::NOENT) { Ok(()) } else { Err(self.failure(errno, name)) }
        })
    }

    pub fn remove(&self, file: &str) {
        let _ = fs::unlinkat(&self.fd, file, AtFlags::empty());
    }

    pub fn files(&self) -> Result<Vec<String>, Error> {
        let entries = fs::Dir::read_from(&self.fd).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|errno| os_failure(errno, &self.path))?;
        Ok(entries.iter().filter_map(|entry| entry.file_name().to_str().ok().map(String::from)).collect())
    }
}
