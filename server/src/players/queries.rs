//! Lists of players.

use std::collections::BTreeMap;

use serde::Serialize;
use statledger_shared::{Player, PlayerId};
use utoipa::ToSchema;

use crate::{
    database::{Database, args, from_json, player_id},
    error::Result,
    records::taken_names::decode_links,
};

#[derive(Serialize, ToSchema)]
pub struct PlayerSummary {
    pub player: PlayerId,
    /// The other name of a guest who has been linked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    pub version: i64,
    pub frozen: bool,
    /// When the latest receipt arrived, apart from gifts to all players.
    pub last_at_ms: i64,
}

impl PlayerSummary {
    pub fn of(player: PlayerId, state: &Player) -> Self {
        let (version, frozen) = (state.version, state.frozen);
        let last_at_ms = state.last_activity().arrived_ms;
        Self { player, account: state.account.clone(), version, frozen, last_at_ms }
    }
}

/// Players who are not erased, in the order of their ids' bytes.
pub async fn player_summaries(
    database: &Database,
    prefix: &str,
    after: &str,
    limit: i64,
) -> Result<Vec<PlayerSummary>> {
    let sql = "SELECT player, version, state FROM players
        WHERE player >= $1 AND player <> $2 AND state IS NOT NULL ORDER BY player LIMIT $3";
    let values = args![prefix.max(after), after, limit];
    let mut rows: Vec<(String, i64, String)> = database.reader().await?.fetch(sql, values).await?;
    // LIKE would make some characters special, and no upper bound suits every encoding.
    rows.retain(|(player, ..)| player.starts_with(prefix));
    let summary = |(player, version, state): (String, i64, String)| {
        // A damaged player is listed too, since the operator has to find them.
        let state: Player = from_json(&state, &player).unwrap_or_default();
        Ok(PlayerSummary { version, ..PlayerSummary::of(player_id(&player)?, &state) })
    };
    rows.into_iter().map(summary).collect()
}

/// The next ids and the next accounts in the order of their bytes, up to `limit` of each.
pub async fn names_after(database: &Database, after: &str, limit: i64) -> Result<[Vec<String>; 2]> {
    let mut conn = database.reader().await?;
    let mut read = async |sql| -> Result<_> {
        let rows: Vec<(String,)> = conn.fetch(sql, args![after, limit]).await?;
        Ok(rows.into_iter().map(|(name,)| name).collect())
    };
    Ok([
        read("SELECT player FROM players WHERE player > $1 ORDER BY player LIMIT $2").await?,
        read("SELECT account FROM links WHERE account > $1 ORDER BY account LIMIT $2").await?,
    ])
}

/// Players with a timeout that can wait no longer, the longest overdue first.
pub async fn players_due(database: &Database, now_ms: i64, limit: i64) -> Result<Vec<PlayerId>> {
    let sql = "SELECT player FROM players WHERE due_ms <= $1 ORDER BY due_ms LIMIT $2";
    let rows: Vec<(String,)> = database.reader().await?.fetch(sql, args![now_ms, limit]).await?;
    rows.iter().map(|(player,)| player_id(player)).collect()
}

/// The next accounts that start with the prefix, each with its guest.
pub async fn links(
    database: &Database,
    prefix: &str,
    after: &str,
    limit: i64,
) -> Result<BTreeMap<PlayerId, PlayerId>> {
    let sql = "SELECT account, guest FROM links
        WHERE account >= $1 AND account <> $2 ORDER BY account LIMIT $3";
    let values = args![prefix.max(after), after, limit];
    let mut links = decode_links(database.reader().await?.fetch(sql, values).await?)?;
    links.retain(|account, _| account.as_str().starts_with(prefix));
    Ok(links)
}
