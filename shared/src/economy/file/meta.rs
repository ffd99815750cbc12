//! `meta`: any table, which the rules ignore and a client gets as JSON.

use serde_json::Value;

use super::{findings::Mistake, node::Node, table::Table};
use crate::base::{MAX_AMOUNT, Meta};

/// Well below the depth at which a client could no longer read the rules.
const MAX_DEPTH: usize = 16;

pub(super) fn read(of: &Table) -> Meta {
    of.optional("meta", table)
}

pub(super) fn table(node: Node) -> Result<Value, Mistake> {
    node.entries().and_then(|_| json(node, 0))
}

fn json(node: Node, depth: usize) -> Result<Value, Mistake> {
    if depth > MAX_DEPTH {
        return Err(node.mistake(format!("`meta` is nested at most {MAX_DEPTH} deep")));
    }
    if let Ok(entries) = node.entries() {
        entries.into_iter().map(|entry| Ok((entry.key, json(entry, depth + 1)?))).collect()
    } else if let Ok(items) = node.items() {
        items.into_iter().map(|item| json(item, depth + 1)).collect()
    } else if let Ok(text) = node.date_text() {
        Ok(text.into())
    } else if node.is_float() {
        node.float().map(Value::from)
    } else {
        let whole = |_| node.number(-MAX_AMOUNT, MAX_AMOUNT).map(Value::from);
        node.boolean().map(Value::from).or_else(whole)
    }
}
