//! Erasing players.
//!
//! The write path removes the state, stores the tombstone and lists the erasure as unfinished, all
//! in one commit. From then on the player answers 410. The receipts go afterwards, in batches and
//! outside the lanes, and any server finishes what another has left.

use std::time::Duration;

use statledger_shared::{Actor, PlayerId, decide::Request};

use super::queries;
use crate::{
    commands::{group::CommittedReply, sources::Sources},
    database::scrub,
    error::Result,
};

/// The receipts that one transaction removes. On SQLite every other write waits for it.
const RECEIPTS_AT_ONCE: usize = 1000;
/// How many batches the caller waits for. Upkeep removes the rest of a longer history.
const BATCHES_AWAITED: usize = 5;
/// After each batch of upkeep, so that it takes only a share of the database.
const PAUSE: Duration = Duration::from_millis(10);
/// A SQLite file up to this size is rewritten so quickly that play goes on. A larger one waits
/// for the server's next start.
const REWRITTEN_BYTES: i64 = 16 << 20;

pub struct Erasures(pub Sources);

impl Erasures {
    pub async fn erase(&self, name: PlayerId, actor: Actor) -> Result<()> {
        let request = Request { erased_by: Some(actor), ..Request::new(name, Vec::new()) };
        let CommittedReply { player, reply, .. } = self.0.writes.submit(request).await?;
        reply.player?;
        for _ in 0..BATCHES_AWAITED {
            // The player is erased whatever happens here, and upkeep makes up for a failure.
            if self.remove_batch(player.as_str()).await.unwrap_or(true) {
                break;
            }
        }
        scrub(&self.0.database, REWRITTEN_BYTES).await.ok();
        Ok(())
    }

    pub async fn finish_all(&self) -> Result<()> {
        while let Some(player) = queries::unfinished_erasure(&self.0.database).await? {
            self.remove_batch(&player).await?;
            tokio::time::sleep(PAUSE).await;
        }
        scrub(&self.0.database, REWRITTEN_BYTES).await
    }

    /// Says whether nothing is left.
    async fn remove_batch(&self, player: &str) -> Result<bool> {
        let progress = queries::go_on_erasing(&self.0.database, player, RECEIPTS_AT_ONCE).await?;
        self.0.metrics.erasures_finished.inc_by(u64::from(progress == Some(true)));
        Ok(progress != Some(false))
    }
}
