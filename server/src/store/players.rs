//! Reading players outside the write path.

use std::sync::Arc;

use serde::Serialize;
use statledger_shared::{PlayerId, decide::Standing};
use utoipa::ToSchema;

use super::{Database, Pulse, Result, conn::args, from_json, player_id};
use crate::audit::Checkpoint;

#[derive(Clone, Debug, Default)]
pub struct PlayerRow {
    pub version: i64,
    pub standing: Standing,
    pub horizon_ms: i64,
    pub checkpoint: Option<Checkpoint>,
}

pub(super) type PlayerColumns = (i64, Option<String>, i64, Option<String>);

impl PlayerRow {
    pub(super) fn decode(player: &str, columns: PlayerColumns) -> Result<Self> {
        let (version, state, horizon_ms, checkpoint) = columns;
        let standing = match state {
            Some(state) => Standing::Active(Arc::new(from_json(&state, player)?)),
            None => Standing::Erased,
        };
        let checkpoint = checkpoint.map(|json| from_json(&json, player)).transpose()?;
        Ok(Self { version, standing, horizon_ms, checkpoint })
    }
}

#[derive(Serialize, ToSchema)]
pub struct PlayerSummary {
    pub player: PlayerId,
    pub version: i64,
    pub frozen: bool,
    /// The time of the latest receipt.
    pub last_at_ms: i64,
}

impl Database {
    pub async fn player(&self, player: &PlayerId) -> Result<(Pulse, PlayerRow)> {
        let sql = "SELECT {now}, dev_clock_ms, economy, version, state, horizon_ms, checkpoint
            FROM ledger LEFT JOIN (SELECT * FROM players WHERE player = $1) AS found ON true";
        let (real_ms, dev_clock_ms, economy, version, state, horizon_ms, checkpoint) =
            self.reader().await?.one(sql, args![player]).await?;
        let row = Option::zip(version, horizon_ms).map(|(version, horizon_ms)| {
            PlayerRow::decode(player.as_str(), (version, state, horizon_ms, checkpoint))
        });
        Ok((Pulse { real_ms, dev_clock_ms, economy }, row.transpose()?.unwrap_or_default()))
    }

    /// Players who are not erased, in the order of their ids' bytes.
    pub async fn players(
        &self,
        prefix: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<PlayerSummary>> {
        // A range instead of LIKE, so that no character of the prefix is special.
        let sql = "SELECT player, version, state FROM players
            WHERE player >= $1 AND player <= $2 AND player <> $3 AND state IS NOT NULL
            ORDER BY player LIMIT $4";
        let last = format!("{prefix}{}", char::MAX.to_string().repeat(128));
        let values = args![prefix.max(after), last, after, limit];
        let rows: Vec<(String, i64, String)> = self.reader().await?.fetch(sql, values).await?;
        let summary = |(player, version, state): (String, i64, String)| {
            // A damaged player is listed too, since the operator has to find them.
            let state: statledger_shared::Player = from_json(&state, &player).unwrap_or_default();
            let (frozen, last_at_ms) = (state.frozen, state.at_ms);
            Ok(PlayerSummary { player: player_id(&player)?, version, frozen, last_at_ms })
        };
        rows.into_iter().map(summary).collect()
    }

    /// Players with a hold that has timed out, the longest overdue first.
    pub async fn players_due(&self, now_ms: i64, limit: i64) -> Result<Vec<PlayerId>> {
        let sql = "SELECT player FROM players WHERE due_ms <= $1 ORDER BY due_ms LIMIT $2";
        let rows: Vec<(String,)> = self.reader().await?.fetch(sql, args![now_ms, limit]).await?;
        rows.iter().map(|(player,)| player_id(player)).collect()
    }
}
