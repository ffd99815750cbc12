//! Finding a player's receipts by `seq`.
//!
//! Receipts are keyed by their ids. An index by player and `seq` would cost each a page of its own,
//! so only one in 16 is in that index. It lists the ids of the receipts before it, and the player's
//! row lists those since. The receipts of earlier formats and the pruned ids are all in the index.

use std::ops::RangeInclusive;

use uuid::Uuid;

use super::receipt_row::{ReceiptRow, receipts_by};
use crate::{
    database::{Conn, Rows, args},
    error::Result,
};

/// The most ids in one list.
const LISTED: usize = 15;
const ID_BYTES: usize = size_of::<Uuid>();

/// Adds a new receipt to its player's list. If that is full, the receipt takes it over instead.
pub fn list(latest_ids: &mut Vec<u8>, id: Uuid) -> Option<Vec<u8>> {
    if latest_ids.len() >= LISTED * ID_BYTES {
        return Some(std::mem::take(latest_ids));
    }
    latest_ids.extend(id.as_bytes());
    None
}

fn ids_in(list: &Option<Vec<u8>>) -> impl DoubleEndedIterator<Item = Uuid> {
    let (ids, _) = list.as_deref().unwrap_or_default().as_chunks();
    ids.iter().copied().map(Uuid::from_bytes)
}

/// Some receipts of one player, by their `seq`.
pub type Span<'a> = (&'a str, RangeInclusive<i64>);

/// The receipts in these spans, which must not overlap, in the order of player and `seq`.
pub async fn receipts_in(conn: &mut Conn, spans: &[Span<'_>]) -> Result<Vec<ReceiptRow>> {
    let mut keys = Vec::new();
    // The players come first. A list that moves to a receipt meanwhile is then found all the same.
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT k.place, p.version, p.latest_ids FROM k CROSS JOIN players p WHERE p.player = k.player";
    let places = Rows::of(spans.iter().zip(0_i64..)).column("place", |(_, place)| place);
    let places = places.column("player", |((player, _), _)| *player).build();
    let mut earlier = Vec::new();
    for (place, version, list) in conn.fetch_rows::<(i64, i64, _)>(sql, places).await? {
        let (player, seqs) = &spans[place as usize];
        let listed =
            ids_in(&list).rev().zip(0..).filter(|(_, age)| seqs.contains(&(version - age)));
        keys.extend(listed.map(|(id, _)| (*player, id)));
        let last = (version - ids_in(&list).count() as i64).min(*seqs.end());
        earlier.extend((last >= *seqs.start()).then_some((place, last)));
    }

    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT k.place, k.last_seq, r.seq, r.id, r.earlier_ids FROM k CROSS JOIN receipts r
        WHERE r.player = k.player AND r.is_listed IS NULL
            AND r.seq >= k.first_seq AND r.seq <= k.last_indexed";
    let earlier = Rows::of(earlier)
        .column("place", |(place, _)| place)
        .column("player", |(place, _)| spans[place as usize].0)
        .column("first_seq", |(place, _)| *spans[place as usize].1.start())
        .column("last_seq", |(_, last)| last)
        .column("last_indexed", |(_, last)| last + LISTED as i64)
        .build();
    let indexed: Vec<(i64, i64, i64, Uuid, _)> = conn.fetch_rows(sql, earlier).await?;
    for (place, last, seq, id, list) in indexed {
        let (player, seqs) = &spans[place as usize];
        let ids = ids_in(&list).chain([id]).rev().zip(0..);
        let wanted = ids.filter(|(_, age)| (*seqs.start()..=last).contains(&(seq - age)));
        keys.extend(wanted.map(|(id, _)| (*player, id)));
    }

    let mut rows: Vec<ReceiptRow> = conn.fetch_rows(&receipts_by("id"), key_rows(keys)).await?;
    // A list keeps the ids of receipts that were pruned.
    rows.retain(|row| row.seq.is_some());
    rows.sort_by(|one, other| (&one.player, one.seq).cmp(&(&other.player, other.seq)));
    Ok(rows)
}

/// Removes about so many receipts and pruned ids of a player who gets no more. Says whether those
/// were the last, in which case the caller removes the player's row.
pub async fn remove_some_receipts(conn: &mut Conn, player: &str, most: usize) -> Result<bool> {
    let sql = "SELECT id, earlier_ids FROM receipts WHERE player = $1 AND is_listed IS NULL
        ORDER BY seq LIMIT $2";
    let mut ids = Vec::new();
    for (id, list) in conn.fetch(sql, args![player, most as i64]).await? {
        if ids.len() < most {
            ids.extend(ids_in(&list).chain([id]));
        }
    }
    let is_last = ids.len() < most;
    if is_last {
        let sql = "SELECT latest_ids FROM players WHERE player = $1";
        ids.extend(ids_in(&conn.optional(sql, args![player]).await?.and_then(|(list,)| list)));
    }
    let keys = key_rows(ids.into_iter().map(|id| (player, id)));
    remove_receipts(conn, keys).await.map(|()| is_last)
}

/// The caller removes no receipt before those that it lists.
pub async fn remove_receipts(conn: &mut Conn, keys: Rows) -> Result<()> {
    let sql = if conn.is_postgres() {
        "WITH k AS (SELECT * FROM {rows})
        DELETE FROM receipts r USING k WHERE r.player = k.player AND r.id = k.id"
    } else {
        "DELETE FROM receipts WHERE rowid IN (SELECT r.rowid FROM {rows} CROSS JOIN receipts r
            WHERE r.player = t.player AND r.id = t.id)"
    };
    conn.execute_rows(sql, keys).await.map(drop)
}

/// A table of ids, each with its player.
pub fn key_rows<'a>(keys: impl IntoIterator<Item = (&'a str, Uuid)>) -> Rows {
    Rows::of(keys).column("player", |(player, _)| player).column("id", |(_, id)| id).build()
}
