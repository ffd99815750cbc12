//! What an action gives. It is read first, from the player as they are before the action, and then
//! applied in the order `set`, reward, loot, refill and running times.

use std::borrow::Cow;

use super::{Draft, World, action::Order, loot::LootTable};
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
    pub rolls: i64,
    pub loot: LootTable<'a>,
    pub free_ms: Read<'a>,
    pub start_ms: Read<'a>,
    pub count: Read<'a>,
    /// False if a formula had no value and is left out. With dice that cannot refuse the action.
    pub is_complete: bool,
}

impl Draft<'_> {
    pub(super) fn gains<'a>(&self, order: &Order<'a>, dice: Dice) -> Gains<'a> {
        let (action, scope) = (order.action, self.scope_with(order.inputs));
        let rolls = action.rolls.as_ref().map_or(Some(1), |rolls| scope.amount(rolls));
        let mut is_complete = rolls.is_some();
        let mut read = |formulas: &'a Formulas, value: &mut dyn FnMut(&Formula) -> Option<i64>| {
            let mut read = Read::new();
            for (name, formula) in formulas {
                match value(formula) {
                    Some(amount) => read.push((name.into(), amount)),
                    None => is_complete = false,
                }
            }
            read
        };
        let of_stats = |read| self.by_stat(order, read);
        Gains {
            set: of_stats(read(&action.set, &mut |formula| scope.draw(formula, dice))),
            reward: of_stats(read(&action.reward, &mut |formula| scope.draw(formula, dice))),
            rolls: rolls.unwrap_or(0).min(MAX_ROLLS),
            loot: self.loot_table(order),
            free_ms: of_stats(read(&action.free_ms, &mut |formula| scope.time_ms(formula))),
            start_ms: read(&action.start_ms, &mut |formula| scope.time_ms(formula)),
            count: read(&action.count, &mut |formula| scope.amount(formula)),
            is_complete,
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
        self.set_and_credit(&gains.set, &gains.reward, Cause::Reward, order.quantity);
    }

    /// Stats with a fixed `max` come first, so that a silo makes room for the grain it comes with.
    pub(super) fn set_and_credit(&mut self, set: &Read, reward: &Read, cause: Cause, units: i64) {
        let economy = self.economy;
        let is_late = |stat: &str| economy.bound(stat).is_some_and(|(max, _)| max.is_written());
        for late in [false, true] {
            for (stat, total) in set.iter().filter(|(stat, _)| is_late(stat) == late) {
                let fitting = self.max(stat).min(*total);
                self.fix_total(stat, Cause::Set, fitting, total - fitting);
            }
        }
        for late in [false, true] {
            for (stat, each) in reward.iter().filter(|(stat, _)| is_late(stat) == late) {
                self.credit(stat, cause, product(*each, units));
            }
        }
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
