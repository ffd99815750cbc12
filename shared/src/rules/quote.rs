//! What an order costs and what stands in its way, judged without dice.

use std::borrow::Cow;

use super::{Draft, action::Order, payout::product};
use crate::{
    Amounts, Args, Cause, Condition, Formula, Refusal, RefusalCode as Code,
    formula::number::is_true, values::add_to,
};

#[derive(Default)]
pub(super) struct Quote {
    /// For the whole quantity, even if the player cannot pay it.
    pub price: Amounts,
    pub obstacle: Option<Refusal>,
    /// A formula had no value, whether or not that is the obstacle.
    pub lacks_value: bool,
}

impl Quote {
    /// Keeps the refusal that takes precedence, and of equal ones the first.
    pub fn note(&mut self, check: Result<(), Refusal>) {
        if let Err(refusal) = check
            && self.obstacle.as_ref().is_none_or(|obstacle| refusal.code < obstacle.code)
        {
            self.obstacle = Some(refusal);
        }
    }

    /// What a formula gave, or a stand-in with which the other checks can go on.
    pub fn value<T: Default>(&mut self, value: Valued<T>) -> T {
        value.unwrap_or_else(|formula| {
            self.lacks_value = true;
            self.note(Err(Refusal { formula: Some(formula), ..Code::NoValue.into() }));
            T::default()
        })
    }
}

/// What formulas gave, or the name of one that has no value.
pub(super) type Valued<T> = Result<T, String>;

impl Draft<'_> {
    /// The commit's arguments are not known yet, so they count at their low ends as dice do.
    pub(super) fn args_before_commit<'a>(&self, order: &Order<'a>) -> Cow<'a, Args> {
        let mut args = Cow::Borrowed(order.inputs.args);
        for (name, parameter) in &order.action.commit_args {
            args.to_mut().insert(name.clone(), self.economy.lowest(parameter));
        }
        args
    }

    pub(super) fn quote(&self, order: &Order) -> Quote {
        let args = self.args_before_commit(order);
        let order = order.with_args(&args);
        let mut quote = Quote::default();
        if order.action.unit_by_unit {
            self.rehearse(&order, &mut quote);
        } else {
            self.check_entry(&order, 0, &mut quote);
            quote.price = quote.value(self.unit_price(&order));
            self.check_room(&order, &mut quote);
            quote.price.values_mut().for_each(|each| *each = product(*each, order.quantity));
        }
        // A hold sets the whole price aside before any unit has given anything.
        if !order.action.unit_by_unit || order.action.hold.is_some() {
            quote.note(self.has(&quote.price, Code::Insufficient));
        }
        quote
    }

    /// Runs unit after unit on a copy. It goes on past an obstacle, since a later unit may meet one
    /// that takes precedence, and since the price is wanted in any case.
    fn rehearse(&self, order: &Order, quote: &mut Quote) {
        let mut copy = self.copy();
        let mut missing = Amounts::new();
        let is_refunded = order.action.hold.is_some_and(|hold| hold.refund);
        for ran in 0..order.quantity {
            copy.check_entry(order, ran, quote);
            let unit = Order { quantity: 1, ..*order };
            let price = quote.value(copy.unit_price(&unit));
            let gains = copy.gains(&unit, &mut |_| Some(0));
            copy.count_uses(&unit);
            for (stat, amount) in &price {
                let sum = quote.price.entry(stat.clone()).or_default();
                *sum = product(sum.saturating_add(*amount), 1);
                if !is_refunded {
                    let paid = copy.player.amount(stat).min(*amount);
                    add_to(&mut missing, stat, amount - paid);
                    copy.change(stat, Cause::Cost, -paid);
                }
            }
            copy.try_unit(&unit, &gains, ran, quote);
        }
        for (stat, missing) in missing.iter().filter(|(_, missing)| **missing > 0) {
            let have = self.player.amount(stat);
            quote.note(Err(Code::Insufficient.short_of(stat, have.saturating_add(*missing), have)));
        }
    }

    /// The checks before the price, for the round that follows `ran` units of the order.
    fn check_entry(&self, order: &Order, ran: i64, quote: &mut Quote) {
        let (action, scope) = (order.action, self.scope_with(order.inputs));
        let is_first = order.is_first && ran == 0;
        let applies = |least: &Formula| is_first || least.reads().next().is_some();
        for (stat, least) in action.requires.iter().filter(|(_, least)| applies(least)) {
            let need =
                quote.value(scope.amount(least).ok_or_else(|| least.named("requires", stat)));
            quote.note(self.has_one(
                &order.inputs.stat(self.economy, stat),
                need,
                Code::RequirementNotMet,
            ));
        }
        for Condition { name, formula } in &action.when {
            let named = || formula.named("when", name.as_deref().unwrap_or_default());
            if quote.value(scope.number(formula).map(|it| !is_true(it)).ok_or_else(named)) {
                quote
                    .note(Err(Refusal { condition: name.clone(), ..Code::ConditionNotMet.into() }));
            }
        }
        if let Some(limit) = &action.limit {
            quote.value(
                scope.amount(&limit.times).ok_or_else(|| limit.times.named("limit", "times")),
            );
            let left = scope.uses_left(order);
            if let Some(left) = left.filter(|left| *left < action.rounds(order.quantity).1) {
                quote.note(Err(Code::LimitReached.short(order.quantity, ran + left)));
            }
        }
        if is_first && quote.value(self.cooled_at_ms(order)) > scope.at_ms {
            quote.note(Err(Code::CoolingDown.into()));
        }
        if let Some(ready_after) = action.ready_after_ms.as_ref().filter(|_| is_first) {
            let named = || ready_after.named("hold", "ready_after");
            quote.value(scope.time_ms(ready_after).ok_or_else(named));
        }
    }

    /// When the cooldown ends, as it reads now.
    pub(super) fn cooled_at_ms(&self, order: &Order) -> Valued<i64> {
        let Some(cooldown) = &order.action.cooldown_ms else { return Ok(0) };
        let cooldown_ms = self.scope_with(order.inputs).time_ms(cooldown);
        let cooldown_ms = cooldown_ms.ok_or_else(|| cooldown.named("cooldown", ""))?;
        Ok(self.player.uses.get(order.name).map_or(0, |last| last.last_ms + cooldown_ms))
    }

    pub(super) fn unit_price(&self, order: &Order) -> Valued<Amounts> {
        let mut price = Amounts::new();
        for (stat, cost) in &order.action.cost {
            let amount = self.scope_with(order.inputs).cost(cost);
            let amount = amount.ok_or_else(|| cost.named("cost", stat))?;
            let stat = order.inputs.stat(self.economy, stat);
            if amount > 0 && self.player.free_until_ms(&stat).is_none() {
                // Two arguments may name one member, which is then paid twice.
                add_to(&mut price, &stat, amount);
            }
        }
        Ok(price)
    }

    pub(crate) fn has(&self, amounts: &Amounts, code: Code) -> Result<(), Refusal> {
        amounts.iter().try_for_each(|(stat, need)| self.has_one(stat, *need, code))
    }

    fn has_one(&self, stat: &str, need: i64, code: Code) -> Result<(), Refusal> {
        let have = self.player.amount(stat);
        if have < need { Err(code.short_of(stat, need, have)) } else { Ok(()) }
    }
}
