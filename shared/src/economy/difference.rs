//! Which actions mean something else under a new version of the economy.

use std::collections::BTreeSet;

use super::{Action, CALENDAR_PERIODS, Economy, Family, InstanceKind, Period, Stat, Window};
use crate::{
    base::{BTreeMap, group_of},
    formula::{Formula, Source, Term},
};

/// What differs between two versions, apart from `meta` and other keys that the rules ignore.
pub(super) struct Difference<'e> {
    old: &'e Economy,
    new: &'e Economy,
    /// Stats, families and kinds of instance.
    stats: BTreeSet<&'e str>,
}

impl<'e> Difference<'e> {
    pub fn new(old: &'e Economy, new: &'e Economy) -> Self {
        let mut difference = Self { old, new, stats: BTreeSet::new() };
        // A stat's keys read only stats that time does not change, so one round finds them all.
        let stats = new.stats.iter().filter(|(name, stat)| difference.in_stat(name, stat));
        let families = new.families.iter().filter(|(name, of)| difference.in_family(name, of));
        let names = stats.map(|(name, _)| name).chain(families.map(|(name, _)| name));
        difference.stats = names.map(String::as_str).collect();
        let kinds = new.instances.iter().filter(|(name, kind)| difference.in_kind(name, kind));
        let kinds: Vec<_> = kinds.map(|(name, _)| name.as_str()).collect();
        difference.stats.extend(kinds);
        difference
    }

    pub fn reaches(&self, name: &str, action: &Action) -> bool {
        let bare = |action: &Action| {
            let mut bare = Action { meta: None, ..action.as_written() };
            bare.loot.iter_mut().for_each(|entry| entry.meta = None);
            bare
        };
        let parameters = action.args.values().chain(action.commit_args.values());
        let families = parameters.filter_map(|parameter| parameter.family.as_ref());
        let families = families.chain(action.loot.iter().flat_map(|entry| entry.each.values()));
        let families =
            families.chain(action.instance_args().map(|it| it.1)).chain(action.made_kinds());
        let stats = action.cost.keys().chain(action.requires.keys()).chain(action.free_ms.keys());
        let stats = stats.chain(action.send.iter().flat_map(|send| send.stats()));
        self.old.actions.get(name).map(bare) != Some(bare(action))
            || action.formulas().into_iter().any(|formula| self.in_formula(formula))
            || stats.chain(action.payout_stats()).chain(families).any(|stat| self.lists(stat))
            || action.limit.as_ref().is_some_and(|limit| self.in_per(&limit.per))
    }

    fn lists(&self, stat: &str) -> bool {
        self.stats.contains(group_of(stat))
    }

    fn in_stat(&self, name: &str, stat: &Stat) -> bool {
        let bare = |stat: &Stat| Stat { meta: None, was: None, ..stat.clone() };
        self.old.stats.get(name).map(bare) != Some(bare(stat))
            || stat.formulas().any(|formula| self.in_formula(formula))
            || stat.refill.as_ref().is_some_and(|per| self.in_per(per))
            || stat.reset.as_ref().is_some_and(|per| self.in_per(per))
    }

    fn in_family(&self, name: &str, family: &Family) -> bool {
        fn numbers(family: &Family) -> Vec<(&String, &BTreeMap<String, Formula>)> {
            family.members.iter().map(|(name, member)| (name, &member.numbers)).collect()
        }
        let has_other_members = |name: &str| {
            self.old.families.get(name).map(numbers) != self.new.families.get(name).map(numbers)
        };
        let keys = |of: &Family| {
            (of.max.clone(), of.overflow, of.overflow_written, of.of.clone(), of.reset.clone())
        };
        self.old.families.get(name).map(keys) != Some(keys(family))
            || has_other_members(name)
            || family.of.iter().any(|part| has_other_members(part))
            || family.reset.as_ref().is_some_and(|per| self.in_per(per))
            || self.in_formula(&family.max)
    }

    fn in_kind(&self, name: &str, kind: &InstanceKind) -> bool {
        let bare = |kind: &InstanceKind| {
            let mut bare = InstanceKind { meta: None, ..kind.clone() };
            bare.stats.values_mut().for_each(|stat| stat.meta = None);
            bare
        };
        self.old.instances.get(name).map(bare) != Some(bare(kind))
            || kind.of.as_ref().is_some_and(|family| self.lists(family))
            || kind.maxima().any(|it| self.in_formula(it))
    }

    /// In what a formula reads, where its own text is the same.
    fn in_formula(&self, formula: &Formula) -> bool {
        let sums = |term: &Term| matches!(term, Term::Sum { family, .. } if self.lists(family));
        formula.terms().iter().any(sums)
            || formula.reads().any(|(source, name)| match source {
                Source::Stat | Source::Number | Source::Total | Source::Kinds | Source::Rank => {
                    self.lists(name)
                }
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
                Source::Period | Source::PeriodLeft | Source::PeriodElapsed => self.in_per(name),
                Source::Place => {
                    let members = |of: &Economy| of.members(group_of(name));
                    members(self.old) != members(self.new)
                }
                Source::Argument | Source::Age | Source::Let => false,
            })
    }

    fn in_per(&self, per: &str) -> bool {
        let times = |of: &'e Economy| of.periods.get(per).map(Period::times);
        CALENDAR_PERIODS.contains(&per) && self.in_days()
            || times(self.old) != times(self.new)
            || self.in_window(per)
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
