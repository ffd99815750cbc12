//! A player as the API shows them.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Number;
use uuid::Uuid;

use crate::{
    Amounts, ClientState, Economy, HoldTerms, Members, Player, PlayerId, Rules,
    collections::BTreeMap, family::split_member,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PlayerView {
    pub player: PlayerId,
    /// The other name of a guest who has been linked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    /// The `seq` of the latest receipt.
    pub version: i64,
    pub now_ms: i64,
    pub economy: i64,
    /// When that version was published. After a restore, a version's number may name other rules.
    pub economy_since_ms: i64,
    pub frozen: bool,
    pub stats: BTreeMap<String, StatView>,
    /// The spendable amounts of each family's members, without zeros. It is left out only for the
    /// browser package, if its `Known-Members` says that it has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, BTreeMap<String, i64>>, required))]
    pub families: Option<Families>,
    /// Null for one that has no value.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Option<f64>>))]
    pub values: BTreeMap<String, Option<Number>>,
    /// Those that run.
    pub timers: BTreeMap<String, TimerView>,
    pub holds: Vec<HoldView>,
    /// What the browser package predicts from. Only that package should read it.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub state: ClientState,
}

impl PlayerView {
    /// Leaves out the members if they have this tag, and gives the tag that they have.
    pub fn omit_members(&mut self, known: Option<i64>) -> Option<i64> {
        if known.is_some() && known == self.state.members_tag {
            (self.families, self.state.members) = (None, Members::default());
        }
        self.state.members_tag
    }
}

/// A player's members by family, without those that have left the economy. They are sorted into
/// families only when they are written, since most replies leave them out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Families {
    members: Members,
    economy: Arc<Economy>,
}

impl Serialize for Families {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names = self.economy.families.keys();
        let mut families: BTreeMap<_, _> =
            names.map(|name| (name.clone(), Amounts::new())).collect();
        for (stat, amount) in self.members.iter().filter(|(stat, _)| self.economy.has_stat(stat)) {
            if let Some((family, member)) = split_member(stat)
                && let Some(owned) = families.get_mut(family)
            {
                owned.insert(member.into(), amount);
            }
        }
        families.serialize(serializer)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StatView {
    /// What can be spent.
    pub amount: i64,
    pub held: i64,
    pub cap: Option<i64>,
    /// Only where `max` is a formula.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<i64>,
    /// Only for a stat with a `rate`. It is 0 while the player is away for longer than `away`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>))]
    pub rate_per_s: Option<Number>,
    /// When time will have added something.
    pub next_at_ms: Option<i64>,
    /// When time brings it to the cap, or a rate to `max`.
    pub full_at_ms: Option<i64>,
    /// Costs in this stat are waived until then.
    pub free_until_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TimerView {
    pub until_ms: i64,
}

/// A window's present opening, or else its next one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowView {
    pub open: bool,
    /// `None` if it will not open again.
    pub from_ms: Option<i64>,
    /// `None` also if it will not close.
    pub until_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HoldView {
    pub id: Uuid,
    pub action: String,
    pub quantity: i64,
    pub expires_at_ms: i64,
    /// It cannot be committed before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_at_ms: Option<i64>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub held: Amounts,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub take: Amounts,
    #[serde(flatten)]
    pub terms: HoldTerms,
}

impl Rules<'_> {
    pub fn families(self, player: &Player) -> Families {
        Families { members: player.members.clone(), economy: self.shared_current() }
    }

    /// The player at `now_ms`, without the stats that have left the economy.
    pub fn view(self, id: &PlayerId, player: &Player, now_ms: i64) -> PlayerView {
        let now_ms = self.present_ms(player, now_ms);
        // The package may hold commands from before `now_ms`, so it predicts from where those could
        // be. It has only the current version and knows of no gain that waits, so not from before.
        let earlier = (self.current().offline_ms > 0).then(|| {
            let joined_ms = player.gains.last().map_or(0, |gain| gain.at_ms);
            self.draft(player.clone(), self.earliest_ms(player, now_ms).max(joined_ms))
                .into_player()
        });
        let draft = self.draft(earlier.as_ref().unwrap_or(player).clone(), now_ms);
        let stats = draft.stat_views().collect();
        let (values, timers) = (draft.value_views().collect(), draft.timer_views().collect());
        let families = Some(self.families(draft.player()));
        let (economy, state) = (draft.economy, draft.into_player());
        let holds = state.holds.iter().map(|hold| HoldView {
            id: hold.id,
            action: hold.action.clone(),
            quantity: hold.payout.quantity,
            expires_at_ms: hold.expires_at_ms,
            ready_at_ms: hold.ready_at_ms,
            held: hold.held.clone(),
            take: hold.take.clone(),
            terms: hold.terms,
        });
        PlayerView {
            player: id.clone(),
            account: state.account.clone(),
            version: state.version,
            now_ms: state.at_ms,
            economy: state.economy,
            economy_since_ms: self.current().since_ms,
            frozen: state.frozen,
            stats,
            families,
            values,
            timers,
            holds: holds.collect(),
            state: ClientState::new(earlier.unwrap_or(state), economy),
        }
    }
}
