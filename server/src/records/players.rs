//! Finding players outside the write path, by either of their names.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use statledger_shared::{
    Inventory, PlayerId,
    api::LoadKeys,
    decide::{CommandError, Credential, PlayerStatus},
};
use uuid::Uuid;

use super::{
    load::{Trust, load_players},
    player_cache::PlayerCache,
    player_row::{PlayerRow, decode_checkpoint, decode_status, stamped_inventory},
    taken_names::{guests_of, taken_names},
};
use crate::{
    clock::DbNow,
    database::{Database, args, named_row},
    error::{Error, Result},
    lane::{Lane, Queue},
    metrics::Metrics,
    tasks::spawn_vital,
};

named_row! {
    /// All but the first three are null if the player has no row.
    struct NowAndPlayer {
        pub shown_ms: i64,
        pub dev_clock_ms: Option<i64>,
        pub economy: i64,
        pub version: Option<i64>,
        pub horizon_ms: Option<i64>,
        pub state: Option<String>,
        pub checkpoint: Option<String>,
        pub stamp: Option<Uuid>,
        pub inventory: Option<String>,
    }
}

pub struct Players {
    pub cache: PlayerCache,
    database: Database,
    /// Reads all the players who are waiting for a check with one query.
    checks: Lane<PlayerId, PlayerStatus>,
}

impl Players {
    pub fn start(database: &Database, metrics: &Arc<Metrics>) -> Arc<Self> {
        let (checks, queue) = Lane::new(metrics);
        let players =
            Arc::new(Self { cache: PlayerCache::default(), database: database.clone(), checks });
        spawn_vital(players.clone().run_checks(queue));
        players
    }

    pub async fn read(&self, id: &PlayerId) -> Result<(DbNow, PlayerRow)> {
        let sql = "SELECT {now}, dev_clock_ms, current_economy,
                version, id_horizon_ms, state, checkpoint,
                holdings_stamp, CASE WHEN holdings_stamp = $2 THEN NULL ELSE holdings END
            FROM ledger LEFT JOIN (SELECT * FROM players WHERE player = $1) AS found ON true";
        let mut conn = self.database.reader().await?;
        let known = self.cache.inventory(id);
        let row: NowAndPlayer =
            conn.one(sql, args![id, known.as_ref().and_then(Inventory::stamp)]).await?;
        let NowAndPlayer { shown_ms, dev_clock_ms, economy, .. } = row;
        let now = DbNow { real_ms: conn.time_from(shown_ms), dev_clock_ms, economy };
        let Some((version, horizon_ms)) = row.version.zip(row.horizon_ms) else {
            let taken = taken_names(&self.database, &mut conn, vec![id]).await?.remove(id);
            let (status, version) = taken.unwrap_or_default();
            return Ok((now, PlayerRow { version, status, ..PlayerRow::default() }));
        };
        let inventory = stamped_inventory(&self.cache, id, known, (row.stamp, row.inventory))?;
        let status = decode_status(id.as_str(), row.state, inventory)?;
        let checkpoint = decode_checkpoint(id.as_str(), row.checkpoint)?;
        Ok((now, PlayerRow { version, status, horizon_ms, checkpoint }))
    }

    pub async fn statuses(
        &self,
        players: BTreeSet<&PlayerId>,
    ) -> Result<BTreeMap<PlayerId, PlayerStatus>> {
        if players.is_empty() {
            return Ok(BTreeMap::new());
        }
        let keys = LoadKeys { players, ..LoadKeys::default() };
        let conn = &mut self.database.batch_reader().await?;
        let loaded =
            load_players(&self.database, &self.cache, conn, &keys, Trust::NewestId).await?;
        Ok(loaded.records.into_iter().map(|(id, record)| (id, record.status)).collect())
    }

    /// The same for one player, in one query with the others who are asked for just then.
    pub async fn status(&self, id: PlayerId) -> Result<PlayerStatus> {
        self.checks.submit(id, 1).await
    }

    /// The id of each name's player.
    pub async fn resolve(&self, names: Vec<&PlayerId>) -> Result<Vec<PlayerId>> {
        let mut ids: Vec<_> = names.into_iter().map(|name| self.cache.id_of(name)).collect();
        let unknown: Vec<_> = ids.iter().filter(|id| !id.is_guest()).collect();
        if !unknown.is_empty() {
            let guests = guests_of(&self.database, &unknown).await?;
            for id in &mut ids {
                if let Some(guest) = guests.get(id) {
                    self.cache.note_link(std::mem::replace(id, guest.clone()), guest.clone());
                }
            }
        }
        Ok(ids)
    }

    /// Reads the name's player. A link that is new to this server shows in the first read itself,
    /// so a name that is not linked costs no query of its own.
    pub async fn follow<T, F: Future<Output = Result<T>>>(
        &self,
        name: &PlayerId,
        read: impl Fn(PlayerId) -> F,
    ) -> Result<T> {
        let mut id = self.cache.id_of(name);
        loop {
            match read(id).await {
                Err(Error::Command(CommandError::StandsFor(guest))) => id = guest,
                other => return other,
            }
            self.cache.note_link(name.clone(), id.clone());
        }
    }

    /// For what takes no command, such as counting. Fails for a frozen or erased player, and for the
    /// token of a guest who was linked. A player who does not exist yet passes.
    pub async fn check(&self, name: &PlayerId, credential: Credential) -> Result<()> {
        let check = |id: PlayerId| async move {
            let status = self.status(id.clone()).await?;
            credential.check(&status)?;
            if !matches!(status, PlayerStatus::Absent) && status.active(&id)?.frozen {
                return Err(CommandError::Frozen.into());
            }
            Ok(())
        };
        self.follow(name, check).await
    }

    /// The same, but a player who passed a moment ago passes without a query.
    pub async fn check_recent(&self, name: &PlayerId, credential: Credential) -> Result<()> {
        if !self.cache.has_passed(name, credential) {
            self.check(name, credential).await?;
            self.cache.note_pass(name, credential);
        }
        Ok(())
    }

    /// For reading what all players share, which a frozen or erased one may do too.
    pub async fn check_token(&self, name: &PlayerId, credential: Credential) -> Result<()> {
        if credential == Credential::Guest
            && let revoked @ Err(Error::Command(CommandError::TokenRevoked)) =
                self.check_recent(name, credential).await
        {
            return revoked;
        }
        Ok(())
    }

    async fn run_checks(self: Arc<Self>, mut queue: Queue<PlayerId, PlayerStatus>) {
        while let Some(jobs) = queue.next_group().await {
            let found = self.statuses(jobs.iter().map(|job| &job.request).collect()).await;
            for job in jobs {
                let status = found.as_ref().map(|found| found[&job.request].clone());
                job.answer(status.map_err(Error::clone));
            }
        }
    }
}
