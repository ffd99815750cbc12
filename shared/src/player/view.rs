//! A player as the API shows them.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Number;
use uuid::Uuid;

use super::{ClientState, Inventory, MemberMap};
use crate::{
    base::{Amounts, Args, BTreeMap, PlayerId, split_member},
    economy::{Economy, HoldTerms},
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
    /// Tells the browser package whether `now_ms` stands still.
    pub fn under_dev_clock(mut self, dev_clock: bool) -> Self {
        self.state.dev_clock = dev_clock;
        self
    }

    /// Leaves out the members if they have this tag, and gives the tag that they have.
    pub fn omit_members(&mut self, known: Option<i64>) -> Option<i64> {
        if known.is_some() && known == self.state.members_tag {
            (self.families, self.state.members) = (None, MemberMap::default());
        }
        self.state.members_tag
    }
}

/// A player's members by family, without those that have left the economy. They are sorted into
/// families only when they are written, since most replies leave them out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Families {
    pub(crate) inventory: Inventory,
    pub(crate) economy: Arc<Economy>,
}

impl Serialize for Families {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names = self.economy.families.keys();
        let mut families: BTreeMap<_, _> =
            names.map(|name| (name.clone(), Amounts::new())).collect();
        for (stat, amount) in
            self.inventory.members().filter(|(stat, _)| self.economy.has_stat(stat))
        {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeriodView {
    pub number: i64,
    /// `None` if it does not end.
    pub until_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HoldView {
    pub id: Uuid,
    pub action: String,
    /// The arguments that started it.
    #[serde(skip_serializing_if = "Args::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, crate::base::Argument>))]
    pub args: Args,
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
