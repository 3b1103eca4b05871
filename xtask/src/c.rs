//! Installs the C library, and tests what is installed.

use crate::shell::{Result, Run, cargo, ignored_cli_tests, install_packages, root, target_folder};
use std::fs;
use std::path::{Path, PathBuf};

const SHARED_LIBRARY: &str = "liborbus.so.0";

/// The old file is removed first, as running programs may have it mapped.
fn replace(path: &Path, write: impl FnOnce(&Path) -> std::io::Result<()>) -> Result {
    let _ = fs::remove_file(path);
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write(path));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

fn copy(from: &Path, to: &Path) -> Result {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    replace(to, |to| fs::copy(from, to).map(drop))
}

/// The files go to `folder`, and will be used at `prefix`.
fn lay_out(built: &Path, folder: &Path, prefix: &Path) -> Result {
    let (source, lib) = (root().join("host-node/c"), folder.join("lib"));
    copy(&source.join("include"), &folder.join("include/orbus"))?;
    copy(&built.join("liborbus_c.a"), &lib.join("liborbus.a"))?;
    copy(&built.join("liborbus_c.so"), &lib.join(SHARED_LIBRARY))?;
    replace(&lib.join("liborbus.so"), |link| std::os::unix::fs::symlink(SHARED_LIBRARY, link))?;
    let package = cargo(&["pkgid", "orbus-c"]).read()?;
    let description = fs::read_to_string(source.join("orbus.pc.in"))?
        .replace("@PREFIX@", &prefix.to_string_lossy().replace(' ', "\\ "))
        .replace("@VERSION@", package.rsplit(['@', '#']).next().unwrap_or_default());
    replace(&lib.join("pkgconfig/orbus.pc"), |path| fs::write(path, description))
}

pub fn install(arguments: &[String]) -> Result {
    let prefix = match arguments {
        [prefix] if !prefix.starts_with('-') => std::path::absolute(prefix)?,
        _ => return Err("usage: [DESTDIR=FOLDER] cargo xtask install-c PREFIX".into()),
    };
    let stage = std::env::var_os("DESTDIR").filter(|stage| !stage.is_empty()).unwrap_or("/".into());
    let folder = Path::new(&stage).join(prefix.strip_prefix("/")?);
    cargo(&["build", "--release", "--locked", "--package=orbus-c"]).run()?;
    lay_out(&target_folder().join("release"), &folder, &prefix)?;
    eprintln!("Installed in {}. Compile with:", folder.display());
    eprintln!("  export PKG_CONFIG_PATH={}/lib/pkgconfig", prefix.display());
    eprintln!("  cc main.c $(pkg-config --cflags --libs orbus)");
    Ok(())
}

/// Installs a debug build for tests, and returns what `PKG_CONFIG_PATH` must be for it.
pub fn install_for_tests() -> Result<PathBuf> {
    install_packages(&["gcc", "pkg-config"])?;
    // With a test among its targets, it shares what a plain `cargo test` has built.
    cargo(&["build", "--workspace", "--lib", "--test", "cli"]).run()?;
    let prefix = target_folder().join("c");
    let _ = fs::remove_dir_all(&prefix);
    lay_out(&target_folder().join("debug"), &prefix, &prefix)?;
    Ok(prefix.join("lib/pkgconfig"))
}

/// The arguments go to the test's harness.
pub fn test(arguments: &[String]) -> Result {
    install_packages(&["clang", "g++", "valgrind"])?;
    let description = install_for_tests()?;
    ignored_cli_tests("c_library::")?.args(arguments).env("PKG_CONFIG_PATH", description).run()
}
