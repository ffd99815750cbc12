//! Reads an economy file and says, with the place, what is wrong with it.
//!
//! The server reads published versions again, so a file that was once accepted must stay accepted.

mod action_checks;
mod actions;
mod arguments;
mod auto;
mod days;
mod definitions;
mod families;
mod findings;
mod formula;
mod instances;
mod leaderboards;
mod maxima;
mod meta;
mod node;
mod periods;
mod stats;
mod steps;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod totals;
mod units;
mod variables;
mod windows;

use std::collections::BTreeMap;

use toml::de::{DeTable, DeValue};

pub use self::{
    days::{CALENDAR_END_MS, time as time_of_day},
    findings::Mistake,
    node::{Node, did_you_mean},
    table::Table,
};
use self::{definitions::Definitions, findings::Findings, formula::read_vocabulary};
use super::{Automatic, Economy, FileOrder, Inherited, Stat, level::level};
use crate::base::Caller;

pub const MAX_FILE_BYTES: usize = 4 * 1024 * 1024;
/// For all values and all stats' keys together, since each read of a player works them out.
const MAX_PLAYER_STEPS: i64 = 100_000;

/// The economy as version 1, in force from time 0, or its mistakes, up to a hundred.
pub fn parse(source: &str) -> Result<Economy, Vec<Mistake>> {
    let whole = |message| vec![Mistake::new(0..0, message)];
    if source.len() > MAX_FILE_BYTES {
        return Err(whole("an economy file has at most 4 MiB"));
    }
    let economy = read_toml(source, read)?;
    if economy.stats.is_empty()
        && economy.families.is_empty()
        && economy.instances.is_empty()
        && economy.pools.is_empty()
        && economy.counters.is_empty()
    {
        return Err(whole("the economy is empty: define a stat, such as [stats.gold]"));
    }
    Ok(economy)
}

/// Reads any TOML file whose keys are fixed, with the same kind of messages as an economy gets.
pub fn read_toml<T>(source: &str, read: impl FnOnce(&Table) -> T) -> Result<T, Vec<Mistake>> {
    let root = DeTable::parse(source).map_err(|error| vec![syntax::explain(source, &error)])?;
    let root = toml::Spanned::new(0..0, DeValue::Table(root.into_inner()));
    let findings = Findings::default();
    let value =
        Table::read(Node::root(source, &root, &findings), read).map_err(|mistake| vec![mistake])?;
    findings.conclude().map(|()| value)
}

fn read(root: &Table) -> Economy {
    let days = days::read(root);
    let defined = Definitions { root: root.node };
    let vocabulary = read_vocabulary(root, defined);
    windows::check_count(root);
    let mut economy = Economy {
        version: 1,
        since_ms: 0,
        level: 1,
        timezone: days.zone.iana_name().unwrap_or("UTC").into(),
        day_starts: days.day_starts.strftime("%H:%M").to_string(),
        week_starts: days.week_starts.into(),
        calendar: days.calendar(),
        offline_ms: root.optional("offline", Node::duration_ms).unwrap_or(0),
        values: vocabulary.values.clone(),
        periods: section(root, "periods", |table| periods::read(table, &days, defined)),
        windows: section(root, "windows", |table| windows::window(table, &days)),
        timers: section(root, "timers", |table| windows::timer(table, defined)),
        stats: section(root, "stats", |table| stats::read(table, &vocabulary)),
        families: section(root, "families", |table| families::read(table, &vocabulary)),
        instances: section(root, "instances", |table| instances::read(table, &vocabulary)),
        max_order: BTreeMap::new(),
        actions: BTreeMap::new(),
        automatic: Automatic::default(),
        pools: section(root, "pools", totals::pool),
        counters: section(root, "counters", totals::counter),
        inherited: Inherited::default(),
        has_parcels: false,
        leaderboards: BTreeMap::new(),
        is_named_by_player: root.optional("named_by", |node| node.choice(&actions::CALLERS))
            == Some(Caller::Player),
        order: FileOrder {
            stats: names_in_order(root, "stats"),
            families: names_in_order(root, "families"),
            actions: names_in_order(root, "actions"),
            instances: names_in_order(root, "instances"),
        },
    };
    economy.max_order = maxima::order(&economy);
    economy.actions = section(root, "actions", |table| actions::read(table, &vocabulary, &economy));
    economy.has_parcels = economy.actions.values().any(|action| action.send.is_some());
    economy.leaderboards =
        section(root, "leaderboards", |table| leaderboards::read(table, &vocabulary, &economy));
    root.check(|| leaderboards::judge_on_arrival(&mut economy, root.at("actions")));
    root.check(|| auto::plan(&mut economy, &vocabulary, root.at("actions")));
    root.check(|| {
        let formulas = economy.values.values().chain(economy.stats.values().flat_map(Stat::formulas));
        let written = formulas.filter(|formula| formula.is_written());
        if written.map(|formula| vocabulary.steps(formula)).sum::<i64>() > MAX_PLAYER_STEPS {
            let message = format!("the values and the stats' formulas together take more than {MAX_PLAYER_STEPS} steps");
            return Err(root.at("values").key_mistake(message));
        }
        Ok(())
    });
    Economy { level: level(&economy), ..economy }
}

/// The tables `[key.NAME]`.
fn section<T>(root: &Table, key: &'static str, read: impl Fn(&Table) -> T) -> BTreeMap<String, T> {
    let named = |node: Node| {
        node.findings.keep(node.check_name(node.key));
        Table::read(node, &read)
    };
    root.optional(key, |section| section.map(named)).unwrap_or_default()
}

fn names_in_order(root: &Table, key: &str) -> Vec<String> {
    let entries = root.node.child(key).and_then(|section| section.entries_in_order().ok());
    entries.iter().flatten().map(|entry| entry.key.into()).collect()
}
