//! What an action gives. It is read first, from the player as they are before the action, and then
//! applied in the order `set`, reward, loot, refill and running times.

use std::borrow::Cow;

use super::{
    Draft, World,
    action::{Order, Paid},
    loot::LootTable,
    quote::Valued,
};
use crate::{
    Cause, Formula, MAX_AMOUNT,
    action::{Formulas, MAX_ROLLS},
    family::split_member,
    formula::evaluate::Dice,
    values::add_to,
};

/// Amounts that were read, under the present names.
pub(super) type Read<'a> = Vec<(Cow<'a, str>, i64)>;

/// The payout of one unit.
pub(super) struct Gains<'a> {
    pub set: Read<'a>,
    pub reward: Read<'a>,
    /// The stats of `reward` whose amount the dice or a hold's commit decide.
    pub unfixed: Vec<String>,
    pub rolls: i64,
    pub loot: LootTable<'a>,
    pub free_ms: Read<'a>,
    pub start_ms: Read<'a>,
    pub count: Read<'a>,
    /// Names a formula that had no value and is left out. With dice that cannot refuse the action.
    pub complete: Valued<()>,
}

impl Gains<'_> {
    pub fn is_fixed(&self, stat: &str) -> bool {
        !self.unfixed.iter().any(|unfixed| unfixed == stat)
    }
}

impl Draft<'_> {
    pub(super) fn gains<'a>(&self, order: &Order<'a>, dice: Dice) -> Gains<'a> {
        let (action, scope) = (order.action, self.scope_with(order.inputs));
        let rolls = |rolls: &Formula| scope.amount(rolls).ok_or_else(|| rolls.named("rolls", ""));
        let rolls = action.rolls.as_ref().map_or(Ok(1), rolls);
        let mut complete = rolls.clone().map(drop);
        let mut read =
            |key, formulas: &'a Formulas, value: &mut dyn FnMut(&Formula) -> Option<i64>| {
                let mut read = Read::new();
                for (name, formula) in formulas {
                    match value(formula) {
                        Some(amount) => read.push((name.into(), amount)),
                        None => complete = Err(formula.named(key, name)),
                    }
                }
                read
            };
        let of_stats = |read| self.by_stat(order, read);
        let unfixed = action.reward.iter().filter(|(key, it)| !action.is_fixed_reward(key, it));
        Gains {
            set: of_stats(read("set", &action.set, &mut |it| scope.draw(it, dice))),
            reward: of_stats(read("reward", &action.reward, &mut |it| scope.draw(it, dice))),
            unfixed: unfixed
                .map(|(key, _)| order.inputs.stat(self.economy, key).into_owned())
                .collect(),
            rolls: rolls.unwrap_or(0).min(MAX_ROLLS),
            loot: self.loot_table(order),
            free_ms: of_stats(read("free", &action.free_ms, &mut |it| scope.time_ms(it))),
            start_ms: read("start", &action.start_ms, &mut |it| scope.time_ms(it)),
            count: read("count", &action.count, &mut |it| scope.amount(it)),
            complete,
        }
    }

    /// Puts the amounts under the stats that their names stand for. Two names may stand for one
    /// member, and their amounts then add up.
    fn by_stat<'a>(&self, order: &Order, read: Read<'a>) -> Read<'a> {
        if order.inputs.args.is_empty() && order.inputs.written.version == self.economy.version {
            return read;
        }
        let mut stats = Read::with_capacity(read.len());
        for (name, amount) in read {
            let stat = Some(order.inputs.stat(self.economy, &name)).filter(|stat| *stat != name);
            let stat = stat.map(|stat| stat.into_owned().into()).unwrap_or(name);
            let is_member = split_member(&stat).is_some();
            match stats.iter_mut().take_while(|_| is_member).find(|(known, _)| *known == stat) {
                Some((_, sum)) => *sum = product(*sum + amount, 1),
                None => stats.push((stat, amount)),
            }
        }
        stats
    }

    /// Gives the gains once for each unit of the order.
    pub(super) fn give(&mut self, order: &Order, gains: &Gains, world: &mut dyn World) {
        self.give_amounts(order, gains);
        self.roll(order, gains, world);
        self.give_after_loot(order, gains);
    }

    pub(super) fn give_amounts(&mut self, order: &Order, gains: &Gains) {
        self.set_totals(&gains.set);
        for (stat, each) in self.in_giving_order(&gains.reward) {
            let ceiling = self.reward_ceiling(order, gains, stat);
            self.credit_up_to(ceiling, stat, Cause::Reward, product(*each, order.quantity));
        }
    }

    pub(super) fn set_totals(&mut self, set: &Read) {
        for (stat, total) in self.in_giving_order(set) {
            let fitting = (self.max(stat) - self.player.owed(stat)).clamp(0, *total);
            self.fix_total(stat, Cause::Set, fitting, total - fitting);
        }
    }

    /// The stat's `max`, unless its reward was paid for earlier.
    pub(super) fn reward_ceiling(&self, order: &Order, gains: &Gains, stat: &str) -> i64 {
        let passes_max = match order.paid {
            Paid::Now => false,
            Paid::Elsewhere => self.overflow(stat).is_none() && gains.is_fixed(stat),
            Paid::ByHold(promised) => promised.contains_key(stat),
        };
        if passes_max { MAX_AMOUNT } else { self.max(stat) }
    }

    /// A stat comes after those that its `max` reads, so that a silo makes room for its grain.
    pub(super) fn in_giving_order<'r, 'a>(
        &self,
        read: &'r Read<'a>,
    ) -> Vec<&'r (Cow<'a, str>, i64)> {
        let place = |(stat, _): &(Cow<str>, i64)| self.economy.giving_order(stat);
        let mut ordered: Vec<&(Cow<str>, i64)> = Vec::with_capacity(read.len());
        // An insertion, since the standard sort would add kilobytes to what players download.
        for amount in read {
            let position = ordered.partition_point(|earlier| place(earlier) <= place(amount));
            ordered.insert(position, amount);
        }
        ordered
    }

    /// Refills come after rewards, so that a level-up refills to the new cap.
    pub(super) fn give_after_loot(&mut self, order: &Order, gains: &Gains) {
        for stat in &order.action.refill {
            let stat = &order.inputs.stat(self.economy, stat);
            self.change(stat, Cause::Refill, self.gap(stat));
        }
        for (stat, each_ms) in &gains.free_ms {
            self.extend_free_time(stat, product(*each_ms, order.quantity));
        }
        order.action.stop.iter().for_each(|timer| self.stop_timer(timer));
        for (timer, each_ms) in &gains.start_ms {
            self.extend_timer(timer, product(*each_ms, order.quantity));
        }
        for (counter, each) in gains.count.iter().filter(|(_, each)| *each > 0) {
            let room = MAX_AMOUNT - self.detail.counts.get(&**counter).unwrap_or(&0);
            add_to(&mut self.detail.counts, counter, product(*each, order.quantity).min(room));
        }
    }
}

/// Stops at twice the largest amount: nobody can pay that, and no more of it could be received or
/// recorded as lost.
pub(super) fn product(each: i64, units: i64) -> i64 {
    each.saturating_mul(units).min(2 * MAX_AMOUNT)
}
