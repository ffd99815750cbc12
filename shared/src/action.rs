//! An action's rules, with every default filled in.

use serde::{Deserialize, Serialize};

use crate::{
    Amounts, Caller, Formula, Meta, Per, collections::BTreeMap, family::arguments_in,
    formula::Source, values::is_default,
};

/// A formula for each of some stats, timers or counters.
pub(crate) type Formulas = BTreeMap<String, Formula>;

/// The most arguments of one command.
#[cfg(any(feature = "decide", feature = "file"))]
pub(crate) const MAX_ARGS: usize = 16;

/// The most times that a table is rolled for one unit.
pub(crate) const MAX_ROLLS: i64 = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Action {
    pub caller: Caller,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub args: BTreeMap<String, Parameter>,
    pub max_quantity: i64,
    pub requires: BTreeMap<String, Formula>,
    /// In the order of the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
    pub limit: Option<Limit>,
    pub cooldown_ms: Option<Formula>,
    pub cost: BTreeMap<String, Formula>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub take: Amounts,
    /// It and the ends of its holds are judged when they arrive, whenever they were made.
    #[serde(skip_serializing_if = "is_default")]
    pub on_arrival: bool,

    pub hold: Option<HoldTerms>,
    /// How long after its start the hold can be committed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_after_ms: Option<Formula>,
    /// The arguments that the hold's commit sends.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commit_args: BTreeMap<String, Parameter>,

    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, Formula>,
    pub reward: BTreeMap<String, Formula>,
    pub loot: Vec<Loot>,
    /// How often the loot is rolled for each unit, if not once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rolls: Option<Formula>,
    pub refill: Vec<String>,
    pub free_ms: BTreeMap<String, Formula>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub start_ms: BTreeMap<String, Formula>,
    pub count: BTreeMap<String, Formula>,

    /// The name that the action had in an earlier version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
    /// Its formulas read what it changes, or are random, so a quantity is not a multiplication.
    #[serde(skip_serializing_if = "is_default")]
    pub unit_by_unit: bool,
    /// What admits it reads what its commit changes, so a player has one such hold at a time.
    #[serde(skip_serializing_if = "is_default")]
    pub one_hold: bool,
    /// The most steps that its written formulas take for one unit.
    #[serde(skip_serializing_if = "is_default")]
    pub steps: i64,
    /// A loop through this action is meant. Only the designers' tools read it.
    #[cfg(feature = "file")]
    #[serde(skip)]
    pub farmable: bool,
}

/// What an argument may be: a member of a family, or else a whole number in a range.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Parameter {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Condition {
    /// A formula that stands alone has none.
    pub name: Option<String>,
    pub formula: Formula,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Limit {
    pub times: Formula,
    pub per: Per,
    /// The argument for whose members the uses are counted apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub each: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Loot {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The entry stands for one entry for each member of these families, by argument.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub each: BTreeMap<String, String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
    pub weight: Formula,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, Formula>,
    pub reward: BTreeMap<String, Formula>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HoldTerms {
    pub timeout_ms: i64,
    pub on_timeout: OnTimeout,
    pub settled_by: Caller,
    pub refund: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum OnTimeout {
    Release,
    Forfeit,
}

impl Action {
    /// Whether it does something that a [`crate::Payout`] cannot carry. Every field is listed, so
    /// that a new effect is neither dropped from a hold nor taken for paying nothing.
    pub(crate) fn has_effect_beyond_payout(&self) -> bool {
        #[rustfmt::skip]
        let Self {
            set, stop, start_ms,
            reward: _, loot: _, rolls: _, refill: _, free_ms: _, count: _,
            caller: _, args: _, max_quantity: _, requires: _, when: _, limit: _, cooldown_ms: _,
            cost: _, take: _, on_arrival: _, hold: _, ready_after_ms: _, commit_args: _,
            was: _, meta: _, unit_by_unit: _, one_hold: _, steps: _,
            #[cfg(feature = "file")]
            farmable: _,
        } = self;
        !(set.is_empty() && stop.is_empty() && start_ms.is_empty())
    }

    /// The formulas that decide whether a unit may run, and at what price.
    pub fn entry_formulas(&self) -> impl Iterator<Item = &Formula> {
        let conditions = self.when.iter().map(|condition| &condition.formula);
        let times = self.limit.iter().map(|limit| &limit.times);
        self.requires.values().chain(conditions).chain(times).chain(self.cost.values())
    }

    /// The formulas of what the action, or the commit of its hold, gives.
    pub fn payout_formulas(&self) -> Vec<&Formula> {
        let mut formulas: Vec<_> = self.rolls.iter().collect();
        for amounts in [&self.set, &self.reward, &self.free_ms, &self.start_ms, &self.count] {
            formulas.extend(amounts.values());
        }
        for Loot { weight, set, reward, name: _, each: _, meta: _ } in &self.loot {
            formulas.push(weight);
            formulas.extend(set.values());
            formulas.extend(reward.values());
        }
        formulas
    }

    /// The stats that the payout may change, and so those whose `max` and `cap` it reads.
    pub fn payout_stats(&self) -> Vec<&String> {
        let prizes = self.loot.iter().flat_map(|entry| [&entry.set, &entry.reward]);
        let amounts = [&self.set, &self.reward].into_iter().chain(prizes);
        amounts.flat_map(BTreeMap::keys).chain(&self.refill).collect()
    }

    pub fn draws_dice(&self) -> bool {
        !self.loot.is_empty()
            || self.set.values().chain(self.reward.values()).any(Formula::is_random)
    }

    /// Whether this key or its formula has an argument that only the hold's commit sends.
    pub(crate) fn waits_for_commit(&self, key: &str, formula: &Formula) -> bool {
        let is_late = |argument: &str| self.commit_args.contains_key(argument);
        let names_one = |name: &str| arguments_in(name).any(is_late);
        names_one(key)
            || formula.reads().any(|(source, name)| match source {
                Source::Argument => is_late(name),
                _ => names_one(name),
            })
    }

    /// Whether this reward is known when the action starts, whatever the dice and a commit bring.
    pub(crate) fn is_fixed_reward(&self, key: &str, formula: &Formula) -> bool {
        let is_read_at_commit = || {
            self.waits_for_commit(key, formula)
                || formula.reads().any(|(source, _)| source.reads_the_moment())
        };
        !formula.is_random() && (self.commit_args.is_empty() || !is_read_at_commit())
    }

    /// How many rounds a quantity takes, and how many units run in each.
    pub(crate) fn rounds(&self, quantity: i64) -> (i64, i64) {
        if self.unit_by_unit { (quantity, 1) } else { (1, quantity) }
    }
}
