//! All that a shop shows of an action, worked out by the code that would run it.

use super::{Draft, Perform, Unseen, action::Order, payout::product};
use crate::{
    Amounts, Args, Caller, Cause, MAX_AMOUNT, Refusal, formula::evaluate::Dice, values::add_to,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// For the whole quantity, whether or not the player can pay.
    pub cost: Amounts,
    /// For the whole quantity, without loot, and with `random` at its low end.
    pub reward: Amounts,
    /// Of the next roll. Empty without loot, or if nothing can be won.
    pub odds: Vec<Chance>,
    /// `None` without a limit.
    pub uses_left: Option<i64>,
    pub refusal: Option<Refusal>,
    /// False if a formula has none, as for a member without a price.
    pub has_value: bool,
}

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

impl Draft<'_> {
    /// As a player would meet it now. `None` where [`Draft::price`] is.
    pub fn offer(&self, request: &Perform) -> Option<Offer> {
        let request = &*self.economy.present(request);
        let order = self.priced_order(request)?;
        let quote = self.assess(&order, request, &Unseen);
        let obstacle = || Some(self.with_wait(&order, request, &Unseen, quote.obstacle?));
        let refusal = self.admit(request, Caller::Player).err().or_else(obstacle);
        let args = self.args_before_commit(&order);
        let order = order.with_args(&args);
        let scope = self.scope_with(order.inputs);
        Some(Offer {
            cost: quote.price,
            reward: self.sure_reward(&order),
            odds: self.next_odds(&order, &mut |_| Some(0)),
            uses_left: scope.uses_left(&order),
            refusal,
            has_value: !quote.lacks_value,
        })
    }

    /// The largest quantity that a player could perform now, which may be 0.
    pub fn max_quantity(&self, request: &Perform) -> i64 {
        // A least reward is for one quantity, and would refuse the smaller ones.
        let mut request =
            Perform { min_reward: None, ..self.economy.present(request).into_owned() };
        let most = self.economy.action(&request.action).map_or(0, |action| action.max_quantity);
        // Whatever refuses a quantity refuses every larger one, so halving finds the edge.
        let (mut passes, mut fails) = (0, most + 1);
        while fails - passes > 1 {
            request.quantity = passes + (fails - passes) / 2;
            let order = self.admit(&request, Caller::Player);
            match order.and_then(|order| self.afford(&order, &request, &Unseen)) {
                Ok(_) => passes = request.quantity,
                Err(_) => fails = request.quantity,
            }
        }
        passes
    }

    /// The reward without dice, before `max` cuts any.
    pub(super) fn sure_reward(&self, order: &Order) -> Amounts {
        let args = self.args_before_commit(order);
        let order = &order.with_args(&args);
        let (rounds, quantity) = order.action.rounds(order.quantity);
        let (round, mut reward) = (Order { quantity, ..*order }, Amounts::new());
        let mut later: Option<Draft> = None;
        for ran in 1..=rounds {
            let gains = later.as_ref().unwrap_or(self).gains(&round, &mut |_| Some(0));
            for (stat, each) in gains.reward.iter().filter(|(_, each)| *each > 0) {
                let room = MAX_AMOUNT - reward.get(&**stat).unwrap_or(&0);
                add_to(&mut reward, stat, product(*each, quantity).min(room));
            }
            if ran < rounds {
                let copy = later.get_or_insert_with(|| self.copy());
                copy.pay_what_there_is(&round);
                copy.give_amounts(&round, &gains);
                copy.give_after_loot(&round, &gains);
            }
        }
        reward
    }

    /// A roll sees the player after the unit's price and its plain rewards.
    pub(super) fn next_odds(&self, order: &Order, dice: Dice) -> Vec<Chance> {
        if order.action.loot.is_empty() {
            return Vec::new();
        }
        let (unit, mut copy) = (Order { quantity: 1, ..*order }, self.copy());
        let gains = self.gains(&unit, &mut |_| Some(0));
        copy.pay_what_there_is(&unit);
        copy.give_amounts(&unit, &gains);
        copy.odds(&unit, &gains.loot, dice)
    }

    fn pay_what_there_is(&mut self, unit: &Order) {
        let price = self.unit_price(unit).unwrap_or_default();
        self.count_uses(unit);
        for (stat, amount) in &price {
            // A hold with `refund` gives its price back before it pays out.
            if !unit.action.hold.is_some_and(|hold| hold.refund) {
                self.change(stat, Cause::Cost, -self.player.amount(stat).min(*amount));
            }
        }
    }
}
