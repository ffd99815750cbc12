//! Telling that a version 7 id is new without looking for its receipt.
//!
//! Such ids rise with time, so nearly each is later than all that its player has used. The load leaves
//! them out, and only the few for which the player's row leaves a doubt are looked up afterwards.

use statledger_shared::{
    PlayerId,
    decide::{Write, made_at_ms},
};
use uuid::Uuid;

use super::{
    LoadKeys, Mode, Result,
    conn::Conn,
    load::{Found, id_rows},
    player_id,
    receipts::{self, ReceiptRow},
};

impl LoadKeys<'_> {
    /// Whether the load leaves this id out. A pass that keeps losing looks for every id, so that even
    /// a wrong `newest_id_ms` costs no more than two conflicts with the unique key.
    pub(super) fn expects_new(&self, key: &(&PlayerId, Uuid)) -> bool {
        made_at_ms(key.1).is_some() && self.mode != Mode::Exclusive && !self.reversals.contains(key)
    }
}

/// The column `newest_id_ms` after a write.
pub(super) fn newest_id_ms(write: &Write, loaded: Option<i64>) -> Option<i64> {
    let before = if write.read_version == 0 { 0 } else { loaded? };
    let used = write.receipts.iter().filter_map(|stored| made_at_ms(stored.receipt.id));
    Some(used.fold(before, i64::max))
}

impl Conn {
    /// Adds the receipts that the load left out and that exist after all.
    pub(super) async fn find_doubtful_ids(
        &mut self,
        keys: &LoadKeys<'_>,
        found: &mut Found,
    ) -> Result<()> {
        let is_doubtful = |(player, id): &&(&PlayerId, Uuid)| {
            let marks = found.marks.get(*player);
            marks.is_some_and(|it| it.newest_id_ms.is_none() || made_at_ms(*id) <= it.newest_id_ms)
        };
        let doubtful = keys.receipts.iter().filter(|key| keys.expects_new(key)).filter(is_doubtful);
        let ids = id_rows(doubtful);
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT r.player, r.id, r.seq, r.at_ms, r.content_fingerprint, r.changes, r.body
            FROM k CROSS JOIN receipts r WHERE r.player = k.player AND r.id = k.id";
        for row in self.fetch_rows::<ReceiptRow>(sql, ids).await? {
            let player = player_id(&row.player)?;
            let account = found.accounts.entry(player.clone()).or_default();
            // This is a later snapshot. A receipt from after the load is left out, as it would have
            // been there, and the version guard then fails the write.
            if account.status.active(&player).is_ok_and(|state| row.seq <= Some(state.version)) {
                account.receipts.insert(row.id, receipts::decode(row)?);
            }
        }
        Ok(())
    }
}
