//! Builds the Python package's wheel, and installs it in a fresh environment.

use crate::shell::{Result, Run, command, root, target_folder};
use std::path::PathBuf;
use std::process::Command;

pub const PACKAGE: &str = "host-node/python";
/// The versions of the tools and of NumPy.
const PINS: &str = "tests/logs/requirements.txt";

/// The Python that has the pinned tools, and not the package.
pub fn tools(arguments: &[&str]) -> Command {
    let mut python = command(root().join("tests/logs/python"), arguments);
    python.env("CARGO_TARGET_DIR", target_folder());
    python
}

/// A virtual environment that has the wheel and what that depends on.
pub struct Environment(PathBuf);

impl Environment {
    /// Builds the wheel with this Cargo profile.
    pub fn with_wheel(profile: &str) -> Result<Self> {
        let environment = Self(target_folder().join(format!("python-{profile}")));
        let wheels = environment.0.join("wheels");
        tools(&["-m", "venv", "--clear", "--without-pip"]).arg(&environment.0).run()?;
        let mut maturin = tools(&["-m", "maturin", "build", "--locked", "--profile", profile, "--out"]);
        maturin.arg(&wheels).current_dir(root().join(PACKAGE)).run()?;
        let wheel = wheels.read_dir()?.next().ok_or("maturin has built no wheel")??;
        environment.pip_install().arg(wheel.path()).run()?;
        Ok(environment)
    }

    pub fn pip_install(&self) -> Command {
        let mut pip = tools(&["-m", "pip", "--disable-pip-version-check", "--python"]);
        pip.arg(self.0.join("bin/python")).args(["install", "--quiet", "--no-compile", "--constraint", PINS]);
        pip
    }

    /// Lets it import the tools too, after its own packages, which is quicker than installing them again.
    pub fn borrow_tools(&self) -> Result {
        let packages = ["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"];
        let own = PathBuf::from(self.python(&packages).read()?);
        Ok(std::fs::write(own.join("tools.pth"), tools(&packages).read()?)?)
    }

    /// It leaves no caches in the checkout.
    pub fn python(&self, arguments: &[&str]) -> Command {
        let mut python = command(self.0.join("bin/python"), arguments);
        python.env_remove("PYTHONPATH").env("PYTHONPYCACHEPREFIX", target_folder().join("python/bytecode"));
        python.env("MYPY_CACHE_DIR", target_folder().join("python/mypy"));
        python
    }
}
