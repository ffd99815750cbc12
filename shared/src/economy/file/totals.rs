//! `[pools.NAME]` and `[counters.NAME]`.

use super::{node::Node, table::Table};
use crate::economy::{Counter, CounterCaller, CounterMode, Pool};

const CALLERS: [(&str, CounterCaller); 3] = [
    ("anyone", CounterCaller::Anyone),
    ("player", CounterCaller::Player),
    ("server", CounterCaller::Server),
];

pub(super) fn pool(table: &Table) -> Pool {
    Pool { initial: table.optional("initial", Node::amount).unwrap_or(0) }
}

pub(super) fn counter(table: &Table) -> Counter {
    let modes = [("exact", CounterMode::Exact), ("buffered", CounterMode::Buffered)];
    let caller = table.optional("caller", |node| node.choice(&CALLERS));
    let read_by = table.optional("read_by", |node| node.choice(&CALLERS));
    let mode = table.optional("mode", |node| node.choice(&modes)).unwrap_or(CounterMode::Exact);
    let flush_every_ms = table.optional("flush_every", Node::duration_ms);
    table.check(|| {
        if mode == CounterMode::Exact && flush_every_ms.is_some() {
            let mistake = table.at("flush_every").mistake("an exact counter is never flushed");
            return Err(mistake.help("add mode = \"buffered\", or remove flush_every"));
        }
        Ok(())
    });
    Counter {
        caller: caller.unwrap_or(CounterCaller::Server),
        read_by,
        mode,
        flush_every_ms: (mode == CounterMode::Buffered).then(|| flush_every_ms.unwrap_or(10_000)),
    }
}
