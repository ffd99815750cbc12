//! Receipts as rows for a spreadsheet.

use statledger_shared::Receipt;

use crate::json::word;

pub const HEADER: [&str; 18] = [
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

pub fn rows(receipts: &[Receipt]) -> anyhow::Result<Vec<u8>> {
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
