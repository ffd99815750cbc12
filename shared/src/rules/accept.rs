//! What accepting a parcel asks of its recipient, and what it does to its sender.

use super::{call::World, draft::Draft, hold, quote::no_value};
use crate::{
    base::{Args, MAX_AMOUNT},
    economy::{SendTerms, accepts_of},
    formula::number::is_true,
    player::{Cause, Refusal, RefusalCode as Code, Use},
};

/// Judges the parcel's `when` and `limit` for the recipient. Gives the use that accepting adds.
pub(crate) fn admit(
    draft: &Draft,
    action: &str,
    send: &SendTerms,
) -> Result<Option<(String, Use)>, Refusal> {
    let scope = draft.scope();
    for condition in &send.when {
        let named = || no_value(condition.formula.named("send.when", ""));
        if !is_true(scope.number(&condition.formula).ok_or_else(named)?) {
            return Err(Refusal {
                condition: condition.name.clone(),
                ..Code::ConditionNotMet.into()
            });
        }
    }
    let Some(limit) = &send.limit else { return Ok(None) };
    let most = scope
        .amount(&limit.times)
        .ok_or_else(|| no_value(limit.times.named("send.limit", "times")))?;
    let key = accepts_of(action);
    let times = scope.counted_under(&key, limit) + 1;
    if times > most || !scope.is_inside(&limit.per, scope.at_ms) {
        return Err(Code::LimitReached.short(1, 0));
    }
    Ok(Some((key, Use { last_ms: scope.at_ms, times })))
}

/// Spends the contents of the sender's hold, and gives them the action's payout and the proceeds.
pub(crate) fn sell(
    draft: &mut Draft,
    position: usize,
    world: &mut dyn World,
) -> Result<(), Refusal> {
    let parcel = draft.player.holds[position].parcel.clone().expect("the hold is a parcel");
    hold::commit(draft, position, &Args::new(), world)?;
    for (stat, amount) in parcel.proceeds() {
        draft.credit_up_to(MAX_AMOUNT, stat, Cause::Parcel, amount);
    }
    draft.detail.fee = parcel.fee;
    Ok(())
}
