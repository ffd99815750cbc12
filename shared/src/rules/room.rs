//! Nobody pays for nothing: whether the player has room for what an action gives.

use super::{
    Draft,
    action::{Order, Paid},
    payout::{Gains, Read},
    quote::{Quote, Valued},
};
use crate::{
    Action, Amounts, Cause, Formula, Overflow, Refusal, RefusalCode as Code,
    formula::{Source, number},
};

/// As many units as anyone may ask for.
const ALL: i64 = i64::MAX;

/// One thing that an action gives.
struct Adding<'a> {
    stat: &'a str,
    /// How many units in a row would each add something to the stat.
    units: i64,
    /// False if it comes to 0, so that no room would help.
    is_something: bool,
}

impl<'e> Draft<'e> {
    /// For an action that multiplies. None of its formulas reads what it changes, so the answer
    /// follows from the player as they are. The quote has the price of one unit.
    pub(super) fn check_room(&self, order: &Order, quote: &mut Quote) {
        let gains = self.gains(order, &mut |_| Some(0));
        let prizes = self.prizes(order, &gains);
        let prizes = note_values(order.action, &gains, prizes, quote);

        let paid = |stat: &str| quote.price.get(stat).copied().unwrap_or(0);
        let is_refunded = order.action.hold.is_some_and(|hold| hold.refund);
        let is_bought = self.is_bought(order.action, &quote.price);
        let whole = gains.reward.iter().filter(|it| self.must_fit(order, &gains, &it.0, is_bought));
        let whole = whole.map(|(stat, each)| {
            let units = self.units_that_fit(stat, *each, if is_refunded { 0 } else { paid(stat) });
            Adding { stat, units, is_something: true }
        });
        // Where the price is in the same stat, each unit makes room for itself.
        let adding = |stat, room: i64, each: i64| {
            let units = match room + paid(stat) {
                room if room <= 0 || each == 0 => 0,
                _ if paid(stat) > 0 => ALL,
                room => (room - 1) / each + 1,
            };
            Adding { stat, units, is_something: each > 0 }
        };
        let mut all = Vec::new();
        for (stat, each) in &gains.reward {
            let ceiling = self.reward_ceiling(order, &gains, stat);
            all.push(adding(stat, self.room_under(ceiling, stat), *each));
        }
        // Loot is judged once for all units, since a refusal must not depend on the dice.
        for (stat, each) in &prizes {
            let once = adding(stat, self.room_under(self.max(stat), stat), *each);
            all.push(Adding { units: once.units.saturating_mul(ALL), ..once });
        }
        for stat in &order.action.refill {
            let gap = self.cap_after_paying(stat, &paid) - self.player.total(stat);
            all.push(adding(stat, gap.min(self.room_under(self.max(stat), stat)), ALL));
        }
        let least = whole.chain(most_adding(order.action, all)).min_by_key(|least| least.units);
        if let Some(least) = least.filter(|least| least.units < order.quantity) {
            quote.note(Err(least.refusal()));
        }
    }

    /// For an action that runs unit by unit: gives one unit, without dice, to a copy of the player
    /// that has paid for it, and looks at what arrived. The quote has the price so far.
    pub(super) fn try_unit(&mut self, unit: &Order, gains: &Gains, ran: i64, quote: &mut Quote) {
        self.forget_changes();
        self.give_amounts(unit, gains);
        let prizes = self.prizes(unit, gains);
        let prizes = note_values(unit.action, gains, prizes, quote);
        let by_dice = |stat, is_something| Adding {
            stat,
            units: i64::from(is_something && self.room(stat) > 0),
            is_something,
        };
        let mut all: Vec<_> = prizes.iter().map(|(stat, each)| by_dice(stat, *each > 0)).collect();
        // The low end may be 0 where a roll would add something.
        all.extend(gains.unfixed.iter().map(|stat| by_dice(stat, true)));
        self.give_after_loot(unit, gains);

        let is_bought = self.is_bought(unit.action, &quote.price);
        let given = |change: &&crate::Change| matches!(change.cause, Cause::Reward | Cause::Refill);
        for change in self.changes.iter().filter(given) {
            let stat = &change.stat;
            all.push(Adding { stat, units: change.delta.min(1), is_something: true });
            if change.lost > 0 && self.must_fit(unit, gains, stat, is_bought) {
                quote.note(Err(Adding { stat, units: ran, is_something: true }.refusal()));
            }
        }
        let nothing = |stat, is_something| Adding { stat, units: 0, is_something };
        all.extend(gains.reward.iter().map(|(stat, each)| nothing(stat, *each > 0)));
        all.extend(unit.action.refill.iter().map(|stat| nothing(stat, true)));
        if let Some(most) = most_adding(unit.action, all).filter(|most| most.units == 0) {
            quote.note(Err(Adding { units: ran, ..most }.refusal()));
        }
    }

    /// Whether the player gives up something for the reward that time does not give back.
    pub(super) fn is_bought(&self, action: &Action, price: &Amounts) -> bool {
        !action.take.is_empty() || price.keys().any(|stat| self.economy.is_currency(stat))
    }

    /// Whether the action is refused unless all of its reward in this stat fits.
    pub(super) fn must_fit(
        &self,
        order: &Order,
        gains: &Gains,
        stat: &str,
        is_bought: bool,
    ) -> bool {
        match self.overflow(stat) {
            Some(overflow) => overflow == Overflow::Refuse,
            None => is_bought && gains.is_fixed(stat) && matches!(order.paid, Paid::Now),
        }
    }

    /// `None` unless the file has it.
    pub(crate) fn overflow(&self, stat: &str) -> Option<Overflow> {
        self.economy.bound(stat)?.1
    }

    fn units_that_fit(&self, stat: &str, reward: i64, paid: i64) -> i64 {
        let (room, gain) = (self.room_under(self.max(stat), stat), reward - paid);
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
                steps.evaluate(&left, &mut |_| None).map_or(0, number::to_amount)
            }
            _ => self.cap(stat).unwrap_or(0),
        }
    }
}

impl Adding<'_> {
    fn refusal(self) -> Refusal {
        let code = if self.is_something { Code::OverMax } else { Code::NoReward };
        Refusal { stat: Some(self.stat.into()), max_quantity: Some(self.units), ..code.into() }
    }
}

/// Notes a payout without a value, and gives the prizes. Where the commit's arguments are still to
/// come, that is for the commit to judge.
fn note_values<'a>(
    action: &Action,
    gains: &Gains,
    prizes: Valued<Read<'a>>,
    quote: &mut Quote,
) -> Read<'a> {
    if action.commit_args.is_empty() {
        return quote.value(gains.complete.clone().and(prizes));
    }
    prizes.unwrap_or_default()
}

/// What the most units add to, unless the action may be used without adding anything.
fn most_adding<'a>(action: &Action, all: Vec<Adding<'a>>) -> Option<Adding<'a>> {
    let uses_up = !action.cost.is_empty()
        || !action.take.is_empty()
        || action.cooldown_ms.is_some()
        || action.limit.is_some();
    let has_other_effect = action.hold.is_some()
        || !(action.free_ms.is_empty() && action.count.is_empty())
        || action.has_effect_beyond_payout();
    let most = all.into_iter().min_by_key(|adding| (-adding.units, !adding.is_something));
    most.filter(|_| uses_up && !has_other_effect)
}
