//! Reading a player's receipts.

use std::collections::BTreeMap;

use statledger_shared::{
    Detail, Economy, PlayerId, Receipt, api::ReceiptFilter, decide::ReceiptLookup,
};
use uuid::Uuid;

use crate::{
    database::{Database, args},
    error::Result,
    records::{
        receipt_lists::receipts_in,
        receipt_row::{RECEIPT_COLUMNS, decode_receipt, decode_whole},
    },
};

/// Where most receipts fail the filter, a small page would otherwise take a query for each of them.
const SEARCHED_AT_ONCE: i64 = 250;

/// The way in which a history is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Older,
    Newer,
}

fn is_about(receipt: &Receipt, stat: &str) -> bool {
    let Detail { refusal, spent, shortfall, free_until_ms, .. } = &receipt.detail;
    receipt.changes_stat(stat)
        || refusal.as_ref().is_some_and(|refusal| refusal.stat.as_deref() == Some(stat))
        || [spent, shortfall, free_until_ms].iter().any(|amounts| amounts.contains_key(stat))
}

fn passes(receipt: &Receipt, filter: &ReceiptFilter, economy: &Economy) -> bool {
    let names = |stat: &Option<String>, test: fn(&Receipt, &str) -> bool| {
        let name = stat.as_ref().map(|stat| economy.stat_under(stat, receipt.economy));
        name.is_none_or(|name| name.is_some_and(|name| test(receipt, name)))
    };
    filter.since_ms.is_none_or(|ms| receipt.at_ms >= ms)
        && filter.until_ms.is_none_or(|ms| receipt.at_ms < ms)
        && filter.outcome.is_none_or(|outcome| receipt.outcome == outcome)
        && names(&filter.stat, Receipt::changes_stat)
        && names(&filter.about, is_about)
        && filter.instance.as_ref().is_none_or(|id| receipt.names_instance(id))
}

/// Looks through the receipts between the filter's `after` and `before`, which must both be given.
/// It starts at the newest for [`Direction::Older`], and at the oldest for the other. A stat is
/// followed through the renames that led to `economy`.
pub async fn find_receipts(
    database: &Database,
    economy: &Economy,
    player: &PlayerId,
    filter: &ReceiptFilter,
    direction: Direction,
    limit: usize,
) -> Result<Vec<Receipt>> {
    let (after, before) = filter.after.zip(filter.before).expect("the caller knows both ends");
    let (mut first, mut last) = (after.saturating_add(1).max(1), before.saturating_sub(1));
    // Without a filter the first query fills the page.
    let (mut found, mut size) = (Vec::new(), limit as i64);
    while first <= last && found.len() < limit {
        let seqs = match direction {
            Direction::Older => first.max(last + 1 - size)..=last,
            Direction::Newer => first..=last.min(first + size - 1),
        };
        let span = [(player.as_str(), seqs)];
        let mut rows = receipts_in(&mut database.reader().await?, &span).await?;
        match direction {
            Direction::Older => {
                rows.reverse();
                last -= size;
            }
            Direction::Newer => first += size,
        }
        for row in rows {
            found.extend(Some(decode_whole(row)?).filter(|it| passes(it, filter, economy)));
        }
        size = SEARCHED_AT_ONCE;
    }
    found.truncate(limit);
    Ok(found)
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
    let sql = "SELECT reverses, id FROM receipts
        WHERE player = $1 AND reverses IS NOT NULL AND seq > $2";
    Ok(database.reader().await?.fetch(sql, args![player, seq]).await?.into_iter().collect())
}
