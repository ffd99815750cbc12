//! Compiles the client to WebAssembly and writes its JavaScript binding.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use crate::process::{cargo, output, root, run, run_in_terminal, target_dir};
use crate::tools::{conda_install, conda_prefix};
use crate::web;

pub const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_NAME: &str = "rust-wasm";
const CONDA_PACKAGES: [&str; 2] = ["rust=1.96", "rust-std-wasm32-unknown-unknown=1.96"];

/// Writes `machine.js`, `machine_bg.wasm` and a gzipped copy of that to `wasm-client/build`.
pub fn build() -> Result<()> {
    let mut cargo = cargo();
    if let Some(rustc) = other_compiler()? {
        cargo.env("RUSTC", rustc);
    }
    // Panic messages name source files, and the package should not tell where it was built.
    let home = std::env::home_dir().unwrap_or_default();
    let flags = format!("--remap-path-prefix={}=~", home.display());
    // A folder of its own keeps another compiler from invalidating the server's build.
    let folder = target_dir().join("wasm");
    run(cargo
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .args(["build", "--package", "statledger-wasm", "--lib", "--profile", "wasm"])
        .args(["--target", TARGET, "--target-dir"])
        .arg(&folder))?;

    let built = root().join("wasm-client/build");
    Bindgen::new()
        .input_path(folder.join(TARGET).join("wasm/statledger_wasm.wasm"))
        .out_name("machine")
        .web(true)?
        .omit_default_module_path(true)
        .generate(&built)?;
    shrink(&built.join("machine_bg.wasm"))
}

/// Optimises for the size after gzip, which is what a player downloads, and writes that copy too.
fn shrink(wasm: &Path) -> Result<()> {
    let mut optimise = web::npm()?;
    optimise.args(["exec", "--no", "--", "wasm-opt"]).arg(wasm).arg("--output").arg(wasm);
    // Inlining takes away repetition that gzip would have used, and sorting by name puts the copies
    // of a generic function side by side.
    optimise.args(["-O2", "--skip-pass=inlining-optimizing", "--reorder-functions-by-name"]);
    run(optimise.args(["--strip-debug", "--strip-producers", "--strip-target-features"]))?;
    // Zopfli writes ordinary gzip, and 5% less of it than zlib's best.
    let (plain, packed) = (File::open(wasm)?, File::create(wasm.with_extension("wasm.gz"))?);
    Ok(zopfli::compress(zopfli::Options::default(), zopfli::Format::Gzip, plain, packed)?)
}

/// A compiler that has the wasm target, if the usual one has not and cannot get it.
fn other_compiler() -> Result<Option<PathBuf>> {
    let conda_rustc = conda_prefix(CONDA_NAME).join("bin/rustc");
    if has_target(Path::new("rustc")) {
        return Ok(None);
    }
    if has_target(&conda_rustc) {
        return Ok(Some(conda_rustc));
    }
    match run_in_terminal(Command::new("rustup").args(["target", "add", TARGET])) {
        Ok(()) if has_target(Path::new("rustc")) => return Ok(None),
        Ok(()) => eprintln!("rustup does not manage the rustc on the PATH"),
        Err(error) => eprintln!("{TARGET} cannot come from rustup: {error:#}"),
    }
    if let Err(error) = conda_install(CONDA_NAME, &CONDA_PACKAGES) {
        eprintln!("{TARGET} cannot come from conda-forge: {error:#}");
    }
    has_target(&conda_rustc).then_some(Some(conda_rustc)).with_context(|| {
        format!("Rust's wasm target is missing. Install it:\n\n    rustup target add {TARGET}\n")
    })
}

fn has_target(rustc: &Path) -> bool {
    let folder = output(Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]));
    folder.is_ok_and(|folder| Path::new(&folder).is_dir())
}
