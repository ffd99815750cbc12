//! A player as the API shows them.

use std::collections::BTreeMap;

use serde::Serialize;
use uuid::Uuid;

use crate::{Amounts, HoldTerms, Player, PlayerId, Rules};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PlayerView {
    pub player: PlayerId,
    /// The `seq` of the latest receipt.
    pub version: i64,
    pub now_ms: i64,
    pub economy: i64,
    pub frozen: bool,
    pub stats: BTreeMap<String, StatView>,
    pub holds: Vec<HoldView>,
    /// What the browser package predicts from. Only that package should read it.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub state: Player,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StatView {
    /// What can be spent.
    pub amount: i64,
    pub held: i64,
    pub cap: Option<i64>,
    /// When regeneration or a refill next adds something.
    pub next_at_ms: Option<i64>,
    /// When regeneration or a refill reaches the cap.
    pub full_at_ms: Option<i64>,
    /// Costs in this stat are waived until then.
    pub free_until_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HoldView {
    pub id: Uuid,
    pub action: String,
    pub quantity: i64,
    pub expires_at_ms: i64,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub held: Amounts,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub take: Amounts,
    #[serde(flatten)]
    pub terms: HoldTerms,
}

impl Rules<'_> {
    /// The player at `now_ms`, without the stats that have left the economy.
    pub fn view(self, id: &PlayerId, player: &Player, now_ms: i64) -> PlayerView {
        let draft = self.draft(player.clone(), now_ms);
        let stats = draft.stat_views();
        let mut state = draft.into_player();
        state.stats.retain(|name, _| stats.contains_key(name));
        let holds = state.holds.iter().map(|hold| HoldView {
            id: hold.id,
            action: hold.action.clone(),
            quantity: hold.payout.quantity,
            expires_at_ms: hold.expires_at_ms,
            held: hold.held.clone(),
            take: hold.take.clone(),
            terms: hold.terms,
        });
        PlayerView {
            player: id.clone(),
            version: state.version,
            now_ms: state.at_ms,
            economy: state.economy,
            frozen: state.frozen,
            stats,
            holds: holds.collect(),
            state,
        }
    }
}
