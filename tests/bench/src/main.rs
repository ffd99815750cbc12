//! Drives a release server over HTTP, beside the baseline on the same PostgreSQL.
//!
//! `cargo xtask bench` builds both, starts the services and runs this.

mod baseline;
mod boards;
mod bounds;
mod catch_up;
mod costs;
mod families;
mod game;
mod http;
mod instances;
mod jobs;
mod latency;
mod links;
mod load;
mod neighbours;
mod parcels;
mod replays;
mod report;
mod size;
mod streams;
mod throughput;
mod traffic;

use std::{path::PathBuf, process::Command, time::Duration};

use anyhow::{Result, ensure};
use clap::Parser;

use self::report::Report;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench --")]
pub struct Setup {
    /// Run only the workloads whose name contains one of these
    only: Vec<String>,
    /// The length of each run
    #[arg(long, default_value_t = 4)]
    seconds: u64,
    /// How often each workload and its baseline take turns
    #[arg(long, default_value_t = 4)]
    rounds: usize,
    /// Players in the large ledger, each with ten receipts, and in the crowd on a leaderboard
    #[arg(long, default_value_t = 1_000_000)]
    large: usize,
    /// Players to grant to and prune, and receipts of the player to erase
    #[arg(long, default_value_t = 100_000)]
    job: usize,
    /// Another optimised build of the server, to compare each peak rate with
    #[arg(long, value_name = "PROGRAM")]
    against: Option<PathBuf>,
    #[arg(long, env = "BENCH_SERVER", hide = true)]
    server: PathBuf,
    #[arg(long, env = "BENCH_POSTGRES_BIN", hide = true)]
    postgres_bin: PathBuf,
    #[arg(long, env = "BENCH_OUT", hide = true)]
    out: PathBuf,
    #[arg(long, env = "STATLEDGER_TEST_POSTGRES", hide = true)]
    postgres: String,
    #[arg(long, env = "STATLEDGER_TEST_REDIS", hide = true)]
    redis: String,
}

impl Setup {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }

    fn duration(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }

    /// Pairs of runs. Each side goes first every other time, since the second finds larger tables.
    async fn in_turns<A, B>(
        &self,
        one: impl AsyncFn() -> Result<A>,
        other: impl AsyncFn() -> Result<B>,
    ) -> Result<Vec<(A, B)>> {
        let mut pairs = Vec::new();
        for round in 0..self.rounds {
            pairs.push(if round % 2 == 0 {
                let other = other().await?;
                (one().await?, other)
            } else {
                (one().await?, other().await?)
            });
        }
        Ok(pairs)
    }
}

/// One thread, since whatever the generator uses is taken from the server and the database.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let setup = Setup::parse();
    baseline::require_durability(&setup)?;
    std::fs::create_dir_all(&setup.out)?;
    let mut report = Report::default();
    if setup.wants("catch-up") {
        catch_up::run(&mut report)?;
    }
    throughput::run(&setup, &mut report).await?;
    throughput::against_another_build(&setup, &mut report).await?;
    costs::run(&setup, &mut report).await?;
    replays::run(&setup, &mut report).await?;
    families::run(&setup, &mut report).await?;
    instances::run(&setup, &mut report).await?;
    parcels::run(&setup, &mut report).await?;
    boards::run(&setup, &mut report).await?;
    links::run(&setup, &mut report).await?;
    latency::run(&setup, &mut report).await?;
    bounds::run(&setup, &mut report).await?;
    neighbours::run(&setup, &mut report).await?;
    jobs::run(&setup, &mut report).await?;
    streams::run(&setup, &mut report).await?;
    size::run(&setup, &mut report).await?;
    report.write(&setup.out.join("report.md"))?;
    if setup.wants("browser package") {
        let mut node = Command::new("node");
        let status = node.arg("wasm-client/bench.js").env("TEST_SERVER", &setup.server).status()?;
        ensure!(status.success(), "the browser package has not met its time limits");
    }
    Ok(())
}
