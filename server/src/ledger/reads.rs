//! A player's state, from Redis or from the database.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use statledger_shared::{
    Player, PlayerId, PlayerView,
    decide::{CommandError, Credential, PlayerStatus, Request},
};

use super::{Economies, Names, Result, WritePath, group::CommittedReply};
use crate::{
    cache::{Cache, CachedPlayer},
    clock::DbNow,
    store::{Database, PlayerSummary},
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
    database: Database,
    cache: Option<Arc<Cache>>,
    names: Arc<Names>,
    economies: Arc<Economies>,
    /// A read writes the receipts that are due first.
    writes: Arc<WritePath>,
    /// Reads of the database that are under way, for others who want the same player to join.
    shared_reads: moka::future::Cache<PlayerId, (DbNow, CachedPlayer)>,
}

impl Reads {
    pub(super) fn new(
        database: &Database,
        cache: &Option<Arc<Cache>>,
        names: &Arc<Names>,
        economies: &Arc<Economies>,
        writes: &Arc<WritePath>,
    ) -> Self {
        Self {
            database: database.clone(),
            cache: cache.clone(),
            names: names.clone(),
            economies: economies.clone(),
            writes: writes.clone(),
            shared_reads: moka::future::Cache::builder().time_to_live(SHARED_READ_LIFETIME).build(),
        }
    }

    pub async fn player(&self, name: &PlayerId, options: ReadOptions) -> Result<PlayerView> {
        self.names.follow(name, |id| async move { self.by_id(&id, options).await }).await
    }

    /// Fails for the name of a linked account.
    pub(super) async fn by_id(&self, id: &PlayerId, options: ReadOptions) -> Result<PlayerView> {
        let (now, found) = match (&self.cache, options.cached_from) {
            (Some(cache), Some(min_version)) => match cache.player(id, min_version).await {
                Some(cached) => (self.economies.now().await?, cached),
                None if cache.is_up() => Box::pin(self.fill_cache(cache, id, min_version)).await?,
                None => self.read(id).await?,
            },
            _ => self.read(id).await?,
        };
        self.present(id, &found.status, now, options.credential).await
    }

    /// Whether the id was never a player's. An erased player's was.
    pub async fn is_absent(&self, id: &PlayerId) -> Result<bool> {
        Ok(matches!(self.read(id).await?.1.status, PlayerStatus::Absent))
    }

    /// Players who are not erased, each under the name of theirs that has the prefix, in the order
    /// of those names' bytes. Also gives the name to go on after, if there may be more.
    pub async fn list(
        &self,
        prefix: &str,
        after: &str,
        limit: usize,
    ) -> Result<(Vec<PlayerSummary>, Option<PlayerId>)> {
        let rows = limit as i64 + 1;
        let players = self.database.players(prefix, after, rows).await?;
        let mut by_name: BTreeMap<_, _> =
            players.into_iter().map(|summary| (summary.player.clone(), summary)).collect();
        // Where the prefix fits every guest's id, all of them are found by that.
        if !PlayerId::GUEST_PREFIX.starts_with(prefix) {
            let links = self.database.links(prefix, after, rows).await?;
            for (id, status) in self.database.standings(links.values().collect()).await? {
                if let PlayerStatus::Active(guest) = status
                    && let Some(account) = guest.account.clone()
                {
                    by_name.insert(account, PlayerSummary::of(id, &guest));
                }
            }
        }
        let next = by_name.keys().nth(limit - 1).filter(|_| by_name.len() > limit).cloned();
        Ok((by_name.into_values().take(limit).collect(), next))
    }

    /// The player as a request has left them.
    pub async fn view_after(&self, committed: &CommittedReply) -> Result<PlayerView> {
        let player = committed.reply.player.clone()?;
        self.view(&committed.player, &player, committed.now).await
    }

    /// The view at `now` of a player whose stored state is already at hand.
    pub(super) async fn present(
        &self,
        id: &PlayerId,
        status: &PlayerStatus,
        now: DbNow,
        credential: Credential,
    ) -> Result<PlayerView> {
        let (player, now) = self.catch_up(id, status, now, credential).await?;
        self.view(id, &player, now).await
    }

    /// A player who is new, or has a timeout that is due, gets the receipts for that first, so that
    /// the state shown is one that the history explains.
    pub(super) async fn catch_up(
        &self,
        id: &PlayerId,
        status: &PlayerStatus,
        now: DbNow,
        credential: Credential,
    ) -> Result<(Arc<Player>, DbNow)> {
        credential.check(status)?;
        let needs_receipts = match status {
            PlayerStatus::Absent => credential.is_player(),
            PlayerStatus::Active(player) => {
                player.receipt_due_ms().is_some_and(|ms| ms <= now.game_ms())
            }
            PlayerStatus::Erased | PlayerStatus::Linked(_) => false,
        };
        if !needs_receipts {
            return Ok((status.active(id)?.clone(), now));
        }
        let request = Request { credential, ..Request::new(id.clone(), Vec::new()) };
        let committed = self.writes.submit(request).await?;
        if committed.player != *id {
            return Err(CommandError::StandsFor(committed.player).into());
        }
        Ok((committed.reply.player?, committed.now))
    }

    /// Catches up every player who has a due hold, so that none waits for its holder to come back.
    pub(super) async fn sweep(&self) -> Result<()> {
        loop {
            let now_ms = self.economies.estimate().game_ms();
            let due = self.database.players_due(now_ms, SWEEP_PLAYERS).await?;
            let more = due.len() as i64 == SWEEP_PLAYERS;
            let requests =
                due.into_iter().map(|player| self.writes.submit(Request::new(player, Vec::new())));
            join_all(requests).await.into_iter().try_for_each(|committed| committed.map(drop))?;
            if !more {
                return Ok(());
            }
        }
    }

    async fn view(&self, id: &PlayerId, player: &Player, now: DbNow) -> Result<PlayerView> {
        let mut wanted = self.economies.at_least(now.economy.max(player.economy));
        wanted.add_player(player);
        let versions = self.economies.reach(&wanted).await?;
        Ok(versions
            .rules()
            .view(id, player, now.game_ms())
            .under_dev_clock(now.dev_clock_ms.is_some()))
    }

    async fn read(&self, id: &PlayerId) -> Result<(DbNow, CachedPlayer)> {
        let (now, row) = self.database.player(id).await?;
        Ok((now, CachedPlayer { version: row.version, status: row.status }))
    }

    /// Reads a player whom Redis lacks, and puts them there. That is one query, however many
    /// callers wait for it.
    async fn fill_cache(
        &self,
        cache: &Cache,
        id: &PlayerId,
        min_version: i64,
    ) -> Result<(DbNow, CachedPlayer)> {
        let mut is_own_query = false;
        let read = self.shared_reads.try_get_with_by_ref(id, async {
            is_own_query = true;
            let (now, found) = self.read(id).await?;
            if found.version > 0 {
                cache.put_players(&[(id, found.clone())], now.real_ms).await;
            }
            Result::Ok((now, found))
        });
        let (now, found) = read.await.map_err(Arc::unwrap_or_clone)?;
        self.shared_reads.invalidate(id).await;
        // Another caller's query may have started before the commit that this one wants to see.
        if found.version < min_version && !is_own_query {
            return self.read(id).await;
        }
        Ok((now, found))
    }
}
