//! Rolling a table of loot.

use std::borrow::Cow;

use super::{
    Chance, Draft, World,
    action::Order,
    payout::{Gains, Read},
    quote::Valued,
    scope::Inputs,
};
use crate::{
    Amounts, Args, Argument, Cause, Formula, Loot, MAX_AMOUNT,
    action::Formulas,
    family::{arguments_in, fill},
    formula::{Source, evaluate::Dice, number::tidy},
    values::add_to,
};

/// A roll is one of this many equal parts of the total weight: as fine as a double can tell.
const ROLL_PARTS: i64 = 1 << 53;

/// An action's loot, in which an entry with `each` stands for one entry for each member.
pub(super) struct LootTable<'a> {
    pub entries: Cow<'a, [Loot]>,
    /// For each entry, the members of each family in its `each`.
    members: Vec<Vec<Vec<String>>>,
}

/// One thing that a roll can win.
struct Prize<'a> {
    position: usize,
    entry: &'a Loot,
    /// The command's, and the members that the entry's `each` stands for.
    args: Cow<'a, Args>,
}

impl LootTable<'_> {
    /// Each prize, as the position of its entry and its number among those of that entry.
    fn slots(&self) -> impl Iterator<Item = (usize, usize)> {
        let counts = self.members.iter().map(|lists| lists.iter().map(Vec::len).product());
        counts.enumerate().flat_map(|(at, count)| (0..count).map(move |number| (at, number)))
    }

    fn prize<'a>(&'a self, (position, mut number): (usize, usize), args: &'a Args) -> Prize<'a> {
        let (entry, mut args) = (&self.entries[position], Cow::Borrowed(args));
        for (name, members) in entry.each.keys().zip(&self.members[position]) {
            let member = Argument::Text(members[number % members.len()].clone());
            args.to_mut().insert(name.clone(), member);
            number /= members.len();
        }
        Prize { position, entry, args }
    }
}

impl<'a> Prize<'a> {
    fn inputs(&'a self, order: &Order<'a>) -> Inputs<'a> {
        Inputs { args: &self.args, ..order.inputs }
    }

    /// Whether the weight reads a number that one of the prize's own members lacks.
    fn lacks_number(&self, inputs: Inputs) -> bool {
        self.entry.weight.reads().any(|(source, name)| {
            source == Source::Number
                && arguments_in(name).any(|argument| self.entry.each.contains_key(argument))
                && inputs.written.number_of(&fill(name, inputs.args)).is_none()
        })
    }

    /// The entry's `name`, or else its first family's, and then each member after a dot.
    fn name(&self) -> Option<String> {
        let mut name = self.entry.name.as_ref().or(self.entry.each.values().next())?.clone();
        for argument in self.entry.each.keys().filter_map(|name| self.args.get(name)) {
            if let Argument::Text(member) = argument {
                name = format!("{name}.{member}");
            }
        }
        Some(name)
    }
}

impl<'e> Draft<'e> {
    /// Written formulas are read at each roll, but `steps` here, before the action.
    pub(super) fn loot_table<'a>(&self, order: &Order<'a>) -> LootTable<'a> {
        let is_steps = |formula: &Formula| matches!(formula, Formula::Steps { .. });
        let mut entries = Cow::Borrowed(&order.action.loot[..]);
        if entries.iter().any(|entry| entry.reward.values().any(is_steps)) {
            let prizes = entries.to_mut().iter_mut().flat_map(|entry| entry.reward.values_mut());
            for prize in prizes.filter(|prize| is_steps(prize)) {
                *prize = Formula::Fixed(self.scope_with(order.inputs).setting(prize));
            }
        }
        let lists = |entry: &Loot| {
            entry.each.values().map(|family| order.inputs.written.members(family)).collect()
        };
        LootTable { members: entries.iter().map(lists).collect(), entries }
    }

    /// For each stat of each prize, 1 if a roll could now give some of it and 0 if not. The table has
    /// no value if no prize can be won, or a formula of one that can has none.
    pub(super) fn prizes<'a>(&self, order: &Order<'a>, gains: &'a Gains) -> Valued<Read<'a>>
    where
        'e: 'a,
    {
        let (table, mut stats) = (&gains.loot, Read::new());
        let is_rolled = gains.rolls > 0 && !table.entries.is_empty();
        let weights = if is_rolled { self.weights(order, table)? } else { Vec::new() };
        for (index, slot) in table.slots().enumerate() {
            let prize @ Prize { entry, .. } = table.prize(slot, order.inputs.args);
            let scope = self.scope_with(prize.inputs(order));
            let can_win = weights.get(index).is_some_and(|weight| *weight > 0.0);
            let amount = |key, (stat, formula): (&String, &Formula)| {
                scope.amount(formula).ok_or_else(|| formula.named(key, stat))
            };
            if can_win {
                entry.set.iter().try_for_each(|total| amount("loot.set", total).map(drop))?;
            }
            // An entry that only sets, as one that counts towards pity does, has an effect.
            if can_win && entry.reward.is_empty() && !entry.set.is_empty() {
                stats.push(("".into(), 1));
            }
            for reward @ (stat, formula) in &entry.reward {
                let gives = can_win && (amount("loot.reward", reward)? > 0 || formula.is_random());
                stats.push((scope.inputs.stat(self.economy, stat), gives.into()));
            }
        }
        Ok(stats)
    }

    /// Each roll sees the last. One with no prize left gives nothing.
    pub(super) fn roll(&mut self, order: &Order, gains: &Gains, world: &mut dyn World) {
        let (table, mut weights) = (&gains.loot, None);
        for _ in 0..gains.rolls.saturating_mul(order.quantity) {
            if weights.is_none() || order.action.unit_by_unit {
                weights = self.weights(order, table).ok();
            }
            let index = weights.as_ref().and_then(|weights| pick(weights, world));
            let Some(slot) = index.and_then(|index| table.slots().nth(index)) else { return };
            let prize = table.prize(slot, order.inputs.args);
            let dice = &mut |below| world.roll(below);
            let set = self.draw(prize.inputs(order), &prize.entry.set, dice);
            let reward = self.draw(prize.inputs(order), &prize.entry.reward, dice);
            self.set_totals(&set);
            for (stat, amount) in self.in_giving_order(&reward) {
                self.credit(stat, Cause::Loot, *amount);
            }
            self.detail.loot.push(prize.position);
            self.detail.won.extend(prize.name());
        }
    }

    /// Of one roll, from the weights that [`pick`] would get. What cannot be won is left out.
    pub(super) fn odds(&self, order: &Order, table: &LootTable, dice: Dice) -> Vec<Chance> {
        let weights = self.weights(order, table).unwrap_or_default();
        let (total, mut odds) = (weights.iter().sum::<f64>(), Vec::new());
        for (slot, weight) in table.slots().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            let prize @ Prize { entry, .. } = table.prize(slot, order.inputs.args);
            let (mut members, mut reward) = (Args::new(), Amounts::new());
            for (name, member) in prize.args.iter().filter(|arg| entry.each.contains_key(arg.0)) {
                members.insert(name.clone(), member.clone());
            }
            for (stat, amount) in self.draw(prize.inputs(order), &entry.reward, dice) {
                add_to(&mut reward, &stat, amount);
            }
            let (name, chance) = (prize.name(), weight / total);
            odds.push(Chance { entry: prize.position, name, members, chance, reward });
        }
        odds
    }

    fn draw<'a>(&self, inputs: Inputs, formulas: &'a Formulas, dice: Dice) -> Read<'a>
    where
        'e: 'a,
    {
        let scope = self.scope_with(inputs);
        let draw = |(stat, formula): (&'a String, _)| {
            let amount = scope.draw(formula, dice)?;
            Some((inputs.stat(self.economy, stat), amount))
        };
        formulas.iter().filter_map(draw).collect()
    }

    /// One for each prize, of which at least one is above 0.
    fn weights(&self, order: &Order, table: &LootTable) -> Valued<Vec<f64>> {
        let weight = |slot| {
            let prize = table.prize(slot, order.inputs.args);
            let (inputs, formula) = (prize.inputs(order), &prize.entry.weight);
            match self.scope_with(inputs).number(formula) {
                Some(weight) => Ok(tidy(weight).clamp(0.0, MAX_AMOUNT as f64)),
                None if prize.lacks_number(inputs) => Ok(0.0),
                None => Err(formula.named("loot", "weight")),
            }
        };
        let weights: Vec<f64> = table.slots().map(weight).collect::<Valued<_>>()?;
        let can_win = weights.iter().any(|weight| *weight > 0.0);
        if can_win { Ok(weights) } else { Err("loot (every weight is 0)".into()) }
    }
}

fn pick(weights: &[f64], world: &mut dyn World) -> Option<usize> {
    let mut rest = world.roll(ROLL_PARTS)? as f64 / ROLL_PARTS as f64 * weights.iter().sum::<f64>();
    let is_reached = |weight: &f64| {
        rest -= weight;
        rest < 0.0
    };
    // Rounding may leave a trace of the roll after the last weight.
    weights.iter().position(is_reached).or_else(|| weights.iter().rposition(|weight| *weight > 0.0))
}
