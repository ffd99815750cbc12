//! Since when each action has meant what it means now.
//!
//! A command that was made offline, before the current version was published, keeps its time if
//! neither its action nor anything that the action reads has changed since.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    Action, Amounts, Economy, Family, Formula, Per, Stat, Window, collections::BTreeMap,
    family::split_member, formula::Source,
};

/// How many versions before the current one may still judge a command. Each is parsed whole for that.
const MAX_EARLIER_VERSIONS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unchanged {
    /// When each earlier version that may still judge a command was published, newest first.
    earlier_ms: Vec<i64>,
    /// For each action that has changed since the oldest of those, when it last did.
    changed_ms: Amounts,
}

impl Unchanged {
    pub fn between(old: &Economy, new: &Economy) -> Self {
        if old.offline_ms == 0 || new.offline_ms == 0 {
            return Self::default();
        }
        let before = &old.inherited.unchanged;
        let (mut earlier_ms, mut replaced_ms) = (Vec::new(), new.since_ms);
        for &since_ms in [old.since_ms].iter().chain(&before.earlier_ms).take(MAX_EARLIER_VERSIONS)
        {
            if replaced_ms > new.since_ms - new.offline_ms {
                earlier_ms.push(since_ms);
            }
            replaced_ms = since_ms;
        }
        let difference = Difference::new(old, new);
        let changed = |(name, action): (&String, &Action)| {
            let at_ms = match difference.reaches(name, action) {
                true => new.since_ms,
                false => *before.changed_ms.get(name)?,
            };
            (Some(&at_ms) > earlier_ms.last()).then(|| (name.clone(), at_ms))
        };
        Self { changed_ms: new.actions.iter().filter_map(changed).collect(), earlier_ms }
    }
}

impl Economy {
    /// No command is judged before this instant.
    pub(crate) fn judges_from_ms(&self) -> i64 {
        self.inherited.unchanged.earlier_ms.last().copied().unwrap_or(self.since_ms)
    }

    /// Nor is one that performs this action judged before this one.
    pub fn unchanged_since_ms(&self, action: &str) -> i64 {
        match self.inherited.unchanged.changed_ms.get(action) {
            Some(changed_ms) => *changed_ms,
            None if self.actions.contains_key(action) => self.judges_from_ms(),
            None => self.since_ms,
        }
    }

    /// The oldest version that may judge a command which was made at this instant.
    pub fn version_judging(&self, made_at_ms: i64) -> i64 {
        let earlier_ms = &self.inherited.unchanged.earlier_ms;
        let replaced_ms = [&self.since_ms].into_iter().chain(earlier_ms).take(earlier_ms.len());
        self.version - replaced_ms.take_while(|ms| **ms > made_at_ms).count() as i64
    }
}

/// What differs between two versions, apart from `meta` and other keys that the rules ignore.
struct Difference<'e> {
    old: &'e Economy,
    new: &'e Economy,
    /// Stats and families.
    stats: BTreeSet<&'e str>,
}

impl<'e> Difference<'e> {
    fn new(old: &'e Economy, new: &'e Economy) -> Self {
        let mut difference = Self { old, new, stats: BTreeSet::new() };
        // A stat's keys read only stats that time does not change, so one round finds them all.
        let stats = new.stats.iter().filter(|(name, stat)| difference.in_stat(name, stat));
        let families = new.families.iter().filter(|(name, of)| difference.in_family(name, of));
        let names = stats.map(|(name, _)| name).chain(families.map(|(name, _)| name));
        difference.stats = names.map(String::as_str).collect();
        difference
    }

    fn reaches(&self, name: &str, action: &Action) -> bool {
        let bare = |action: &Action| {
            let mut bare = Action { meta: None, was: None, steps: 0, ..action.clone() };
            bare.loot.iter_mut().for_each(|entry| entry.meta = None);
            #[cfg(feature = "file")]
            {
                bare.farmable = false;
            }
            bare
        };
        let waits = action.cooldown_ms.iter().chain(&action.ready_after_ms);
        let mut formulas = action.entry_formulas().chain(waits).chain(action.payout_formulas());
        let parameters = action.args.values().chain(action.commit_args.values());
        let families = parameters.filter_map(|parameter| parameter.family.as_ref());
        let families = families.chain(action.loot.iter().flat_map(|entry| entry.each.values()));
        let stats = action.cost.keys().chain(action.requires.keys()).chain(action.free_ms.keys());
        self.old.actions.get(name).map(bare) != Some(bare(action))
            || formulas.any(|formula| self.in_formula(formula))
            || stats.chain(action.payout_stats()).chain(families).any(|stat| self.lists(stat))
            || action.limit.as_ref().is_some_and(|limit| self.in_per(&limit.per))
    }

    fn lists(&self, stat: &str) -> bool {
        self.stats.contains(split_member(stat).map_or(stat, |(family, _)| family))
    }

    fn in_stat(&self, name: &str, stat: &Stat) -> bool {
        let bare = |stat: &Stat| Stat { meta: None, was: None, ..stat.clone() };
        self.old.stats.get(name).map(bare) != Some(bare(stat))
            || stat.formulas().any(|formula| self.in_formula(formula))
            || stat.refill.is_some() && self.in_days()
            || stat.reset.as_ref().is_some_and(|per| self.in_per(per))
    }

    fn in_family(&self, name: &str, family: &Family) -> bool {
        fn numbers(family: &Family) -> Vec<(&String, &BTreeMap<String, Formula>)> {
            family.members.iter().map(|(name, member)| (name, &member.numbers)).collect()
        }
        let has_other_members = |name: &str| {
            self.old.families.get(name).map(numbers) != self.new.families.get(name).map(numbers)
        };
        let keys = |of: &Family| (of.max.clone(), of.overflow, of.overflow_written, of.of.clone());
        self.old.families.get(name).map(keys) != Some(keys(family))
            || has_other_members(name)
            || family.of.iter().any(|part| has_other_members(part))
            || self.in_formula(&family.max)
    }

    /// In what a formula reads, where its own text is the same.
    fn in_formula(&self, formula: &Formula) -> bool {
        formula.reads().any(|(source, name)| match source {
            Source::Stat | Source::Number | Source::Total | Source::Kinds => self.lists(name),
            Source::Value => self.new.values.get(name).is_none_or(|value| {
                self.old.values.get(name) != Some(value) || self.in_formula(value)
            }),
            Source::Uses => {
                let counted = |of: &'e Economy| {
                    let limit = of.actions.get(name)?.limit.as_ref()?;
                    Some((&limit.per, &limit.each))
                };
                counted(self.old) != counted(self.new)
                    || counted(self.new).is_some_and(|(per, _)| self.in_per(per))
            }
            Source::During | Source::Left | Source::Elapsed => self.in_window(name),
            Source::Day | Source::Week | Source::Month => self.in_days(),
            Source::Argument | Source::Age => false,
        })
    }

    fn in_per(&self, per: &Per) -> bool {
        match per {
            Per::Period(_) => self.in_days(),
            Per::Window(name) => self.in_window(name),
        }
    }

    /// A timer is in neither version's windows, and so never differs.
    fn in_window(&self, name: &str) -> bool {
        fn keys(window: &Window) -> impl PartialEq {
            (window.from_ms, window.until_ms, &window.repeat)
        }
        let window = self.new.windows.get(name);
        self.old.windows.get(name).map(keys) != window.map(keys)
            || window.is_some_and(|window| window.repeat.is_some()) && self.in_days()
    }

    fn in_days(&self) -> bool {
        self.old.starts() != self.new.starts()
    }
}
