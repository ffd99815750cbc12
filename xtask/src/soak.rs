//! `cargo xtask soak`: the fault tests, for as long as asked.

use anyhow::Result;

use crate::process::{self, cargo};
use crate::services::Services;

#[derive(clap::Args)]
pub struct Args {
    /// How many faults to inflict. Each takes a second or two.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(20..))]
    faults: u32,
    /// Repeat the faults of the run that printed this seed. Their timing is never quite the same.
    #[arg(long)]
    seed: Option<u64>,
}

pub fn run(args: &Args) -> Result<()> {
    process::catch_interrupts()?;
    let services = Services::start()?;
    let mut command = cargo();
    // With the whole workspace, features match `cargo xtask test` and are built once.
    command.args(["test", "--workspace", "--test", "suite", "--"]);
    command.args(["faults::soak", "--exact", "--ignored", "--nocapture"]);
    command.env("SOAK_FAULTS", args.faults.to_string());
    command.envs(args.seed.map(|seed| ("SOAK_SEED", seed.to_string())));
    process::run(services.expose_to(&mut command))
}
