//! The stored form of a receipt.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statledger_shared::{
    Cause, Change, Detail, Kind, Outcome, Receipt,
    decide::{ReceiptLookup, StoredReceipt},
};
use uuid::Uuid;

use crate::{
    database::{Rows, from_json, named_row, player_id},
    error::{Error, Result},
    json::to_json,
};

/// Of the table `receipts r`.
pub const RECEIPT_COLUMNS: &str =
    "r.player, r.id, r.seq, r.at_ms, r.content_fingerprint, r.changes, r.body";

named_row! {
    /// The [`RECEIPT_COLUMNS`]. All but the player and the id are null for a pruned id.
    pub struct ReceiptRow {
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

/// A query for the receipts that a table names by `player` and by this column.
pub fn receipts_by(column: &str) -> String {
    format!(
        "WITH k AS (SELECT * FROM {{rows}}) SELECT {RECEIPT_COLUMNS}
        FROM k CROSS JOIN receipts r WHERE r.player = k.player AND r.{column} = k.{column}"
    )
}

pub const INSERT_RECEIPTS: &str = "INSERT INTO receipts
        (player, id, seq, at_ms, content_fingerprint, reverses, changes, body, is_listed, earlier_ids)
    SELECT * FROM {rows}";

/// Takes each with the ids that it lists, or with `None` if it is listed itself.
pub fn encode_receipts<'a>(
    receipts: impl Iterator<Item = (&'a StoredReceipt, &'a Option<Vec<u8>>)>,
) -> Rows {
    let change = |c: &'a Change| ChangeRow(&c.stat, c.cause, c.delta, c.balance, c.lost);
    Rows::of(receipts.map(|(stored, list)| (&*stored.receipt, stored.fingerprint, list)))
        .column("player", |(r, ..)| &r.player)
        .column("id", |(r, ..)| r.id)
        .column("seq", |(r, ..)| r.seq)
        .column("at_ms", |(r, ..)| r.at_ms)
        .column("content_fingerprint", |(_, fingerprint, _)| fingerprint)
        .column("reverses", |(r, ..)| r.reversed())
        .column("changes", |(r, ..)| to_json(&r.changes.iter().map(change).collect::<Vec<_>>()))
        .column("body", |(r, ..)| to_json(&(r.economy, r.kind, &r.actor, &r.detail)))
        .column("is_listed", |(.., list)| list.is_none().then_some(1))
        .column("earlier_ids", |(.., list)| list.clone())
        .build()
}

pub fn decode_receipt(row: ReceiptRow) -> Result<ReceiptLookup> {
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
pub fn decode_whole(row: ReceiptRow) -> Result<Receipt> {
    let damaged = Error::Damaged(format!("{:?}: receipt {} is incomplete", row.player, row.id));
    match decode_receipt(row)? {
        ReceiptLookup::Stored(stored) => Ok(Arc::unwrap_or_clone(stored.receipt)),
        ReceiptLookup::Pruned => Err(damaged),
    }
}
