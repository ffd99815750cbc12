//! `[stats.NAME]`.

use std::collections::BTreeSet;

use super::{
    findings::Mistake,
    formula::{Place, Vocabulary, fraction},
    meta,
    node::Node,
    periods,
    steps::{range, scaled},
    table::Table,
};
use crate::{
    base::MAX_AMOUNT,
    economy::{DAY_MS, Overflow, Rate, Regen, Stat},
    formula::{Formula, Source},
};

/// Each one's edges cut the time away into stretches.
const MAX_DURING: usize = 32;
/// So that the arithmetic of the largest rate stays within 128 bits.
const MAX_PER_MS: i64 = 100 * DAY_MS;

pub(super) fn read(table: &Table, vocabulary: &Vocabulary) -> Stat {
    let defined = vocabulary.defined;
    let amount =
        |node: Node| vocabulary.formula_or(node, Place::Stat, |node| scaled(node, defined));
    let mut stat = Stat {
        initial: table.optional("initial", Node::amount).unwrap_or(0),
        cap: table.optional("cap", amount),
        max: max(table, vocabulary),
        overflow: overflow(table),
        overflow_written: table.node.child("overflow").is_some(),
        regen: table.nested("regen", |table| regen(table, amount)),
        rate: table.nested("rate", |table| rate(table, vocabulary)),
        refill: table.optional("refill", |node| periods::name(node, &[], defined)),
        reset: table.optional("reset", |node| periods::name(node, &["window"], defined)),
        during: Vec::new(),
        meta: meta::read(table),
        was: defined.former_name(table, "stat"),
    };
    let mut during = BTreeSet::new();
    for formula in stat.formulas() {
        formula.trace(&vocabulary.values, &mut |source, name| {
            during.extend((source == Source::During).then(|| name.to_owned()));
        });
    }
    stat.during = during.into_iter().collect();
    table.check(|| check(&stat, table));
    stat
}

/// Of a stat or a family.
pub(super) fn max(table: &Table, vocabulary: &Vocabulary) -> Formula {
    let max = table.optional("max", |node| vocabulary.whole(node, Place::Stat, 0, MAX_AMOUNT));
    max.unwrap_or(Formula::Fixed(MAX_AMOUNT))
}

pub(super) fn overflow(table: &Table) -> Overflow {
    let choices = [("cut", Overflow::Cut), ("refuse", Overflow::Refuse)];
    table.optional("overflow", |node| node.choice(&choices)).unwrap_or_default()
}

pub(super) fn check(stat: &Stat, table: &Table) -> Result<(), Mistake> {
    let max = range(&stat.max).map_or(MAX_AMOUNT, |(_, max)| max);
    let highest_cap = stat.cap.as_ref().and_then(range).map_or(0, |(_, cap)| cap);
    for (key, amount) in [("initial", stat.initial), ("cap", highest_cap)] {
        if amount > max {
            let mistake = table.at(key).mistake(format!("`{key}` is above `max`, {max}"));
            return Err(mistake.help(format!("lower `{key}` or raise `max`")));
        }
    }
    if let (None, Some(grows)) =
        (&stat.cap, table.node.child("regen").or(table.node.child("refill")))
    {
        let mistake = grows.key_mistake(format!("`{}` needs a `cap` to stop at", grows.key));
        return Err(mistake.help(format!("add cap = … to [stats.{}]", table.node.key)));
    }
    if stat.regen.is_some() && stat.rate.is_some() {
        let mistake = table.at("rate").key_mistake("a stat has `rate` or `regen`, not both");
        return Err(mistake.help("`regen` adds in ticks, and `rate` continuously"));
    }
    if stat.during.len() > MAX_DURING {
        let message = format!("a stat's keys read at most {MAX_DURING} windows and timers");
        return Err(table.node.key_mistake(message));
    }
    Ok(())
}

fn regen(table: &Table, amount: impl Fn(Node) -> Result<Formula, Mistake>) -> Option<Regen> {
    let amount = table.required("amount", |node| match amount(node)? {
        amount if range(&amount).is_none_or(|(_, most)| most > 0) => Ok(amount),
        _ => {
            let mistake = node.mistake("regeneration of 0 adds nothing");
            Err(mistake.help("raise `amount`, or remove `regen`"))
        }
    });
    let every_ms = table.required("every", Node::duration_ms);
    Some(Regen { amount: amount?, every_ms: every_ms? })
}

fn rate(table: &Table, vocabulary: &Vocabulary) -> Option<Rate> {
    let defined = vocabulary.defined;
    let number = |node: Node| if node.is_table() { scaled(node, defined) } else { fraction(node) };
    let amount = table.required("amount", |node| vocabulary.formula_or(node, Place::Stat, number));
    let per_ms = table.required("per", |node| match node.duration_ms()? {
        per_ms @ ..=MAX_PER_MS => Ok(per_ms),
        _ => Err(node.mistake("`per` is at most 100d").help("give a fraction as the `amount`")),
    });
    let away_ms = table.optional("away", Node::duration_ms);
    Some(Rate { amount: amount?, per_ms: per_ms?, away_ms })
}
