//! The stored form of a receipt, and reading a player's history.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use statledger_shared::{
    Cause, Change, Detail, Kind, Outcome, PlayerId, Receipt,
    decide::{ReceiptLookup, StoredReceipt},
};
use uuid::Uuid;

use super::{
    Database, Error, Result,
    conn::{Rows, args, named_row},
    from_json, player_id, to_json,
};

pub(super) const COLUMNS: &str = "player, id, seq, at_ms, content_fingerprint, changes, body";

named_row! {
    /// The [`COLUMNS`]. All but the player and the id are null for a pruned id.
    pub(super) struct ReceiptRow {
        pub player: String,
        pub id: Uuid,
        pub seq: Option<i64>,
        pub at_ms: Option<i64>,
        pub fingerprint: Option<i64>,
        pub changes: Option<String>,
        pub body: Option<String>,
    }
}

/// A list instead of an object, since the field names would be half of the table.
#[derive(Serialize, Deserialize)]
struct ChangeRow<S>(S, Cause, i64, i64, #[serde(default, skip_serializing_if = "is_zero")] i64);

fn is_zero(amount: &i64) -> bool {
    *amount == 0
}

fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Applied => "applied",
        Outcome::Refused => "refused",
    }
}

pub(super) const INSERT: &str = "INSERT INTO receipts
        (player, id, seq, at_ms, content_fingerprint, reverses, outcome, changes, body)
    SELECT * FROM {rows}";

pub(super) fn encode<'a>(receipts: impl Iterator<Item = &'a StoredReceipt>) -> Rows {
    let change = |c: &'a Change| ChangeRow(&c.stat, c.cause, c.delta, c.balance, c.lost);
    Rows::of(receipts.map(|stored| (&*stored.receipt, stored.fingerprint)))
        .column("player", |(r, _)| &r.player)
        .column("id", |(r, _)| r.id)
        .column("seq", |(r, _)| r.seq)
        .column("at_ms", |(r, _)| r.at_ms)
        .column("content_fingerprint", |(_, fingerprint)| fingerprint)
        .column("reverses", |(r, _)| r.detail.reverses.filter(|_| r.outcome == Outcome::Applied))
        .column("outcome", |(r, _)| outcome_name(r.outcome))
        .column("changes", |(r, _)| to_json(&r.changes.iter().map(change).collect::<Vec<_>>()))
        .column("body", |(r, _)| to_json(&(r.economy, r.kind, &r.actor, &r.detail)))
        .build()
}

pub(super) fn decode(row: ReceiptRow) -> Result<ReceiptLookup> {
    let ReceiptRow { player, id, seq, at_ms, fingerprint, changes, body } = row;
    let (Some(seq), Some(at_ms), Some(fingerprint), Some(changes), Some(body)) =
        (seq, at_ms, fingerprint, changes, body)
    else {
        return Ok(ReceiptLookup::Pruned);
    };
    let changes: Vec<ChangeRow<String>> = from_json(&changes, &player)?;
    let change =
        |ChangeRow(stat, cause, delta, balance, lost)| Change { stat, cause, delta, balance, lost };
    let (economy, kind, actor, detail): (i64, Kind, String, Detail) = from_json(&body, &player)?;
    let receipt = Receipt {
        id,
        player: player_id(&player)?,
        seq,
        at_ms,
        economy,
        kind,
        actor,
        outcome: if detail.refusal.is_some() { Outcome::Refused } else { Outcome::Applied },
        changes: changes.into_iter().map(change).collect(),
        detail,
    };
    Ok(ReceiptLookup::Stored(StoredReceipt { receipt: Arc::new(receipt), fingerprint }))
}

/// For a row that has a `seq`.
pub(super) fn decode_whole(row: ReceiptRow) -> Result<Receipt> {
    let damaged = Error::Damaged(format!("{:?}: receipt {} is incomplete", row.player, row.id));
    match decode(row)? {
        ReceiptLookup::Stored(stored) => Ok(Arc::unwrap_or_clone(stored.receipt)),
        ReceiptLookup::Pruned => Err(damaged),
    }
}

/// Where most candidates fail `about`, a small page would otherwise take a query for each of them.
const MIN_CANDIDATES: usize = 200;

/// The way in which a history is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Older,
    Newer,
}

#[derive(Clone, Default)]
pub struct ReceiptFilter {
    pub before: Option<i64>,
    pub after: Option<i64>,
    /// The valid name of a stat that the receipt changes.
    pub stat: Option<String>,
    /// The valid name of a stat that the receipt changes or names.
    pub about: Option<String>,
    pub outcome: Option<Outcome>,
    pub since_ms: Option<i64>,
    /// Exclusive.
    pub until_ms: Option<i64>,
}

impl ReceiptFilter {
    /// The receipts that lie beyond `seq` in that direction, wherever this filter's own bounds are.
    pub fn beyond(&self, seq: i64, direction: Direction) -> Self {
        let (before, after) = match direction {
            Direction::Older => (Some(seq), None),
            Direction::Newer => (None, Some(seq)),
        };
        Self { before, after, ..self.clone() }
    }
}

fn is_about(receipt: &Receipt, stat: &str) -> bool {
    let Detail { refusal, spent, shortfall, free_until_ms, .. } = &receipt.detail;
    receipt.changes.iter().any(|change| change.stat == stat)
        || refusal.as_ref().is_some_and(|refusal| refusal.stat.as_deref() == Some(stat))
        || [spent, shortfall, free_until_ms].iter().any(|amounts| amounts.contains_key(stat))
}

impl Database {
    /// Starts at the newest for [`Direction::Older`], and at the oldest for the other.
    pub async fn receipts(
        &self,
        player: &PlayerId,
        filter: &ReceiptFilter,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Receipt>> {
        let (mut found, mut rest) = (Vec::new(), filter.clone());
        let size = if filter.about.is_some() { limit.max(MIN_CANDIDATES) } else { limit };
        loop {
            let mut batch = self.candidates(player, &rest, direction, size).await?;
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
        &self,
        player: &PlayerId,
        filter: &ReceiptFilter,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Receipt>> {
        let order = if direction == Direction::Older { "DESC" } else { "ASC" };
        // `replace` is the substring test that both databases have and that heeds letter case.
        let sql = format!(
            "SELECT {COLUMNS} FROM receipts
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
        self.reader().await?.fetch(&sql, values).await?.into_iter().map(decode_whole).collect()
    }

    pub async fn receipt(&self, player: &PlayerId, id: Uuid) -> Result<Option<ReceiptLookup>> {
        let sql = format!("SELECT {COLUMNS} FROM receipts WHERE player = $1 AND id = $2");
        self.reader().await?.optional(&sql, args![player, id]).await?.map(decode).transpose()
    }

    /// For each receipt that was reversed after `seq`, the id of its reversal.
    pub async fn reversals_after(
        &self,
        player: &PlayerId,
        seq: i64,
    ) -> Result<BTreeMap<Uuid, Uuid>> {
        // `+ 0` keeps the planner off the index of all the player's receipts.
        let sql = "SELECT reverses, id FROM receipts
            WHERE player = $1 AND reverses IS NOT NULL AND seq + 0 > $2";
        Ok(self.reader().await?.fetch(sql, args![player, seq]).await?.into_iter().collect())
    }
}
