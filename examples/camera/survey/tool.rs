//! An `orbus` command that runs beside the survey.

use anyhow::{Context, Result, ensure};
use orbus_host::Bus;
use rustix::process::{Pid, Signal, kill_process};
use std::path::Path;
use tokio::process::{Child, Command};

/// Dropping it kills it.
pub struct Tool(Child, String);

impl Tool {
    pub fn start(orbus: &Path, bus: &Bus, words: &[&str]) -> Result<Self> {
        let mut command = Command::new(orbus);
        command.arg("--bus").arg(bus.folder()).args(["--stop-with", &std::process::id().to_string()]).args(words);
        let child = command.kill_on_drop(true).spawn().with_context(|| format!("cannot start {}", orbus.display()))?;
        Ok(Self(child, words.join(" ")))
    }

    pub async fn wait(mut self) -> Result<()> {
        let status = self.0.wait().await?;
        ensure!(status.success(), "`orbus {}` has ended with {status}", self.1);
        Ok(())
    }

    /// Asks it to end, and waits for that.
    pub async fn finish(self) -> Result<()> {
        let pid = self.0.id().and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
        pid.map(|pid| kill_process(pid, Signal::TERM)).transpose()?;
        self.wait().await
    }
}
