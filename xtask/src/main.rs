//! The project's own tasks, run as `cargo xtask <command>`.

mod process;
mod services;
mod test;
mod tools;
mod web;

use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and packs statledger.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the linters and every test, with a throwaway PostgreSQL and Redis.
    Test(test::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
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
