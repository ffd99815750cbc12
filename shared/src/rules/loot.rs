//! Rolling a table of loot.

use std::borrow::Cow;

use super::{
    call::{ActionCall, World},
    draft::Draft,
    family_set, instances,
    scope::{AmountList, Inputs, Valued},
};
use crate::{
    base::{Amounts, Args, Argument, MAX_AMOUNT, add_to, arguments_in, fill},
    economy::{Formulas, Loot},
    formula::{Dice, Exact, Formula, Source, number::tidy},
    player::Cause,
};

/// A roll is one of this many equal parts of the total weight: as fine as a double can tell.
const ROLL_PARTS: i64 = 1 << 53;

/// One thing that a roll can win.
#[derive(Clone, Debug, PartialEq)]
pub struct Chance {
    /// The position of its entry in the table.
    pub entry: usize,
    /// As a receipt's `won` has it.
    pub name: Option<String>,
    /// The members that the entry's `each` stands for.
    pub members: Args,
    /// From 0 to 1.
    pub chance: f64,
    pub reward: Amounts,
}

/// An action's loot, in which an entry with `each` stands for one entry for each member.
pub(super) struct LootTable<'a> {
    pub entries: Cow<'a, [Loot]>,
    /// For each entry, the members of each family in its `each`.
    members: Vec<Vec<Vec<String>>>,
    inputs: Inputs<'a>,
    /// The action's `let`, as it was before the action.
    lets: Vec<(String, Exact)>,
}

impl<'a> LootTable<'a> {
    /// Written formulas are read at each roll, but `steps` here, before the action.
    pub fn read(draft: &Draft, call: &ActionCall<'a>, lets: Vec<(String, Exact)>) -> Self {
        let is_steps = |formula: &Formula| matches!(formula, Formula::Steps { .. });
        let mut entries = Cow::Borrowed(&call.action.loot[..]);
        if entries.iter().any(|entry| entry.reward.values().any(is_steps)) {
            let prizes = entries.to_mut().iter_mut().flat_map(|entry| entry.reward.values_mut());
            for prize in prizes.filter(|prize| is_steps(prize)) {
                *prize = Formula::Fixed(call.scope(draft).setting(prize));
            }
        }
        let lists = |entry: &Loot| {
            entry.each.values().map(|family| call.inputs.written.members(family)).collect()
        };
        Self { members: entries.iter().map(lists).collect(), entries, inputs: call.inputs, lets }
    }

    /// Each prize, as the position of its entry and its number among those of that entry.
    fn slots(&self) -> impl Iterator<Item = (usize, usize)> {
        let counts = self.members.iter().map(|lists| lists.iter().map(Vec::len).product());
        counts.enumerate().flat_map(|(at, count)| (0..count).map(move |number| (at, number)))
    }

    fn prize(&self, (position, mut number): (usize, usize)) -> Prize<'_> {
        let (entry, mut args) = (&self.entries[position], Cow::Borrowed(self.inputs.args));
        for (name, members) in entry.each.keys().zip(&self.members[position]) {
            let member = Argument::Text(members[number % members.len()].clone());
            args.to_mut().insert(name.clone(), member);
            number /= members.len();
        }
        Prize { position, entry, args, action_inputs: Inputs { lets: &self.lets, ..self.inputs } }
    }

    /// For each stat of each prize, 1 if a roll could now give some of it and 0 if not. The table has
    /// no value if no prize can be won, or a formula of one that can has none.
    pub fn winnable<'s>(&'s self, draft: &Draft<'s>, rolls: i64) -> Valued<AmountList<'s>> {
        let (is_rolled, mut stats) = (rolls > 0, AmountList::new());
        if self.entries.is_empty() {
            return Ok(stats);
        }
        let weights = if is_rolled { self.weights(draft)? } else { Vec::new() };
        for (index, slot) in self.slots().enumerate() {
            let prize @ Prize { entry, .. } = self.prize(slot);
            let scope = draft.scope_with(prize.inputs());
            let can_win = weights.get(index).is_some_and(|weight| *weight > 0.0);
            let amount = |key, (stat, formula): (&String, &Formula)| {
                scope.amount(formula).ok_or_else(|| formula.named(key, stat))
            };
            if can_win {
                let named = entry.set.iter().filter(|it| prize.family_set(it.0).is_none());
                { named }.try_for_each(|total| amount("loot.set", total).map(drop))?;
                entry.start_ms.iter().try_for_each(|ms| amount("loot.start", ms).map(drop))?;
                let mut complete = Ok(());
                instances::read(&scope, &entry.make, &mut |_| Some(0), &mut complete);
                complete?;
            }
            // An entry that only sets, as one that counts towards pity does, has an effect.
            if can_win
                && (entry.reward.is_empty() && !entry.set.is_empty()
                    || !entry.start_ms.is_empty()
                    || !entry.make.is_empty())
            {
                stats.push(("".into(), 1));
            }
            for reward @ (stat, formula) in &entry.reward {
                let gives = can_win && (amount("loot.reward", reward)? > 0 || formula.is_random());
                stats.push((scope.inputs.stat(draft.economy, stat), gives.into()));
            }
        }
        Ok(stats)
    }

    /// Each roll sees the last, though the weights are read again only if they `can_change`. A roll
    /// with no prize left gives nothing.
    pub fn roll(
        &self,
        draft: &mut Draft,
        rolls: i64,
        can_change: bool,
        has_room: &dyn Fn(&Draft, &str) -> bool,
        world: &mut dyn World,
    ) {
        let mut weights = None;
        for _ in (0..rolls).take_while(|_| !self.entries.is_empty()) {
            if weights.is_none() || can_change {
                weights = self.weights(draft).ok();
            }
            let index = weights.as_ref().and_then(|weights| pick(weights, world));
            let Some(slot) = index.and_then(|index| self.slots().nth(index)) else { return };
            let (prize, dice) = (self.prize(slot), &mut |below| world.roll(below));
            let scope = draft.scope_with(prize.inputs());
            let mut set = prize.draw(draft, &prize.entry.set, dice);
            // With dice, a formula without a value cannot refuse the action.
            family_set::add_totals(&scope, &prize.entry.set, dice, &mut set).ok();
            let reward = prize.draw(draft, &prize.entry.reward, dice);
            let mut start_ms = Vec::new();
            for (timer, time) in &prize.entry.start_ms {
                start_ms.extend(
                    scope
                        .draw_ms(time, dice)
                        .map(|ms| (self.inputs.timer(draft.economy, timer), ms)),
                );
            }
            let makes = instances::read(&scope, &prize.entry.make, dice, &mut Ok(()));
            draft.set_totals(&set);
            instances::remove_spent(draft);
            for (stat, amount) in draft.in_giving_order(&reward) {
                draft.credit(stat, Cause::Loot, *amount);
            }
            for making in &makes {
                if has_room(draft, &making.kind) {
                    instances::make(draft, making, Cause::Loot);
                }
            }
            start_ms.into_iter().for_each(|(timer, ms)| draft.start_timer(&timer, ms));
            draft.detail.loot.push(prize.position);
            draft.detail.won.extend(prize.name());
        }
    }

    /// Of one roll, from the weights that [`pick`] would get. What cannot be won is left out.
    pub fn odds(&self, draft: &Draft, dice: Dice) -> Vec<Chance> {
        let weights = self.weights(draft).unwrap_or_default();
        let (total, mut odds) = (weights.iter().sum::<f64>(), Vec::new());
        for (slot, weight) in self.slots().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            let prize @ Prize { entry, .. } = self.prize(slot);
            let (mut members, mut reward) = (Args::new(), Amounts::new());
            for (name, member) in prize.args.iter().filter(|arg| entry.each.contains_key(arg.0)) {
                members.insert(name.clone(), member.clone());
            }
            for (stat, amount) in prize.draw(draft, &entry.reward, dice) {
                add_to(&mut reward, &stat, amount);
            }
            let (name, chance) = (prize.name(), weight / total);
            odds.push(Chance { entry: prize.position, name, members, chance, reward });
        }
        odds
    }

    /// One for each prize, of which at least one is above 0.
    fn weights(&self, draft: &Draft) -> Valued<Vec<f64>> {
        let weight = |slot| {
            let prize = self.prize(slot);
            match draft.scope_with(prize.inputs()).number(&prize.entry.weight) {
                Some(weight) => Ok(tidy(weight).clamp(0.0, MAX_AMOUNT as f64)),
                None if prize.lacks_number() => Ok(0.0),
                None => Err(prize.entry.weight.named("loot", "weight")),
            }
        };
        let weights: Vec<f64> = self.slots().map(weight).collect::<Valued<_>>()?;
        let can_win = weights.iter().any(|weight| *weight > 0.0);
        if can_win { Ok(weights) } else { Err("loot (every weight is 0)".into()) }
    }
}

/// An entry of the table, with one member for each family in its `each`.
struct Prize<'a> {
    position: usize,
    entry: &'a Loot,
    /// The command's, and the members that the entry's `each` stands for.
    args: Cow<'a, Args>,
    action_inputs: Inputs<'a>,
}

impl Prize<'_> {
    fn inputs(&self) -> Inputs<'_> {
        Inputs { args: &self.args, ..self.action_inputs }
    }

    fn draw<'a>(&self, draft: &Draft<'a>, formulas: &'a Formulas, dice: Dice) -> AmountList<'a> {
        let scope = draft.scope_with(self.inputs());
        let draw = |(stat, formula): (&'a String, _)| {
            let amount = scope.draw(formula, dice)?;
            Some((scope.inputs.stat(draft.economy, stat), amount))
        };
        formulas.iter().filter(|it| self.family_set(it.0).is_none()).filter_map(draw).collect()
    }

    fn family_set<'k>(&self, key: &'k str) -> Option<&'k str> {
        family_set::family_of(key, &self.args)
    }

    /// Whether the weight reads a number that one of the prize's own members lacks.
    fn lacks_number(&self) -> bool {
        self.entry.weight.reads().any(|(source, name)| {
            source == Source::Number
                && arguments_in(name).any(|argument| self.entry.each.contains_key(argument))
                && self.action_inputs.written.number_of(&fill(name, &self.args)).is_none()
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

fn pick(weights: &[f64], world: &mut dyn World) -> Option<usize> {
    let mut rest = world.roll(ROLL_PARTS)? as f64 / ROLL_PARTS as f64 * weights.iter().sum::<f64>();
    let is_reached = |weight: &f64| {
        rest -= weight;
        rest < 0.0
    };
    // Rounding may leave a trace of the roll after the last weight.
    weights.iter().position(is_reached).or_else(|| weights.iter().rposition(|weight| *weight > 0.0))
}
