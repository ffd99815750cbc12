//! Whether a player may do what takes no command, such as counting: a frozen or erased one may not.

use std::{sync::Arc, time::Duration};

use statledger_shared::{
    Kind, PlayerId,
    decide::{CommandError, Credential, PlayerStatus, Write},
};

use super::{
    Error, Names, Result,
    lane::{Lane, Queue},
    spawn_vital,
};
use crate::{memo::Memo, metrics::Metrics, store::Database};

/// How long a freeze, an erasure or a link on another server may go unnoticed by a counter. A query
/// for each count would cost more than the count does.
const LIFETIME: Duration = Duration::from_secs(5);
const REMEMBERED_PLAYERS: usize = 50_000;

pub struct Standings {
    /// Reads all the players who are waiting with one query.
    lane: Lane<PlayerId, PlayerStatus>,
    names: Arc<Names>,
    /// Players who passed a moment ago, each with the kind of token that they had.
    cleared: Memo<PlayerId, Credential>,
}

impl Standings {
    pub(super) fn start(database: &Database, names: &Arc<Names>, metrics: &Arc<Metrics>) -> Self {
        let (lane, queue) = Lane::new(metrics);
        spawn_vital(run_lane(queue, database.clone()));
        Self { lane, names: names.clone(), cleared: Memo::new(REMEMBERED_PLAYERS, LIFETIME) }
    }

    /// Fails for a frozen or erased player, and for the token of a guest who was linked. A player
    /// who does not exist yet passes.
    pub async fn check(&self, name: &PlayerId, credential: Credential) -> Result<()> {
        let check = |id: PlayerId| async move {
            let status = self.lane.submit(id.clone(), 1).await?;
            credential.check(&status)?;
            if !matches!(status, PlayerStatus::Absent) && status.active(&id)?.frozen {
                return Err(CommandError::Frozen.into());
            }
            Ok(())
        };
        self.names.follow(name, check).await
    }

    /// The same, but a player who passed a moment ago passes without a query.
    pub async fn check_recent(&self, name: &PlayerId, credential: Credential) -> Result<()> {
        if self.cleared.get(&self.names.known(name)) != Some(credential) {
            self.check(name, credential).await?;
            self.cleared.insert(self.names.known(name), credential);
        }
        Ok(())
    }

    /// For reading what all players share, which a frozen or erased one may do too.
    pub async fn check_token(&self, name: &PlayerId, credential: Credential) -> Result<()> {
        if credential == Credential::Guest
            && let revoked @ Err(Error::Rejected(CommandError::TokenRevoked)) =
                self.check_recent(name, credential).await
        {
            return revoked;
        }
        Ok(())
    }

    /// Makes this server's own freezes, erasures and links count at once.
    pub(super) fn observe(&self, writes: &[Write]) {
        for write in writes {
            if write.state().is_none_or(|state| state.frozen)
                || write.receipts.iter().any(|stored| stored.receipt.kind == Kind::Link)
            {
                self.cleared.remove(&write.player);
            }
        }
    }
}

async fn run_lane(mut queue: Queue<PlayerId, PlayerStatus>, database: Database) {
    while let Some(jobs) = queue.next_group().await {
        let standings = database.standings(jobs.iter().map(|job| &job.request).collect()).await;
        for job in jobs {
            let status = standings.as_ref().map(|standings| standings[&job.request].clone());
            job.answer(status.map_err(|error| error.clone().into()));
        }
    }
}
