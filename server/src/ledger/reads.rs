//! A player's state, from Redis or from the database.

use std::sync::Arc;

use statledger_shared::{
    Player, PlayerId, PlayerView,
    decide::{Request, Standing},
};

use super::{Ledger, Result, Settled};
use crate::{cache::Seen, store::Pulse};

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Create the player if need be, as their own token does.
    pub create: bool,
    /// Redis may answer, with this version or a later one.
    pub cached_from: Option<i64>,
}

impl Ledger {
    pub async fn player(&self, id: &PlayerId, reading: Reading) -> Result<PlayerView> {
        let (pulse, seen) = match (&self.cache, reading.cached_from) {
            (Some(cache), Some(min_version)) => match cache.player(id, min_version).await {
                Some(seen) => (self.pulse().await?, seen),
                None if cache.is_up() => self.fill(id, min_version).await?,
                None => self.read(id).await?,
            },
            _ => self.read(id).await?,
        };
        self.present(id, &seen.standing, pulse, reading.create).await
    }

    pub(super) async fn present(
        &self,
        id: &PlayerId,
        standing: &Standing,
        pulse: Pulse,
        create: bool,
    ) -> Result<PlayerView> {
        let (player, pulse) = self.catch_up(id, standing, pulse, create).await?;
        self.view(id, &player, pulse).await
    }

    /// A player who is new, or has a hold that is due, gets the receipts for that first, so that
    /// the state shown is one that the history explains.
    pub(super) async fn catch_up(
        &self,
        id: &PlayerId,
        standing: &Standing,
        pulse: Pulse,
        create: bool,
    ) -> Result<(Arc<Player>, Pulse)> {
        let needs_receipts = match standing {
            Standing::Absent => create,
            Standing::Active(player) => player.due_ms().is_some_and(|ms| ms <= pulse.now_ms()),
            Standing::Erased => false,
        };
        if !needs_receipts {
            return Ok((standing.active(id)?.clone(), pulse));
        }
        let settled =
            self.submit(Request { create, ..Request::new(id.clone(), Vec::new()) }).await?;
        Ok((settled.reply.player?, settled.pulse))
    }

    pub async fn view_after(&self, id: &PlayerId, settled: &Settled) -> Result<PlayerView> {
        let player = settled.reply.player.clone()?;
        self.view(id, &player, settled.pulse).await
    }

    async fn view(&self, id: &PlayerId, player: &Player, pulse: Pulse) -> Result<PlayerView> {
        let economies = self.economies_to(pulse.economy.max(player.economy)).await?;
        Ok(economies.rules().view(id, player, pulse.now_ms()))
    }

    /// The present without a query, except on a dev clock, which another server may have moved.
    pub(super) async fn pulse(&self) -> Result<Pulse> {
        match self.clock.estimate() {
            Pulse { dev_clock_ms: Some(_), .. } => Ok(self.refresh().await?.0),
            pulse => Ok(pulse),
        }
    }

    async fn read(&self, id: &PlayerId) -> Result<(Pulse, Seen)> {
        let (pulse, row) = self.database.player(id).await?;
        Ok((pulse, Seen { version: row.version, standing: row.standing }))
    }

    /// One query for a miss, however many wait for it.
    async fn fill(&self, id: &PlayerId, min_version: i64) -> Result<(Pulse, Seen)> {
        let mut asked = false;
        let fill = self.fills.try_get_with_by_ref(id, async {
            asked = true;
            let (pulse, seen) = self.read(id).await?;
            if let Some(cache) = self.cache.as_ref().filter(|_| seen.version > 0) {
                cache.put_players(&[(id, seen.clone())], pulse.real_ms).await;
            }
            Result::Ok((pulse, seen))
        });
        let (pulse, seen) = fill.await.map_err(Arc::unwrap_or_clone)?;
        self.fills.invalidate(id).await;
        // A query that was already under way may have started before the wanted commit.
        if seen.version < min_version && !asked { self.read(id).await } else { Ok((pulse, seen)) }
    }
}
