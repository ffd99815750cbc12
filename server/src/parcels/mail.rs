//! Sending, listing and withdrawing parcels from the game.

use std::sync::Arc;

use serde::Serialize;
use statledger_shared::{
    PlayerId,
    api::{
        GameParcelBody, Identity, NewParcel, ParcelView, Problem, SentParcel, code_in_use,
        codes_of, role_for, unknown_game_parcel,
    },
    decide::{Audience, CommandError, Credential, Secrets},
};
use utoipa::ToSchema;
use uuid::Uuid;

use super::queries;
use crate::{
    commands::sources::Sources,
    database::write_log,
    error::Error,
    players::reads::Reads,
    records::{
        inboxes::Inboxes,
        parcels::{GameParcelRow, Sending, add_game_parcels},
    },
};

/// Each read of an inbox looks at them all.
const MAX_OPEN_TO_ALL: usize = 1000;

#[derive(Serialize, ToSchema)]
pub struct GameParcelEntry {
    #[serde(flatten)]
    pub parcel: ParcelView,
    /// `player`, `all`, `code` or `codes`.
    audience: String,
    player: Option<PlayerId>,
    /// A chosen one. Shown to an admin only.
    code: Option<String>,
    /// For generated codes, how many there are.
    max_uses: Option<i64>,
    /// How many players have accepted it.
    uses: i64,
    declined: i64,
    withdrawn: bool,
    pub sent_ms: i64,
    actor: String,
    reason: String,
}

pub struct Mail {
    pub sources: Sources,
    pub reads: Arc<Reads>,
    pub inboxes: Inboxes,
    pub secrets: Secrets,
}

impl Mail {
    /// Also says whether it is a repeat.
    pub async fn send(
        &self,
        body: GameParcelBody,
        identity: &Identity,
        key: Option<&str>,
    ) -> Result<(SentParcel, bool), Problem> {
        let (now, versions) = self.sources.economies.refresh().await?;
        let mut new = body.read(identity, key, now.game_ms())?;
        let sent = SentParcel { id: new.parcel.id, codes: new.codes(&self.secrets) };
        if self.is_repeat(&new).await? {
            return Ok((sent, true));
        }
        new.admit(versions.current())?;
        if let Audience::Player(name) = &mut new.parcel.audience {
            *name = self.reads.stored(name, Credential::Key).await?.0;
        }
        match self.store(&mut new, &sent.codes, &identity.actor().label()).await {
            // A duplicate may have got there first, and taken the id or the code.
            Err(_) if self.is_repeat(&new).await? => Ok((sent, true)),
            stored => stored.map(|()| (sent, false)),
        }
    }

    /// Newest first.
    pub async fn list(
        &self,
        identity: &Identity,
        for_many: bool,
        before: (i64, Uuid),
        limit: usize,
    ) -> Result<Vec<GameParcelEntry>, Error> {
        let (_, versions) = self.sources.economies.refresh().await?;
        let entry = |row: GameParcelRow| {
            let parcel = row.decode()?;
            Ok(GameParcelEntry {
                parcel: ParcelView::of_game(&parcel, versions.current()),
                code: row.code.filter(|_| identity.require(role_for(&parcel.audience)).is_ok()),
                max_uses: row.number.filter(|_| {
                    matches!(parcel.audience, Audience::Code { .. } | Audience::Codes(_))
                }),
                player: if let Audience::Player(player) = parcel.audience {
                    Some(player)
                } else {
                    None
                },
                audience: row.audience,
                uses: row.accepted,
                declined: row.declined,
                withdrawn: parcel.is_withdrawn,
                sent_ms: row.sent_ms,
                actor: row.actor,
                reason: row.reason,
            })
        };
        let rows = queries::game_parcels(&self.sources.database, for_many, before, limit).await?;
        rows.into_iter().map(entry).collect()
    }

    pub async fn codes(&self, id: Uuid) -> Result<SentParcel, Problem> {
        let row = self.find(id).await?;
        Ok(SentParcel { id, codes: codes_of(&row.decode()?, row.code, &self.secrets) })
    }

    pub async fn withdraw(&self, id: Uuid, identity: &Identity) -> Result<(), Problem> {
        let audience = self.find(id).await?.decode()?.audience;
        identity.require(role_for(&audience))?;
        let mut tx = self.sources.database.transaction().await?;
        if queries::withdraw(&mut tx, id).await? {
            write_log(
                &mut tx,
                &identity.actor().label(),
                "parcel_withdrawn",
                &id.to_string(),
                None,
            )
            .await?;
        }
        tx.commit().await?;
        self.announce(&audience).await;
        Ok(())
    }

    async fn find(&self, id: Uuid) -> Result<GameParcelRow, Problem> {
        let row = queries::game_parcel(&mut self.sources.database.reader().await?, id).await?;
        row.ok_or_else(unknown_game_parcel)
    }

    async fn is_repeat(&self, new: &NewParcel) -> Result<bool, Error> {
        let mut conn = self.sources.database.writer().await?;
        match queries::game_parcel(&mut conn, new.parcel.id).await? {
            Some(row) if row.fingerprint == new.fingerprint => {
                conn.await_standby().await.map(|()| true)
            }
            Some(row) => Err(CommandError::IdReused(row.id).into()),
            None => Ok(false),
        }
    }

    async fn store(
        &self,
        new: &mut NewParcel,
        codes: &[String],
        actor: &str,
    ) -> Result<(), Problem> {
        let (mut tx, parcel) = (self.sources.database.transaction().await?, &mut new.parcel);
        let obstacle = match &mut parcel.audience {
            Audience::Player(id) => {
                let is_there = queries::lock_player(&mut tx, id).await?;
                (!is_there)
                    .then(|| Problem::unavailable("the player has just changed; send it again"))
            }
            Audience::All { number } => {
                *number = queries::next_number(&mut tx).await?;
                let is_full = queries::mail_to_all(&mut tx, 0, parcel.sent_ms).await?.len()
                    >= MAX_OPEN_TO_ALL;
                is_full.then(|| {
                    Problem::bad_request(format!(
                        "at most {MAX_OPEN_TO_ALL} parcels to all are open: withdraw one"
                    ))
                })
            }
            Audience::Code { .. } | Audience::Codes(_) => {
                (!queries::add_codes(&mut tx, parcel.id, codes, parcel.sent_ms).await?)
                    .then(code_in_use)
            }
        };
        if let Some(problem) = obstacle {
            tx.rollback().await?;
            return Err(problem);
        }
        let sending = Sending {
            fingerprint: new.fingerprint,
            code: new.code.as_ref(),
            actor,
            reason: &new.reason,
        };
        add_game_parcels(&mut tx, std::slice::from_ref(parcel), sending).await?;
        // The reason of one player's parcel may be about them, and goes with it at their erasure.
        if !matches!(parcel.audience, Audience::Player(_)) {
            write_log(
                &mut tx,
                actor,
                "parcel_sent",
                &parcel.id.to_string(),
                Some(new.reason.clone()),
            )
            .await?;
        }
        tx.commit().await?;
        self.announce(&parcel.audience).await;
        Ok(())
    }

    async fn announce(&self, audience: &Audience) {
        match audience {
            Audience::Player(id) => self.inboxes.have_changed(Some(vec![id.clone()])).await,
            Audience::All { .. } => self.inboxes.have_changed(None).await,
            Audience::Code { .. } | Audience::Codes(_) => {}
        }
    }
}
