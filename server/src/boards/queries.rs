//! Reading a round's scores, and the rows that say how far a round or a board has come.

use statledger_shared::{PlayerId, api::Standing};

use crate::{
    database::{Conn, Rows, args, named_row, player_id},
    error::Result,
    figures::queries::scores::{EMPTIED, OPEN},
};

/// Of `scores s`, with the round as `$1`.
const IS_LISTED: &str = "s.round = $1 AND s.is_hidden = 0";
const STANDING: &str = "s.sort_key, s.arrived_ms, s.turn";

/// Without a player for one whose erasure is under way.
pub type Ranked = (Standing, Option<PlayerId>);
type RankedRow = (i64, i64, i64, Option<String>);

fn decode(rows: Vec<RankedRow>) -> Result<Vec<Ranked>> {
    let ranked = |(key, arrived_ms, turn, id): RankedRow| {
        Ok((Standing { key, arrived_ms, turn }, id.as_deref().map(player_id).transpose()?))
    };
    rows.into_iter().map(ranked).collect()
}

/// Up to so many entries that follow this one, or else that come before it. The nearest is first.
pub async fn next_to(
    conn: &mut Conn,
    round: i64,
    from: Standing,
    follow: bool,
    limit: usize,
) -> Result<Vec<Ranked>> {
    let (side, order) = if follow {
        (">", STANDING)
    } else {
        ("<", "s.sort_key DESC, s.arrived_ms DESC, s.turn DESC")
    };
    let sql = format!(
        "SELECT {STANDING}, (SELECT player FROM feed_aliases WHERE alias = s.alias) FROM board_scores s
        WHERE {IS_LISTED} AND ({STANDING}) {side} ($2, $3, $4) ORDER BY {order} LIMIT $5"
    );
    decode(
        conn.fetch(&sql, args![round, from.key, from.arrived_ms, from.turn, limit as i64]).await?,
    )
}

/// Of those of these players who are listed, best first. Two queries, since on Citus the players and
/// the scores are on different machines.
pub async fn entries_of(conn: &mut Conn, round: i64, ids: &[&PlayerId]) -> Result<Vec<Ranked>> {
    let sql =
        "WITH k AS (SELECT * FROM {rows}) SELECT p.feed_alias, p.player FROM k CROSS JOIN players p
        WHERE p.player = k.player AND p.feed_alias IS NOT NULL";
    let aliases: Vec<(i64, String)> =
        conn.fetch_rows(sql, Rows::of(ids).column("player", |id| *id).build()).await?;
    let sql = format!(
        "WITH k AS (SELECT * FROM {{rows}}) SELECT {STANDING}, k.player FROM k CROSS JOIN board_scores s
        WHERE s.alias = k.alias AND s.round = k.round AND s.is_hidden + 0 = 0"
    );
    let rows = Rows::of(&aliases)
        .column("alias", |it| it.0)
        .column("player", |it| &it.1)
        .column("round", |_| round);
    let mut ranked = decode(conn.fetch_rows(&sql, rows.build()).await?)?;
    ranked.sort();
    ranked.dedup();
    Ok(ranked)
}

/// How many are listed in the buckets before this one, and in it.
pub async fn counts_up_to(conn: &mut Conn, round: i64, bucket: i64) -> Result<(i64, i64)> {
    let sql = "SELECT CAST(COALESCE(SUM(CASE WHEN bucket < $2 THEN players END), 0) AS BIGINT),
            CAST(COALESCE(SUM(CASE WHEN bucket = $2 THEN players END), 0) AS BIGINT)
        FROM score_counts WHERE round = $1 AND bucket <= $2";
    conn.one(sql, args![round, bucket]).await
}

/// How many entries there are from one up to another, which is left out. It stops at `most`.
pub async fn count_between(
    conn: &mut Conn,
    round: i64,
    from: Standing,
    to: Standing,
    most: i64,
) -> Result<i64> {
    let sql = format!(
        "SELECT COUNT(*) FROM (SELECT 1 FROM board_scores s WHERE {IS_LISTED} AND ({STANDING}) >= ($2, $3, $4)
            AND ({STANDING}) < ($5, $6, $7) AND s.sort_key <= $5 ORDER BY {STANDING} LIMIT $8) AS counted"
    );
    let values =
        args![round, from.key, from.arrived_ms, from.turn, to.key, to.arrived_ms, to.turn, most];
    conn.one(&sql, values).await.map(|(count,)| count)
}

named_row! {
    pub struct Round {
        pub id: i64,
        pub board: String,
        pub edition: i64,
        pub number: i64,
        pub economy: i64,
        pub seen_ms: i64,
        pub ended_ms: Option<i64>,
        pub stage: i64,
    }
}

/// Those that still have their scores.
pub async fn kept_rounds(conn: &mut Conn) -> Result<Vec<Round>> {
    let sql = format!(
        "SELECT id, board, edition, number, economy, seen_ms, ended_ms, stage FROM board_rounds WHERE stage < {EMPTIED}"
    );
    conn.fetch(&sql, []).await
}

/// The end and the number of the board's last round that has ended.
pub fn latest_ended(rounds: &[Round], board: &str, edition: i64) -> Option<(i64, i64)> {
    let own = rounds.iter().filter(|round| round.board == board && round.edition == edition);
    own.filter_map(|round| Some((round.ended_ms?, round.number))).max()
}

/// False unless the round was open. Whoever closes it gives its prizes in the same transaction.
pub async fn end_round(
    conn: &mut Conn,
    round: i64,
    ended_ms: Option<i64>,
    stage: i64,
) -> Result<bool> {
    let sql = format!(
        "UPDATE board_rounds SET ended_ms = $2, stage = $3 WHERE id = $1 AND stage = {OPEN} RETURNING id"
    );
    Ok(conn.optional::<(i64,)>(&sql, args![round, ended_ms, stage]).await?.is_some())
}

/// Removes up to so many scores of a round, and with the last of them its counts. Says whether more
/// may be left.
pub async fn empty_round(conn: &mut Conn, round: i64, most: i64) -> Result<bool> {
    let sql = "DELETE FROM board_scores WHERE (alias, round) IN (SELECT alias, round FROM board_scores WHERE round = $1
        ORDER BY is_hidden, sort_key LIMIT $2) RETURNING alias";
    if conn.fetch::<(i64,)>(sql, args![round, most]).await?.len() as i64 == most {
        return Ok(true);
    }
    conn.execute("DELETE FROM score_counts WHERE round = $1", args![round]).await?;
    conn.execute("UPDATE board_rounds SET stage = $2 WHERE id = $1", args![round, EMPTIED])
        .await
        .map(|()| false)
}

/// The id of the last player who was listed from before the board, or `None` once all are. The
/// ledger's first version has no such players.
pub async fn filled_up_to(conn: &mut Conn, board: &str, edition: i64) -> Result<Option<String>> {
    let sql = "SELECT last FROM board_fills WHERE board = $1 AND edition = $2";
    let row: Option<(Option<String>,)> = conn.optional(sql, args![board, edition]).await?;
    Ok(row.map_or((edition > 1).then(String::new), |(last,)| last))
}

pub async fn note_filled(
    conn: &mut Conn,
    board: &str,
    edition: i64,
    last: Option<&String>,
) -> Result<()> {
    let sql = "INSERT INTO board_fills VALUES ($1, $2, $3) ON CONFLICT (board, edition) DO UPDATE SET last = excluded.last";
    conn.execute(sql, args![board, edition, last]).await
}

named_row! {
    pub struct EarlierPlayer {
        pub player: String,
        pub alias: Option<i64>,
        pub state: String,
        pub inventory: Option<String>,
    }
}

pub async fn players_after(
    conn: &mut Conn,
    after: &str,
    limit: usize,
) -> Result<Vec<EarlierPlayer>> {
    let sql = "SELECT player, feed_alias, state, holdings FROM players
        WHERE player > $1 AND state IS NOT NULL ORDER BY player LIMIT $2";
    conn.fetch(sql, args![after, limit as i64]).await
}

/// For a player whom no later format than 1 has written. The new stamp makes a write lose that has
/// loaded them without the alias. `None` if such a write came first.
pub async fn give_alias(conn: &mut Conn, player: &str) -> Result<Option<i64>> {
    let sql = "UPDATE players SET feed_alias = $2, stamp = $3
        WHERE player = $1 AND feed_alias IS NULL AND state IS NOT NULL RETURNING feed_alias";
    let values = args![player, rand::random_range(0..i64::MAX), rand::random::<i64>()];
    Ok(conn.optional(sql, values).await?.map(|(alias,)| alias))
}
