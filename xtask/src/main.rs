//! The project's own tasks, run as `cargo xtask <command>`.

mod bench;
mod browsers;
mod demo;
mod dist;
mod notices;
mod process;
mod services;
mod soak;
mod steps;
mod test;
mod tools;
mod wasm;
mod web;

use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and packs statledger.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure the release server and the browser package. It takes over half an hour.
    Bench(bench::Args),
    /// Run the package's browser tests in Firefox and WebKit.
    Browsers(browsers::Args),
    /// Build the demo game and serve it on SQLite.
    Demo(demo::Args),
    /// Pack the browser package and the release server into target/dist.
    Dist,
    /// Run real servers through many faults under load, and check every answer that they gave.
    Soak(soak::Args),
    /// Run the linters and every test, with a throwaway PostgreSQL and Redis.
    Test(test::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Browsers(args) => browsers::run(&args),
        Task::Demo(args) => demo::run(&args),
        Task::Dist => dist::run(),
        Task::Soak(args) => soak::run(&args),
        Task::Test(args) => test::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
