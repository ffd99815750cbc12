//! `[stats.NAME]` and scaled amounts.

use super::{
    Mistake,
    node::{Node, Table},
};
use crate::{MAX_AMOUNT, Period, Regen, Scaled, Stat};

pub(super) fn read(node: Node, root: &Table) -> Result<Stat, Mistake> {
    let table = node.table(&["initial", "cap", "max", "regen", "refill"])?;
    let max = table.optional("max", Node::amount)?.unwrap_or(MAX_AMOUNT);
    let periods = [("day", Period::Day), ("week", Period::Week)];
    let stat = Stat {
        initial: table.optional("initial", Node::amount)?.unwrap_or(0),
        cap: table.optional("cap", |node| scaled(node, root))?,
        max,
        regen: table.optional("regen", |node| regen(node, root))?,
        refill: table.optional("refill", |node| node.choice(&periods))?,
    };

    let highest_cap = stat.cap.as_ref().map_or(0, |cap| range(cap).1);
    for (key, amount) in [("initial", stat.initial), ("cap", highest_cap)] {
        if amount > max {
            let mistake = table.required(key)?.mistake(format!("`{key}` is above `max`, {max}"));
            return Err(mistake.help(format!("lower `{key}` or raise `max`")));
        }
    }
    if let (None, Some(grows)) = (&stat.cap, table.get("regen").or(table.get("refill"))) {
        let mistake = grows.key_mistake(format!("`{}` needs a `cap` to stop at", grows.key));
        return Err(mistake.help(format!("add cap = … to [stats.{}]", node.key)));
    }
    Ok(stat)
}

fn regen(node: Node, root: &Table) -> Result<Regen, Mistake> {
    let table = node.table(&["amount", "every"])?;
    let amount = scaled(table.required("amount")?, root)?;
    if range(&amount).1 == 0 {
        let mistake = table.required("amount")?.mistake("regeneration of 0 adds nothing");
        return Err(mistake.help("raise `amount`, or remove `regen`"));
    }
    Ok(Regen { amount, every_ms: table.required("every")?.duration_ms()? })
}

pub(super) fn scaled(node: Node, root: &Table) -> Result<Scaled, Mistake> {
    if !node.is_table() {
        return node.amount().map(Scaled::Fixed);
    }
    let table = node.table(&["by", "steps"])?;
    let by_node = table.required("by")?;
    let by = by_node.text()?;
    let definition = root.definition("stat", by, by_node)?;
    // Catching up in one step relies on time not moving a scale.
    if definition.child("regen").or(definition.child("refill")).is_some() {
        let message = format!("`{by}` regenerates or refills, so it cannot scale an amount");
        return Err(by_node.mistake(message).help("scale by a stat such as a level"));
    }

    let help = "write [[threshold, value], …] with rising thresholds: [[1, 20], [5, 25]]";
    let list = table.required("steps")?;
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
    Ok(Scaled::Steps { by: by.into(), steps })
}

/// The lowest and the highest value.
pub(super) fn range(amount: &Scaled) -> (i64, i64) {
    match amount {
        Scaled::Fixed(amount) => (*amount, *amount),
        Scaled::Steps { steps, .. } => steps
            .iter()
            .fold((MAX_AMOUNT, 0), |(low, high), (_, value)| (low.min(*value), high.max(*value))),
    }
}
