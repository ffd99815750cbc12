//! Reading players outside the write path.

use std::sync::Arc;

use serde::Serialize;
use statledger_shared::{Player, PlayerId, decide::PlayerStatus};
use utoipa::ToSchema;

use super::{Database, Result, conn::args, from_json, holdings::Holdings, player_id};
use crate::{checkpoint::Checkpoint, clock::DbNow};

#[derive(Clone, Debug, Default)]
pub struct PlayerRow {
    pub version: i64,
    pub status: PlayerStatus,
    pub horizon_ms: i64,
    pub checkpoint: Option<Checkpoint>,
}

pub(super) type PlayerColumns = (i64, Option<String>, i64, Option<String>);

/// A row without a state is that of an erasure which is not finished.
pub(super) fn decode_status(
    player: &str,
    state: Option<String>,
    holdings: Holdings,
) -> Result<PlayerStatus> {
    Ok(match state {
        Some(state) => PlayerStatus::Active(Arc::new(holdings.join(&state, player)?)),
        None => PlayerStatus::Erased,
    })
}

impl PlayerRow {
    pub(super) fn decode(player: &str, columns: PlayerColumns, holdings: Holdings) -> Result<Self> {
        let (version, state, horizon_ms, checkpoint) = columns;
        let status = decode_status(player, state, holdings)?;
        let checkpoint = checkpoint.map(|json| from_json(&json, player)).transpose()?;
        Ok(Self { version, status, horizon_ms, checkpoint })
    }
}

#[derive(Serialize, ToSchema)]
pub struct PlayerSummary {
    pub player: PlayerId,
    /// The other name of a guest who has been linked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    pub version: i64,
    pub frozen: bool,
    /// When the latest receipt arrived.
    pub last_at_ms: i64,
}

impl PlayerSummary {
    pub fn of(player: PlayerId, state: &Player) -> Self {
        let (version, frozen, last_at_ms) = (state.version, state.frozen, state.latest_ms());
        Self { player, account: state.account.clone(), version, frozen, last_at_ms }
    }
}

impl Database {
    pub async fn player(&self, player: &PlayerId) -> Result<(DbNow, PlayerRow)> {
        let sql = "SELECT {now}, dev_clock_ms, current_economy,
                version, state, id_horizon_ms, checkpoint,
                holdings_stamp, CASE WHEN holdings_stamp = $2 THEN NULL ELSE holdings END
            FROM ledger LEFT JOIN (SELECT * FROM players WHERE player = $1) AS found ON true";
        let mut conn = self.reader().await?;
        let known = self.holdings.get(player);
        let (
            shown_ms,
            dev_clock_ms,
            economy,
            version,
            state,
            horizon_ms,
            checkpoint,
            stamp,
            holdings,
        ) = conn.one(sql, args![player, known.as_ref().and_then(Holdings::stamp)]).await?;
        let real_ms = conn.time_from(shown_ms);
        let row = Option::zip(version, horizon_ms).map(|(version, horizon_ms)| {
            let holdings = self.holdings.decode(player, known, (stamp, holdings))?;
            PlayerRow::decode(player.as_str(), (version, state, horizon_ms, checkpoint), holdings)
        });
        let row = match row {
            Some(row) => row?,
            None => {
                let taken = self.taken_names(&mut conn, vec![player]).await?.remove(player);
                let (status, version) = taken.unwrap_or_default();
                PlayerRow { version, status, ..PlayerRow::default() }
            }
        };
        Ok((DbNow { real_ms, dev_clock_ms, economy }, row))
    }

    /// Players who are not erased, in the order of their ids' bytes.
    pub async fn players(
        &self,
        prefix: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<PlayerSummary>> {
        let sql = "SELECT player, version, state FROM players
            WHERE player >= $1 AND player <> $2 AND state IS NOT NULL ORDER BY player LIMIT $3";
        let values = args![prefix.max(after), after, limit];
        let mut rows: Vec<(String, i64, String)> = self.reader().await?.fetch(sql, values).await?;
        // LIKE would make some characters special, and no upper bound suits every encoding.
        rows.retain(|(player, ..)| player.starts_with(prefix));
        let summary = |(player, version, state): (String, i64, String)| {
            // A damaged player is listed too, since the operator has to find them.
            let state: Player = from_json(&state, &player).unwrap_or_default();
            Ok(PlayerSummary { version, ..PlayerSummary::of(player_id(&player)?, &state) })
        };
        rows.into_iter().map(summary).collect()
    }

    /// Players with a timeout that can wait no longer, the longest overdue first.
    pub async fn players_due(&self, now_ms: i64, limit: i64) -> Result<Vec<PlayerId>> {
        let sql = "SELECT player FROM players WHERE due_ms <= $1 ORDER BY due_ms LIMIT $2";
        let rows: Vec<(String,)> = self.reader().await?.fetch(sql, args![now_ms, limit]).await?;
        rows.iter().map(|(player,)| player_id(player)).collect()
    }
}
