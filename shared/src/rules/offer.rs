//! All that a shop shows of an action, worked out by the code that would run it.

use super::{
    call::{ActionCall, Perform, Unseen, World},
    checks,
    draft::Draft,
    loot::Chance,
    payout::{next_odds, sure_reward},
    perform::obstacle,
    wait,
};
use crate::{
    base::{Amounts, Caller},
    player::Refusal,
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

/// As a player would meet it now. `None` where [`price`] is.
pub fn offer(draft: &Draft, request: &Perform) -> Option<Offer> {
    let request = request.as_the_rules_have_it(draft);
    let call = ActionCall::priced(draft.economy, &request)?;
    let quote = checks::assess(draft, &call, &Unseen);
    let refusal =
        ActionCall::admit(draft, &request, buyer(draft, &request), &Unseen).err().or_else(|| {
            let mut refusal = quote.obstacle?;
            refusal.ready_at_ms = wait::ready_at_ms(draft, &call, &Unseen, &refusal);
            Some(refusal)
        });

    let args = call.args_before_commit();
    let call = call.with_args(&args);
    Some(Offer {
        cost: quote.price,
        reward: sure_reward(draft, &call),
        odds: next_odds(draft, &call, &mut |_| Some(0)),
        uses_left: call.uses_left(draft),
        refusal,
        has_value: !quote.lacks_value,
    })
}

/// A product is offered as if the player could perform it.
fn buyer(draft: &Draft, request: &Perform) -> Caller {
    let is_product = draft.economy.action(&request.action).is_some_and(|it| it.product.is_some());
    if is_product { Caller::Server } else { Caller::Player }
}

/// Why the action would be refused, and until when.
pub fn check(
    draft: &Draft,
    request: &Perform,
    caller: Caller,
    world: &dyn World,
) -> Result<(), Refusal> {
    let Some(mut refusal) = obstacle(draft, request, caller, world) else { return Ok(()) };
    wait::add_end(draft, request, caller, world, &mut refusal);
    Err(refusal)
}

/// What the player would pay now, whether or not they can. `None` for a request that names no
/// action, or whose arguments or quantity the action does not take.
pub fn price(draft: &Draft, request: &Perform) -> Option<Amounts> {
    let request = request.as_the_rules_have_it(draft);
    Some(checks::quote(draft, &ActionCall::priced(draft.economy, &request)?).price)
}

/// The `max_cost` and the `min_reward` that hold a command to what a player is shown now. Only a
/// reward that is bought has a least.
pub fn shown_terms(draft: &Draft, request: &Perform) -> Option<(Amounts, Option<Amounts>)> {
    let request = request.as_the_rules_have_it(draft);
    let call = ActionCall::priced(draft.economy, &request)?;
    let price = checks::quote(draft, &call).price;
    let reward = call.is_bought(&price).then(|| sure_reward(draft, &call));
    Some((price, reward.filter(|reward| !reward.is_empty())))
}

/// The largest quantity that a player could perform now, which may be 0.
pub fn max_quantity(draft: &Draft, request: &Perform) -> i64 {
    // A least reward is for one quantity, and would refuse the smaller ones.
    let mut request = Perform { min_reward: None, ..request.clone() };
    let most = draft.economy.action(&request.action).map_or(0, |action| action.max_quantity);
    // Whatever refuses a quantity refuses every larger one, so halving finds the edge.
    let (mut passes, mut fails) = (0, most + 1);
    while fails - passes > 1 {
        request.quantity = passes + (fails - passes) / 2;
        match obstacle(draft, &request, buyer(draft, &request), &Unseen) {
            None => passes = request.quantity,
            Some(_) => fails = request.quantity,
        }
    }
    passes
}
