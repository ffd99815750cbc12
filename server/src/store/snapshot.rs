//! Reading the whole ledger page by page, all as of one instant.

use statledger_shared::{Receipt, decide::StockHold};

use super::{
    Database, PlayerRow, Result,
    conn::{Conn, args},
    receipts::{COLUMNS, ReceiptRow, decode_whole},
};

const PAGE_ROWS: i64 = 1000;

/// It takes no lock, so a server goes on beside it.
pub struct Snapshot(Conn);

/// A receipt's place, which is known even if the rest is unreadable.
pub struct ReceiptAt {
    pub player: String,
    pub seq: i64,
    pub receipt: Result<Receipt>,
}

pub struct PoolRow {
    pub name: String,
    pub remaining: i64,
    pub supplied: i64,
    pub erased: i64,
}

impl Database {
    pub async fn snapshot(&self) -> Result<Snapshot> {
        let mut conn = self.reader().await?;
        conn.begin_snapshot().await?;
        Ok(Snapshot(conn))
    }
}

impl Snapshot {
    pub async fn player_count(&mut self) -> Result<i64> {
        let (count,) = self.0.one("SELECT COUNT(*) FROM players", []).await?;
        Ok(count)
    }

    pub async fn players_after(
        &mut self,
        player: &str,
    ) -> Result<Vec<(String, Result<PlayerRow>)>> {
        let sql = "SELECT player, version, state, horizon_ms, checkpoint FROM players
            WHERE player > $1 ORDER BY player LIMIT $2";
        let rows = self.0.fetch(sql, args![player, PAGE_ROWS]).await?;
        let row = |(player, version, state, horizon_ms, checkpoint): (String, _, _, _, _)| {
            let row = PlayerRow::decode(&player, (version, state, horizon_ms, checkpoint));
            (player, row)
        };
        Ok(rows.into_iter().map(row).collect())
    }

    /// The next page in the order of player and `seq`.
    pub async fn receipts_after(&mut self, player: &str, seq: i64) -> Result<Vec<ReceiptAt>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM receipts WHERE seq IS NOT NULL AND (player, seq) > ($1, $2)
            ORDER BY player, seq LIMIT $3"
        );
        let rows = self.0.fetch(&sql, args![player, seq, PAGE_ROWS]).await?;
        let at = |row: ReceiptRow| {
            let (player, seq) = (row.0.clone(), row.2.unwrap_or_default());
            ReceiptAt { player, seq, receipt: decode_whole(row) }
        };
        Ok(rows.into_iter().map(at).collect())
    }

    pub async fn pools(&mut self) -> Result<Vec<PoolRow>> {
        let sql = "SELECT name, remaining, supplied, erased FROM pools ORDER BY name";
        let pool =
            |(name, remaining, supplied, erased)| PoolRow { name, remaining, supplied, erased };
        Ok(self.0.fetch(sql, []).await?.into_iter().map(pool).collect())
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
        Ok(self.0.fetch(sql, args![after, last]).await?.into_iter().map(hold).collect())
    }
}
