//! What a call costs and what stands in its way, judged without dice.

use std::borrow::Cow;

use super::{
    call::{ActionCall, World},
    draft::Draft,
    parcel,
    payout::{UnitPayout, sure_reward},
    quote::{Quote, no_value},
    room,
    setup::Waiver,
};
use crate::{
    base::{Amounts, MAX_AMOUNT, add_to, product},
    economy::Condition,
    formula::{Formula, number::is_true},
    player::{Cause, Refusal, RefusalCode as Code},
};

/// The most holds that a player may have open.
const MAX_HOLDS: usize = 64;

/// The total price, or the refusal that takes precedence.
pub(super) fn afford(
    draft: &Draft,
    call: &ActionCall,
    world: &dyn World,
) -> Result<Amounts, Refusal> {
    let Quote { price, obstacle, .. } = assess(draft, call, world);
    obstacle.map_or(Ok(price), Err)
}

/// The price of one run of an automatic action, and what it gives without dice. Most tries are
/// refused, so this stops at the first obstacle.
pub(super) fn afford_once<'a>(
    draft: &Draft,
    call: &ActionCall<'a>,
) -> Result<(Amounts, UnitPayout<'a>), Refusal> {
    let mut found = Quote::default();
    check_entry(draft, call, 0, &mut found);
    found.obstacle.take().map_or(Ok(()), Err)?;
    found.price = call.unit_price(draft).map_err(no_value)?;
    for (stat, need) in &found.price {
        draft.has(stat, *need, Code::Insufficient)?;
    }
    let payout = UnitPayout::without_dice(draft, *call);
    match call.action.unit_by_unit {
        true => found = quote(draft, call),
        false => room::check(draft, &payout, &mut found),
    }
    found.obstacle.map_or(Ok((found.price, payout)), Err)
}

/// Refuses a run that would leave the player as they are: as `over_max` if room would help.
pub(super) fn changes_something(
    draft: &Draft,
    payout: &UnitPayout,
    price: &Amounts,
) -> Result<(), Code> {
    let (action, player) = (payout.call.action, &draft.player);
    let mut code = Code::NoReward;
    for (stat, each) in &payout.reward {
        let paid = price.get(&**stat).copied().unwrap_or(0);
        let given = (*each).min(draft.room_under(draft.max(stat), stat) + paid).max(0);
        if given != paid {
            return Ok(());
        }
        code = if given < *each { Code::OverMax } else { code };
    }
    let is_given_back = |stat: &String| payout.reward.iter().any(|(given, _)| given == stat);
    let is_moved = |(stat, total): &(Cow<str>, i64)| {
        (draft.max(stat) - player.owed(stat)).clamp(0, *total) != player.total(stat)
    };
    let changes = !price.keys().all(is_given_back)
        || payout.set.iter().any(is_moved)
        || action.refill.iter().any(|stat| draft.gap(stat) > 0)
        || payout.free_ms.iter().any(|(_, ms)| *ms > 0)
        || !(payout.start_ms.is_empty() && payout.make.is_empty())
        || action
            .stop
            .iter()
            .chain(&action.finish)
            .any(|timer| payout.call.scope(draft).stretch(timer).is_open);
    if changes { Ok(()) } else { Err(code) }
}

/// The quote, with what the accepted terms, the open holds and the pools add to it.
pub(super) fn assess(draft: &Draft, call: &ActionCall, world: &dyn World) -> Quote {
    let mut quote = quote(draft, call);
    if let Some(max_cost) = call.max_cost {
        quote.note(within(&quote.price, &draft.economy.by_present_name(max_cost)));
    }
    if let Some(min_reward) = call.min_reward {
        let least = draft.economy.by_present_name(min_reward);
        let is_enough = within(&least, &sure_reward(draft, call));
        quote.note(is_enough.map_err(|refusal| Refusal { of_reward: true, ..refusal }));
    }
    let action = call.action;
    let is_open = || draft.player.holds.iter().any(|hold| hold.action == call.name);
    if let Some(send) = &action.send {
        parcel::check(draft, call, send, &mut quote);
    }
    let open = || draft.player.holds.len() - draft.player.parcels().count();
    if action.hold.is_some() && (open() >= MAX_HOLDS || action.one_hold && is_open()) {
        quote.note(Err(Code::TooManyHolds.into()));
    }
    for (pool, each) in &action.take {
        let need = each.saturating_mul(call.quantity);
        let have = world.remaining(pool).unwrap_or(MAX_AMOUNT);
        if have < need {
            let pool = Some(pool.clone());
            quote.note(Err(Refusal { pool, ..Code::SoldOut.short(need, have) }));
        }
        if let Some(Refusal { max_quantity: Some(units), .. }) = &mut quote.obstacle {
            *units = (have / each).min(*units);
        }
    }
    quote
}

/// By the action's own keys.
pub(super) fn quote(draft: &Draft, call: &ActionCall) -> Quote {
    let args = call.args_before_commit();
    let call = &call.with_args(&args);
    let mut quote = Quote::default();
    if call.action.unit_by_unit {
        rehearse(draft, call, &mut quote);
    } else {
        check_entry(draft, call, 0, &mut quote);
        quote.price = quote.value(call.unit_price(draft));
        room::check(draft, &UnitPayout::without_dice(draft, *call), &mut quote);
        quote.price.values_mut().for_each(|each| *each = product(*each, call.quantity));
    }
    // A hold sets the whole price aside before any unit has given anything.
    if !call.action.unit_by_unit || call.action.hold.is_some() {
        let has = |(stat, need): (&String, &i64)| draft.has(stat, *need, Code::Insufficient);
        let can_pay = quote.price.iter().try_for_each(has);
        quote.note(can_pay);
    }
    quote
}

/// Runs unit after unit on a copy. It goes on past an obstacle, since a later unit may meet one
/// that takes precedence, and since the price is wanted in any case.
fn rehearse(draft: &Draft, call: &ActionCall, quote: &mut Quote) {
    let mut copy = draft.copy();
    let mut missing = Amounts::new();
    for ran in 0..call.quantity {
        check_entry(&copy, call, ran, quote);
        let unit = call.with_quantity(1);
        let price = quote.value(unit.unit_price(&copy));
        let payout = UnitPayout::without_dice(&copy, unit);
        unit.count_uses(&mut copy);
        for (stat, amount) in &price {
            let sum = quote.price.entry(stat.clone()).or_default();
            *sum = product(sum.saturating_add(*amount), 1);
            if !call.action.is_refunded() {
                let paid = copy.player.amount(stat).min(*amount);
                add_to(&mut missing, stat, amount - paid);
                copy.change(stat, Cause::Cost, -paid);
            }
        }
        room::try_unit(&mut copy, &payout, ran, quote);
    }
    for (stat, missing) in missing.iter().filter(|(_, missing)| **missing > 0) {
        let have = draft.player.amount(stat);
        quote.note(Err(Code::Insufficient.short_of(stat, have.saturating_add(*missing), have)));
    }
}

/// The checks before the price, for the round that follows `ran` units of the call.
fn check_entry(draft: &Draft, call: &ActionCall, ran: i64, quote: &mut Quote) {
    if draft.setup.waiver == Waiver::All {
        return;
    }
    let (action, scope) = (call.action, call.scope(draft));
    let is_first = call.is_first && ran == 0;
    let applies = |least: &Formula| is_first || least.reads().next().is_some();
    for (stat, least) in action.requires.iter().filter(|(_, least)| applies(least)) {
        let need = scope.amount(least).ok_or_else(|| least.named("requires", stat));
        let (stat, need) = (call.inputs.stat(draft.economy, stat), quote.value(need));
        quote.note(draft.has(&stat, need, Code::RequirementNotMet));
    }
    for Condition { name, formula } in &action.when {
        let named = || formula.named("when", name.as_deref().unwrap_or_default());
        if quote.value(scope.number(formula).map(|it| !is_true(it)).ok_or_else(named)) {
            quote.note(Err(Refusal { condition: name.clone(), ..Code::ConditionNotMet.into() }));
        }
    }
    if let Some(limit) = &action.limit {
        quote.value(scope.amount(&limit.times).ok_or_else(|| limit.times.named("limit", "times")));
        let left = call.uses_left(draft);
        if let Some(left) = left.filter(|left| *left < action.rounds(call.quantity).1) {
            quote.note(Err(Code::LimitReached.short(call.quantity, ran + left)));
        }
    }
    if is_first && quote.value(call.cooled_at_ms(draft)) > scope.at_ms {
        quote.note(Err(Code::CoolingDown.into()));
    }
    if let Some(ready_after) = action.ready_after_ms.as_ref().filter(|_| is_first) {
        let named = || ready_after.named("hold", "ready_after");
        quote.value(scope.time_ms(ready_after).ok_or_else(named));
    }
}

/// Refuses amounts that are above their bounds, where an absent bound is 0.
pub(super) fn within(amounts: &Amounts, bounds: &Amounts) -> Result<(), Refusal> {
    for (stat, &amount) in amounts {
        let bound = bounds.get(stat).copied().unwrap_or(0);
        if amount > bound {
            return Err(Code::PriceChanged.short_of(stat, amount, bound));
        }
    }
    Ok(())
}
