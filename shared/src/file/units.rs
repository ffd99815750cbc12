//! How an action's units depend on each other, and what the worst of its commands takes.

use super::{
    Mistake,
    actions::ActionReader,
    things::{Thing, Things},
};
use crate::{
    Action, Formula, Loot,
    action::{Formulas, MAX_ROLLS},
    formula::{MAX_COMMAND_STEPS, Operator, Source, Term, number::to_amount},
};

/// Every unit or roll is made one by one, and every roll is listed on the receipt.
const MAX_UNITS: i64 = 1000;
/// More loot entries than fit in a file of release 0.1.0, which had 256 KiB.
const MAX_PLAIN_ENTRIES: i64 = 25_000;
/// What a roll takes apart from its formulas: the dice, and its place on the receipt.
const ROLL_STEPS: i64 = 10;

/// Fills in `unit_by_unit`, `one_hold` and `steps`, and lowers `max_quantity` where it must.
pub(super) fn plan(action: &mut Action, reader: &ActionReader) -> Result<(), Mistake> {
    let table = reader.table;
    check_steps_are_steady(action, reader)?;
    let (fixed, added) = changes(action);
    let changed: Things = fixed.iter().chain(added.iter()).collect();

    let payout = reads(action.payout_formulas(), reader);
    let (is_hold, waits_for_args) = (action.hold.is_some(), !action.commit_args.is_empty());
    if let Some(name) = payout.shared(&changed).map(Thing::name)
        && is_hold
        && !waits_for_args
    {
        let message = format!(
            "this hold's payout is read at its start, so it cannot read `{name}`, which it changes"
        );
        let help = "with `args` in the hold, the payout is read at the commit";
        return Err(table.at("hold").key_mistake(message).help(help));
    }

    let mut entry = reads(action.entry_formulas(), reader);
    // A constant `requires` is checked once, and a reward cannot make it false. A `set` can.
    for (stat, least) in &action.requires {
        if least.reads().next().is_some() || is_hold && fixed.meets(Thing::stat(stat)) {
            entry.extend([Thing::stat(stat)]);
        }
    }
    let one_hold = is_hold && entry.shared(&changed).is_some();

    let ceilings = reads(ceilings(action, reader), reader);
    let is_read = |thing| [&entry, &payout, &ceilings].iter().any(|read| read.meets(thing));
    let unit_by_unit = changed.iter().chain([Thing::Uses(table.node.key)]).any(is_read)
        || fixed.shared(&added).is_some()
        || action.payout_formulas().into_iter().any(Formula::is_random);

    if (unit_by_unit || !action.loot.is_empty()) && action.max_quantity > MAX_UNITS {
        let what =
            if unit_by_unit { "that is random or reads what it changes" } else { "with loot" };
        let message = format!("an action {what} has a `max_quantity` of at most {MAX_UNITS}");
        return Err(table.at("max_quantity").mistake(message));
    }
    // A hold is priced at its start, so later units would not pay for what the earlier ones win.
    let mut unforeseen = unforeseen(action);
    if [&payout, &ceilings].iter().any(|read| read.shared(&unforeseen).is_some()) {
        unforeseen.extend(changed.iter());
    }
    let is_single = is_hold && entry.shared(&unforeseen).is_some();

    (action.unit_by_unit, action.one_hold) = (unit_by_unit, one_hold);
    action.steps = steps(action, reader)?;
    if is_single {
        action.max_quantity = 1;
    }
    Ok(())
}

/// What the dice, or the arguments of a hold's commit, can change.
fn unforeseen(action: &Action) -> Things<'_> {
    let is_open = |(name, formula): &(&String, &Formula)| {
        formula.is_random() || action.waits_for_commit(name, formula)
    };
    let prizes = action.loot.iter().flat_map(|entry| entry.set.iter().chain(&entry.reward));
    let stats = action.set.iter().chain(&action.reward).filter(is_open).chain(prizes);
    let timers = action.start_ms.iter().filter(is_open).map(|(timer, _)| Thing::Timer(timer));
    stats.map(|(stat, _)| Thing::stat(stat)).chain(timers).collect()
}

/// What the payout fixes whatever it was before, and what it adds to or takes from.
fn changes(action: &Action) -> (Things<'_>, Things<'_>) {
    let prizes = action.loot.iter();
    let set = [&action.set].into_iter().chain(prizes.clone().map(|entry| &entry.set));
    let moved = [&action.cost, &action.reward].into_iter().chain(prizes.map(|entry| &entry.reward));
    let set = set.flat_map(Formulas::keys).map(|stat| Thing::stat(stat));
    let moved = moved.flat_map(Formulas::keys).chain(&action.refill).map(|stat| Thing::stat(stat));
    let stopped = action.stop.iter().map(|timer| Thing::Timer(timer));
    let started = action.start_ms.keys().map(|timer| Thing::Timer(timer));
    (set.chain(stopped).collect(), moved.chain(started).collect())
}

/// What the written ones among these formulas read.
fn reads<'a>(
    formulas: impl IntoIterator<Item = &'a Formula>,
    reader: &'a ActionReader,
) -> Things<'a> {
    let mut things = Things::default();
    for formula in formulas.into_iter().filter(|formula| formula.is_written()) {
        formula.trace(&reader.vocabulary.values, &mut |source, name| {
            things.extend(match source {
                Source::Stat => Some(Thing::stat(name)),
                Source::Total | Source::Kinds => Some(Thing::AnyMember(name)),
                Source::During | Source::Left => Some(Thing::Timer(name)),
                Source::Uses => Some(Thing::Uses(name)),
                Source::Value | Source::Argument | Source::Number | Source::Elapsed => None,
                Source::Day | Source::Week | Source::Month | Source::Age => None,
            });
        });
    }
    things
}

/// The `max` of each stat that the payout reaches, and the `cap` of each that it refills.
fn ceilings<'a>(action: &'a Action, reader: &'a ActionReader) -> Vec<&'a Formula> {
    let stat = |name: &String| reader.economy.stats.get(name);
    let caps = action.refill.iter().filter_map(|name| stat(name)?.cap.as_ref());
    action
        .payout_stats()
        .into_iter()
        .filter_map(|name| Some(reader.economy.bound(name)?.0))
        .chain(caps)
        .collect()
}

/// `steps` are read once, so several uses at once would skip the higher ones.
fn check_steps_are_steady(
    action: &Action,
    ActionReader { table, .. }: &ActionReader,
) -> Result<(), Mistake> {
    let several = table.node.child("max_quantity").filter(|_| action.max_quantity > 1);
    let Some(node) = table.node.child("hold").or(several) else { return Ok(()) };
    let (fixed, added) = changes(action);
    for formula in action.cost.values().chain(action.payout_formulas()) {
        if let Formula::Steps { by, .. } = formula
            && [&fixed, &added].iter().any(|changed| changed.meets(Thing::Stat(by)))
        {
            let message = format!("this action changes `{by}`, which scales its own amounts");
            let help = format!("remove `{}`, or write a formula in place of `steps`", node.key);
            return Err(node.key_mistake(message).help(help));
        }
    }
    Ok(())
}

/// The steps of one unit, after a check of the largest quantity against the budget. An action of
/// level 1 counts as 0: a file that was once accepted stays so.
fn steps(action: &Action, reader: &ActionReader) -> Result<i64, Mistake> {
    let waits = action.cooldown_ms.iter().chain(&action.ready_after_ms);
    let all: Vec<_> = action
        .entry_formulas()
        .chain(waits)
        .chain(action.payout_formulas())
        .chain(ceilings(action, reader))
        .collect();
    // An entry with `each` stands for this many.
    let size = |entry: &Loot| {
        let sizes = entry.each.values().map(|family| reader.vocabulary.family_size(family));
        sizes.fold(1, i64::saturating_mul).min(MAX_COMMAND_STEPS + 1)
    };
    let entries: i64 = action.loot.iter().map(size).sum();
    if !action.unit_by_unit
        && entries <= MAX_PLAIN_ENTRIES
        && action.rolls.is_none()
        && !all.iter().any(|formula| formula.is_written())
    {
        return Ok(0);
    }
    let steps = |formula: &Formula| reader.vocabulary.steps(formula);
    let prize = |(stat, formula): (&String, &Formula)| {
        steps(formula) + reader.economy.bound(stat).map_or(0, |(max, _)| steps(max))
    };
    let prizes =
        action.loot.iter().map(|entry| entry.set.iter().chain(&entry.reward).map(prize).sum());
    // Weights that cannot change are read once, and a roll only walks along them.
    let weights = match action.unit_by_unit {
        true => action.loot.iter().map(|entry| size(entry) * steps(&entry.weight)).sum(),
        false => entries / 10,
    };
    let roll = prizes.max().map_or(0, |prize: i64| ROLL_STEPS + weights + prize);
    let rolling = roll.saturating_mul(action.rolls.as_ref().map_or(1, most_rolls));
    let further = |entry: &Loot| {
        let formulas = entry.set.values().chain(entry.reward.values()).chain([&entry.weight]);
        (size(entry) - 1).max(0) * formulas.map(steps).sum::<i64>()
    };
    let unit = all
        .into_iter()
        .map(steps)
        .chain(action.loot.iter().map(further))
        .fold(0, i64::saturating_add);
    let worst = unit
        .saturating_mul(action.rounds(action.max_quantity).0)
        .saturating_add(rolling.saturating_mul(action.max_quantity));
    if worst > MAX_COMMAND_STEPS {
        let message = format!(
            "at worst this action takes {worst} steps, and the budget is {MAX_COMMAND_STEPS}"
        );
        let help = "lower `max_quantity` or `rolls`. A formula in `rolls` counts as 1000 unless it is written min(10, …)";
        return Err(reader.table.node.key_mistake(message).help(help));
    }
    Ok(unit)
}

fn most_rolls(rolls: &Formula) -> i64 {
    let number = |position: &usize| match rolls.terms()[*position] {
        Term::Number(number) => Some(to_amount(number.into())),
        _ => None,
    };
    match (rolls, rolls.terms().last()) {
        (Formula::Fixed(rolls), _) => *rolls,
        (_, Some(Term::Apply(Operator::Min, operands))) => {
            operands.iter().filter_map(number).fold(MAX_ROLLS, i64::min)
        }
        _ => MAX_ROLLS,
    }
}
