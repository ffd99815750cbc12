//! `statledger export`.

use std::io::{BufWriter, Write};

use clap::{Args, ValueEnum};
use statledger_shared::{PlayerId, Receipt};

use super::DatabaseFlag;
use crate::{
    json::word,
    store::{Access, Error},
};

const CSV_HEADER: [&str; 18] = [
    "player",
    "seq",
    "id",
    "at_ms",
    "time",
    "economy",
    "kind",
    "action",
    "quantity",
    "actor",
    "outcome",
    "refusal",
    "stat",
    "cause",
    "delta",
    "balance",
    "reason",
    "arrived_at_ms",
];

/// Print receipts, by player and oldest first
#[derive(Args)]
#[command(
    after_help = "It is safe beside a running server, and shows the ledger as of one instant.

Example:
  statledger export --player alice --format csv > alice.csv"
)]
pub struct Export {
    /// Only this player's
    #[arg(long, value_parser = PlayerId::parse)]
    player: Option<PlayerId>,
    /// How to write them
    #[arg(long, default_value = "jsonl")]
    format: Format,
    #[command(flatten)]
    database: DatabaseFlag,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// One receipt a line, as the API gives it to a key
    Jsonl,
    /// One row for each change, and one for a receipt without any
    Csv,
}

impl Export {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut snapshot = self.database.open(Access::Read).await?.snapshot().await?;
        let mut only = None;
        if let Some(name) = self.player.as_ref().map(PlayerId::as_str) {
            only = snapshot.find_player(name).await?;
            anyhow::ensure!(only.is_some(), "there is no player {name:?}");
        }
        let only = only.as_deref();
        let mut out = BufWriter::new(std::io::stdout());
        if self.format == Format::Csv {
            writeln!(out, "{}", CSV_HEADER.join(","))?;
        }
        let mut after = (only.unwrap_or_default().to_owned(), 0);
        loop {
            let mut page = snapshot.receipts_after(&after.0, after.1).await?;
            page.retain(|next| only.is_none_or(|player| next.player == player));
            let Some(last) = page.last() else { return Ok(out.flush()?) };
            after = (last.player.clone(), last.seq);
            let receipts =
                page.into_iter().map(|next| next.receipt).collect::<Result<Vec<_>, Error>>()?;
            out.write_all(&match self.format {
                Format::Jsonl => jsonl(&receipts)?,
                Format::Csv => csv(&receipts)?,
            })?;
        }
    }
}

fn jsonl(receipts: &[Receipt]) -> anyhow::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for receipt in receipts {
        serde_json::to_writer(&mut lines, receipt)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn csv(receipts: &[Receipt]) -> anyhow::Result<Vec<u8>> {
    let mut rows = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    for receipt in receipts {
        let detail = &receipt.detail;
        let time = jiff::Timestamp::from_millisecond(receipt.at_ms)?.to_string();
        let none = receipt.changes.is_empty().then_some(None);
        for change in receipt.changes.iter().map(Some).chain(none) {
            rows.serialize((
                (inert(receipt.player.as_str()), receipt.seq, receipt.id, receipt.at_ms, &time),
                (receipt.economy, receipt.kind, &detail.action, detail.quantity, &receipt.actor),
                (receipt.outcome, detail.refusal.as_ref().map(|refusal| word(&refusal.code))),
                (change.map(|c| &c.stat), change.map(|c| c.cause)),
                (change.map(|c| c.delta), change.map(|c| c.balance)),
                (detail.reason.as_deref().map(inert), detail.arrived_at_ms),
            ))?;
        }
    }
    Ok(rows.into_inner()?)
}

/// Puts an apostrophe before anything that a spreadsheet could take for the start of a formula.
/// That includes what follows a semicolon, a tab or a line break, where one that splits the file
/// differently would start a cell.
fn inert(text: &str) -> String {
    let mut cell = String::with_capacity(text.len());
    for part in text.split_inclusive([';', '\t', '\r', '\n']) {
        let first = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        if first.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
            || cell.is_empty() && part.starts_with(['\t', '\r'])
        {
            cell.push('\'');
        }
        cell.push_str(part);
    }
    cell
}
