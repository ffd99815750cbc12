//! What publishing one economy over another changes, and what in that may be a mistake.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use statledger_shared::{Action, Counter, Economy, Family, Formula, Pool, Stat, Timer, Window};

/// Two versions of the economy, of which the second is not published yet.
pub struct Succession<'a> {
    old: &'a Economy,
    new: Economy,
}

impl<'a> Succession<'a> {
    /// `old` must be the published version, since only that knows the renames before it.
    pub fn new(old: &'a Economy, new: &Economy) -> Self {
        Self { old, new: statledger_shared::publish(new.clone(), old.since_ms, Some(old)) }
    }

    pub fn unpublished(&self) -> &Economy {
        &self.new
    }

    /// What changes for players, a sentence each.
    pub fn changes(&self) -> Vec<String> {
        let (old, new, mut changes) = (self.old, &self.new, Vec::new());
        if (&old.timezone, &old.day_starts) != (&new.timezone, &new.day_starts) {
            changes.push(format!("days now start at {} in {}", new.day_starts, new.timezone));
        }
        if old.week_starts != new.week_starts {
            changes.push(format!("weeks now start on {}", new.week_starts));
        }
        if old.offline_ms != new.offline_ms {
            changes.push(match new.offline_ms {
                0 => "every command is now judged when it arrives".into(),
                ms => format!("offline play now counts for {:#}", SignedDuration::from_millis(ms)),
            });
        }
        changes.extend(self.compare::<Formula>().sentences());
        changes.extend(self.compare::<Window>().sentences());
        changes.extend(self.compare::<Timer>().sentences());
        changes.extend(self.compare::<Stat>().sentences());
        changes.extend(self.compare::<Family>().sentences());
        changes.extend(self.compare::<Action>().sentences());
        changes.extend(self.compare::<Pool>().sentences());
        changes.extend(self.compare::<Counter>().sentences());
        changes
    }

    /// What the publisher may not intend, a sentence each. `pool_stocks` has every pool that was
    /// published before, with its stock.
    pub fn warnings(&self, pool_stocks: &[(String, i64)]) -> Vec<String> {
        let pools = self.compare::<Pool>();
        let mut warnings = Vec::new();
        warnings.extend(self.compare::<Stat>().rename_warning());
        warnings.extend(self.compare::<Action>().rename_warning());
        warnings.extend(self.compare::<Timer>().rename_warning());
        warnings.extend(self.compare::<Family>().rename_warning());
        warnings.extend(pools.rename_warning());
        warnings.extend(self.compare::<Counter>().rename_warning());
        for (name, stock) in pool_stocks {
            if pools.added.contains(&name.as_str()) {
                warnings.push(format!(
                    "pool {name} existed before, so its `initial` of {} is ignored and its stock \
                     is {stock}: adjust the pool to change that",
                    pools.new[name].initial
                ));
            }
        }
        warnings
    }

    fn compare<T: Table>(&self) -> Comparison<'_, T> {
        let (old, new) = (T::all(self.old), T::all(&self.new));
        let (mut removed, mut renamed) = (Vec::new(), BTreeMap::new());
        for name in old.keys().filter(|name| !new.contains_key(*name)) {
            match T::present_name(&self.new, name) {
                present if new.contains_key(present) => {
                    renamed.insert(present, name.as_str());
                }
                _ => removed.push(name.as_str()),
            }
        }
        let is_added = |name: &&str| !old.contains_key(*name) && !renamed.contains_key(name);
        let added = new.keys().map(String::as_str).filter(is_added).collect();
        Comparison { old, new, added, removed, renamed }
    }
}

/// A named table of the economy's file, with the words that describe a change to it.
trait Table: PartialEq + Sized {
    const KIND: &str;
    const CHANGED: &str = "changed";
    const REMOVED: &str = "removed";

    fn all(economy: &Economy) -> &BTreeMap<String, Self>;

    /// What to tell a publisher who may have meant to rename the table called `former`.
    fn rename_advice(former: &str) -> String {
        format!("a {} cannot be renamed, so nothing of {former} moves over", Self::KIND)
    }

    fn present_name<'a>(_: &'a Economy, name: &'a str) -> &'a str {
        name
    }

    /// Whether players would notice a difference, which they do not in `was` or `farmable`.
    fn differs_from(&self, old: &Self) -> bool {
        self != old
    }
}

impl Table for Stat {
    const KIND: &str = "stat";
    const REMOVED: &str = "removed: balances are kept, hidden";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.stats
    }

    fn rename_advice(former: &str) -> String {
        format!("a rename needs `was = \"{former}\"` in the new stat, or no balance moves over")
    }

    fn present_name<'a>(economy: &'a Economy, name: &'a str) -> &'a str {
        economy.stat_name(name)
    }

    fn differs_from(&self, old: &Self) -> bool {
        Self { was: old.was.clone(), ..self.clone() } != *old
    }
}

impl Table for Action {
    const KIND: &str = "action";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.actions
    }

    fn rename_advice(former: &str) -> String {
        format!(
            "a rename needs `was = \"{former}\"` in the new action, or its limit and cooldown \
             start again for everyone"
        )
    }

    fn present_name<'a>(economy: &'a Economy, name: &'a str) -> &'a str {
        economy.action_name(name)
    }

    fn differs_from(&self, old: &Self) -> bool {
        Self { was: old.was.clone(), steps: old.steps, farmable: old.farmable, ..self.clone() }
            != *old
    }
}

impl Table for Formula {
    const KIND: &str = "value";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.values
    }
}

impl Table for Family {
    const KIND: &str = "family";
    const REMOVED: &str = "removed: what players own is kept, hidden";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.families
    }
}

impl Table for Window {
    const KIND: &str = "window";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.windows
    }
}

impl Table for Timer {
    const KIND: &str = "timer";
    const REMOVED: &str = "removed: those that run go on, hidden";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.timers
    }
}

impl Table for Pool {
    const KIND: &str = "pool";
    const CHANGED: &str = "has a new `initial`, which changes nothing: adjust the pool instead";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.pools
    }

    fn rename_advice(former: &str) -> String {
        format!("a pool cannot be renamed, so the stock of {former} does not move over")
    }
}

impl Table for Counter {
    const KIND: &str = "counter";

    fn all(economy: &Economy) -> &BTreeMap<String, Self> {
        &economy.counters
    }

    fn rename_advice(former: &str) -> String {
        format!("a counter cannot be renamed, so the totals of {former} do not move over")
    }
}

/// The tables of one kind in two versions.
struct Comparison<'a, T> {
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
    added: Vec<&'a str>,
    removed: Vec<&'a str>,
    /// From each new name to the old one.
    renamed: BTreeMap<&'a str, &'a str>,
}

impl<T: Table> Comparison<'_, T> {
    fn sentences(&self) -> Vec<String> {
        let (kind, mut sentences) = (T::KIND, Vec::new());
        for (name, table) in self.new {
            let old_name = self.renamed.get(name.as_str()).copied();
            sentences.extend(old_name.map(|old| format!("{kind} {old} renamed to {name}")));
            match self.old.get(old_name.unwrap_or(name)) {
                None => sentences.push(format!("{kind} {name} added")),
                Some(old) if table.differs_from(old) => {
                    sentences.push(format!("{kind} {name} {}", T::CHANGED));
                }
                Some(_) => {}
            }
        }
        sentences.extend(self.removed.iter().map(|name| format!("{kind} {name} {}", T::REMOVED)));
        sentences
    }

    fn rename_warning(&self) -> Option<String> {
        let advice = T::rename_advice(self.removed.first()?);
        let (kind, removed, added) = (T::KIND, self.removed.join(", "), self.added.join(", "));
        (!added.is_empty())
            .then(|| format!("this removes the {kind} {removed} and adds {added}: {advice}"))
    }
}
