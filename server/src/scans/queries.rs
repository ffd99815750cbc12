//! Pages of players for a scan. Each is a short query by the primary key, outside any transaction,
//! so a scan holds no snapshot and works wherever the tables are distributed by player.

use std::collections::BTreeMap;

use statledger_shared::{Player, PlayerId, Receipt};
use uuid::Uuid;

use crate::{
    database::{Database, Rows, args, named_row, player_id},
    error::Result,
    records::{
        player_row::{decode_checkpoint, decode_inventory, decode_player},
        receipt_lists::receipts_in,
        receipt_row::{decode_whole, receipts_by},
    },
};

named_row! {
    /// Still as text, so that a page can be decoded away from the threads that serve requests.
    pub struct StoredState {
        pub player: String,
        pub state: String,
        pub inventory: Option<String>,
    }
}

impl StoredState {
    pub fn decode(&self) -> Result<(PlayerId, Player)> {
        let inventory = decode_inventory(&self.player, self.inventory.as_deref())?;
        Ok((player_id(&self.player)?, decode_player(&self.player, &self.state, inventory)?))
    }
}

/// Both ends of a player's history.
pub struct HistoryEnd {
    pub player: PlayerId,
    /// The `seq` of the latest receipt.
    pub version: i64,
    /// When that arrived, unless it was pruned or is unreadable.
    pub arrival_ms: Option<i64>,
    /// The `seq` and the time of the last receipt that was pruned.
    pub pruned: Option<(i64, i64)>,
}

/// Counts up to `limit` further players, and gives the last of them.
pub async fn count_players(
    database: &Database,
    after: &str,
    limit: i64,
) -> Result<(i64, Option<String>)> {
    let sql = "SELECT COUNT(*), MAX(player) FROM (
            SELECT player FROM players WHERE player > $1 AND state IS NOT NULL
            ORDER BY player LIMIT $2
        ) AS page";
    database.reader().await?.one(sql, args![after, limit]).await
}

pub async fn states_after(
    database: &Database,
    after: &str,
    limit: i64,
) -> Result<Vec<StoredState>> {
    let sql = "SELECT player, state, holdings FROM players
        WHERE player > $1 AND state IS NOT NULL ORDER BY player LIMIT $2";
    database.reader().await?.fetch(sql, args![after, limit]).await
}

pub async fn history_ends_after(
    database: &Database,
    after: &str,
    limit: i64,
) -> Result<Vec<HistoryEnd>> {
    let sql = "SELECT player, version, checkpoint FROM players
        WHERE player > $1 AND state IS NOT NULL ORDER BY player LIMIT $2";
    let players: Vec<(String, i64, Option<String>)> =
        database.reader().await?.fetch(sql, args![after, limit]).await?;

    let last: Vec<_> =
        players.iter().map(|(id, version, _)| (&**id, *version..=*version)).collect();
    let latest = receipts_in(&mut database.batch_reader().await?, &last).await?;
    let readable = latest.into_iter().filter_map(|row| decode_whole(row).ok());
    let arrivals: BTreeMap<_, _> =
        readable.map(|receipt| (receipt.player.clone(), receipt.arrival_ms())).collect();

    let end = |(player, version, checkpoint): (String, i64, Option<String>)| {
        // Without a readable checkpoint the reader still finds that receipts are missing.
        let pruned = decode_checkpoint(&player, checkpoint).ok().flatten();
        let (player, pruned) = (player_id(&player)?, pruned.map(|sums| (sums.seq, sums.at_ms)));
        Ok(HistoryEnd { arrival_ms: arrivals.get(&player).copied(), player, version, pruned })
    };
    players.into_iter().map(end).collect()
}

/// The reversal of each of these receipts that has one, by the id of what it reversed.
pub async fn reversals_of(
    database: &Database,
    player: &PlayerId,
    receipts: &[Receipt],
) -> Result<BTreeMap<Uuid, Receipt>> {
    let sql = receipts_by("reverses");
    let wanted = Rows::of(receipts)
        .column("player", |_| player)
        .column("reverses", |receipt| receipt.id)
        .build();
    let rows = database.batch_reader().await?.fetch_rows(&sql, wanted).await?;
    let reversals = rows.into_iter().map(decode_whole).collect::<Result<Vec<_>>>()?;
    Ok(reversals.into_iter().filter_map(|found| Some((found.reversed()?, found))).collect())
}
