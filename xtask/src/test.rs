//! `cargo xtask test`: the linters, then every test.

use std::process::Command;
use std::{env, thread};

use anyhow::Result;

use crate::process::{self, cargo};
use crate::services::Services;
use crate::{tools, web};

#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose name contains one of these.
    filters: Vec<String>,
    /// Skip rustfmt, clippy, ESLint and the type check.
    #[arg(long)]
    no_lint: bool,
    /// Skip the JavaScript side, which needs Node and Chromium.
    #[arg(long)]
    no_web: bool,
    /// Skip the Rust linters and tests.
    #[arg(long, conflicts_with = "no_web")]
    no_rust: bool,
}

pub fn run(args: &Args) -> Result<()> {
    process::catch_interrupts()?;
    if !args.no_web {
        web::build_console()?;
    }
    if !args.no_lint && !args.no_rust {
        lint_rust()?;
    }
    if !args.no_lint && !args.no_web {
        web::lint()?;
    }
    let mut node = (!args.no_web).then(|| web::tests(&args.filters)).transpose()?;
    let mut rust = (!args.no_rust).then(|| rust_tests(&args.filters)).transpose()?;
    let services = Services::start()?;
    let mut commands = rust.iter_mut().chain(&mut node).map(|it| services.expose_to(it));
    match (commands.next(), commands.next()) {
        // Each side spends much of its time waiting, which the other can use.
        (Some(rust), Some(node)) => process::run_both(rust, node),
        (only, _) => only.map_or(Ok(()), process::run),
    }
}

fn lint_rust() -> Result<()> {
    process::run(cargo().args(["fmt", "--all", "--check"]))?;
    process::run(
        cargo().args(["clippy", "--workspace", "--all-targets"]).args(["--", "--deny", "warnings"]),
    )
}

fn rust_tests(filters: &[String]) -> Result<Command> {
    let mut command = cargo();
    command.args(["test", "--workspace", "--no-fail-fast", "--"]);
    command.env("STATLEDGER_TEST_PGBOUNCER", tools::PGBOUNCER.find_or_install()?);
    command.env("STATLEDGER_TEST_LIBFAKETIME", tools::libfaketime()?);
    if env::var_os("RUST_TEST_THREADS").is_none() {
        // Many black-box tests wait. The ceiling keeps them within PostgreSQL's connections.
        let threads = (3 * thread::available_parallelism()?.get()).min(8);
        command.env("RUST_TEST_THREADS", threads.to_string());
    }
    command.args(filters);
    Ok(command)
}
