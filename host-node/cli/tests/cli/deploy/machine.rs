//! A folder into which the files of `deploy/` are installed, and processes that take it for their machine.

use crate::process::Process;
use crate::rig::Rig;
use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const UNIT: &str = "etc/systemd/system/orbus-bridge.service";
pub const SETTINGS: &str = "etc/orbus/bridge.env";
const PATH: &str = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub struct Machine(pub Rig);

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Arguments that run what follows them as a user with these groups, until this test ends.
fn as_user(user: u32, groups: &[u32]) -> Vec<String> {
    let groups: Vec<_> = groups.iter().map(u32::to_string).collect();
    let line = format!("setpriv --reuid {user} --regid {} --groups {}", groups[0], groups.join(","));
    line.split(' ').chain(["--no-new-privs", "--bounding-set=-all", "--pdeathsig=KILL"]).map(String::from).collect()
}

impl Machine {
    pub fn install() -> Self {
        let machine = Self(Rig::new());
        let files = [
            (source("../../deploy/orbus-bridge.service"), UNIT),
            (source("../../deploy/bridge.env"), SETTINGS),
            (source("../../deploy/sysusers.conf"), "etc/sysusers.d/orbus.conf"),
            (source("../../deploy/tmpfiles.conf"), "etc/tmpfiles.d/orbus.conf"),
            (env!("CARGO_BIN_EXE_orbus").into(), "usr/local/bin/orbus"),
        ];
        for (from, to) in files {
            // Another process copies, as one that a test forks meanwhile would keep the program open for writing.
            let mut install = Command::new("install");
            install.args(["-D", "-m", if to.contains("bin/") { "755" } else { "644" }]).arg(from).arg(machine.path(to));
            Process::start(install).succeeds();
        }
        machine.folder("root/run");
        machine.tool("systemd-sysusers").succeeds();
        machine.tool("systemd-tmpfiles --create").succeeds();
        machine
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path("root").join(path.trim_start_matches('/'))
    }

    /// Makes a folder that anyone can read, beside the machine's root.
    pub fn folder(&self, name: &str) -> PathBuf {
        let folder = self.0.path(name);
        fs::create_dir_all(&folder).unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        folder
    }

    /// One of systemd's tools, working on this machine's root alone.
    pub fn tool(&self, line: &str) -> Process {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.arg("--root").arg(self.path("")).args(words);
        Process::start(command)
    }

    fn table(&self, file: &str, separator: char) -> Vec<Vec<String>> {
        let text = fs::read_to_string(self.path(file)).unwrap();
        let lines = text.lines().filter(|line| !line.starts_with('#') && line.contains(separator));
        lines.map(|line| line.split(separator).map(String::from).collect()).collect()
    }

    /// The number of a name in `etc/passwd` or `etc/group`.
    pub fn id(&self, file: &str, name: &str) -> u32 {
        self.table(file, ':').iter().find(|row| row[0] == name).expect(name)[2].parse().unwrap()
    }

    fn assignments(&self, file: &str) -> HashMap<String, String> {
        self.table(file, '=').into_iter().map(|row| (row[0].clone(), row[1..].join("="))).collect()
    }

    /// Runs the unit's command lines with its user, groups and environment. Of its sandbox it has no part.
    pub fn start_service(&self) -> Process {
        let unit = self.assignments(UNIT);
        let (user, mut variables) = (&unit["User"], self.assignments(&unit["EnvironmentFile"]));
        variables.extend(unit["Environment"].split_once('=').map(|(name, value)| (name.into(), value.into())));
        let has_user = |row: &Vec<String>| row[0] == *user || row[3].split(',').any(|member| member == user);
        let mut groups: Vec<_> = self.table("etc/group", ':').into_iter().filter(has_user).collect();
        groups.sort_by_key(|row| row[0] != *user);
        let groups: Vec<_> = groups.iter().map(|row| row[2].parse().unwrap()).collect();
        let start = |line: &str| {
            let expand = |word| str::strip_prefix(word, '$').map_or(word, |name| &variables[name]).split_whitespace();
            let mounts = r#"mount --bind "$0/run" /run && mount --bind "$0/usr/local/bin" /usr/local/bin && exec "$@""#;
            let mut command = Command::new("unshare");
            command.args(["--mount", "sh", "-c", mounts]).arg(self.path("")).env_clear().env("PATH", PATH);
            command.args(as_user(self.id("etc/passwd", user), &groups)).args(line.split(' ').flat_map(expand));
            command.envs(&variables);
            Process::start(command)
        };
        start(&unit["ExecStartPre"]).succeeds();
        start(&unit["ExecStart"])
    }

    /// Runs `orbus` on the system bus, which must exist, in namespaces of its own with only `bus` mounted.
    pub fn container(&self, user: u32, groups: &[u32], bus: Option<&Path>, line: &str) -> Process {
        let mut command = Command::new("setpriv");
        command.args("--pdeathsig=KILL unshare --mount --pid --net --ipc --uts --kill-child sh".split(' '));
        command.arg(source("tests/cli/deploy/container.sh")).arg(self.folder("container"));
        command.arg(self.path("usr/local/bin/orbus")).arg(bus.unwrap_or("".as_ref()));
        command.args(as_user(user, groups)).arg("/orbus").args(line.split(' '));
        command.env_clear().envs([("PATH", PATH), ("ORBUS_BUS", "system"), ("ORBUS_EXISTING", "1")]);
        Process::start(command)
    }
}
