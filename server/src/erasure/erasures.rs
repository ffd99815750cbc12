//! Erasing players.
//!
//! The write path removes the state, stores the tombstone and lists the erasure as unfinished, all
//! in one commit. From then on the player answers 410. The receipts go afterwards, in batches and
//! outside the lanes, and any server finishes what another has left.

use std::time::Duration;

use futures_util::future::join_all;
use statledger_shared::{Actor, Command, End, EndHold, Op, PlayerId, decide::Request};
use uuid::Uuid;

use super::queries;
use crate::{
    commands::{group::CommittedReply, sources::Sources},
    database::scrub,
    error::{Error, Result},
    parcels::queries::addressed_to,
};

/// The receipts that one transaction removes. On SQLite every other write waits for it.
const RECEIPTS_AT_ONCE: usize = 1000;
const PARCELS_AT_ONCE: i64 = 256;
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

    /// Takes the player off the boards, and gives back the parcels that wait for them. It is safe to repeat.
    async fn leave_others(&self, player: &str) -> Result<()> {
        queries::leave_boards(&self.0.database, player).await?;
        let mut after = Uuid::nil();
        loop {
            let parcels = addressed_to(&self.0.database, player, after, PARCELS_AT_ONCE).await?;
            let Some((last, _)) = parcels.last() else { return Ok(()) };
            after = *last;
            let release = |(parcel, sender): (Uuid, PlayerId)| {
                let op = Op::EndHold(EndHold::new(parcel, End::Release));
                let mut command = Command::new(Uuid::new_v5(&parcel, b"erased"), op, Actor::System);
                command.reason = Some("The recipient was erased".into());
                self.0.writes.submit(Request::new(sender, vec![command]))
            };
            for outcome in join_all(parcels.into_iter().map(release)).await {
                // A damaged sender must not keep the erasure from ending.
                outcome.map(drop).or_else(|error| {
                    if let Error::Damaged(_) = error { Ok(()) } else { Err(error) }
                })?;
            }
        }
    }

    /// Says whether nothing is left.
    async fn remove_batch(&self, player: &str) -> Result<bool> {
        self.leave_others(player).await?;
        let progress = queries::go_on_erasing(&self.0.database, player, RECEIPTS_AT_ONCE).await?;
        self.0.metrics.erasures_finished.inc_by(u64::from(progress == Some(true)));
        Ok(progress != Some(false))
    }
}
