//! Two buses, each with a gateway process.

use crate::folder::Folder;
use crate::process::{Process, await_that};
use anyhow::Result;
use orbus_host::Bus;
use std::net::TcpListener;
use std::process::Command;

/// The first bus's name.
pub const SOURCE: &str = "source";

pub struct Chain {
    pub bridges: Vec<Process>,
    pub first: Bus,
    pub last: Bus,
    /// Where the first bus's gateway listens.
    pub endpoint: String,
    _folder: Folder,
}

pub fn free_endpoint() -> Result<String> {
    Ok(format!("tcp/{}", TcpListener::bind("127.0.0.1:0")?.local_addr()?))
}

impl Chain {
    pub fn new() -> Result<Self> {
        let (folder, endpoint) = (Folder::new()?, free_endpoint()?);
        let start = |name: &str, options: [&str; 3]| -> Result<_> {
            let (bus, mut command) = (folder.path().join(name), Command::new(env!("CARGO_BIN_EXE_orbus-zenoh")));
            let gateway = Process::start(command.env("ORBUS_BUS", &bus).env("ORBUS_NODE", name).args(options))?;
            // Whoever makes a bus names it.
            await_that("the gateway's bus", || Ok(bus.join(".control").exists()))?;
            Ok((gateway, Bus::open_at(bus)?))
        };
        let (exporter, first) = start(SOURCE, ["--export=*", "--listen", &endpoint])?;
        let (importer, last) = start("sink", ["--import=*", "--connect", &endpoint])?;
        Ok(Self { bridges: vec![exporter, importer], first, last, endpoint, _folder: folder })
    }
}
