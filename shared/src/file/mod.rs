//! Reads an economy file and says, with the place, what is wrong with it.
//!
//! The server reads every published version again at each start, so a file that was once
//! accepted must stay accepted.

mod actions;
mod days;
mod node;
mod stats;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, ops::Range};

use toml::de::{DeTable, DeValue};

pub use self::days::CALENDAR_END_MS;
use self::node::{Node, Table};
use crate::{Counter, CounterCaller, CounterMode, Economy, Pool};

pub const MAX_FILE_BYTES: usize = 256 * 1024;

/// One thing that is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// Byte offsets in the file.
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Mistake {
    /// The line and the column, both from 1.
    pub fn position(&self, source: &str) -> (usize, usize) {
        let before = source.get(..self.span.start).unwrap_or(source);
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The economy as version 1, in force from time 0, or the first mistake in each of its tables.
pub fn parse(source: &str) -> Result<Economy, Vec<Mistake>> {
    let whole = |span, message: &str| vec![Mistake { span, message: message.into(), help: None }];
    if source.len() > MAX_FILE_BYTES {
        return Err(whole(0..0, "an economy file has at most 256 KiB"));
    }
    let root = DeTable::parse(source)
        .map_err(|error| whole(error.span().unwrap_or_default(), error.message()))?;
    let root = toml::Spanned::new(0..0, DeValue::Table(root.into_inner()));
    let keys = ["timezone", "day_starts", "stats", "actions", "pools", "counters"];
    let root = Node::root(&root).table(&keys).map_err(|mistake| vec![mistake])?;

    // Later sections refer to earlier ones, so their checks would only echo an earlier mistake.
    let (timezone, day_starts, calendar) = days::read(&root).map_err(|mistake| vec![mistake])?;
    let stats = section(&root, "stats", |node| stats::read(node, &root))?;
    let pools = section(&root, "pools", pool)?;
    let counters = section(&root, "counters", counter)?;
    let mut economy = Economy {
        version: 1,
        since_ms: 0,
        timezone,
        day_starts,
        calendar,
        stats,
        actions: BTreeMap::new(),
        pools,
        counters,
    };
    economy.actions = section(&root, "actions", |node| actions::read(node, &root, &economy))?;
    if economy.stats.is_empty() && economy.pools.is_empty() && economy.counters.is_empty() {
        return Err(whole(0..0, "the economy is empty: define a stat, such as [stats.gold]"));
    }
    Ok(economy)
}

fn section<T>(
    root: &Table,
    key: &str,
    read: impl Fn(Node) -> Result<T, Mistake>,
) -> Result<BTreeMap<String, T>, Vec<Mistake>> {
    let entries = root.optional(key, Node::entries).map_err(|mistake| vec![mistake])?;
    let mut items = BTreeMap::new();
    let mut mistakes = Vec::new();
    for node in entries.unwrap_or_default() {
        match node.name().and_then(|name| Ok((name, read(node)?))) {
            Ok((name, item)) => drop(items.insert(name, item)),
            Err(mistake) => mistakes.push(mistake),
        }
    }
    mistakes.sort_by_key(|mistake| mistake.span.start);
    if mistakes.is_empty() { Ok(items) } else { Err(mistakes) }
}

fn pool(node: Node) -> Result<Pool, Mistake> {
    let table = node.table(&["initial"])?;
    Ok(Pool { initial: table.optional("initial", Node::amount)?.unwrap_or(0) })
}

fn counter(node: Node) -> Result<Counter, Mistake> {
    let table = node.table(&["caller", "mode", "flush_every"])?;
    let callers = [
        ("anyone", CounterCaller::Anyone),
        ("player", CounterCaller::Player),
        ("server", CounterCaller::Server),
    ];
    let modes = [("exact", CounterMode::Exact), ("buffered", CounterMode::Buffered)];
    let caller = table.optional("caller", |node| node.choice(&callers))?;
    let mode = table.optional("mode", |node| node.choice(&modes))?.unwrap_or(CounterMode::Exact);
    let flush_every_ms = match (mode, table.get("flush_every")) {
        (CounterMode::Exact, None) => None,
        (CounterMode::Exact, Some(node)) => {
            let mistake = node.mistake("an exact counter is never flushed");
            return Err(mistake.help("add mode = \"buffered\", or remove flush_every"));
        }
        (CounterMode::Buffered, None) => Some(10_000),
        (CounterMode::Buffered, Some(node)) => Some(node.duration_ms()?),
    };
    Ok(Counter { caller: caller.unwrap_or(CounterCaller::Server), mode, flush_every_ms })
}
