//! `[periods.NAME]`, and the keys that name a period.

use super::{
    days::Days,
    definitions::Definitions,
    findings::Mistake,
    meta,
    node::{Node, suggest},
    table::Table,
};
use crate::economy::{CALENDAR_PERIODS, DAY_MS, Period};

/// One of whole days has a calendar of its own, which takes time to make and room in every client.
const MAX_PERIODS: usize = 200;
const MAX_STARTS: usize = 10_000;
const SHORTEST_MS: i64 = 60_000;

pub(super) fn read(table: &Table, days: &Days, defined: Definitions) -> Period {
    let every_ms = table.optional("every", |node| match node.duration_ms()? {
        every_ms @ SHORTEST_MS.. => Ok(every_ms),
        _ => Err(node.mistake("a period lasts at least 1m")),
    });
    let from_ms = table.optional("from", |node| days.instant_ms(node));
    let starts_ms = table.optional("starts", |node| starts(node, days));
    let meta = meta::read(table);
    table.check(|| check(table, defined));
    let Some(every_ms) = every_ms.filter(|_| !table.node.findings.is_full()) else {
        return Period { starts_ms: starts_ms.unwrap_or_default(), meta, ..Period::default() };
    };
    let from_ms = from_ms.unwrap_or_else(|| days.first_day_ms());
    let days = (every_ms % DAY_MS == 0).then(|| days.counted_from(from_ms));
    Period { every_ms, from_ms, days, starts_ms: Vec::new(), meta }
}

fn starts(list: Node, days: &Days) -> Result<Vec<i64>, Mistake> {
    let items = list.items()?;
    if !(1..=MAX_STARTS).contains(&items.len()) {
        return Err(list.mistake(format!("`starts` has 1 to {MAX_STARTS} dates")));
    }
    let mut starts_ms: Vec<i64> = Vec::new();
    for item in items {
        let start_ms = days.instant_ms(item)?;
        if start_ms - starts_ms.last().unwrap_or(&0) < SHORTEST_MS {
            return Err(item.mistake("each start is at least a minute after the one before"));
        }
        starts_ms.push(start_ms);
    }
    Ok(starts_ms)
}

fn check(table: &Table, defined: Definitions) -> Result<(), Mistake> {
    let (node, name) = (table.node, table.node.key);
    if is_built_in(name) {
        return Err(node.key_mistake(format!("`{name}` is a period already")));
    }
    defined.check_unused(node, &["window", "timer"])?;
    if defined.root.child("periods").is_some_and(|all| all.size() > MAX_PERIODS) {
        return Err(node.key_mistake(format!("an economy has at most {MAX_PERIODS} periods")));
    }
    match ["every", "from", "starts"].map(|key| node.child(key).is_some()) {
        [true, _, false] | [false, false, true] => Ok(()),
        [false, _, false] => Err(node.key_mistake("a period needs `every` or `starts`")),
        _ => {
            Err(table.at("starts").key_mistake("with `starts`, a period has no `every` or `from`"))
        }
    }
}

pub(super) fn is_built_in(name: &str) -> bool {
    CALENDAR_PERIODS.contains(&name) || name == "ever"
}

/// The name of a period, or of one of these `other` things: `window`, `timer`, or `ever` itself.
pub(super) fn name(node: Node, other: &[&str], defined: Definitions) -> Result<String, Mistake> {
    let name = node.text()?;
    let words =
        CALENDAR_PERIODS.iter().chain(other.iter().filter(|word| **word == "ever")).copied();
    let kinds = ["period"].iter().chain(other).filter(|kind| **kind != "ever");
    if words.clone().any(|word| word == name)
        || kinds.clone().any(|it| defined.get(it, name).is_some())
    {
        return Ok(name.into());
    }
    let known = words.chain(kinds.flat_map(|kind| defined.to_suggest(kind)).map(|node| node.key));
    let mistake = node.mistake(format!("`{}` cannot be {name:?}", node.key));
    Err(mistake.help(suggest(name, &known.take(100).collect::<Vec<_>>())))
}
