//! A folder outside the checkout, and the quickest builds in it.

use crate::shell::{Result, Run, cargo, command, root, target_folder};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// It is removed when it is dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        // Under a new name each time, its builds would pile up in the target folder.
        let mut checkout = DefaultHasher::new();
        root().hash(&mut checkout);
        let folder = std::env::temp_dir().join(format!("orbus-install-{:x}", checkout.finish()));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
        Ok(Self(folder.canonicalize()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Cargo, outside the checkout.
    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = quick(cargo(arguments));
        cargo.current_dir(&self.0);
        cargo
    }

    pub fn clone_head(&self) -> Result<PathBuf> {
        let source = self.path("source");
        command("git", &["-c", "advice.detachedHead=false", "clone", "--quiet", &git_url()]).arg(&source).run()?;
        Ok(source)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

pub fn git_url() -> String {
    let escape = |byte: &u8| match byte {
        b'/' | b'-' | b'_' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(*byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file://{}", root().as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}

/// Gives all builds one profile and one target folder, so that they share what they can.
pub fn quick(mut command: Command) -> Command {
    command.env("CARGO_TARGET_DIR", target_folder().join("install")).env("CARGO_INCREMENTAL", "0");
    command.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
    command
}

/// Unpacks an archive's one folder as `folder`.
pub fn unpack(archive: &Path, folder: &Path) -> Result {
    fs::create_dir_all(folder)?;
    // With the archive's fixed dates, Cargo would take an earlier build for fresh.
    let mut tar = command("tar", &["--extract", "--gzip", "--touch", "--strip-components=1", "--file"]);
    tar.arg(archive).current_dir(folder).read().map(drop)
}

/// The paths in a folder that have this extension, of which there must be one.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    if paths.is_empty() { Err(format!("{} has no .{extension} file", folder.display()).into()) } else { Ok(paths) }
}
