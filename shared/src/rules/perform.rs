//! Performs an action: its checks, then its cost and its payout, or else its hold or its parcel.

use uuid::Uuid;

use super::{
    call::{ActionCall, Perform, World},
    checks,
    draft::Draft,
    hold,
    payout::UnitPayout,
    quote::Quote,
};
use crate::{
    base::{Amounts, Caller, add_to},
    player::Refusal,
};

/// Why the action would be refused now.
pub fn obstacle(
    draft: &Draft,
    request: &Perform,
    caller: Caller,
    world: &dyn World,
) -> Option<Refusal> {
    let request = request.as_the_rules_have_it(draft);
    let call = ActionCall::admit(draft, &request, caller, world);
    call.and_then(|call| checks::afford(draft, &call, world)).err()
}

/// Performs the action if it passes. A refusal does not say until when it stands, which is slow to
/// find out, and which nobody hears of a queued or a simulated command.
pub fn attempt(
    draft: &mut Draft,
    id: Uuid,
    request: &Perform,
    caller: Caller,
    world: &mut dyn World,
) -> Result<(), Refusal> {
    draft.hear_from(caller);
    let request = request.as_the_rules_have_it(draft);
    let mut call = ActionCall::admit(draft, &request, caller, world)?;
    call.charge(draft)?;
    let price = checks::afford(draft, &call, world)?;
    draft.maker = Some((id, 0));
    match (call.action.hold, &call.action.send) {
        (Some(terms), _) => hold::open(draft, id, &call, terms, price),
        (_, Some(send)) => hold::send(draft, id, &call, send, &price),
        _ if call.action.unit_by_unit && call.quantity > 1 => {
            call.quantity = run_units(draft, &call, world)
        }
        _ => run(draft, &call, &price, world),
    }
    draft.detail.quantity = Some(call.quantity);
    draft.move_stock(&call.stock(), 1);
    Ok(())
}

/// Gives the number of units that ran. All were judged without dice, but with them a later one
/// may be unable to run. A refusal then would let the player roll again, so the action ends.
fn run_units(draft: &mut Draft, call: &ActionCall, world: &mut dyn World) -> i64 {
    let max_cost = call.max_cost.map(|most| draft.economy.by_present_name(most));
    let mut spent = Amounts::new();
    let unit = ActionCall { quantity: 1, is_first: false, ..*call };
    let draws_dice = call.action.draws_dice();
    for ran in 0..call.quantity {
        let Quote { price, obstacle, .. } = match ran > 0 && draws_dice {
            true => checks::quote(draft, &unit),
            false => {
                Quote { price: unit.unit_price(draft).unwrap_or_default(), ..Quote::default() }
            }
        };
        price.iter().for_each(|(stat, amount)| add_to(&mut spent, stat, *amount));
        if obstacle.is_some()
            || max_cost.as_ref().is_some_and(|most| checks::within(&spent, most).is_err())
        {
            return ran;
        }
        run(draft, &unit, &price, world);
    }
    call.quantity
}

fn run(draft: &mut Draft, call: &ActionCall, price: &Amounts, world: &mut dyn World) {
    let payout = UnitPayout::read(draft, *call, &mut |below| world.roll(below));
    call.pay(draft, price);
    payout.give(draft, world);
}
