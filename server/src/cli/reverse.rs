//! `statledger reverse`.

use std::io::{IsTerminal, Write};

use anyhow::{Context, ensure};
use clap::Args;
use statledger_shared::{Actor, api::check_reason};

use super::{
    common::{DatabaseFlag, confirm},
    scans::{self, instant_ms},
};
use crate::scans::{
    reversal::{Batch, ReversalScan},
    runner::Scan,
    tally::{Reversals, Tally},
};

/// Reverse every use of some actions in a period
#[derive(Args)]
#[command(
    after_help = "A use counts by when it arrived. Whoever has spent the gain loses what is \
left of it, and the rest is the shortfall. Running it again, also after it was killed, reverses \
each use once. Name all the actions of a loop: each player's uses are reversed newest first, so it \
unwinds. On a terminal it shows a preview and asks first.

Example:
  statledger reverse --action buy_nail --action sell_nail --since 2026-06-01T18:00:00Z \\
    --until 2026-06-02T09:00:00Z --batch nail-loop --reason 'Nails sold for too much' --dry-run"
)]
pub struct Reverse {
    /// It may have been renamed or removed since; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', required = true)]
    action: Vec<String>,
    /// The start of the period
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    since: i64,
    /// Its end, which is not part of it
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    until: i64,
    /// Names this reversal, on each receipt and in the log
    #[arg(long, value_name = "NAME", value_parser = Batch::check_name)]
    batch: String,
    /// Kept on each receipt
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Do not give back what the uses cost
    #[arg(long)]
    no_refund: bool,
    /// For an action with a hold: take back what its commits paid
    #[arg(long)]
    commits: bool,
    /// Also forget the cooldowns and uses of the actions that are reversed
    #[arg(long)]
    clear: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Reverse without a preview and without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    database: DatabaseFlag,
    /// The servers' Redis, so that open games show the reversals at once
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
}

impl Reverse {
    pub async fn run(self) -> anyhow::Result<()> {
        check_reason(&self.reason).map_err(anyhow::Error::msg)?;
        let uses = scans::selection(self.action, self.since, self.until)?;
        let batch = Batch {
            name: self.batch,
            refund: !self.no_refund,
            commits: self.commits,
            clear: self.clear,
        };
        let (_, ledger) = self.database.open_ledger(!self.dry_run, self.redis.as_deref()).await?;
        let note = |so_far: &Reversals| format!(", {} uses", so_far.now.uses);

        let scan = ReversalScan::preview(&ledger.scans, uses.clone(), batch.clone()).await?;
        if self.dry_run || (!self.yes && std::io::stdin().is_terminal()) {
            let preview = scans::finish(&ledger, scan, note).await?;
            let dry_run = if self.dry_run { "This was a dry run. " } else { "" };
            print(&format!("{dry_run}Would be reversed"), &preview)?;
            if self.dry_run || preview.now.uses == 0 {
                return judge(&preview);
            }
            scans::check_spelling(&preview.coverage).context("nothing was changed")?;
            ensure!(confirm("Reverse them?")?, "nothing was changed");
        } else if uses.actions.len() > 1 && !scan.report().coverage.unknown.is_empty() {
            // Reversing half of a loop cannot be undone, so a doubtful name is looked for first.
            let preview = scans::finish(&ledger, scan, note).await?;
            scans::check_spelling(&preview.coverage).context("nothing was changed")?;
        }
        let scan =
            ReversalScan::run(&ledger.scans, uses, batch, Actor::System, self.reason).await?;
        let done = scans::finish(&ledger, scan, note).await;
        ledger.close().await;
        let done = done.context("stopped; run it again to finish")?;
        print("Reversed", &done)?;
        judge(&done)
    }
}

fn print(heading: &str, Reversals { now, earlier, left, .. }: &Reversals) -> std::io::Result<()> {
    print_tally(heading, now)?;
    if earlier.uses > 0 {
        print_tally("Reversed by this batch before", earlier)?;
    }
    let lines = [
        (left.reversed, "Reversed by hand or by another batch", ""),
        (left.commits, "Left, as commits of holds", " Add --commits to take back what they paid."),
        (left.stop, "Left, since they stopped a timer", " Add --no-refund to reverse them."),
        (left.stock, "Left, since they took from a pool", " Adjust those players instead."),
        (left.two_sided, "Left, as orders or accepted parcels", " Adjust those players instead."),
        (left.gone, "Pruned or erased during the run", ""),
        (left.open_holds, "Holds that are still open", " They will pay when they are committed."),
    ];
    for (count, what, advice) in lines.into_iter().filter(|(count, ..)| *count > 0) {
        writeln!(std::io::stdout(), "{what}: {count}.{advice}")?;
    }
    Ok(())
}

fn print_tally(heading: &str, tally: &Tally) -> std::io::Result<()> {
    let out = &mut std::io::stdout();
    writeln!(out, "{heading}: {}. Players: {}.", tally.uses, tally.players)?;
    writeln!(out, "  taken back: {}", tally.taken)?;
    writeln!(out, "  given back: {}", tally.returned)?;
    if !tally.lost.is_empty() {
        writeln!(out, "  not given back, for lack of room: {}", tally.lost)?;
    }
    writeln!(out, "  shortfall: {}", tally.shortfall)?;
    if tally.players_short > 0 {
        let names: Vec<_> = tally.short.iter().map(|player| player.as_str()).collect();
        let more = if tally.players_short > names.len() as i64 { ", …" } else { "" };
        writeln!(out, "  players short: {} ({}{more})", tally.players_short, names.join(", "))?;
    }
    Ok(())
}

/// A script must not take it for done while uses stand.
fn judge(Reversals { coverage, left, .. }: &Reversals) -> anyhow::Result<()> {
    let standing = left.commits + left.stock + left.stop + left.two_sided;
    scans::check_coverage(coverage)?;
    ensure!(standing == 0, "some uses cannot be reversed on these terms");
    Ok(())
}
