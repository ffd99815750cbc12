//! An action's rules, with every default filled in.

use serde::{Deserialize, Serialize};

use super::{
    auto::Auto,
    instance::Make,
    send::SendTerms,
    terms::{Condition, Limit, Parameter},
};
use crate::{
    base::{Amounts, BTreeMap, Caller, Meta, arguments_in, is_default, split_instance},
    formula::{Formula, Source},
};

/// A formula for each of some stats, timers or counters.
pub(crate) type Formulas = BTreeMap<String, Formula>;

/// The most arguments of one command.
#[cfg(any(feature = "decide", feature = "file"))]
pub(crate) const MAX_ARGS: usize = 16;

/// The argument that stands for each member in a `set` of a whole family.
pub(crate) const EACH: &str = "each";

/// The family or the kind, for a key of a `set` such as `tech.$each` or `gear.$@each.level`.
pub(crate) fn whole_group(key: &str) -> Option<&str> {
    let (group, each, part) = split_instance(key);
    (each == "$each" && part.is_empty() || each == "$@each").then_some(group)
}

/// The most times that a table is rolled for one unit.
pub(crate) const MAX_ROLLS: i64 = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Action {
    pub caller: Caller,
    /// It runs by itself, and cannot be sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto: Option<Auto>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub args: BTreeMap<String, Parameter>,
    /// Each after those that it reads. A formula that reads one has its terms too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lets: Vec<Let>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub send: Option<Box<SendTerms>>,
    /// An order grants it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<Product>,
    /// How long after its start the hold can be committed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_after_ms: Option<Formula>,
    /// The arguments that the hold's commit sends.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commit_args: BTreeMap<String, Parameter>,

    /// A key such as `tech.$each` stands for each member that the player owns.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, Formula>,
    pub reward: BTreeMap<String, Formula>,
    /// One instance of each of these kinds.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub make: BTreeMap<String, Make>,
    pub loot: Vec<Loot>,
    /// How often the loot is rolled for each unit, if not once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rolls: Option<Formula>,
    pub refill: Vec<String>,
    pub free_ms: BTreeMap<String, Formula>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finish: Vec<String>,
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
    /// The most that the rolls of one unit take.
    #[serde(skip_serializing_if = "is_default")]
    pub roll_steps: i64,
    /// A loop through this action is meant. Only the designers' tools read it.
    #[serde(skip)]
    pub farmable: bool,
}

/// One name of an action's `let`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Let {
    pub name: String,
    pub formula: Formula,
}

/// What is sold for real money.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Product {
    /// The page on which a player pays for it.
    pub url: Option<String>,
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
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub start_ms: BTreeMap<String, Formula>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub make: BTreeMap<String, Make>,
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

/// The two kinds of time that run for a player. The rules start, reverse and repair them alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimerKind {
    /// One of the file's `[timers]`.
    Named,
    /// The time in which costs in a stat are waived. It goes by the name of the stat.
    Free,
}

/// What a key of the payout does to the stat, timer or counter that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Add,
    /// Gives the stat a new total, which may be lower.
    Replace,
    Refill,
    Extend(TimerKind),
    /// Ends a timer, whether or not it runs out by that.
    Stop,
    Count,
    /// It goes by the kind, and comes once more for each of its formulas.
    Make,
}

/// An effect, the name that it applies to, and its amount if it has one.
pub(crate) type NamedEffect<'a> = (Effect, &'a String, Option<&'a Formula>);

fn visit_makes<'a>(makes: &'a BTreeMap<String, Make>, visit: &mut dyn FnMut(NamedEffect<'a>)) {
    for (kind, Make { set, start_ms, of: _ }) in makes {
        visit((Effect::Make, kind, None));
        set.values().chain(start_ms.values()).for_each(|it| visit((Effect::Make, kind, Some(it))));
    }
}

impl Action {
    /// The effects outside the loot. Holds, quantities, waits and offline play all go by this list,
    /// so every field is named here, and the compiler asks whether a new one belongs in it.
    fn visit_effects<'a>(&'a self, visit: &mut dyn FnMut(NamedEffect<'a>)) {
        #[rustfmt::skip]
        let Self {
            set, reward, refill, free_ms, stop, finish, start_ms, count, make,
            auto: _, lets: _,
            caller: _, args: _, max_quantity: _, requires: _, when: _, limit: _, cooldown_ms: _,
            cost: _, take: _, on_arrival: _, hold: _, send: _, product: _, ready_after_ms: _, commit_args: _, loot: _,
            rolls: _, was: _, meta: _, unit_by_unit: _, one_hold: _, steps: _, roll_steps: _, farmable: _,
        } = self;
        for (effect, amounts) in [
            (Effect::Replace, set),
            (Effect::Add, reward),
            (Effect::Extend(TimerKind::Free), free_ms),
            (Effect::Extend(TimerKind::Named), start_ms),
            (Effect::Count, count),
        ] {
            amounts.iter().for_each(|(name, amount)| visit((effect, name, Some(amount))));
        }
        for (effect, names) in
            [(Effect::Refill, refill), (Effect::Stop, stop), (Effect::Stop, finish)]
        {
            names.iter().for_each(|name| visit((effect, name, None)));
        }
        visit_makes(make, visit);
    }

    /// Without those of the loot. Code that knows only some keys tells by this that there are others.
    pub(crate) fn effect_count(&self) -> usize {
        let mut count = 0;
        self.visit_effects(&mut |_| count += 1);
        count
    }

    /// With those of the loot.
    pub(crate) fn effects(&self) -> Vec<NamedEffect<'_>> {
        let mut effects = Vec::new();
        self.visit_effects(&mut |effect| effects.push(effect));
        for Loot { set, reward, start_ms, make, weight: _, name: _, each: _, meta: _ } in &self.loot
        {
            visit_makes(make, &mut |effect| effects.push(effect));
            let start = (Effect::Extend(TimerKind::Named), start_ms);
            for (effect, amounts) in [(Effect::Replace, set), (Effect::Add, reward), start] {
                amounts
                    .iter()
                    .for_each(|(stat, amount)| effects.push((effect, stat, Some(amount))));
            }
        }
        effects
    }

    /// Whether it asks nothing of a player, and only adds amounts. Every field is named, so that a
    /// new check cannot pass unseen.
    #[cfg(feature = "decide")]
    pub(crate) fn only_adds(&self) -> bool {
        #[rustfmt::skip]
        let Self {
            requires, when, limit, cooldown_ms, cost, take, hold, send, product: _,
            auto: _, lets: _, finish: _, make: _,
            set: _, reward: _, refill: _, free_ms: _, stop: _, start_ms: _, count: _, loot: _,
            rolls: _, caller: _, args: _, max_quantity: _, on_arrival: _, ready_after_ms: _,
            commit_args: _, was: _, meta: _, unit_by_unit: _, one_hold: _, steps: _, roll_steps: _, farmable: _,
        } = self;
        (requires.is_empty() && when.is_empty() && cost.is_empty() && take.is_empty())
            && (limit.is_none() && cooldown_ms.is_none() && hold.is_none() && send.is_none())
            && self
                .effects()
                .iter()
                .all(|(effect, ..)| matches!(effect, Effect::Add | Effect::Count))
    }

    /// Without what players cannot notice, and what follows from other parts of the file.
    #[cfg(feature = "file")]
    pub fn as_written(&self) -> Self {
        let when = |Auto { every_ms, after, away_ms, .. }| Auto {
            every_ms,
            after,
            away_ms,
            ..Auto::default()
        };
        let auto = self.auto.clone().map(when);
        Self { auto, was: None, steps: 0, roll_steps: 0, farmable: false, ..self.clone() }
    }

    /// The formulas that decide whether a unit may run, and at what price.
    pub fn entry_formulas(&self) -> impl Iterator<Item = &Formula> {
        let conditions = self.when.iter().map(|condition| &condition.formula);
        let times = self.limit.iter().map(|limit| &limit.times);
        let parcel = self.send.iter().flat_map(|send| send.formulas());
        self.requires
            .values()
            .chain(conditions)
            .chain(times)
            .chain(self.cost.values())
            .chain(parcel)
    }

    /// The times for which the action, or the commit of its hold, makes a player wait.
    pub fn waits(&self) -> impl Iterator<Item = &Formula> {
        self.cooldown_ms.iter().chain(&self.ready_after_ms)
    }

    /// The formulas of what the action, or the commit of its hold, gives.
    pub fn payout_formulas(&self) -> Vec<&Formula> {
        let mut formulas: Vec<_> = self.rolls.iter().collect();
        self.effects().into_iter().for_each(|(.., amount)| formulas.extend(amount));
        formulas.extend(self.loot.iter().map(|entry| &entry.weight));
        formulas
    }

    pub fn formulas(&self) -> Vec<&Formula> {
        let mut formulas = self.payout_formulas();
        self.entry_formulas().chain(self.waits()).for_each(|formula| formulas.push(formula));
        formulas
    }

    /// The stats that the payout may change, and so those whose `max` and `cap` it reads.
    pub fn payout_stats(&self) -> impl Iterator<Item = &String> {
        self.effects().into_iter().filter_map(|(effect, name, _)| match effect {
            Effect::Add | Effect::Replace | Effect::Refill => Some(name),
            Effect::Extend(_) | Effect::Stop | Effect::Count | Effect::Make => None,
        })
    }

    /// The entries of each `set` in its loot, and then those of its own.
    pub fn sets(&self) -> impl Iterator<Item = (&String, &Formula)> {
        self.loot.iter().flat_map(|entry| &entry.set).chain(&self.set)
    }

    pub fn draws_dice(&self) -> bool {
        let mut is_random = !self.loot.is_empty();
        self.visit_effects(&mut |(.., amount)| is_random |= amount.is_some_and(Formula::is_random));
        is_random
    }

    /// Each argument that is an instance, and its kind.
    pub fn instance_args(&self) -> impl Iterator<Item = (&String, &String)> {
        self.args.iter().filter_map(|(name, parameter)| Some((name, parameter.instance.as_ref()?)))
    }

    /// The kinds of which it or its loot makes instances. One may come more than once.
    pub fn made_kinds(&self) -> impl Iterator<Item = &String> {
        self.make.keys().chain(self.loot.iter().flat_map(|entry| entry.make.keys()))
    }

    /// Whether a player's own token may send it.
    pub fn is_for_players(&self) -> bool {
        self.caller == Caller::Player && self.auto.is_none()
    }

    /// Whether its payout waits for a commit, which for a parcel is another player's.
    pub fn opens_hold(&self) -> bool {
        self.hold.is_some() || self.send.is_some()
    }

    /// Whether its hold gives the price back, also at a commit.
    pub fn is_refunded(&self) -> bool {
        self.hold.is_some_and(|hold| hold.refund)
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
