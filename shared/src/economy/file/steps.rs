//! Amounts that go by a table of steps.

use super::{
    definitions::{Definitions, growth},
    findings::Mistake,
    node::Node,
    table::Table,
};
use crate::{base::MAX_AMOUNT, formula::Formula};

/// A whole number, or `{ by, steps }`.
pub(super) fn scaled(node: Node, defined: Definitions) -> Result<Formula, Mistake> {
    if !node.is_table() {
        return node.amount().map(Formula::Fixed);
    }
    Table::read(node, |table| {
        let by = table.required("by", |node| scale(node, defined));
        let steps = table.required("steps", steps);
        // 1 passes every later check, which would otherwise echo the mistake.
        by.zip(steps).map_or(Formula::Fixed(1), |(by, steps)| Formula::Steps { by, steps })
    })
}

fn scale(node: Node, defined: Definitions) -> Result<String, Mistake> {
    let by = node.text()?;
    // Catching up in one step relies on time not moving a scale.
    if growth(defined.require("stat", by, node)?).is_some() {
        let message = format!("`{by}` changes over time, so it cannot scale an amount");
        return Err(node.mistake(message).help("scale by a stat such as a level"));
    }
    Ok(by.into())
}

fn steps(list: Node) -> Result<Vec<(i64, i64)>, Mistake> {
    let help = "write [[threshold, value], …] with rising thresholds: [[1, 20], [5, 25]]";
    let mut steps: Vec<(i64, i64)> = Vec::new();
    for step in list.items()? {
        let Ok([threshold, value]) = <[Node; 2]>::try_from(step.items().unwrap_or_default()) else {
            return Err(step.mistake("a step is a pair of numbers").help(help));
        };
        let threshold = threshold.amount()?;
        if steps.last().is_some_and(|(before, _)| *before >= threshold) {
            return Err(step.mistake("this threshold is not above the one before").help(help));
        }
        steps.push((threshold, value.amount()?));
    }
    if steps.is_empty() {
        return Err(list.mistake("`steps` is empty").help(help));
    }
    Ok(steps)
}

/// The lowest and the highest value, where the file alone tells them.
pub(super) fn range(amount: &Formula) -> Option<(i64, i64)> {
    let widen =
        |(low, high): (i64, i64), (_, value): &(i64, i64)| (low.min(*value), high.max(*value));
    match amount {
        Formula::Fixed(amount) => Some((*amount, *amount)),
        Formula::Steps { steps, .. } => Some(steps.iter().fold((MAX_AMOUNT, 0), widen)),
        Formula::Written { .. } => None,
    }
}
