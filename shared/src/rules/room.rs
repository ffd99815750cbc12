//! Nobody pays for nothing: whether the player has room for what an action gives.

use super::{
    Draft,
    action::Order,
    payout::{Gains, Read},
    quote::Quote,
};
use crate::{
    Action, Cause, Formula, Overflow, Refusal, RefusalCode,
    formula::{Source, number},
};

/// As many units as anyone may ask for.
const ALL: i64 = i64::MAX;

/// For each stat that an action gives, how many units in a row would each add something to it.
type Adding<'a> = Vec<(&'a str, i64)>;

impl<'e> Draft<'e> {
    /// For an action that multiplies. None of its formulas reads what it changes, so the answer
    /// follows from the player as they are. The quote has the price of one unit.
    pub(super) fn check_room(&self, order: &Order, quote: &mut Quote) {
        let gains = self.gains(order, &mut |_| Some(0));
        let prizes = self.prizes(order, &gains);
        let prizes = note_values(order.action, &gains, prizes, quote);

        let paid = |stat: &str| quote.price.get(stat).copied().unwrap_or(0);
        let is_refunded = order.action.hold.is_some_and(|hold| hold.refund);
        let whole = gains.reward.iter().filter(|(stat, _)| self.refuses_overflow(stat));
        let whole = whole.map(|(stat, each)| {
            (&**stat, self.units_that_fit(stat, *each, if is_refunded { 0 } else { paid(stat) }))
        });
        // Where the price is in the same stat, each unit makes room for itself.
        let units = |stat: &str, ceiling: i64, each: i64| match ceiling - self.player.total(stat)
            + paid(stat)
        {
            room if room <= 0 || each == 0 => 0,
            _ if paid(stat) > 0 => ALL,
            room => (room - 1) / each + 1,
        };
        let mut adding = Adding::new();
        for (stat, each) in &gains.reward {
            adding.push((stat, units(stat, self.max(stat), *each)));
        }
        // Loot is judged once for all units, since a refusal must not depend on the dice.
        for (stat, each) in &prizes {
            adding.push((stat, units(stat, self.max(stat), *each).saturating_mul(ALL)));
        }
        for stat in &order.action.refill {
            adding.push((stat, units(stat, self.cap_after_paying(stat, &paid), ALL)));
        }
        let least = whole.chain(most_adding(order.action, adding)).min_by_key(|(_, units)| *units);
        if let Some((stat, units)) = least.filter(|(_, units)| *units < order.quantity) {
            quote.note(Err(over_max(stat, units)));
        }
    }

    /// For an action that runs unit by unit: gives one unit, without dice, to a copy of the player
    /// that has paid for it, and looks at what arrived.
    pub(super) fn try_unit(&mut self, unit: &Order, gains: &Gains, ran: i64, quote: &mut Quote) {
        self.forget_changes();
        self.give_amounts(unit, gains);
        let prizes = self.prizes(unit, gains);
        let prizes = note_values(unit.action, gains, prizes, quote);
        let has_room = |draft: &Self, stat: &str| i64::from(draft.room(stat) > 0);
        let mut adding: Adding = prizes
            .iter()
            .map(|(stat, each)| (&**stat, has_room(self, stat) * each.min(&1)))
            .collect();
        // The low end may be 0 where a roll would add something.
        let random = unit.action.reward.iter().filter(|(_, reward)| reward.is_random());
        let random: Vec<_> = random.map(|(stat, _)| unit.inputs.stat(self.economy, stat)).collect();
        adding.extend(random.iter().map(|stat| (&**stat, has_room(self, stat))));
        self.give_after_loot(unit, gains);

        let given = |change: &&crate::Change| matches!(change.cause, Cause::Reward | Cause::Refill);
        for change in self.changes.iter().filter(given) {
            adding.push((&change.stat, change.delta.min(1)));
            if change.lost > 0 && self.refuses_overflow(&change.stat) {
                quote.note(Err(over_max(&change.stat, ran)));
            }
        }
        adding.extend(gains.reward.iter().map(|(stat, _)| (&**stat, 0)));
        adding.extend(unit.action.refill.iter().map(|stat| (stat.as_str(), 0)));
        if let Some((stat, 0)) = most_adding(unit.action, adding) {
            quote.note(Err(over_max(stat, ran)));
        }
    }

    fn refuses_overflow(&self, stat: &str) -> bool {
        self.economy.bound(stat).is_some_and(|(_, overflow)| overflow == Overflow::Refuse)
    }

    fn units_that_fit(&self, stat: &str, reward: i64, paid: i64) -> i64 {
        let (room, gain) = (self.max(stat) - self.player.total(stat), reward - paid);
        match gain {
            _ if reward == 0 => ALL,
            _ if gain > room => 0,
            ..=0 => ALL,
            _ => room / gain,
        }
    }

    /// A cap in `steps` may go by a stat that the action pays in.
    fn cap_after_paying(&self, stat: &str, paid: &dyn Fn(&str) -> i64) -> i64 {
        match self.economy.stats.get(stat).and_then(|stat| stat.cap.as_ref()) {
            Some(steps @ Formula::Steps { .. }) => {
                let left = |_: Source, by: &str| Some((self.player.total(by) - paid(by)) as f64);
                let cap = steps.evaluate(&left, &mut |_| None).map_or(0, number::to_amount);
                cap.min(self.max(stat))
            }
            _ => self.cap(stat).unwrap_or(0),
        }
    }
}

/// Notes a payout without a value, and gives the prizes. Where the commit's arguments are still to
/// come, that is for the commit to judge.
fn note_values<'a>(
    action: &Action,
    gains: &Gains,
    prizes: Option<Read<'a>>,
    quote: &mut Quote,
) -> Read<'a> {
    if action.commit_args.is_empty() {
        return quote.value(prizes.filter(|_| gains.is_complete));
    }
    prizes.unwrap_or_default()
}

/// The stat that the most units add to, unless the action may be used without adding anything.
fn most_adding<'a>(action: &Action, adding: Adding<'a>) -> Option<(&'a str, i64)> {
    let uses_up = !action.cost.is_empty()
        || !action.take.is_empty()
        || action.cooldown_ms.is_some()
        || action.limit.is_some();
    let has_other_effect = action.hold.is_some()
        || !(action.free_ms.is_empty() && action.count.is_empty())
        || action.has_effect_beyond_payout();
    adding.into_iter().min_by_key(|(_, units)| -units).filter(|_| uses_up && !has_other_effect)
}

fn over_max(stat: &str, max_quantity: i64) -> Refusal {
    let (stat, max_quantity) = (Some(stat.into()), Some(max_quantity));
    Refusal { stat, max_quantity, ..RefusalCode::OverMax.into() }
}
