//! Reading a player's receipts.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    Detail, Economy, PlayerId, Receipt, api::ReceiptFilter, decide::ReceiptLookup,
};
use uuid::Uuid;

use crate::{
    database::{Database, args},
    error::Result,
    records::receipt_row::{RECEIPT_COLUMNS, decode_receipt, decode_whole, outcome_name},
};

/// Where most candidates fail the filter, a small page would otherwise take a query for each of them.
const MIN_CANDIDATES: usize = 200;

/// The way in which a history is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Older,
    Newer,
}

fn changes(receipt: &Receipt, stat: &str) -> bool {
    receipt.changes.iter().any(|change| change.stat == stat)
}

fn is_about(receipt: &Receipt, stat: &str) -> bool {
    let Detail { refusal, spent, shortfall, free_until_ms, .. } = &receipt.detail;
    changes(receipt, stat)
        || refusal.as_ref().is_some_and(|refusal| refusal.stat.as_deref() == Some(stat))
        || [spent, shortfall, free_until_ms].iter().any(|amounts| amounts.contains_key(stat))
}

/// Starts at the newest for [`Direction::Older`], and at the oldest for the other. A stat is followed
/// through the renames that led to `economy`.
pub async fn find_receipts(
    database: &Database,
    economy: &Economy,
    player: &PlayerId,
    filter: &ReceiptFilter,
    direction: Direction,
    limit: usize,
) -> Result<Vec<Receipt>> {
    let (mut found, mut rest) = (Vec::new(), filter.clone());
    let size = if filter.about.is_some() { limit.max(MIN_CANDIDATES) } else { limit };
    let passes = |receipt: &Receipt, stat: &Option<String>, test: fn(&Receipt, &str) -> bool| {
        let name = stat.as_ref().map(|stat| name_under(receipt.economy, stat, economy));
        name.is_none_or(|name| name.is_some_and(|name| test(receipt, name)))
    };
    loop {
        let mut batch = candidates(database, economy, player, &rest, direction, size).await?;
        let (is_last, seq) = (batch.len() < size, batch.last().map(|receipt| receipt.seq));
        batch.retain(|it| passes(it, &filter.stat, changes) && passes(it, &filter.about, is_about));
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

/// The name that the stat had under a version. It had none while that name was another stat's.
fn name_under<'a>(version: i64, stat: &'a str, economy: &'a Economy) -> Option<&'a str> {
    let present = economy.stat_name(stat);
    let name = economy.former_stat_name(present, version);
    (economy.stat_since(name, version) == present).then_some(name)
}

/// The filter's receipts, and also those in which one of the stat's names means another stat, or for
/// `about` is any other key, as in their `meta`.
async fn candidates(
    database: &Database,
    economy: &Economy,
    player: &PlayerId,
    filter: &ReceiptFilter,
    direction: Direction,
    limit: usize,
) -> Result<Vec<Receipt>> {
    let order = if direction == Direction::Older { "DESC" } else { "ASC" };
    let mut values = Vec::from(args![
        player,
        filter.before.unwrap_or(i64::MAX),
        filter.after.unwrap_or(0),
        filter.since_ms.unwrap_or(i64::MIN),
        filter.until_ms.unwrap_or(i64::MAX),
        filter.outcome.map(outcome_name),
        limit as i64
    ]);
    // `replace` is the substring test that both databases have and that heeds letter case.
    let mut has = |column: &str, text: String| {
        values.extend(args![text]);
        format!("replace({column}, ${}, '') <> {column}", values.len())
    };
    let mut names_stat = String::new();
    for (stat, is_about) in [(&filter.stat, false), (&filter.about, true)] {
        let Some(stat) = stat else { continue };
        let names = (1..=economy.version).filter_map(|version| name_under(version, stat, economy));
        let mut tests = Vec::new();
        for name in names.collect::<BTreeSet<_>>() {
            tests.push(has("changes", format!("[\"{name}\",")));
            if is_about {
                tests.push(has("body", format!("\"stat\":\"{name}\"")));
                tests.push(has("body", format!("\"{name}\":")));
            }
        }
        names_stat += &format!(" AND ({})", tests.join(" OR "));
    }
    let sql = format!(
        "SELECT {RECEIPT_COLUMNS} FROM receipts r
        WHERE player = $1 AND seq < $2 AND seq > $3 AND at_ms >= $4 AND at_ms < $5
            AND ($6 IS NULL OR outcome = $6){names_stat}
        ORDER BY seq {order} LIMIT $7"
    );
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
