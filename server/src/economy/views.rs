//! Showing a player as of now. Where that means passing much time, it is done away from the threads
//! that serve requests, and only once.

use std::{
    sync::{Arc, atomic::AtomicI64},
    time::Duration,
};

use statledger_shared::{
    Meter, Passed, Player, PlayerId, PlayerView,
    decide::{Allowance, Secrets},
};
use tokio::sync::Semaphore;
use uuid::Uuid;

use super::versions::Versions;
use crate::{
    clock::JUMP_MS,
    error::{Error, Result},
    memo::Memo,
};

const PLAYERS: usize = 2000;
const LIFETIME: Duration = Duration::from_secs(600);

/// What time has done to a player since their latest receipt.
struct Kept {
    /// Compared whole, since after a restore a version may be another history's.
    stored: Player,
    economy: i64,
    now_ms: i64,
    passed: Passed,
}

pub struct Views {
    kept: Arc<Memo<PlayerId, Arc<Kept>>>,
    /// Long absences together take at most one core.
    turn: Arc<Semaphore>,
    secrets: Secrets,
}

impl Views {
    pub fn new(id_secret: Uuid) -> Self {
        let (kept, turn) = (Arc::new(Memo::new(PLAYERS, LIFETIME)), Arc::new(Semaphore::new(1)));
        Self { kept, turn, secrets: Secrets { ids: id_secret, ..Secrets::default() } }
    }

    pub async fn of(
        &self,
        id: &PlayerId,
        player: &Player,
        versions: Versions,
        now_ms: i64,
    ) -> Result<PlayerView> {
        match self.if_quick(id, player, &versions, now_ms) {
            Some(view) => Ok(view),
            None => Box::pin(self.in_turn(id, player, versions, now_ms)).await,
        }
    }

    fn if_quick(
        &self,
        id: &PlayerId,
        player: &Player,
        versions: &Versions,
        now_ms: i64,
    ) -> Option<PlayerView> {
        let steps_left = AtomicI64::new(Allowance::IN_A_GROUP.for_player);
        let (meter, kept) = (Meter::new(&steps_left), self.kept_for(id, player, versions, now_ms));
        let from = kept.as_ref().map(|kept| &kept.passed);
        let view = self
            .secrets
            .salted(versions.rules(), id)
            .metered(meter)
            .view_from(id, player, from, now_ms);
        (!meter.is_used_up()).then_some(view)
    }

    async fn in_turn(
        &self,
        id: &PlayerId,
        player: &Player,
        versions: Versions,
        now_ms: i64,
    ) -> Result<PlayerView> {
        let turn = self.turn.clone().acquire_owned().await;
        // Another read of the same player may have had its turn meanwhile.
        let from = self.kept_for(id, player, &versions, now_ms);
        let (id, stored, all, secrets) =
            (id.clone(), player.clone(), self.kept.clone(), self.secrets);
        // The thread keeps the turn, since it goes on when the caller hangs up.
        let pass = move || {
            let (rules, _turn) = (secrets.salted(versions.rules(), &id), turn);
            let passed = rules.passed(&stored, from.as_ref().map(|kept| &kept.passed), now_ms);
            let view = rules.view_from(&id, &stored, Some(&passed), now_ms);
            all.insert(id, Arc::new(Kept { stored, economy: versions.version(), now_ms, passed }));
            view
        };
        let broken = |_| Error::Damaged("the rules cannot show this player".into());
        tokio::task::spawn_blocking(pass).await.map_err(broken)
    }

    fn kept_for(
        &self,
        id: &PlayerId,
        player: &Player,
        versions: &Versions,
        now_ms: i64,
    ) -> Option<Arc<Kept>> {
        // Reads that began together get their turns in any order.
        let is_past = |kept: &Kept| kept.now_ms <= now_ms + JUMP_MS;
        let fits = |kept: &Arc<Kept>| {
            kept.economy == versions.version() && is_past(kept) && kept.stored == *player
        };
        self.kept.get(id).filter(fits)
    }
}
