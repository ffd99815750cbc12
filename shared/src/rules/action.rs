//! Performing an action: who may ask for it, and the order in which it runs.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Draft, MAX_HOLDS, Unseen, World, quote::Quote, scope::Inputs};
use crate::{
    Action, Amounts, Args, Argument, Caller, Cause, MAX_AMOUNT, Refusal, RefusalCode as Code,
    collections::BTreeMap, values::add_to,
};

/// A request to perform an action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Perform {
    pub action: String,
    /// At least 1.
    pub quantity: i64,
    /// A stat that is left out counts as 0.
    pub max_cost: Option<Amounts>,
    /// The least reward, without dice, that the sender accepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_reward: Option<Amounts>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "ts", ts(type = "Record<string, number | string>"))]
    pub args: Args,
}

impl Perform {
    pub fn new(action: &str, quantity: i64) -> Self {
        Self {
            action: action.into(),
            quantity,
            max_cost: None,
            min_reward: None,
            args: Args::new(),
        }
    }
}

/// Some units of an action that was admitted.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub name: &'a str,
    pub action: &'a Action,
    pub inputs: Inputs<'a>,
    pub quantity: i64,
    /// Whether it starts with the command's first unit. Some checks apply only to that one.
    pub is_first: bool,
    pub paid: Paid<'a>,
}

/// Whether some of a reward was paid for before this command, and so passes `max`.
#[derive(Clone, Copy)]
pub(super) enum Paid<'a> {
    Now,
    /// The command has a `claim`.
    Elsewhere,
    /// By the hold that ends, which was promised these.
    ByHold(&'a Amounts),
}

impl<'a> Order<'a> {
    pub fn with_args(self, args: &'a Args) -> Self {
        Self { inputs: Inputs { args, ..self.inputs }, ..self }
    }
}

/// [`Draft::judge`] or [`Draft::afford`].
type Pricing<'e> = fn(&Draft<'e>, &Order, &Perform, &dyn World) -> Result<Amounts, Refusal>;

impl<'e> Draft<'e> {
    pub fn perform(
        &mut self,
        id: Uuid,
        request: &Perform,
        caller: Caller,
        world: &mut dyn World,
    ) -> Result<(), Refusal> {
        self.perform_priced_by(Self::judge, id, request, caller, world)
    }

    /// As [`Draft::perform`], for a queued or simulated command. Nobody hears its refusal, so the
    /// slow search for the end of its wait is left out.
    pub fn attempt(
        &mut self,
        id: Uuid,
        request: &Perform,
        caller: Caller,
        world: &mut dyn World,
    ) -> Result<(), Refusal> {
        self.perform_priced_by(Self::afford, id, request, caller, world)
    }

    fn perform_priced_by(
        &mut self,
        price_of: Pricing<'e>,
        id: Uuid,
        request: &Perform,
        caller: Caller,
        world: &mut dyn World,
    ) -> Result<(), Refusal> {
        self.hear_from(caller);
        let request = &*self.economy.present(request);
        let paid = if world.has_claim() { Paid::Elsewhere } else { Paid::Now };
        let order = Order { paid, ..self.admit(request, caller)? };
        let price = price_of(self, &order, request, world)?;
        self.carry_out(id, request, order, price, world);
        Ok(())
    }

    fn carry_out(
        &mut self,
        id: Uuid,
        request: &Perform,
        order: Order,
        price: Amounts,
        world: &mut dyn World,
    ) {
        let quantity = match order.action.hold {
            Some(terms) => {
                self.open_hold(id, &order, terms, price);
                order.quantity
            }
            None if order.action.unit_by_unit && order.quantity > 1 => {
                self.run_units(&order, request, world)
            }
            None => {
                self.run(&order, &price, world);
                order.quantity
            }
        };
        self.detail.quantity = Some(quantity);
        self.move_stock(&times(&order.action.take, quantity), 1);
    }

    /// Why the action would be refused, and until when.
    pub fn check(
        &self,
        request: &Perform,
        caller: Caller,
        world: &dyn World,
    ) -> Result<(), Refusal> {
        let request = &*self.economy.present(request);
        self.judge(&self.admit(request, caller)?, request, world).map(drop)
    }

    /// What the player would pay now, whether or not they can. `None` for a request that names no
    /// action, or whose arguments or quantity the action does not take.
    pub fn price(&self, request: &Perform) -> Option<Amounts> {
        Some(self.quote(&self.priced_order(&self.economy.present(request))?).price)
    }

    /// The `max_cost` and the `min_reward` that hold a command to what a player is shown now. Only a
    /// reward that is bought has a least.
    pub fn shown_terms(&self, request: &Perform) -> Option<(Amounts, Option<Amounts>)> {
        let request = &*self.economy.present(request);
        let order = self.priced_order(request)?;
        let price = self.quote(&order).price;
        let reward = self.is_bought(order.action, &price).then(|| self.sure_reward(&order));
        Some((price, reward.filter(|reward| !reward.is_empty())))
    }

    pub(super) fn priced_order<'a>(&self, request: &'a Perform) -> Option<Order<'a>>
    where
        'e: 'a,
    {
        let order = self.order(request)?;
        self.economy.check_args(&order.action.args, &request.args).ok()?;
        let is_bounded = !order.action.unit_by_unit || order.quantity <= order.action.max_quantity;
        is_bounded.then_some(order)
    }

    /// When a player can perform an action again, if its cooldown or its limit is what they wait
    /// for. Whatever else stands in the way may depend on the arguments, so for an action that has
    /// any only these two are judged, with each argument at its lowest.
    pub fn rested_at_ms(&self, name: &str) -> Option<i64> {
        let mut request = Perform::new(name, 1);
        for (name, parameter) in &self.economy.action(name)?.args {
            request.args.insert(name.clone(), Argument::Number(parameter.min));
        }
        let order @ Order { action, .. } = self.admit(&request, Caller::Player).ok()?;
        let bare = Action {
            limit: action.limit.clone(),
            cooldown_ms: action.cooldown_ms.clone(),
            steps: action.steps,
            ..Action::default()
        };
        let order = Order { action: if action.args.is_empty() { action } else { &bare }, ..order };
        let refusal = self.judge(&order, &request, &Unseen).err()?;
        refusal
            .ready_at_ms
            .filter(|_| matches!(refusal.code, Code::CoolingDown | Code::LimitReached))
    }

    /// A rate with `away` runs on from the player's own latest command, applied or not.
    pub(crate) fn hear_from(&mut self, caller: Caller) {
        self.caller = caller;
        if caller == Caller::Player {
            self.player.idle_ms = 0;
        }
    }

    /// The total price, or the refusal with the end of its wait.
    fn judge(
        &self,
        order: &Order,
        request: &Perform,
        world: &dyn World,
    ) -> Result<Amounts, Refusal> {
        let with_wait = |refusal| self.with_wait(order, request, world, refusal);
        self.afford(order, request, world).map_err(with_wait)
    }

    pub(super) fn with_wait(
        &self,
        order: &Order,
        request: &Perform,
        world: &dyn World,
        refusal: Refusal,
    ) -> Refusal {
        let obstacle = |draft: &Draft| draft.afford(order, request, world).err();
        Refusal { ready_at_ms: self.ready_at_ms(order, &refusal, &obstacle), ..refusal }
    }

    fn order<'a>(&self, request: &'a Perform) -> Option<Order<'a>>
    where
        'e: 'a,
    {
        let name = self.economy.action_name(&request.action);
        let (action, inputs) = (self.economy.actions.get(name)?, self.inputs(&request.args));
        Some(Order {
            name,
            action,
            inputs,
            quantity: request.quantity,
            is_first: true,
            paid: Paid::Now,
        })
    }

    /// The checks that no amount of waiting changes.
    pub(super) fn admit<'a>(
        &self,
        request: &'a Perform,
        caller: Caller,
    ) -> Result<Order<'a>, Refusal>
    where
        'e: 'a,
    {
        let order = self.order(request);
        let open = order.is_some_and(|order| order.action.caller == Caller::Player);
        if self.player.frozen && (open || caller == Caller::Player) {
            return Err(Code::Frozen.into());
        }
        let order @ Order { action, .. } = order.ok_or(Code::UnknownAction)?;
        if !action.caller.admits(caller) {
            return Err(Code::NotAllowed.into());
        }
        self.economy.check_args(&action.args, &request.args)?;
        action.check_sets(&request.args)?;
        if !(1..=action.max_quantity).contains(&request.quantity) {
            return Err(Code::QuantityTooLarge.short(request.quantity, action.max_quantity));
        }
        Ok(order)
    }

    /// The total price, or the refusal that takes precedence.
    pub(super) fn afford(
        &self,
        order: &Order,
        request: &Perform,
        world: &dyn World,
    ) -> Result<Amounts, Refusal> {
        let Quote { price, obstacle, .. } = self.assess(order, request, world);
        obstacle.map_or(Ok(price), Err)
    }

    /// The quote, with what the accepted terms, the open holds and the pools add to it.
    pub(super) fn assess(&self, order: &Order, request: &Perform, world: &dyn World) -> Quote {
        let mut quote = self.quote(order);
        if let Some(max_cost) = &request.max_cost {
            quote.note(within(&quote.price, &self.economy.by_present_name(max_cost)));
        }
        if let Some(min_reward) = &request.min_reward {
            let least = self.economy.by_present_name(min_reward);
            let is_enough = within(&least, &self.sure_reward(order));
            quote.note(is_enough.map_err(|refusal| Refusal { of_reward: true, ..refusal }));
        }
        let action = order.action;
        let is_open = || self.player.holds.iter().any(|hold| hold.action == order.name);
        if action.hold.is_some()
            && (self.player.holds.len() >= MAX_HOLDS || action.one_hold && is_open())
        {
            quote.note(Err(Code::TooManyHolds.into()));
        }
        for (pool, each) in &action.take {
            let need = each.saturating_mul(order.quantity);
            let have = world.remaining(pool).unwrap_or(MAX_AMOUNT);
            if have < need {
                quote.note(Err(Refusal {
                    pool: Some(pool.clone()),
                    ..Code::SoldOut.short(need, have)
                }));
            }
            if let Some(Refusal { max_quantity: Some(units), .. }) = &mut quote.obstacle {
                *units = (have / each).min(*units);
            }
        }
        quote
    }

    /// Gives the number of units that ran. All were judged without dice, but with them a later one
    /// may be unable to run. A refusal then would let the player roll again, so the action ends.
    fn run_units(&mut self, order: &Order, request: &Perform, world: &mut dyn World) -> i64 {
        let max_cost = request.max_cost.as_ref().map(|most| self.economy.by_present_name(most));
        let mut spent = Amounts::new();
        let unit = Order { quantity: 1, is_first: false, ..*order };
        let draws_dice = order.action.draws_dice();
        for ran in 0..order.quantity {
            let Quote { price, obstacle, .. } = match ran > 0 && draws_dice {
                true => self.quote(&unit),
                false => {
                    Quote { price: self.unit_price(&unit).unwrap_or_default(), ..Quote::default() }
                }
            };
            price.iter().for_each(|(stat, amount)| add_to(&mut spent, stat, *amount));
            if obstacle.is_some()
                || max_cost.as_ref().is_some_and(|most| within(&spent, most).is_err())
            {
                return ran;
            }
            self.run(&unit, &price, world);
        }
        order.quantity
    }

    fn run(&mut self, order: &Order, price: &Amounts, world: &mut dyn World) {
        let gains = self.gains(order, &mut |below| world.roll(below));
        self.count_uses(order);
        for (stat, amount) in price {
            self.change(stat, Cause::Cost, -amount);
        }
        self.give(order, &gains, world);
    }

    /// Takes stock from pools if `sign` is 1, and returns it if -1.
    pub(super) fn move_stock(&mut self, stock: &Amounts, sign: i64) {
        for (pool, amount) in stock {
            self.detail.pools.insert(pool.clone(), -sign * amount);
            add_to(&mut self.player.taken, pool, sign * amount);
        }
        self.player.taken.retain(|_, taken| *taken != 0);
    }
}

fn within(amounts: &Amounts, bounds: &Amounts) -> Result<(), Refusal> {
    for (stat, &amount) in amounts {
        let bound = bounds.get(stat).copied().unwrap_or(0);
        if amount > bound {
            return Err(Code::PriceChanged.short_of(stat, amount, bound));
        }
    }
    Ok(())
}

/// Each amount times the quantity, cut to the largest amount.
pub(super) fn times(amounts: &Amounts, quantity: i64) -> Amounts {
    let mut product = amounts.clone();
    product.values_mut().for_each(|each| *each = each.saturating_mul(quantity).min(MAX_AMOUNT));
    product
}
