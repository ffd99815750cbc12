//! Whether an action may run, when it will, and what it costs.

use uuid::Uuid;

use super::{Draft, MAX_HOLDS, World};
use crate::{
    Action, Amounts, Caller, Cause, Hold, Limit, MAX_AMOUNT, Perform, Refusal, RefusalCode as Code,
    Use,
};

impl<'e> Draft<'e> {
    pub fn perform(
        &mut self,
        id: Uuid,
        request: &Perform,
        caller: Caller,
        world: &mut dyn World,
    ) -> Result<(), Refusal> {
        let quantity = request.quantity;
        self.detail.action = Some(request.action.clone());
        self.detail.quantity = Some(quantity);
        let (action, price) = self.check(request, caller, world)?;
        let payout = self.payout(action, quantity);
        let take = times(&action.take, quantity);

        if action.limit.is_some() || action.cooldown_ms.is_some() {
            let times =
                action.limit.map_or(0, |limit| self.used(&request.action, limit) + quantity);
            let last_ms = self.player.at_ms;
            self.player.uses.insert(request.action.clone(), Use { last_ms, times });
        }
        let cause = if action.hold.is_some() { Cause::Hold } else { Cause::Cost };
        for (stat, amount) in &price {
            self.change(stat, cause, -amount);
        }
        self.move_stock(&take, 1);
        if let Some(terms) = action.hold {
            let expires_at_ms = self.player.at_ms + terms.timeout_ms;
            self.detail.hold = Some(id);
            self.detail.expires_at_ms = Some(expires_at_ms);
            let action = request.action.clone();
            let hold = Hold { id, action, expires_at_ms, terms, held: price, take, payout };
            self.player.holds.push(hold);
        } else {
            self.pay(&payout, world);
        }
        Ok(())
    }

    /// The action and its total price, or why it would be refused and until when.
    pub fn check(
        &self,
        request: &Perform,
        caller: Caller,
        world: &dyn World,
    ) -> Result<(&'e Action, Amounts), Refusal> {
        let action = self.admit(request, caller)?;
        match self.afford(action, request, world) {
            Ok(price) => Ok((action, price)),
            Err(refusal) => {
                Err(Refusal { ready_at_ms: self.ready_at_ms(action, request, world), ..refusal })
            }
        }
    }

    /// The checks that no amount of waiting changes.
    fn admit(&self, request: &Perform, caller: Caller) -> Result<&'e Action, Refusal> {
        let action = self.economy.actions.get(&request.action);
        let open = action.is_some_and(|action| action.caller == Caller::Player);
        if self.player.frozen && (open || caller == Caller::Player) {
            return Err(Code::Frozen.into());
        }
        let action = action.ok_or(Code::UnknownAction)?;
        if !action.caller.admits(caller) {
            return Err(Code::NotAllowed.into());
        }
        if !(1..=action.max_quantity).contains(&request.quantity) {
            return Err(Code::QuantityTooLarge.short(request.quantity, action.max_quantity));
        }
        Ok(action)
    }

    /// The price, or the first obstacle with the instant at which that one alone goes away.
    fn afford(
        &self,
        action: &Action,
        request: &Perform,
        world: &dyn World,
    ) -> Result<Amounts, Refusal> {
        let quantity = request.quantity;
        self.has(&action.requires, Code::RequirementNotMet)?;
        self.may_use_again(action, request)?;

        let price = self.price(action, quantity);
        if let Some(max_cost) = &request.max_cost {
            for (stat, &amount) in &price {
                let accepted = max_cost.get(stat).copied().unwrap_or(0);
                if amount > accepted {
                    return Err(Code::PriceChanged.short_of(stat, amount, accepted));
                }
            }
        }
        self.has(&price, Code::Insufficient)?;
        if let Some(stat) = self.sells_nothing(action, &price) {
            return Err(Refusal { stat: Some(stat.into()), ..Code::OverMax.into() });
        }
        if action.hold.is_some() && self.player.holds.len() >= MAX_HOLDS {
            return Err(Code::TooManyHolds.into());
        }
        for (pool, each) in &action.take {
            let need = each.saturating_mul(quantity);
            let have = world.remaining(pool).unwrap_or(MAX_AMOUNT);
            if have < need {
                return Err(Refusal {
                    pool: Some(pool.clone()),
                    ..Code::SoldOut.short(need, have)
                });
            }
        }
        Ok(price)
    }

    /// Steps from obstacle to obstacle, so that a wait which outlasts the free time, or a hold
    /// that times out meanwhile, is accounted for. Each step clears an obstacle or ends a hold.
    fn ready_at_ms(&self, action: &Action, request: &Perform, world: &dyn World) -> Option<i64> {
        let mut later = None;
        loop {
            let draft = later.as_ref().unwrap_or(self);
            let Err(obstacle) = draft.afford(action, request, world) else {
                return Some(draft.player.at_ms);
            };
            let next_ms = obstacle.ready_at_ms.into_iter().chain(draft.player.due_ms()).min();
            let next_ms = next_ms.filter(|next_ms| *next_ms > draft.player.at_ms)?;
            later = Some(self.rules.draft(draft.player.clone(), next_ms));
        }
    }

    pub(super) fn has(&self, amounts: &Amounts, code: Code) -> Result<(), Refusal> {
        for (stat, &need) in amounts {
            let have = self.player.amount(stat);
            if have < need {
                let ready_at_ms = self.gained_at_ms(stat, need - have);
                return Err(Refusal { ready_at_ms, ..code.short_of(stat, need, have) });
            }
        }
        Ok(())
    }

    fn may_use_again(&self, action: &Action, request: &Perform) -> Result<(), Refusal> {
        let now_ms = self.player.at_ms;
        if let Some(limit) = action.limit {
            let left = (limit.times - self.used(&request.action, limit)).max(0);
            if request.quantity > left {
                let next_ms = self.economy.calendar.next_start_ms(limit.per, now_ms);
                let ready_at_ms = next_ms.filter(|_| request.quantity <= limit.times);
                let refusal = Code::LimitReached.short(request.quantity, left);
                return Err(Refusal { ready_at_ms, ..refusal });
            }
        }
        let last = self.player.uses.get(&request.action);
        let ready_at_ms = last.zip(action.cooldown_ms).map(|(last, ms)| last.last_ms + ms);
        if ready_at_ms > Some(now_ms) {
            return Err(Refusal { ready_at_ms, ..Code::CoolingDown.into() });
        }
        Ok(())
    }

    /// Uses of the limit in the present period.
    fn used(&self, action: &str, limit: Limit) -> i64 {
        let Some(last) = self.player.uses.get(action) else { return 0 };
        match self.economy.calendar.next_start_ms(limit.per, last.last_ms) {
            Some(reset_ms) if reset_ms <= self.player.at_ms => 0,
            _ => last.times,
        }
    }

    /// What the player would pay now.
    pub fn price(&self, action: &Action, quantity: i64) -> Amounts {
        let mut price = self.read(&action.cost, quantity);
        price.retain(|stat, amount| *amount > 0 && self.player.free_until_ms(stat).is_none());
        price
    }

    /// For a purchase that would add nothing, one of the stats that it is meant to raise.
    fn sells_nothing<'a>(&self, action: &'a Action, price: &Amounts) -> Option<&'a str> {
        let only_sells = !action.cost.is_empty()
            && action.hold.is_none()
            && action.loot.is_empty()
            && action.free_ms.is_empty()
            && action.take.is_empty()
            && action.count.is_empty();
        let total_paid = |stat: &str| self.player.total(stat) - price.get(stat).unwrap_or(&0);
        let rewards = action.reward.iter().any(|(stat, reward)| {
            reward.value(&|by| self.player.total(by)) > 0 && total_paid(stat) < self.max(stat)
        });
        let refills = action.refill.iter().any(|stat| {
            let cap = self.economy.stats.get(stat).and_then(|stat| stat.cap.as_ref());
            cap.is_some_and(|cap| total_paid(stat) < cap.value(&total_paid))
        });
        let sold = action.reward.keys().chain(&action.refill).next()?;
        (only_sells && !rewards && !refills).then_some(sold)
    }

    /// Takes stock from pools if `sign` is 1, and returns it if -1.
    pub(super) fn move_stock(&mut self, stock: &Amounts, sign: i64) {
        for (pool, amount) in stock {
            self.detail.pools.insert(pool.clone(), -sign * amount);
            let taken = self.player.taken.get(pool).unwrap_or(&0) + sign * amount;
            self.player.taken.insert(pool.clone(), taken);
        }
        self.player.taken.retain(|_, taken| *taken != 0);
    }
}

/// Each amount times the quantity, cut to the largest amount.
pub(super) fn times(amounts: &Amounts, quantity: i64) -> Amounts {
    let mut product = amounts.clone();
    product.values_mut().for_each(|each| *each = each.saturating_mul(quantity).min(MAX_AMOUNT));
    product
}
