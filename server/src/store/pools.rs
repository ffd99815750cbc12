//! Pools and the holds on their stock.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::decide::{Effects, Stock};

use super::{
    Database, Error, Result,
    conn::{Conn, Rows, args},
    player_id,
};

impl Conn {
    /// Locks the pools one at a time in sorted order, so that no two writers wait for each other.
    pub(super) async fn lock_pools(
        &mut self,
        names: &BTreeSet<&str>,
    ) -> Result<BTreeMap<String, Stock>> {
        let mut pools = BTreeMap::new();
        for name in names {
            let sql = "SELECT remaining FROM pools WHERE name = $1 {lock}";
            let row = self.optional(sql, args![*name]).await?;
            let (remaining,) = row.ok_or_else(|| Error::Damaged(format!("no pool {name}")))?;
            pools.insert((*name).into(), Stock { remaining, lapsed: BTreeSet::new() });
        }
        Ok(pools)
    }

    pub(super) async fn find_lapsed(
        &mut self,
        pools: &mut BTreeMap<String, Stock>,
        now_ms: i64,
    ) -> Result<()> {
        for (name, stock) in pools {
            let sql = "SELECT player FROM pool_holds WHERE pool = $1 AND expires_at_ms <= $2";
            for (player,) in self.fetch::<(String,)>(sql, args![name, now_ms]).await? {
                stock.lapsed.insert(player_id(&player)?);
            }
        }
        Ok(())
    }

    pub(super) async fn write_pools(&mut self, effects: &Effects) -> Result<()> {
        for (name, change) in &effects.pools {
            let sql =
                "UPDATE pools SET remaining = remaining + $2, erased = erased + $3 WHERE name = $1";
            self.execute(sql, args![name, change.remaining, change.erased]).await?;
        }
        let mut held = Vec::new();
        for write in &effects.writes {
            if let Some(holds) = &write.stock_holds {
                self.execute("DELETE FROM pool_holds WHERE player = $1", args![&write.player])
                    .await?;
                held.extend(holds.iter().map(|hold| (&write.player, hold)));
            }
        }
        let rows = Rows::of(held)
            .column("player", |(player, _)| player)
            .column("hold", |(_, hold)| hold.hold)
            .column("pool", |(_, hold)| &hold.pool)
            .column("amount", |(_, hold)| hold.amount)
            .column("expires_at_ms", |(_, hold)| hold.expires_at_ms)
            .build();
        let sql = "INSERT INTO pool_holds (player, hold, pool, amount, expires_at_ms)
            SELECT * FROM {rows}";
        self.execute_rows(sql, rows).await.map(drop)
    }
}

impl Database {
    /// Every pool that was ever published, by name, with the stock that no hold has.
    pub async fn pool_stocks(&self) -> Result<Vec<(String, i64)>> {
        self.reader().await?.fetch("SELECT name, remaining FROM pools ORDER BY name", []).await
    }

    /// The stock at `now_ms`, with what holds that have timed out are about to return.
    pub async fn pool_remaining(&self, name: &str, now_ms: i64) -> Result<i64> {
        let sql = "SELECT remaining + (
                SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM pool_holds
                WHERE pool = $1 AND expires_at_ms <= $2
            ) FROM pools WHERE name = $1";
        let (remaining,) = self.reader().await?.one(sql, args![name, now_ms]).await?;
        Ok(remaining)
    }
}
