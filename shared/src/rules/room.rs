//! Nobody pays for nothing: whether the player has room for what an action gives.

use super::{draft::Draft, instances, payout::UnitPayout, quote::Quote, scope::AmountList};
use crate::{
    economy::Action,
    formula::{Formula, Source, number},
    player::{Cause, Change, Refusal, RefusalCode as Code},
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

/// For an action that multiplies. None of its formulas reads what it changes, so the answer
/// follows from the player as they are. The quote has the price of one unit.
pub(super) fn check(draft: &Draft, payout: &UnitPayout, quote: &mut Quote) {
    let (call, prizes) = (&payout.call, note_values(draft, payout, quote));

    let paid = |stat: &str| quote.price.get(stat).copied().unwrap_or(0);
    let is_refunded = call.action.is_refunded();
    let is_bought = call.is_bought(&quote.price);
    let whole = payout.reward.iter().filter(|it| payout.must_fit(draft.economy, &it.0, is_bought));
    let whole = whole.map(|(stat, each)| {
        let units = units_that_fit(draft, stat, *each, if is_refunded { 0 } else { paid(stat) });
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
    for (stat, each) in payout.reward.iter().filter(|_| must_add(call.action)) {
        all.push(adding(stat, draft.room_under(payout.ceiling(draft, stat), stat), *each));
    }
    // Loot is judged once for all units, since a refusal must not depend on the dice.
    for (stat, each) in &prizes {
        let once = adding(stat, draft.room_under(draft.max(stat), stat), *each);
        all.push(Adding { units: once.units.saturating_mul(ALL), ..once });
    }
    for stat in &call.action.refill {
        let gap = cap_after_paying(draft, stat, &paid) - draft.player.total(stat);
        all.push(adding(stat, gap.min(draft.room_under(draft.max(stat), stat)), ALL));
    }
    let least = whole.chain(most_adding(call.action, all)).min_by_key(|least| least.units);
    if let Some(least) = least.filter(|least| least.units < call.quantity) {
        quote.note(Err(least.refusal()));
    }
}

/// For an action that runs unit by unit: gives one unit, without dice, to a copy of the player
/// that has paid for it, and looks at what arrived. The quote has the price so far.
pub(super) fn try_unit(draft: &mut Draft, payout: &UnitPayout, ran: i64, quote: &mut Quote) {
    draft.forget_changes();
    payout.give_amounts(draft);
    for (kind, most) in payout.most_made(draft.economy) {
        let kept = quote.kept_room.get(&kind).copied().unwrap_or(0);
        if kept + most > instances::room(draft, &kind)
            && !payout.is_claimed(draft, &kind, kept + most)
        {
            quote.note(Err(Adding { stat: &kind, units: ran, is_something: true }.refusal()));
        }
        let sure = payout.make.iter().filter(|making| making.kind == kind).count() as i64;
        quote.kept_room.insert(kind, kept + most - sure);
    }
    payout.make_instances(draft);
    let (unit, prizes) = (&payout.call, note_values(draft, payout, quote));
    let by_dice = |stat, is_something| Adding {
        stat,
        units: i64::from(is_something && draft.room(stat) > 0),
        is_something,
    };
    let mut all: Vec<_> = prizes.iter().map(|(stat, each)| by_dice(stat, *each > 0)).collect();
    // The low end may be 0 where a roll would add something.
    all.extend(payout.unfixed.iter().map(|stat| by_dice(stat, true)));
    payout.give_after_loot(draft);

    let is_bought = unit.is_bought(&quote.price);
    let given = |change: &&Change| matches!(change.cause, Cause::Reward | Cause::Refill);
    for change in draft.changes.iter().filter(given) {
        let stat = &change.stat;
        all.push(Adding { stat, units: change.delta.min(1), is_something: true });
        if change.lost > 0 && payout.must_fit(draft.economy, stat, is_bought) {
            quote.note(Err(Adding { stat, units: ran, is_something: true }.refusal()));
        }
    }
    let nothing = |stat, is_something| Adding { stat, units: 0, is_something };
    all.extend(payout.reward.iter().map(|(stat, each)| nothing(stat, *each > 0)));
    all.extend(unit.action.refill.iter().map(|stat| nothing(stat, true)));
    if let Some(most) = most_adding(unit.action, all).filter(|most| most.units == 0) {
        quote.note(Err(Adding { units: ran, ..most }.refusal()));
    }
}

fn units_that_fit(draft: &Draft, stat: &str, reward: i64, paid: i64) -> i64 {
    let (room, gain) = (draft.room_under(draft.max(stat), stat), reward - paid);
    match gain {
        _ if reward == 0 => ALL,
        _ if gain > room => 0,
        ..=0 => ALL,
        _ => room / gain,
    }
}

/// A cap in `steps` may go by a stat that the action pays in.
fn cap_after_paying(draft: &Draft, stat: &str, paid: &dyn Fn(&str) -> i64) -> i64 {
    match draft.economy.stats.get(stat).and_then(|stat| stat.cap.as_ref()) {
        Some(steps @ Formula::Steps { .. }) => {
            let left = |_: Source, by: &str| Some((draft.player.total(by) - paid(by)) as f64);
            steps.evaluate(&left, &mut |_| None).map_or(0, number::to_amount)
        }
        _ => draft.cap(stat).unwrap_or(0),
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
fn note_values<'a>(draft: &Draft<'a>, payout: &'a UnitPayout, quote: &mut Quote) -> AmountList<'a> {
    match payout.call.action.commit_args.is_empty() {
        true => quote.value(payout.checked_prizes(draft)),
        false => payout.loot.winnable(draft, payout.rolls).unwrap_or_default(),
    }
}

/// What the most units add to, unless the action may be used without adding anything.
fn most_adding<'a>(action: &Action, all: Vec<Adding<'a>>) -> Option<Adding<'a>> {
    let most = all.into_iter().min_by_key(|adding| (-adding.units, !adding.is_something));
    most.filter(|_| must_add(action))
}

fn must_add(action: &Action) -> bool {
    let uses_up = !action.cost.is_empty()
        || !action.take.is_empty()
        || action.cooldown_ms.is_some()
        || action.limit.is_some();
    uses_up
        && !action.opens_hold()
        && action.effect_count() == action.reward.len() + action.refill.len()
}
