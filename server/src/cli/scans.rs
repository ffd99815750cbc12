//! What the commands that go through every player have in common.

use std::time::Duration;

use anyhow::{bail, ensure};
use clap::Args;
use statledger_shared::{MAX_AMOUNT, PlayerId, check_name};

use super::common::progress;
use crate::{
    app::ledger::Ledger,
    scans::{
        runner::{MOST_RANKED, Scan},
        uses::{Coverage, MOST_ACTIONS, Selection},
    },
};

/// How often the progress bar moves.
const STEP: Duration = Duration::from_millis(200);

/// The flags of a command that lists players.
#[derive(Args)]
pub struct Listing {
    /// How many players to list
    #[arg(long, value_name = "COUNT", default_value_t = 20,
        value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MOST_RANKED as u64))]
    pub top: usize,
    /// Print JSON, as the API gives it
    #[arg(long)]
    pub json: bool,
}

/// Takes a scan to its end, under a progress bar that has `note` beside it.
pub async fn finish<S: Scan>(
    ledger: &Ledger,
    mut scan: S,
    note: impl Fn(&S::Report) -> String,
) -> anyhow::Result<S::Report> {
    let bar = progress(0, "players{msg}");
    while !scan.walk().is_done() {
        scan = ledger.scans.advance(scan, STEP).await?;
        let reached = scan.walk().progress();
        bar.set_length(reached.players as u64);
        bar.set_position(reached.done as u64);
        bar.set_message(note(&scan.report()));
    }
    Ok(scan.report())
}

/// Reads an instant with its offset, or Unix milliseconds.
pub fn instant_ms(text: &str) -> Result<i64, &'static str> {
    // Unix seconds would be read as a time in 1970, and select all of history.
    const LEAST_MS: i64 = 100_000_000_000;
    let as_number = text.parse().ok().filter(|ms| *ms == 0 || *ms >= LEAST_MS);
    let as_instant = || text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_millisecond);
    as_number.or_else(as_instant).filter(|ms| (0..=MAX_AMOUNT).contains(ms)).ok_or(
        "expected a time with its offset, such as 2026-06-01T18:00:00Z or 2026-06-01T20:00+02:00, \
         or Unix milliseconds",
    )
}

pub fn selection(actions: Vec<String>, since_ms: i64, until_ms: i64) -> anyhow::Result<Selection> {
    ensure!(actions.len() <= MOST_ACTIONS, "--action may be given up to {MOST_ACTIONS} times");
    for action in &actions {
        check_name("--action", action).map_err(anyhow::Error::msg)?;
    }
    ensure!(since_ms < until_ms, "--until must be later than --since");
    Ok(Selection { actions, since_ms, until_ms })
}

/// Says what the search could not see.
pub fn check_coverage(coverage: &Coverage) -> anyhow::Result<()> {
    let Coverage { pruned, unreadable, .. } = coverage;
    if *pruned > 0 {
        eprintln!(
            "warning: players whose pruned receipts may reach into the period: {pruned}. Uses \
             among those cannot be found."
        );
    }
    check_spelling(coverage)?;
    check_readable(*unreadable)
}

/// An action that is neither in the economy nor in any receipt is taken to be misspelt.
pub fn check_spelling(coverage: &Coverage) -> anyhow::Result<()> {
    let Some(action) = coverage.unknown.first() else { return Ok(()) };
    bail!("the economy has no action {action}, and nobody used one of that name in the period")
}

pub fn check_readable(unreadable: i64) -> anyhow::Result<()> {
    ensure!(unreadable == 0, "damaged players left out: {unreadable}. Run `statledger audit`");
    Ok(())
}

/// A player's id, with what else an operator should know of them.
pub fn player_text(player: &PlayerId, account: Option<&PlayerId>, frozen: bool) -> String {
    let account = account.map(|account| format!(" (account {account})")).unwrap_or_default();
    format!("{player}{account}{}", if frozen { " (frozen)" } else { "" })
}
