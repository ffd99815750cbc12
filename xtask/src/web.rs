//! The npm workspace: the browser package and the apps under `web/`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{cargo, root, run, target_dir};
use crate::services::Services;
use crate::{dist, tools};

/// npm, in the root of the workspace.
pub fn npm() -> Result<Command> {
    let npm = which::which("npm").context("npm is missing. Install Node.js 20.19 or later")?;
    let mut npm = Command::new(npm);
    npm.current_dir(root());
    Ok(npm)
}

/// Installs the npm packages, unless that has been done for this lockfile.
pub fn install() -> Result<()> {
    let lockfile = fs::read(root().join("package-lock.json"))?;
    let installed = root().join("node_modules/.installed-lockfile");
    if fs::read(&installed).ok().as_ref() != Some(&lockfile) {
        run(npm()?.args(["ci", "--no-audit", "--no-fund"]))?;
        fs::write(installed, lockfile)?;
    }
    Ok(())
}

/// Builds `web/game/dist`, and gives that folder. The browser package must have been built.
pub fn build_game() -> Result<PathBuf> {
    run(npm()?.args(["run", "--silent", "build", "--workspace", "web/game"]))?;
    Ok(root().join("web/game/dist"))
}

/// Builds `server/assets/console`. The server embeds that folder, so this comes before compiling it.
pub fn build_console() -> Result<()> {
    install()?;
    run(npm()?.args(["run", "--silent", "build", "--workspace", "web/console"]))
}

/// Builds a debug server, and gives its path.
pub fn build_server() -> Result<PathBuf> {
    // With the whole workspace and an example, features match `cargo test` and are built once.
    run(cargo().args(["build", "--workspace", "--bin", "statledger", "--example", "transcript"]))?;
    Ok(target_dir().join("debug/statledger"))
}

/// ESLint and the type check. Neither needs anything to be built.
pub fn lint() -> Result<()> {
    install()?;
    run(npm()?.args(["run", "--silent", "lint"]))
}

/// The tests in Node and in Chromium.
pub fn test(services: &Services, filters: &[String]) -> Result<()> {
    let mut node = Command::new("node");
    node.env("CHROMIUM", tools::chromium()?)
        .env("NGINX", tools::NGINX.find_or_install()?)
        .env("OPENSSL", tools::OPENSSL.find_or_install()?)
        .env("TEST_TARBALL", dist::pack()?)
        .env("TEST_SERVER", build_server()?)
        .env("TEST_TRANSCRIPT", target_dir().join("debug/examples/transcript"));
    build_game()?;
    node.current_dir(root()).args(["--test", "--test-reporter=spec", "--test-concurrency=2"]);
    // A promise that never settles must fail the run, not hang it.
    node.arg("--test-timeout=600000");
    node.args(filters.iter().map(|filter| format!("--test-name-pattern={filter}")));
    run(services.expose_to(node.args(test_files()?)))
}

/// Every `*.test.js` of the package, and in the `tests` folder of each app.
fn test_files() -> Result<Vec<PathBuf>> {
    let mut folders = vec![PathBuf::from("wasm-client/tests/js")];
    for app in fs::read_dir(root().join("web"))? {
        folders.push(PathBuf::from("web").join(app?.file_name()).join("tests"));
    }
    let mut files = Vec::new();
    for folder in folders.iter().filter(|folder| root().join(folder).is_dir()) {
        for file in fs::read_dir(root().join(folder))? {
            files.push(folder.join(file?.file_name()));
        }
    }
    files.retain(|file| file.to_string_lossy().ends_with(".test.js"));
    files.sort();
    Ok(files)
}
