//! `cargo xtask bench`: the release server under load, beside the baseline, and the browser package.

use std::process::Command;

use anyhow::Result;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::process::{self, cargo, root, target_dir};
use crate::services::Services;
use crate::{dist, tools};

#[derive(clap::Args)]
pub struct Args {
    /// For the load generator: `cargo xtask bench -- --help` lists them.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    options: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    process::catch_interrupts()?;
    dist::build()?;
    let packages = ["--package", "statledger", "--package", "statledger-bench"];
    process::run(cargo().args(["build", "--release"]).args(packages))?;
    // One workload holds 10,000 connections open.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;

    let services = Services::start_durable()?;
    let release = target_dir().join("release");
    let mut bench = Command::new(release.join("statledger-bench"));
    bench
        .current_dir(root())
        .env("BENCH_SERVER", release.join("statledger"))
        .env("BENCH_POSTGRES_BIN", tools::postgres_bin()?)
        .env("BENCH_OUT", target_dir().join("bench"));
    process::run(services.expose_to(bench.args(&args.options)))
}
