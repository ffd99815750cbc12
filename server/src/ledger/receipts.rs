//! A player's history.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use statledger_shared::{
    PlayerId, Receipt,
    decide::{Known, Rejection},
};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Ledger, Result, pick};
use crate::{
    audit::Checkpoint,
    store::{PlayerRow, ReceiptFilter},
};

#[derive(Serialize, ToSchema)]
pub struct ReceiptPage {
    /// Newest first.
    pub receipts: Vec<Receipt>,
    /// Pass it as `before` for the next page. Null on the last.
    pub next: Option<i64>,
    /// For each of these receipts that was reversed, the id of the reversal.
    pub reversed: BTreeMap<Uuid, Uuid>,
    /// The sums of the receipts that were pruned, if any were.
    pub checkpoint: Option<Checkpoint>,
}

impl Ledger {
    pub async fn receipts(
        &self,
        id: &PlayerId,
        create: bool,
        filter: &ReceiptFilter,
        limit: usize,
    ) -> Result<ReceiptPage> {
        let _turn = pick(&self.turns, id).lock().await;
        let checkpoint = self.bring_up_to_date(id, create).await?.checkpoint;
        let mut receipts = self.database.receipts(id, filter, limit as i64 + 1).await?;
        let more = receipts.len() > limit;
        receipts.truncate(limit);
        let oldest = receipts.last().map(|receipt| receipt.seq);
        let mut reversed = self.database.reversals_after(id, oldest.unwrap_or(i64::MAX)).await?;
        reversed.retain(|id, _| receipts.iter().any(|receipt| receipt.id == *id));
        Ok(ReceiptPage { receipts, next: oldest.filter(|_| more), reversed, checkpoint })
    }

    pub async fn receipt(&self, player: &PlayerId, create: bool, id: Uuid) -> Result<Arc<Receipt>> {
        let _turn = pick(&self.turns, player).lock().await;
        // The receipt is read first: if a prune has removed it, the horizon read next shows that.
        let known = self.database.receipt(player, id).await?;
        let horizon_ms = self.bring_up_to_date(player, create).await?.horizon_ms;
        let stored = Known::find(known.as_ref(), id, horizon_ms)?;
        Ok(stored.ok_or(Rejection::UnknownReceipt(id))?.receipt)
    }

    async fn bring_up_to_date(&self, id: &PlayerId, create: bool) -> Result<PlayerRow> {
        let (pulse, row) = self.database.player(id).await?;
        self.catch_up(id, &row.standing, pulse, create).await?;
        Ok(row)
    }
}
