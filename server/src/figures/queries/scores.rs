//! Changing the scores of leaderboards, together with their counts. The caller holds the relay's lock.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{Score, api::Standing, decide::fingerprint};

use crate::{
    database::{Conn, Rows, args},
    error::Result,
    figures::row::BoardNews,
};

/// What is left of a key sorts scores into 64 ranges for each doubling.
pub const BUCKET_SHIFT: u32 = 46;

/// The column `stage` of a round that takes scores, of one that has had its prizes, and of one whose
/// scores are gone.
pub const OPEN: i64 = 0;
pub const CLOSED: i64 = 1;
pub const EMPTIED: i64 = 2;

pub fn round_id(board: &str, edition: i64, number: i64) -> i64 {
    fingerprint(&(board, edition, number))
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    standing: Standing,
    is_hidden: bool,
}

/// By alias and round.
type Entries = BTreeMap<(i64, i64), Entry>;

pub async fn add(conn: &mut Conn, news: &[BoardNews]) -> Result<()> {
    if news.is_empty() {
        return Ok(());
    }
    let aliases: BTreeSet<_> = news.iter().map(|news| news.alias).collect();
    let before = entries_of(conn, &aliases).await?;
    let (mut rounds, mut after) = (open_rounds(conn, news).await?, before.clone());
    for BoardNews { alias, is_frozen, arrived_ms, scores, .. } in news {
        for (board, Score(edition, number, key)) in scores {
            let Some((round, turn)) = rounds.get_mut(&(board.as_str(), *edition, *number)) else {
                continue;
            };
            let place = (*alias, *round);
            *turn += 1;
            match *key {
                Some(key) if after.get(&place).is_some_and(|known| known.standing.key == key) => {}
                Some(key) => {
                    let standing = Standing { key, arrived_ms: *arrived_ms, turn: *turn };
                    after.insert(place, Entry { standing, is_hidden: false });
                }
                None => _ = after.remove(&place),
            }
        }
        after
            .range_mut((*alias, i64::MIN)..=(*alias, i64::MAX))
            .for_each(|(_, it)| it.is_hidden = *is_frozen);
    }
    // A score may have waited in the outbox while its player was erased.
    let new: BTreeSet<_> =
        after.keys().filter(|place| !before.contains_key(place)).map(|it| it.0).collect();
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT k.alias FROM k WHERE NOT EXISTS (SELECT 1 FROM feed_aliases a WHERE a.alias = k.alias)";
    for (erased,) in
        conn.fetch_rows::<(i64,)>(sql, Rows::of(new).column("alias", |it| it).build()).await?
    {
        after.retain(|(alias, _), _| *alias != erased);
    }
    replace(conn, &before, &after).await
}

/// Takes an erased player off every board.
pub async fn remove(conn: &mut Conn, alias: i64) -> Result<()> {
    let before = entries_of(conn, &[alias].into()).await?;
    replace(conn, &before, &Entries::new()).await
}

async fn entries_of(conn: &mut Conn, aliases: &BTreeSet<i64>) -> Result<Entries> {
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT s.alias, s.round, s.sort_key, s.arrived_ms, s.turn, s.is_hidden FROM k CROSS JOIN board_scores s WHERE s.alias = k.alias";
    let rows = conn.fetch_rows(sql, Rows::of(aliases).column("alias", |it| *it).build()).await?;
    let entry = |(alias, round, key, arrived_ms, turn, is_hidden): (_, _, _, _, _, i64)| {
        (
            (alias, round),
            Entry { standing: Standing { key, arrived_ms, turn }, is_hidden: is_hidden != 0 },
        )
    };
    Ok(rows.into_iter().map(entry).collect())
}

/// Of the rounds that the news name, those that take scores: each with its id, and the turn after
/// which there is one for each of its new scores.
async fn open_rounds<'a>(
    conn: &mut Conn,
    news: &'a [BoardNews],
) -> Result<BTreeMap<(&'a str, i64, i64), (i64, i64)>> {
    let (mut named, mut open) = (BTreeMap::new(), BTreeMap::new());
    for BoardNews { read, scores, .. } in news {
        for (board, Score(edition, number, _)) in scores {
            named.entry((board.as_str(), *edition, *number)).or_insert((*read, 0_i64)).1 += 1;
        }
    }
    for (round @ (board, edition, number), ((economy, seen_ms), scores)) in named {
        let sql =
            "INSERT INTO board_rounds (id, board, edition, number, economy, seen_ms, stage, turns)
            VALUES ($1, $2, $3, $4, $5, $6, 0, $7)
            ON CONFLICT (id) DO UPDATE SET turns = board_rounds.turns + $7 RETURNING stage, turns";
        let id = round_id(board, edition, number);
        let (stage, turns): (i64, i64) =
            conn.one(sql, args![id, board, edition, number, economy, seen_ms, scores]).await?;
        open.extend((stage == OPEN).then_some((round, (id, turns - scores))));
    }
    Ok(open)
}

async fn replace(conn: &mut Conn, before: &Entries, after: &Entries) -> Result<()> {
    let mut counts = BTreeMap::<_, i64>::new();
    for (entries, sign) in [(before, -1), (after, 1)] {
        for ((_, round), entry) in entries.iter().filter(|(_, entry)| !entry.is_hidden) {
            *counts.entry((*round, entry.standing.key >> BUCKET_SHIFT)).or_default() += sign;
        }
    }
    let sql = match conn.is_postgres() {
        true => {
            "WITH k AS (SELECT * FROM {rows}) DELETE FROM board_scores s USING k WHERE s.alias = k.alias AND s.round = k.round"
        }
        false => "DELETE FROM board_scores WHERE (alias, round) IN (SELECT * FROM {rows})",
    };
    let gone = Rows::of(before.keys().filter(|place| !after.contains_key(place)));
    conn.execute_rows(sql, gone.column("alias", |it| it.0).column("round", |it| it.1).build())
        .await?;

    let changed = Rows::of(after.iter().filter(|(place, entry)| before.get(place) != Some(entry)))
        .column("alias", |(place, _)| place.0)
        .column("round", |(place, _)| place.1)
        .column("sort_key", |(_, it)| it.standing.key)
        .column("arrived_ms", |(_, it)| it.standing.arrived_ms)
        .column("turn", |(_, it)| it.standing.turn)
        .column("is_hidden", |(_, it)| i64::from(it.is_hidden));
    let sql = "INSERT INTO board_scores SELECT * FROM {rows} WHERE true ON CONFLICT (alias, round) DO UPDATE SET
        sort_key = excluded.sort_key, arrived_ms = excluded.arrived_ms, turn = excluded.turn, is_hidden = excluded.is_hidden";
    conn.execute_rows(sql, changed.build()).await?;

    let counts = Rows::of(counts.iter().filter(|(_, more)| **more != 0))
        .column("round", |(range, _)| range.0)
        .column("bucket", |(range, _)| range.1)
        .column("players", |(_, more)| *more);
    let sql = "INSERT INTO score_counts SELECT * FROM {rows} WHERE true
        ON CONFLICT (round, bucket) DO UPDATE SET players = score_counts.players + excluded.players";
    conn.execute_rows(sql, counts.build()).await.map(drop)
}
