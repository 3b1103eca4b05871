//! Tests the Python package as it is installed from its wheel, and lints all Python of the checkout.

use crate::python::{Environment, PACKAGE, tools};
use crate::shell::{Result, Run, cargo, command, target_folder};

/// The arguments go to pytest.
pub fn run(arguments: &[String]) -> Result {
    tools(&["-m", "ruff", "format", "--check"]).run()?;
    tools(&["-m", "ruff", "check"]).run()?;

    // With `--workspace` and an example, it shares what a plain `cargo test` has built.
    cargo(&["build", "--workspace", "--bin", "orbus", "--example", "python_peer"]).run()?;
    let compile = r#"cc -Wall -Wextra -Werror host-node/c/tests/chat.c $(pkg-config --cflags orbus) \
        "$(pkg-config --variable=libdir orbus)/liborbus.a" -pthread -ldl -lm -o "$0""#;
    let mut chat = command("sh", &["-c", compile]);
    chat.arg(target_folder().join("debug/chat-in-c")).env("PKG_CONFIG_PATH", crate::c::install_for_tests()?).run()?;
    let installed = Environment::with_wheel("dev")?;
    installed.python(&["-c", "import orbus, numpy"]).run()?;
    installed.borrow_tools()?;
    let mut pytest = installed.python(&["-m", "pytest", "--quiet", "-p", "no:cacheprovider", PACKAGE]);
    pytest.args(arguments).env("ORBUS_TEST_PROGRAMS", target_folder().join("debug")).run()?;

    let mypy = |arguments: &[&str]| installed.python(&["-m", "mypy", "--strict"]).args(arguments).run();
    mypy(&[&format!("{PACKAGE}/python"), &format!("{PACKAGE}/examples"), "bench/python"])?;
    // The readers of logs have no types.
    mypy(&["--follow-untyped-imports", "--allow-untyped-calls", "tests/logs", "examples/camera"])?;
    // It makes a cache wherever it runs.
    installed.python(&["-m", "mypy.stubtest", "orbus._orbus"]).current_dir(target_folder()).run()
}
