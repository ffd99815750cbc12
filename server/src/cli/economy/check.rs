//! `statledger economy check`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use statledger_design::Review;
use statledger_shared::Economy;

use crate::economy::file::{EconomyFile, review};

/// Check a file, warn of loops and other likely slips, and exit with 1 if it has a mistake
#[derive(Args)]
#[command(after_help = "Example:\n  statledger economy check economy.toml --strict")]
pub struct Check {
    file: PathBuf,
    /// Exit with 1 on a warning too
    #[arg(long)]
    strict: bool,
}

impl Check {
    pub async fn run(self) -> anyhow::Result<()> {
        let (name, economy) = (self.file.display(), EconomyFile::read(&self.file)?.economy);
        let Economy { stats, actions, pools, counters, .. } = &economy;
        let counts = [stats.len(), actions.len(), pools.len(), counters.len()];
        let [stats, actions, pools, counters] = counts;
        println!(
            "{name} is valid (stats: {stats}, actions: {actions}, pools: {pools}, counters: {counters})"
        );
        let Review { warnings, loops, is_partial } = review(&economy).await;
        warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        if is_partial {
            eprintln!("This economy is so large that the search for loops left some of it out.");
        }
        if loops == 0 {
            eprintln!("No loop was found, which is no proof that there is none.");
        }
        let count = warnings.len();
        ensure!(!self.strict || count == 0, "--strict allows no warning, and {name} has {count}");
        Ok(())
    }
}
