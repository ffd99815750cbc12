//! A player as the API shows them.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Number;
use uuid::Uuid;

use super::{ClientState, Inventory, Player, instances_of};
use crate::{
    base::{Amounts, Args, BTreeMap, PlayerId, dotted, split_member},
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
    /// The instances of each kind, oldest first. It is left out where `families` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Vec<InstanceView>>, required))]
    pub instances: Option<Instances>,
    /// Null for one that has no value.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Option<f64>>))]
    pub values: BTreeMap<String, Option<Number>>,
    /// Those that run.
    pub timers: BTreeMap<String, TimerView>,
    /// Without the parcels that the player has sent.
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
            (self.families, self.instances, self.state.members) = Default::default();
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

/// Likewise a player's instances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instances {
    /// `None` if the economy has no kind of them.
    pub(crate) player: Option<Box<Player>>,
    pub(crate) economy: Arc<Economy>,
}

impl Instances {
    pub fn of_kind(&self, name: &str) -> Vec<InstanceView> {
        let Some((player, kind)) = self.player.as_ref().zip(self.economy.instances.get(name))
        else {
            return Vec::new();
        };
        let view = |(id, of): (String, String)| {
            let (instance, mut stats, mut timers) =
                (dotted(name, &id), Amounts::new(), BTreeMap::new());
            for stat in kind.stats.keys() {
                stats.insert(stat.clone(), player.amount(&dotted(&instance, stat)));
            }
            for timer in &kind.timers {
                if let Some(&until_ms) = player.timers.get(&dotted(&instance, timer)) {
                    timers.insert(timer.clone(), TimerView { until_ms });
                }
            }
            InstanceView {
                busy: player.is_busy(&id),
                id,
                of: kind.of.as_ref().map(|_| of),
                stats,
                timers,
            }
        };
        instances_of(&player.inventory, &self.economy, name).into_iter().map(view).collect()
    }
}

impl Serialize for Instances {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.economy.instances.keys().map(|kind| (kind, self.of_kind(kind))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InstanceView {
    pub id: String,
    /// Its member's own name. Null if its kind has no family.
    pub of: Option<String>,
    /// What can be spent of each of its stats.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub stats: Amounts,
    /// Those that run.
    pub timers: BTreeMap<String, TimerView>,
    /// An open hold names it.
    pub busy: bool,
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
