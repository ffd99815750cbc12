//! What publishing one economy over another changes, and what in that may be a mistake.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use statledger_shared::{Action, Economy, Pool, Stat, Window};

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
        if old.is_named_by_player != new.is_named_by_player {
            changes.push(format!(
                "players can {} set their own names",
                if new.is_named_by_player { "now" } else { "no longer" }
            ));
        }
        self.comparisons().into_iter().for_each(|table| changes.extend(table.sentences));
        for (name, _, auto) in new.automatic_actions() {
            let is_same = |former: &String| new.action_since(former, old.version) == name;
            if !old.automatic.order.iter().any(is_same) {
                changes.push(match auto.is_on_change() {
                    true => format!(
                        "action {name} runs by itself from now on, at once for whoever can pass it"
                    ),
                    false => format!("action {name} runs by itself from now on, for every player"),
                });
            }
        }
        changes
    }

    /// What the publisher may not intend, a sentence each. `pool_stocks` has every pool that was
    /// published before, with its stock.
    pub fn warnings(&self, pool_stocks: &[(String, i64)], now_ms: i64) -> Vec<String> {
        let [_, _, _, timers, stats, families, kinds, actions, pools, counters, _] =
            self.comparisons();
        let renames = [stats, actions, timers, families, kinds, pools, counters];
        let mut warnings: Vec<_> = renames.into_iter().filter_map(|it| it.rename_warning).collect();
        for (name, stock) in pool_stocks.iter().filter(|it| !self.old.pools.contains_key(&it.0)) {
            if let Some(Pool { initial, .. }) = self.new.pools.get(name) {
                warnings.push(format!(
                    "pool {name} existed before, so its `initial` of {initial} is ignored and its \
                     stock is {stock}: adjust the pool to change that"
                ));
            }
        }
        for (name, _) in self.old.leaderboards.iter().filter(|(_, board)| !board.prizes.is_empty())
        {
            let edition = |of: &Economy| of.round_of(name, now_ms).map(|round| round.edition);
            if edition(self.old) != edition(&self.new) {
                warnings.push(format!("the running round of leaderboard {name} ends without prizes, since the board is removed or ranks in another way"));
            }
        }
        for (name, _) in self.old.actions.iter().filter(|(_, action)| action.send.is_some()) {
            if self.new.action(name).is_none_or(|action| action.send.is_none()) {
                warnings
                    .push(format!("the open parcels of action {name} go back to their senders"));
            }
        }
        warnings.extend(self.past_windows(now_ms).map(|name| {
            format!("window {name} lies wholly in the past, so it will never open: check its dates")
        }));
        warnings
    }

    /// One that was published before and has closed since is no mistake.
    fn past_windows(&self, now_ms: i64) -> impl Iterator<Item = &String> {
        let times = |window: &Window| (window.from_ms, window.until_ms, window.repeat.clone());
        let is_past = move |(name, window): &(&String, &Window)| {
            self.old.windows.get(*name).map(times) != Some(times(window))
                && self.new.window(name).is_some_and(|window| window.opening(now_ms).is_none())
        };
        self.new.windows.iter().filter(is_past).map(|(name, _)| name)
    }

    fn comparisons(&self) -> [Comparison; 11] {
        let periods = Table {
            changed: "changed: the running one ends at the nearest new start, and its number goes on",
            ..Table::of("period", |it| &it.periods)
        };
        let timers = Table {
            removed: "removed: those that run go on, hidden",
            ..Table::of("timer", |it| &it.timers)
        };
        let stats = Table {
            removed: "removed: balances are kept, hidden",
            rename_advice: "a rename needs `was = \"{former}\"` in the new stat, or no balance moves over",
            present_name: Economy::stat_name,
            differs: |old: &Stat, new| Stat { was: old.was.clone(), ..new.clone() } != *old,
            ..Table::of("stat", |it| &it.stats)
        };
        let families = Table {
            removed: "removed: what players own is kept, hidden",
            ..Table::of("family", |it| &it.families)
        };
        let kinds = Table {
            removed: "removed: those that players own are kept, hidden",
            rename_advice: "a rename needs `was = \"{former}\"` in the new kind, or no instance moves over",
            present_name: |economy, name| {
                let mut kinds = economy.instances.iter();
                kinds.find(|(_, kind)| kind.was.as_deref() == Some(name)).map_or(name, |it| it.0)
            },
            ..Table::of("kind of instance", |it| &it.instances)
        };
        let actions = Table {
            rename_advice: "a rename needs `was = \"{former}\"` in the new action, or its limit and \
                cooldown start again for everyone",
            present_name: Economy::action_name,
            differs: |old: &Action, new| old.as_written() != new.as_written(),
            ..Table::of("action", |it| &it.actions)
        };
        let pools = Table {
            changed: "has a new `initial`, which changes nothing: adjust the pool instead",
            rename_advice: "a pool cannot be renamed, so the stock of {former} does not move over",
            ..Table::of("pool", |it| &it.pools)
        };
        let counters = Table {
            rename_advice: "a counter cannot be renamed, so the totals of {former} do not move over",
            ..Table::of("counter", |it| &it.counters)
        };
        [
            self.compare(Table::of("value", |it| &it.values)),
            self.compare(periods),
            self.compare(Table::of("window", |it| &it.windows)),
            self.compare(timers),
            self.compare(stats),
            self.compare(families),
            self.compare(kinds),
            self.compare(actions),
            self.compare(pools),
            self.compare(counters),
            self.compare(Table::of("leaderboard", |it| &it.leaderboards)),
        ]
    }

    fn compare<T>(&self, table: Table<T>) -> Comparison {
        let (kind, old, new) = (table.kind, (table.all)(self.old), (table.all)(&self.new));
        let (mut removed, mut renamed) = (Vec::new(), BTreeMap::new());
        for name in old.keys().filter(|name| !new.contains_key(*name)) {
            match (table.present_name)(&self.new, name) {
                present if new.contains_key(present) => drop(renamed.insert(present, name)),
                _ => removed.push(name.as_str()),
            }
        }
        let (mut added, mut sentences) = (Vec::new(), Vec::new());
        for (name, present) in new {
            let old_name = renamed.get(name.as_str()).copied();
            sentences.extend(old_name.map(|old| format!("{kind} {old} renamed to {name}")));
            match old.get(old_name.unwrap_or(name)) {
                None => {
                    added.push(name.as_str());
                    sentences.push(format!("{kind} {name} added"));
                }
                Some(old) if (table.differs)(old, present) => {
                    sentences.push(format!("{kind} {name} {}", table.changed));
                }
                Some(_) => {}
            }
        }
        sentences.extend(removed.iter().map(|name| format!("{kind} {name} {}", table.removed)));
        let rename_warning = removed.first().filter(|_| !added.is_empty()).map(|former| {
            let advice = table.rename_advice.replace("{kind}", kind).replace("{former}", former);
            let (removed, added) = (removed.join(", "), added.join(", "));
            format!("this removes the {kind} {removed} and adds {added}: {advice}")
        });
        Comparison { sentences, rename_warning }
    }
}

/// A kind of named table in the economy's file, with the words that describe a change to one.
struct Table<T> {
    kind: &'static str,
    all: fn(&Economy) -> &BTreeMap<String, T>,
    changed: &'static str,
    removed: &'static str,
    /// What to tell a publisher who may have meant to rename the table called `{former}`.
    rename_advice: &'static str,
    present_name: for<'a> fn(&'a Economy, &'a str) -> &'a str,
    /// Whether players would notice a difference, which they do not in `was` or `farmable`.
    differs: fn(&T, &T) -> bool,
}

impl<T: PartialEq> Table<T> {
    fn of(kind: &'static str, all: fn(&Economy) -> &BTreeMap<String, T>) -> Self {
        let (changed, removed) = ("changed", "removed");
        let rename_advice = "a {kind} cannot be renamed, so nothing of {former} moves over";
        Self {
            kind,
            all,
            changed,
            removed,
            rename_advice,
            present_name: |_, it| it,
            differs: T::ne,
        }
    }
}

/// How the tables of one kind differ in two versions.
struct Comparison {
    sentences: Vec<String>,
    rename_warning: Option<String>,
}
