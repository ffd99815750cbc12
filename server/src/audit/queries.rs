//! Reading the whole ledger page by page, all as of one instant.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{Receipt, decide::StockHold};

use crate::{
    clock::JUMP_MS,
    database::{Database, Transaction, args, named_row},
    error::Result,
    records::{
        player_row::{PlayerRow, decode_checkpoint, decode_inventory, decode_status},
        receipt_row::{RECEIPT_COLUMNS, ReceiptRow, decode_whole},
    },
};

const PAGE_ROWS: i64 = 1000;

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
        let sql = format!(
            "SELECT {RECEIPT_COLUMNS} FROM receipts r
            WHERE seq IS NOT NULL AND (player, seq) > ($1, $2)
            ORDER BY player, seq LIMIT $3"
        );
        let mut after = (player.to_owned(), seq);
        let rows = loop {
            let mut rows: Vec<ReceiptRow> =
                self.tx.fetch(&sql, args![after.0, after.1, PAGE_ROWS]).await?;
            let last = rows.last().map(|row| row.player.clone());
            rows.retain(|row| !self.erasing.contains(&row.player));
            match last {
                // An empty page would read as the end.
                Some(last) if rows.is_empty() => after = (last, i64::MAX),
                _ => break rows,
            }
        };
        let at = |row: ReceiptRow| {
            let (player, seq) = (row.player.clone(), row.seq.unwrap_or_default());
            ReceiptAt { player, seq, receipt: decode_whole(row) }
        };
        Ok(rows.into_iter().map(at).collect())
    }

    pub async fn pools(&mut self) -> Result<Vec<PoolRow>> {
        let sql = "SELECT name, remaining, supplied, erased FROM pools ORDER BY name";
        self.tx.fetch(sql, []).await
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
