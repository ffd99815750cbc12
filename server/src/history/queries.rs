//! Reading a player's receipts.

use std::collections::BTreeMap;

use statledger_shared::{Detail, PlayerId, Receipt, api::ReceiptFilter, decide::ReceiptLookup};
use uuid::Uuid;

use crate::{
    database::{Database, args},
    error::Result,
    records::receipt_row::{RECEIPT_COLUMNS, decode_receipt, decode_whole, outcome_name},
};

/// Where most candidates fail `about`, a small page would otherwise take a query for each of them.
const MIN_CANDIDATES: usize = 200;

/// The way in which a history is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Older,
    Newer,
}

fn is_about(receipt: &Receipt, stat: &str) -> bool {
    let Detail { refusal, spent, shortfall, free_until_ms, .. } = &receipt.detail;
    receipt.changes.iter().any(|change| change.stat == stat)
        || refusal.as_ref().is_some_and(|refusal| refusal.stat.as_deref() == Some(stat))
        || [spent, shortfall, free_until_ms].iter().any(|amounts| amounts.contains_key(stat))
}

/// Starts at the newest for [`Direction::Older`], and at the oldest for the other.
pub async fn find_receipts(
    database: &Database,
    player: &PlayerId,
    filter: &ReceiptFilter,
    direction: Direction,
    limit: usize,
) -> Result<Vec<Receipt>> {
    let (mut found, mut rest) = (Vec::new(), filter.clone());
    let size = if filter.about.is_some() { limit.max(MIN_CANDIDATES) } else { limit };
    loop {
        let mut batch = candidates(database, player, &rest, direction, size).await?;
        let (is_last, seq) = (batch.len() < size, batch.last().map(|receipt| receipt.seq));
        batch.retain(|receipt| filter.about.as_ref().is_none_or(|s| is_about(receipt, s)));
        found.append(&mut batch);
        if is_last || found.len() >= limit {
            found.truncate(limit);
            return Ok(found);
        }
        match direction {
            Direction::Older => rest.before = seq,
            Direction::Newer => rest.after = seq,
        }
    }
}

/// The filter's receipts, and for `about` also those that have the name as any other key, as in
/// their `meta`.
async fn candidates(
    database: &Database,
    player: &PlayerId,
    filter: &ReceiptFilter,
    direction: Direction,
    limit: usize,
) -> Result<Vec<Receipt>> {
    let order = if direction == Direction::Older { "DESC" } else { "ASC" };
    // `replace` is the substring test that both databases have and that heeds letter case.
    let sql = format!(
        "SELECT {RECEIPT_COLUMNS} FROM receipts r
        WHERE player = $1 AND seq < $2 AND seq > $3 AND at_ms >= $4 AND at_ms < $5
            AND ($6 IS NULL OR outcome = $6)
            AND ($7 IS NULL OR replace(changes, $7, '') <> changes)
            AND ($8 IS NULL OR replace(changes, $8, '') <> changes
                OR replace(replace(body, $9, ''), $10, '') <> body)
        ORDER BY seq {order} LIMIT $11"
    );
    let as_change = |stat: &String| format!("[\"{stat}\",");
    let values = args![
        player,
        filter.before.unwrap_or(i64::MAX),
        filter.after.unwrap_or(0),
        filter.since_ms.unwrap_or(i64::MIN),
        filter.until_ms.unwrap_or(i64::MAX),
        filter.outcome.map(outcome_name),
        filter.stat.as_ref().map(as_change),
        filter.about.as_ref().map(as_change),
        filter.about.as_ref().map(|stat| format!("\"stat\":\"{stat}\"")),
        filter.about.as_ref().map(|stat| format!("\"{stat}\":")),
        limit as i64
    ];
    database.reader().await?.fetch(&sql, values).await?.into_iter().map(decode_whole).collect()
}

pub async fn receipt(
    database: &Database,
    player: &PlayerId,
    id: Uuid,
) -> Result<Option<ReceiptLookup>> {
    let sql = format!("SELECT {RECEIPT_COLUMNS} FROM receipts r WHERE player = $1 AND id = $2");
    database
        .reader()
        .await?
        .optional(&sql, args![player, id])
        .await?
        .map(decode_receipt)
        .transpose()
}

/// For each receipt that was reversed after `seq`, the id of its reversal.
pub async fn reversals_after(
    database: &Database,
    player: &PlayerId,
    seq: i64,
) -> Result<BTreeMap<Uuid, Uuid>> {
    // `+ 0` keeps the planner off the index of all the player's receipts.
    let sql = "SELECT reverses, id FROM receipts
        WHERE player = $1 AND reverses IS NOT NULL AND seq + 0 > $2";
    Ok(database.reader().await?.fetch(sql, args![player, seq]).await?.into_iter().collect())
}
