//! Opening a bus.

use crate::folder::Folder;
use crate::{Error, Linux};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// This machine's bus. Clones share one connection, and handles keep it open.
///
/// Its methods for advertising, subscribing and looking are those of [`orbus_core::Bus`].
#[derive(Clone)]
pub struct Bus(orbus_core::Bus<Linux>);

impl Bus {
    /// Opens the bus that `ORBUS_BUS` names, or else the user's bus `default`, and creates it if need be.
    pub fn open() -> Result<Self, Error> {
        let named = std::env::var_os("ORBUS_BUS").filter(|name| !name.is_empty());
        Self::open_at(named.unwrap_or_else(|| OsString::from("default")))
    }

    /// Opens a bus by name, or by its folder if the value has a slash, and creates it if need be.
    ///
    /// A named bus is private to the user. To share one with a group, make its folder with
    /// `install -d -m 2770 -g GROUP FOLDER`.
    ///
    /// The name `system` is the machine's shared bus, in `/run/orbus`. A new bus's node has the name in `ORBUS_NODE`,
    /// or else the host's. With `ORBUS_EXISTING=1` this is [`Bus::open_existing`].
    pub fn open_at(name_or_folder: impl AsRef<OsStr>) -> Result<Self, Error> {
        let must_exist = std::env::var_os("ORBUS_EXISTING").is_some_and(|value| !value.is_empty() && value != "0");
        Self::in_folder(Folder::open(name_or_folder.as_ref(), must_exist)?)
    }

    /// Opens a bus that another program has made, or fails. On a bus of its own, a program would wait for ever.
    pub fn open_existing(name_or_folder: impl AsRef<OsStr>) -> Result<Self, Error> {
        Self::in_folder(Folder::open(name_or_folder.as_ref(), true)?)
    }

    fn in_folder(folder: Folder) -> Result<Self, Error> {
        Linux::open(folder).map(|platform| Self(orbus_core::Bus::new(platform)))
    }

    /// The folder that [`Bus::open_at`] would use.
    pub fn folder_of(name_or_folder: impl AsRef<OsStr>) -> Result<PathBuf, Error> {
        Folder::locate(name_or_folder.as_ref())
    }

    /// The folder that holds the bus.
    pub fn folder(&self) -> &Path {
        self.0.platform().folder()
    }
}

impl std::ops::Deref for Bus {
    type Target = orbus_core::Bus<Linux>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::fmt::Debug for Bus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Bus").field(&self.folder()).finish()
    }
}
