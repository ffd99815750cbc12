//! `cargo xtask dist`: the npm package and the server, each as a tarball.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use anyhow::{Result, ensure};

use crate::process::{self, cargo, output, root, target_dir};
use crate::steps::unless_done;
use crate::{notices, wasm, web};

/// Its crate keeps it in a zip file, where the search for licences does not look.
const SWAGGER_UI: &str = "## Swagger UI\n\nCopyright 2020-2021 SmartBear Software Inc. \
    Licensed as Apache-2.0: see LICENSE-APACHE.\n\n";

pub fn run() -> Result<()> {
    build_both_wasms()?;
    // Never skipped, since it prints the sizes.
    bundle_and_pack()?;
    for tarball in [pack_server(&package())?, package()] {
        println!("{}", tarball.display());
    }
    Ok(())
}

/// Builds what players get of `wasm-client/dist`, which is all but `statledger/testing`. The build
/// prints the sizes, and fails if one is over its budget.
pub fn build() -> Result<()> {
    web::install()?;
    wasm::Compiler::find_or_install()?.build_client()?;
    run_script("build")
}

/// Builds the whole package unless it is up to date, and gives the path of its tarball.
pub fn pack() -> Result<PathBuf> {
    build_both_wasms()?;
    let reads =
        ["wasm-client", "wasm-client/build", "tsconfig.base.json", "LICENSE-MIT", "LICENSE-APACHE"];
    unless_done("package", &reads, &[Path::new("wasm-client/dist"), &package()], bundle_and_pack)?;
    Ok(package())
}

fn package() -> PathBuf {
    target_dir().join(concat!("dist/statledger-", env!("CARGO_PKG_VERSION"), ".tgz"))
}

/// The client's wasm is optimised and packed on one core, so the second wasm is built meanwhile.
fn build_both_wasms() -> Result<()> {
    web::install()?;
    let compiler = wasm::Compiler::find_or_install()?;
    thread::scope(|scope| {
        let testing = scope.spawn(|| compiler.build_testing());
        compiler.build_client().and(testing.join().expect("the build does not panic"))
    })
}

fn run_script(name: &str) -> Result<()> {
    process::run(web::npm()?.args(["run", "--silent", name, "--workspace", "statledger"]))
}

fn bundle_and_pack() -> Result<()> {
    run_script("build")?;
    run_script("build:testing")?;
    // The second wasm has every crate that the first has.
    let crates = notices::of_crates_in("statledger-wasm", &[wasm::TESTING_FEATURE], wasm::TARGET)?;
    fs::write(root().join("wasm-client/dist").join(notices::FILE_NAME), crates)?;
    let folder = target_dir().join("dist");
    fs::create_dir_all(&folder)?;
    let mut npm = web::npm()?;
    npm.args(["pack", "--silent", "--workspace", "statledger", "--pack-destination"]).arg(&folder);
    let name = output(&mut npm)?;
    ensure!(package().ends_with(&name), "{name} does not have the version of the workspace");
    Ok(())
}

/// One binary with the console inside, in a folder with the browser package, the licences and the manual.
fn pack_server(package: &Path) -> Result<PathBuf> {
    web::build_console()?;
    process::run(cargo().args(["build", "--release", "--locked"]))?;
    let target = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("statledger-{}-{target}", env!("CARGO_PKG_VERSION"));

    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(&name);
    fs::create_dir(&folder)?;
    let mut copy = Command::new("cp");
    copy.current_dir(root()).arg("-R").arg(target_dir().join("release/statledger"));
    copy.args(["README.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "examples", "deploy"]);
    output(copy.arg(package).arg(&folder))?;
    // The image is built from a checkout, and compose keeps its password there.
    let left_out = ["Dockerfile", "compose.yaml", ".env"];
    output(Command::new("rm").current_dir(folder.join("deploy")).arg("-f").args(left_out))?;
    let crates = notices::of_crates_in("statledger", &[], &target)?;
    let console = fs::read_to_string(root().join("server/assets/console/licences.md"))?;
    fs::write(folder.join(notices::FILE_NAME), crates + SWAGGER_UI + &console)?;
    let tarball = target_dir().join("dist").join(format!("{name}.tar.gz"));
    output(Command::new("tar").current_dir(&staging).arg("-czf").arg(&tarball).arg(&name))?;
    Ok(tarball)
}
