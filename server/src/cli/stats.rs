//! `statledger stats`.

use std::io::Write;

use anyhow::Context;
use clap::Args;

use super::{
    common::DatabaseFlag,
    scans::{self, Listing, player_text},
};
use crate::{
    clock::instant_text,
    json::to_json,
    scans::distribution::{Distribution, StatScan},
};

const LONGEST_BAR: i64 = 30;

/// Show how a stat is distributed, and who has most
#[derive(Args)]
#[command(after_help = "Amounts are as the players have them now, with what is held. It is safe \
beside a running server.

Example:
  statledger stats gold
  statledger stats item.potion --top 5")]
pub struct Stats {
    /// A stat, or a member of a family
    stat: String,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Stats {
    pub async fn run(self) -> anyhow::Result<()> {
        let (_, ledger) = self.database.open_ledger(false, None).await?;
        let scan = StatScan::start(&ledger.scans, &self.stat, self.listing.top).await?;
        let unknown = || format!("the economy has no stat or member {:?}", self.stat);
        let found = scans::finish(&ledger, scan.with_context(unknown)?, |_| String::new()).await?;
        match self.listing.json {
            true => writeln!(std::io::stdout(), "{}", to_json(&found))?,
            false => print(&found, &mut std::io::stdout())?,
        }
        scans::check_readable(found.unreadable)
    }
}

fn print(found: &Distribution, out: &mut impl Write) -> std::io::Result<()> {
    let Distribution { stat, players, total, percentiles: at, .. } = found;
    writeln!(out, "{stat} as of {}", instant_text(found.as_of_ms))?;
    writeln!(out, "Players: {players}. Total: {total}.")?;
    writeln!(
        out,
        "Percentiles{}: p10 {}, p25 {}, p50 {}, p75 {}, p90 {}, p99 {}.",
        if found.exact { "" } else { ", up to 2% low" },
        at.p10,
        at.p25,
        at.p50,
        at.p75,
        at.p90,
        at.p99
    )?;

    writeln!(out, "\n{:>24} {:>10}", "amount", "players")?;
    let most = found.bands.iter().map(|band| band.players).max().unwrap_or(1);
    for band in &found.bands {
        let (from, to) = (band.from, band.to);
        let range = if from == to { from.to_string() } else { format!("{from} to {to}") };
        let bar = "#".repeat(((band.players * LONGEST_BAR + most - 1) / most) as usize);
        writeln!(out, "{}", format!("{range:>24} {:>10}  {bar}", band.players).trim_end())?;
    }

    writeln!(out, "\n{:>24} {:>10}  player", "amount", "held")?;
    for holder in &found.top {
        let player = player_text(&holder.player, holder.account.as_ref(), holder.frozen);
        writeln!(out, "{:>24} {:>10}  {player}", holder.amount, holder.held)?;
    }
    Ok(())
}
