//! The stored form of a receipt, and reading a player's history.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use statledger_shared::{
    Cause, Change, Detail, Kind, Outcome, PlayerId, Receipt,
    decide::{Known, Stored},
};
use uuid::Uuid;

use super::{
    Database, Error, Result,
    conn::{Conn, Rows, args},
    from_json, player_id, to_json,
};

pub(super) const COLUMNS: &str = "player, id, seq, at_ms, fingerprint, changes, body";

/// The [`COLUMNS`]. All but the first two are null for a pruned id.
pub(super) type ReceiptRow =
    (String, Uuid, Option<i64>, Option<i64>, Option<i64>, Option<String>, Option<String>);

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

pub(super) const INSERT: &str =
    "INSERT INTO receipts (player, id, seq, at_ms, fingerprint, reverses, outcome, changes, body)
    SELECT * FROM {rows}";

pub(super) fn encode<'a>(receipts: impl Iterator<Item = &'a Stored>) -> Rows {
    let change = |c: &'a Change| ChangeRow(&c.stat, c.cause, c.delta, c.balance, c.lost);
    Rows::of(receipts.map(|stored| (&*stored.receipt, stored.fingerprint)))
        .column("player", |(r, _)| &r.player)
        .column("id", |(r, _)| r.id)
        .column("seq", |(r, _)| r.seq)
        .column("at_ms", |(r, _)| r.at_ms)
        .column("fingerprint", |(_, fingerprint)| fingerprint)
        .column("reverses", |(r, _)| r.detail.reverses.filter(|_| r.outcome == Outcome::Applied))
        .column("outcome", |(r, _)| outcome_name(r.outcome))
        .column("changes", |(r, _)| to_json(&r.changes.iter().map(change).collect::<Vec<_>>()))
        .column("body", |(r, _)| to_json(&(r.economy, r.kind, &r.actor, &r.detail)))
        .build()
}

pub(super) fn decode(row: ReceiptRow) -> Result<Known> {
    let (player, id, Some(seq), Some(at_ms), Some(fingerprint), Some(changes), Some(body)) = row
    else {
        return Ok(Known::Pruned);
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
    Ok(Known::Stored(Stored { receipt: Arc::new(receipt), fingerprint }))
}

/// For a row that has a `seq`.
pub(super) fn decode_whole(row: ReceiptRow) -> Result<Receipt> {
    let damaged = Error::Damaged(format!("{:?}: receipt {} is incomplete", row.0, row.1));
    match decode(row)? {
        Known::Stored(stored) => Ok(Arc::unwrap_or_clone(stored.receipt)),
        Known::Pruned => Err(damaged),
    }
}

pub struct ReceiptFilter {
    pub before: Option<i64>,
    /// A valid name.
    pub stat: Option<String>,
    pub outcome: Option<Outcome>,
    pub since_ms: Option<i64>,
    /// Exclusive.
    pub until_ms: Option<i64>,
}

impl Conn {
    /// A player's receipts after `seq`, oldest first.
    pub(super) async fn receipts_after(
        &mut self,
        player: &str,
        seq: i64,
        limit: i64,
    ) -> Result<Vec<ReceiptRow>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM receipts WHERE player = $1 AND seq > $2 ORDER BY seq LIMIT $3"
        );
        self.fetch(&sql, args![player, seq, limit]).await
    }
}

impl Database {
    /// Newest first.
    pub async fn receipts(
        &self,
        player: &PlayerId,
        filter: &ReceiptFilter,
        limit: i64,
    ) -> Result<Vec<Receipt>> {
        // `replace` is the substring test that both databases have and that heeds letter case.
        let sql = format!(
            "SELECT {COLUMNS} FROM receipts
            WHERE player = $1 AND seq < $2 AND at_ms >= $3 AND at_ms < $4
                AND ($5 IS NULL OR outcome = $5)
                AND ($6 IS NULL OR replace(changes, $6, '') <> changes)
            ORDER BY seq DESC LIMIT $7"
        );
        let values = args![
            player,
            filter.before.unwrap_or(i64::MAX),
            filter.since_ms.unwrap_or(i64::MIN),
            filter.until_ms.unwrap_or(i64::MAX),
            filter.outcome.map(outcome_name),
            filter.stat.as_ref().map(|stat| format!("[\"{stat}\",")),
            limit
        ];
        self.reader().await?.fetch(&sql, values).await?.into_iter().map(decode_whole).collect()
    }

    pub async fn receipt(&self, player: &PlayerId, id: Uuid) -> Result<Option<Known>> {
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
