//! A player's state, from Redis or from the database.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use statledger_shared::{
    Player, PlayerId, PlayerView,
    decide::{CommandError, Credential, PlayerStatus, Request},
};

use super::queries;
use crate::{
    clock::DbNow,
    commands::sources::Sources,
    error::{Error, Result},
    records::{player_row::PlayerRow, redis_copies::RedisCopies},
};

/// A shared read is forgotten as soon as it ends. This limit is for one whose reader was dropped
/// just then.
const SHARED_READ_LIFETIME: Duration = Duration::from_secs(1);
/// How many players with due holds are caught up at once.
const SWEEP_PLAYERS: i64 = 256;

#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    pub credential: Credential,
    /// Redis may answer, with this version or a later one.
    pub cached_from: Option<i64>,
}

pub struct Reads {
    sources: Sources,
    copies: Option<Arc<RedisCopies>>,

    /// Reads of the database that are under way, for others who want the same player to join.
    shared_reads: moka::future::Cache<PlayerId, (DbNow, PlayerRow)>,
}

impl Reads {
    pub fn new(sources: Sources, copies: Option<Arc<RedisCopies>>) -> Self {
        let shared_reads = moka::future::Cache::builder().time_to_live(SHARED_READ_LIFETIME);
        Self { sources, copies, shared_reads: shared_reads.build() }
    }

    pub async fn player(&self, name: &PlayerId, options: ReadOptions) -> Result<PlayerView> {
        self.sources.players.follow(name, |id| async move { self.by_id(&id, options).await }).await
    }

    /// Fails for the name of a linked account.
    pub async fn by_id(&self, id: &PlayerId, options: ReadOptions) -> Result<PlayerView> {
        let Sources { players, economies, .. } = &self.sources;
        let (now, row) = match (&self.copies, options.cached_from) {
            (Some(copies), Some(min_version)) => match copies.player(id, min_version).await {
                Some(player) => {
                    let status = PlayerStatus::Active(player);
                    (economies.now().await?, PlayerRow { status, ..PlayerRow::default() })
                }
                None if copies.redis.is_up() => {
                    Box::pin(self.copy_to_redis(copies, id, min_version)).await?
                }
                None => players.read(id).await?,
            },
            _ => players.read(id).await?,
        };
        self.present(id, &row.status, now, options.credential).await
    }

    /// The id and the stored state of the name's player, whom their own token creates.
    pub async fn stored(
        &self,
        name: &PlayerId,
        credential: Credential,
    ) -> Result<(PlayerId, Arc<Player>, DbNow)> {
        let read = |id: PlayerId| async move {
            let (now, row) = self.sources.players.read(&id).await?;
            let (player, now) = self.catch_up(&id, &row.status, now, credential).await?;
            Ok((id, player, now))
        };
        self.sources.players.follow(name, read).await
    }

    /// The player as they are after creating them if need be.
    pub async fn create(&self, id: PlayerId) -> Result<PlayerView> {
        let request = Request { create: true, ..Request::new(id, Vec::new()) };
        self.sources.writes.view_after(&self.sources.writes.submit(request).await?).await
    }

    /// Whether the id was never a player's. An erased player's was.
    pub async fn is_absent(&self, id: &PlayerId) -> Result<bool> {
        Ok(matches!(self.sources.players.read(id).await?.1.status, PlayerStatus::Absent))
    }

    /// The view at `now` of a player whose stored state is already at hand.
    pub async fn present(
        &self,
        id: &PlayerId,
        status: &PlayerStatus,
        now: DbNow,
        credential: Credential,
    ) -> Result<PlayerView> {
        let (player, now) = self.catch_up(id, status, now, credential).await?;
        self.sources.economies.view(id, &player, now).await
    }

    /// A player who is new, or has receipts that are due, gets those first, so that
    /// the state shown is one that the history explains.
    pub async fn catch_up(
        &self,
        id: &PlayerId,
        status: &PlayerStatus,
        now: DbNow,
        credential: Credential,
    ) -> Result<(Arc<Player>, DbNow)> {
        credential.check(status)?;
        let needs_receipts = match status {
            PlayerStatus::Absent => credential.is_player(),
            PlayerStatus::Active(player) => self.sources.economies.has_receipts_due(player, now),
            PlayerStatus::Erased | PlayerStatus::Linked(_) => false,
        };
        if !needs_receipts {
            return Ok((status.active(id)?.clone(), now));
        }
        let request = Request { credential, ..Request::new(id.clone(), Vec::new()) };
        let committed = self.sources.writes.submit(request).await?;
        if committed.player != *id {
            return Err(CommandError::StandsFor(committed.player).into());
        }
        Ok((committed.reply.player?, committed.now))
    }

    /// Catches up every player who has a due hold, so that none waits for its holder to come back.
    pub async fn sweep(&self) -> Result<()> {
        loop {
            let now_ms = self.sources.economies.estimate().game_ms();
            let due = queries::players_due(&self.sources.database, now_ms, SWEEP_PLAYERS).await?;
            let more = due.len() as i64 == SWEEP_PLAYERS;
            let requests = due
                .into_iter()
                .map(|player| self.sources.writes.submit(Request::new(player, Vec::new())));
            join_all(requests).await.into_iter().try_for_each(|committed| committed.map(drop))?;
            if !more {
                return Ok(());
            }
        }
    }

    /// Reads a player whom Redis lacks, and puts them there. That is one query, however many
    /// callers wait for it.
    async fn copy_to_redis(
        &self,
        copies: &RedisCopies,
        id: &PlayerId,
        min_version: i64,
    ) -> Result<(DbNow, PlayerRow)> {
        let mut is_own_query = false;
        let read = self.shared_reads.try_get_with_by_ref(id, async {
            is_own_query = true;
            let lease = copies.lease(id).await;
            let (now, found) = self.sources.players.read(id).await?;
            if let Some((lease, player)) = lease.zip(found.status.active(id).ok()) {
                copies.fill(lease, Some(player), &[], now.real_ms).await;
            }
            Ok::<_, Error>((now, found))
        });
        let (now, found) = read.await.map_err(Arc::unwrap_or_clone)?;
        self.shared_reads.invalidate(id).await;
        // Another caller's query may have started before the commit that this one wants to see.
        if found.version < min_version && !is_own_query {
            return self.sources.players.read(id).await;
        }
        Ok((now, found))
    }
}
