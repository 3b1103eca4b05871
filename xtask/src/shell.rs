//! Runs programs, and installs Debian packages and Rust targets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the checkout")
}

/// Where Cargo builds the root workspace.
pub fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A program with its first arguments, to be run at the top of the checkout.
pub fn command(program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(root());
    command
}

pub fn cargo(arguments: &[&str]) -> Command {
    command(env!("CARGO"), arguments)
}

/// Ways to run a command, which fail unless it succeeds.
pub trait Run {
    /// Shows the command and its output.
    fn run(&mut self) -> Result;

    /// Returns its standard output, trimmed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        eprintln!("== {}", describe(self));
        self.stdin(Stdio::inherit()).stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| format!("cannot start `{}`: {error}", describe(self)))?;
        if !output.status.success() {
            return Err(format!("`{}` ended with {}", describe(self), output.status).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

/// Installs those of the Debian packages that are missing.
pub fn install_packages(packages: &[&str]) -> Result {
    let missing: Vec<&str> = packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let install = || {
        apt_get(&["update"])?.run()?;
        apt_get(&["install", "--yes", "--no-install-recommends"])?.args(&missing).run()
    };
    install().map_err(|error| format!("{error}; install {} or your system's equivalent", missing.join(", ")).into())
}

fn is_installed(package: &str) -> bool {
    let status = command("dpkg-query", &["--show", "--showformat=${db:Status-Status}", package]).output();
    status.is_ok_and(|status| status.stdout == b"installed")
}

pub fn apt_get(arguments: &[&str]) -> Result<Command> {
    let is_root = command("id", &["-u"]).read()? == "0";
    let mut apt = if is_root { command("env", &[]) } else { command("sudo", &["env"]) };
    apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]).args(arguments);
    Ok(apt)
}

/// Gives the toolchain those of the targets that it lacks.
pub fn install_targets(targets: &[&str]) -> Result {
    // Where rustup cannot download, a script beside the checkout builds the targets from source.
    let script = root().join("../shared/tools/add-targets");
    for target in targets {
        if Path::new(&command("rustc", &["--print", "target-libdir", "--target", target]).read()?).is_dir() {
            continue;
        }
        let mut add = if script.exists() { command(&script, &[]) } else { command("rustup", &["target", "add"]) };
        add.arg(target).run()?;
    }
    Ok(())
}

/// The command that runs the CLI's ignored tests of this name, of which there must be one.
pub fn ignored_cli_tests(name: &str) -> Result<Command> {
    // With `--workspace` it shares what a plain `cargo test` has built.
    let test = |option| cargo(&["test", "--workspace", "--test", "cli", "--", "--ignored", name, option]);
    if !test("--list").read()?.contains(": test") {
        return Err(format!("no test matches {name}").into());
    }
    Ok(test("--nocapture"))
}
