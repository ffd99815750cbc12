//! The npm workspace: the browser package and the apps under `web/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{cargo, root, run, target_dir};
use crate::steps::{files_in, unless_done};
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
    let folder = root().join("web/game/dist");
    // The build makes the stand-in's key, and puts it in the page.
    build_app("game", "wasm-client/dist", &[&folder, Path::new("web/game/build")])?;
    Ok(folder)
}

/// Builds `server/assets/console`. The server embeds that folder, so this comes before compiling it.
pub fn build_console() -> Result<()> {
    install()?;
    build_app("console", "wasm-client/ts", &[Path::new("server/assets/console")])
}

/// `package` is where the app takes the browser package from.
fn build_app(name: &str, package: &str, writes: &[&Path]) -> Result<()> {
    let app = format!("web/{name}");
    unless_done(name, &[app.as_str(), package, "tsconfig.base.json"], writes, || {
        run(npm()?.args(["run", "--silent", "build", "--workspace", &app]))
    })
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
    let mut reads = files_in(&root())?;
    let endings = ["js", "mjs", "cjs", "ts", "tsx", "json"];
    reads.retain(|file| file.extension().is_some_and(|its| endings.iter().any(|it| its == *it)));
    unless_done("lint", &reads, &[], || run(npm()?.args(["run", "--silent", "lint"])))
}

/// Builds what the tests in Node and in Chromium need, and gives the command that runs them.
pub fn tests(filters: &[String]) -> Result<Command> {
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
    node.args(test_files()?);
    Ok(node)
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
