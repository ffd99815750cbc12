//! `statledger economy odds`.

use std::path::PathBuf;

use clap::Args;

use crate::{cli::common::show, economy::file::EconomyFile};

/// Print each prize's chance for a new player, and its rate in the long run, with pity
#[derive(Args)]
#[command(after_help = "Example:\n  statledger economy odds economy.toml open_chest")]
pub struct Odds {
    file: PathBuf,
    /// An action with loot
    action: String,
    /// One of the action's arguments; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = argument)]
    arg: Vec<(String, String)>,
    /// For the dice of the long run
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
}

impl Odds {
    pub fn run(self) -> anyhow::Result<()> {
        let economy = EconomyFile::read(&self.file)?.economy;
        let odds = statledger_design::odds(&economy, &self.action, &self.arg, self.seed);
        Ok(show(&odds.map_err(anyhow::Error::msg)?, self.json)?)
    }
}

fn argument(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as it=potion")?;
    Ok((name.trim().into(), value.trim().into()))
}
