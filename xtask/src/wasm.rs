//! Compiles the package's two wasm modules, and writes their JavaScript bindings.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use crate::process::{cargo, output, root, run, run_in_terminal, target_dir};
use crate::steps::unless_done;
use crate::tools::{conda_install, conda_prefix};
use crate::web;

pub const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_NAME: &str = "rust-wasm";
const CONDA_PACKAGES: [&str; 2] = ["rust=1.96", "rust-std-wasm32-unknown-unknown=1.96"];

/// The feature of `statledger-wasm` that makes the second wasm.
pub const TESTING_FEATURE: &str = "statledger-wasm/testing";

/// A Rust compiler that has the wasm target.
pub struct Compiler(Option<PathBuf>);

impl Compiler {
    pub fn find_or_install() -> Result<Self> {
        other_compiler().map(Self)
    }

    /// Writes `machine.js`, `machine_bg.wasm` and a gzipped copy of that to `wasm-client/build`.
    pub fn build_client(&self) -> Result<()> {
        run(&mut self.cargo("build", "wasm"))?;
        let compiled = compiled("wasm");
        let [binding, wasm, packed] =
            ["machine.js", "machine_bg.wasm", "machine_bg.wasm.gz"].map(|it| built().join(it));
        unless_done("wasm", &[&compiled], &[&binding, &wasm, &packed], || {
            bindgen(&compiled, "machine")?.generate(built())?;
            shrink(&wasm)
        })
    }

    /// Writes `server.js` and `server_bg.wasm`, for `statledger/testing`. No player downloads them,
    /// so they get no LTO, `wasm-opt` or Zopfli, which take most of the client's time.
    pub fn build_testing(&self) -> Result<()> {
        let mut cargo = self.cargo("rustc", "wasm-testing");
        // Without the `rlib`, no code is generated for the client.
        run(cargo.args(["--crate-type", "cdylib", "--features", TESTING_FEATURE]))?;
        let compiled = compiled("wasm-testing");
        let [binding, wasm] = ["server.js", "server_bg.wasm"].map(|it| built().join(it));
        unless_done("wasm-testing", &[&compiled], &[&binding, &wasm], || {
            bindgen(&compiled, "server")?.remove_name_section(true).generate(built())
        })
    }

    fn cargo(&self, verb: &str, profile: &str) -> Command {
        let mut cargo = cargo();
        if let Some(rustc) = &self.0 {
            cargo.env("RUSTC", rustc);
        }
        // Panic messages name source files, and the package should not tell where it was built.
        let home = std::env::home_dir().unwrap_or_default();
        cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("--remap-path-prefix={}=~", home.display()));
        cargo.args([verb, "--package", "statledger-wasm", "--lib", "--profile", profile]);
        cargo.args(["--target", TARGET, "--target-dir"]).arg(folder());
        cargo
    }
}

/// A target folder of its own keeps another compiler from invalidating the server's build.
fn folder() -> PathBuf {
    target_dir().join("wasm")
}

fn built() -> PathBuf {
    root().join("wasm-client/build")
}

fn compiled(profile: &str) -> PathBuf {
    folder().join(TARGET).join(profile).join("statledger_wasm.wasm")
}

fn bindgen(compiled: &Path, name: &str) -> Result<Bindgen> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(compiled);
    bindgen.out_name(name).web(true)?.omit_default_module_path(true);
    Ok(bindgen)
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
