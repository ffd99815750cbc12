//! Reading the whole ledger page by page, all as of one instant.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{Receipt, decide::StockHold};
use uuid::Uuid;

use crate::{
    clock::JUMP_MS,
    database::{Database, Rows, Transaction, args, named_row},
    error::Result,
    records::{
        player_row::{PlayerRow, decode_checkpoint, decode_inventory, decode_status},
        receipt_lists::receipts_in,
        receipt_row::{ReceiptRow, decode_whole},
    },
};

const PAGE_ROWS: i64 = 1000;
/// About as many as fill a page of receipts in a young ledger.
const HISTORIES_AT_ONCE: i64 = 100;

/// A server goes on beside it.
pub struct Snapshot {
    tx: Transaction,
    /// Game time when it began.
    now_ms: i64,
    /// Erased players whose receipts are still being removed. Those count as gone.
    erasing: BTreeSet<String>,
}

/// A receipt's place, which is known even if the rest is unreadable.
pub struct ReceiptAt {
    pub player: String,
    pub seq: i64,
    pub receipt: Result<Receipt>,
}

named_row! {
    pub struct PoolRow {
        pub name: String,
        pub remaining: i64,
        pub supplied: i64,
        pub erased: i64,
    }
}

named_row! {
    struct WholePlayer {
        pub player: String,
        pub version: i64,
        pub state: Option<String>,
        pub horizon_ms: i64,
        pub checkpoint: Option<String>,
        pub inventory: Option<String>,
    }
}

impl Snapshot {
    pub async fn begin(database: &Database) -> Result<Self> {
        let mut tx = Transaction::begin_snapshot(database.reader().await?).await?;
        let rows: Vec<(String,)> = tx.fetch("SELECT player FROM erasures", []).await?;
        let erasing = rows.into_iter().map(|(player,)| player).collect();
        let (shown_ms, dev_clock_ms): (_, Option<i64>) =
            tx.one("SELECT {now}, MAX(dev_clock_ms) FROM ledger", []).await?;
        let now_ms = dev_clock_ms.unwrap_or_else(|| tx.time_from(shown_ms));
        Ok(Self { tx, now_ms, erasing })
    }

    /// Whether only a jump of the clock can explain a stored instant.
    pub fn is_in_the_future(&self, at_ms: i64) -> bool {
        at_ms > self.now_ms + JUMP_MS
    }

    /// The economy's current version and its publication, if that lies in the future.
    pub async fn version_in_the_future(&mut self) -> Result<Option<(i64, i64)>> {
        let sql = "SELECT version, since_ms FROM economies ORDER BY version DESC LIMIT 1";
        let current = self.tx.optional(sql, []).await?;
        Ok(current.filter(|(_, since_ms)| self.is_in_the_future(*since_ms)))
    }

    pub async fn player_count(&mut self) -> Result<i64> {
        let (count,) = self.tx.one("SELECT COUNT(*) FROM players", []).await?;
        Ok(count)
    }

    /// The id of the player who has this name and is not erased.
    pub async fn find_player(&mut self, name: &str) -> Result<Option<String>> {
        let sql = "SELECT player FROM players WHERE player = $1 AND state IS NOT NULL";
        let mut found = self.tx.optional(sql, args![name]).await?;
        if found.is_none() {
            let sql = "SELECT guest FROM links WHERE account = $1";
            found = self.tx.optional(sql, args![name]).await?;
        }
        Ok(found.map(|(id,)| id))
    }

    /// The accounts of the guests after `after`, up to `last`.
    pub async fn accounts(&mut self, after: &str, last: &str) -> Result<BTreeMap<String, String>> {
        let sql = "SELECT guest, account FROM links WHERE guest > $1 AND guest <= $2";
        Ok(self.tx.fetch(sql, args![after, last]).await?.into_iter().collect())
    }

    pub async fn players_after(
        &mut self,
        player: &str,
    ) -> Result<Vec<(String, Result<PlayerRow>)>> {
        let sql = "SELECT player, version, state, id_horizon_ms, checkpoint, holdings FROM players
            WHERE player > $1 ORDER BY player LIMIT $2";
        let rows = self.tx.fetch(sql, args![player, PAGE_ROWS]).await?;
        let decode = |row @ WholePlayer { version, horizon_ms, .. }| {
            let (id, inventory) = (&row.player, row.inventory.as_deref());
            let status = decode_status(id, row.state, decode_inventory(id, inventory)?)?;
            Ok(PlayerRow {
                version,
                status,
                horizon_ms,
                checkpoint: decode_checkpoint(id, row.checkpoint)?,
            })
        };
        Ok(rows.into_iter().map(|row: WholePlayer| (row.player.clone(), decode(row))).collect())
    }

    /// The next page in the order of player and `seq`.
    pub async fn receipts_after(&mut self, player: &str, seq: i64) -> Result<Vec<ReceiptAt>> {
        let (mut from, mut rows) = ((player.to_owned(), seq), Vec::new());
        // An empty page would read as the end.
        while rows.is_empty() {
            let sql = "SELECT player, version, checkpoint FROM players
                WHERE player >= $1 AND state IS NOT NULL ORDER BY player LIMIT $2";
            let players: Vec<(String, i64, Option<String>)> =
                self.tx.fetch(sql, args![&from.0, HISTORIES_AT_ONCE]).await?;
            let (mut spans, mut room, mut next) = (Vec::new(), PAGE_ROWS, None);
            for (player, version, checkpoint) in &players {
                let pruned = decode_checkpoint(player, checkpoint.clone()).ok().flatten();
                let read = pruned.map_or(0, |sums| sums.seq).max(if *player == from.0 {
                    from.1
                } else {
                    0
                });
                let last = (*version).min(read + room).max(read);
                spans.push((player.as_str(), read + 1..=last));
                (room, next) = (room - (last - read), Some((player.clone(), last)));
                if room == 0 {
                    break;
                }
            }
            let Some(next) = next.filter(|next| *next > from) else { break };
            (from, rows) = (next, receipts_in(&mut self.tx, &spans).await?);
        }
        let at = |row: ReceiptRow| {
            let (player, seq) = (row.player.clone(), row.seq.unwrap_or_default());
            ReceiptAt { player, seq, receipt: decode_whole(row) }
        };
        Ok(rows.into_iter().map(at).collect())
    }

    /// Of those who have receipts or pruned ids, the ones who do not exist, up to a page of them.
    pub async fn strays(&mut self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT player FROM receipts r
            WHERE NOT EXISTS (SELECT 1 FROM players p WHERE p.player = r.player)
            ORDER BY player LIMIT $1";
        let rows: Vec<(String,)> = self.tx.fetch(sql, args![PAGE_ROWS]).await?;
        Ok(rows.into_iter().map(|(player,)| player).collect())
    }

    /// Without those of erased players, which are still being removed.
    pub async fn receipt_count(&mut self) -> Result<i64> {
        let sql = "SELECT COUNT(seq) FROM receipts r
            WHERE NOT EXISTS (SELECT 1 FROM players p WHERE p.player = r.player AND state IS NULL)";
        self.tx.one(sql, []).await.map(|(count,)| count)
    }

    /// Whether the rest of an erased player's rows are still to be removed.
    pub fn is_erasing(&self, player: &str) -> bool {
        self.erasing.contains(player)
    }

    pub async fn pools(&mut self) -> Result<Vec<PoolRow>> {
        let sql = "SELECT name, remaining, supplied, erased FROM pools ORDER BY name";
        self.tx.fetch(sql, []).await
    }

    /// The sender of each of these parcels that is listed.
    pub async fn senders_of(&mut self, parcels: Vec<Uuid>) -> Result<BTreeMap<Uuid, String>> {
        let sql = "WITH k AS (SELECT * FROM {rows}) SELECT x.id, x.sender FROM k CROSS JOIN open_parcels x WHERE x.id = k.id";
        Ok(self
            .tx
            .fetch_rows(sql, Rows::of(parcels).column("id", |id| id).build())
            .await?
            .into_iter()
            .collect())
    }

    pub async fn parcel_count(&mut self) -> Result<i64> {
        self.tx.one("SELECT COUNT(*) FROM open_parcels", []).await.map(|(count,)| count)
    }

    /// The parcels from the game that were accepted more often than they could be.
    pub async fn overused_parcels(&mut self) -> Result<Vec<(Uuid,)>> {
        let sql =
            "SELECT id FROM game_parcels WHERE audience = 'player' AND accepted + declined > 1
        OR audience IN ('code', 'codes') AND accepted > number ORDER BY id LIMIT $1";
        self.tx.fetch(sql, args![PAGE_ROWS]).await
    }

    /// The holds on stock of the players after `after`, up to `last`.
    pub async fn stock_holds(
        &mut self,
        after: &str,
        last: &str,
    ) -> Result<Vec<(String, StockHold)>> {
        let sql = "SELECT player, hold, pool, amount, expires_at_ms FROM pool_holds
            WHERE player > $1 AND player <= $2";
        let hold = |(player, hold, pool, amount, expires_at_ms)| {
            (player, StockHold { hold, pool, amount, expires_at_ms })
        };
        Ok(self.tx.fetch(sql, args![after, last]).await?.into_iter().map(hold).collect())
    }
}
