//! `cargo xtask upgrade`: the last release and this one, on one database under load.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{self, cargo, output, root, target_dir};
use crate::services::Services;
use crate::{dist, test};

/// The commit of the last release.
const RELEASE: &str = "a7d2103";

pub fn run() -> Result<()> {
    process::catch_interrupts()?;
    let release = target_dir().join("releases").join(RELEASE);
    if !release.exists() {
        build_release(&release)?;
    }
    dist::build()?;

    let services = Services::start()?;
    let mut command = test::long_tests();
    command.args(["faults::upgrade::", "--test-threads=1"]);
    command.env("UPGRADE_OLD_SERVER", release.join("statledger"));
    command.env("UPGRADE_OLD_PACKAGE", release.join("package"));
    command.env("UPGRADE_NEW_PACKAGE", root().join("wasm-client"));
    process::run(services.expose_to(&mut command))
}

/// Leaves the release's server and its unpacked npm package in `folder`, and nothing if it fails.
fn build_release(folder: &Path) -> Result<()> {
    let source = check_out(folder.with_extension("source"))?;
    // The release's own task has the wasm-bindgen that fits it. An optimised server would take
    // several times as long to build, so that step is swapped for the debug build.
    let task = source.join("xtask/src/dist.rs");
    let (text, step) = (fs::read_to_string(&task)?, "pack_server()?");
    ensure!(text.contains(step), "{} has no `{step}`", task.display());
    fs::write(task, text.replace(step, "web::build_server()?"))?;
    // Cargo names a workspace's artifacts alike wherever it lies, so two cannot share a target.
    let target = source.join("target");
    let mut build = cargo();
    process::run(
        build.current_dir(&source).env("CARGO_TARGET_DIR", &target).args(["xtask", "dist"]),
    )?;

    let built = source.join("built");
    fs::create_dir_all(&built)?;
    fs::copy(target.join("debug/statledger"), built.join("statledger"))?;
    let tarball = fs::read_dir(target.join("dist"))?.next().context("npm packed nothing")??;
    output(Command::new("tar").current_dir(&built).arg("-xzf").arg(tarball.path()))?;
    fs::rename(built, folder)?;
    Ok(fs::remove_dir_all(source)?)
}

/// Writes the release's files over whatever an interrupted build has left.
fn check_out(source: PathBuf) -> Result<PathBuf> {
    fs::create_dir_all(&source)?;
    let archive = source.join("source.tar");
    let mut git = Command::new("git");
    output(git.current_dir(root()).args(["archive", RELEASE, "--output"]).arg(&archive))
        .with_context(|| format!("this needs commit {RELEASE}, which a shallow clone lacks"))?;
    output(Command::new("tar").current_dir(&source).arg("-xmf").arg(archive))?;
    Ok(source)
}
