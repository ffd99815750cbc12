//! `statledger uses`.

use std::io::Write;

use clap::Args;
use statledger_shared::MAX_AMOUNT;

use super::{
    common::DatabaseFlag,
    scans::{self, Listing, instant_ms, player_text},
};
use crate::{
    json::to_json,
    scans::usage::{Usage, UsageScan, UseCount},
};

/// Show who used an action most in a period
#[derive(Args)]
#[command(
    after_help = "A use counts by when it arrived. For an action with a hold, the commit is \
the use. It is safe beside a running server.

Example:
  statledger uses --action sell_nail --since 2026-06-01T18:00:00Z"
)]
pub struct Uses {
    /// It may have been renamed or removed since
    #[arg(long, value_name = "NAME")]
    action: String,
    /// The start of the period [default: the beginning]
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    since: Option<i64>,
    /// Its end, which is not part of it [default: the present]
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    until: Option<i64>,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Uses {
    pub async fn run(self) -> anyhow::Result<()> {
        let (since_ms, until_ms) = (self.since.unwrap_or(0), self.until.unwrap_or(MAX_AMOUNT));
        let selection = scans::selection(vec![self.action], since_ms, until_ms)?;
        let (_, ledger) = self.database.open_ledger(false, None).await?;
        let scan = UsageScan::start(&ledger.scans, selection, self.listing.top).await?;
        let note = |so_far: &Usage| format!(", {} uses", so_far.all.uses);
        let found = scans::finish(&ledger, scan, note).await?;
        match self.listing.json {
            true => writeln!(std::io::stdout(), "{}", to_json(&found))?,
            false => print(&found, &mut std::io::stdout())?,
        }
        scans::check_coverage(&found.coverage)
    }
}

fn print(
    Usage { coverage, players, all, top, gainers }: &Usage,
    out: &mut impl Write,
) -> std::io::Result<()> {
    let (action, UseCount { uses, units, reversed, net }) = (&coverage.action, all);
    writeln!(out, "Uses of {action}: {uses}. Units: {units}. Players: {players}.")?;
    writeln!(out, "Net gain: {net}. Reversed since: {reversed}.")?;
    if !top.is_empty() {
        writeln!(out, "\n{:>10} {:>10} {:>10}  player and net gain", "units", "uses", "reversed")?;
    }
    for user in top {
        let UseCount { uses, units, reversed, net } = &user.count;
        let player = player_text(&user.player, user.account.as_ref(), user.frozen);
        writeln!(out, "{units:>10} {uses:>10} {reversed:>10}  {player}: {net}")?;
    }
    if !gainers.is_empty() {
        writeln!(out)?;
    }
    for (stat, user) in gainers {
        let player = player_text(&user.player, user.account.as_ref(), user.frozen);
        writeln!(out, "Gained most {stat}: {player}, with {}.", user.count.net.of(stat))?;
    }
    Ok(())
}
