//! A parcel as its sender has it: a hold on its contents, which another player commits.

use sha2::{Digest, Sha256};
use uuid::{Builder, Uuid};

use super::{call::ActionCall, draft::Draft, payout::UnitPayout, quote::Quote, scope::Valued};
use crate::{
    base::{Amounts, Argument, MAX_AMOUNT, NEVER, add_to},
    economy::{Formulas, SendTerms},
    formula::number::to_cost,
    player::{Parcel, RefusalCode as Code},
};

/// How many parcels a player may have open, and how many of them to one player.
const MAX_PARCELS: usize = 100;
const MAX_TO_ONE: usize = 10;

/// No player can choose it, since the salt is theirs alone.
pub(super) fn id_of(draft: &Draft, command: Uuid) -> Uuid {
    let hash = Sha256::new().chain_update(draft.setup.salt).chain_update(command).finalize();
    Builder::from_custom_bytes(std::array::from_fn(|index| hash[index])).into_uuid()
}

/// The contents and the terms, as they read now. Free time waives neither.
pub(super) fn pack(
    draft: &Draft,
    call: &ActionCall,
    send: &SendTerms,
) -> Valued<(Amounts, Parcel)> {
    let (scope, economy) = (call.scope(draft), draft.economy);
    let read = |key: &str, formulas: &Formulas| -> Valued<Amounts> {
        let mut amounts = Amounts::new();
        for (stat, formula) in formulas {
            let amount =
                if key == "send.price" { scope.cost(formula) } else { scope.amount(formula) };
            let amount = amount.ok_or_else(|| formula.named(key, stat))?;
            add_to(&mut amounts, &call.inputs.stat(economy, stat), amount);
        }
        amounts.retain(|_, amount| *amount > 0);
        amounts.values_mut().for_each(|amount| *amount = MAX_AMOUNT.min(*amount));
        Ok(amounts)
    };
    let (contents, price) =
        (read("send.contents", &send.contents)?, read("send.price", &send.price)?);
    let share = scope.number(&send.fee).ok_or_else(|| send.fee.named("send.fee", ""))?;
    let mut fee = price.clone();
    fee.values_mut().for_each(|price| *price = to_cost(*price as f64 * share).min(*price));
    fee.retain(|_, amount| *amount > 0);
    let mut reset_ms = NEVER;
    for (stat, amount) in &contents {
        if let Some((per, initial)) = economy.reset_of(stat)
            && amount + draft.player.held(stat) > initial
        {
            reset_ms = reset_ms.min(economy.periods().next_reset_ms(per, scope.at_ms));
        }
    }
    let to = match send.to.as_ref().and_then(|name| call.inputs.args.get(name)) {
        Some(Argument::Text(tag)) => Some(tag.clone()),
        _ => None,
    };
    let reset_ms = Some(reset_ms).filter(|ms| *ms < scope.at_ms + send.expires_ms);
    Ok((contents, Parcel { to, extra: read("send.extra", &send.extra)?, price, fee, reset_ms }))
}

/// What the sender gets whole when the parcel is accepted.
pub(super) fn promised(
    draft: &Draft,
    call: &ActionCall,
    parcel: &Parcel,
    cost: &Amounts,
) -> Amounts {
    let payout = UnitPayout::without_dice(draft, *call);
    let mut promised = payout.promised(draft.economy, call.is_bought(cost));
    for (stat, amount) in parcel.proceeds().filter(|(_, amount)| *amount > 0) {
        add_to(&mut promised, stat, amount);
    }
    promised
}

/// Adds what stands in the way of sending to a quote that has the action's cost.
pub(super) fn check(draft: &Draft, call: &ActionCall, send: &SendTerms, quote: &mut Quote) {
    let (contents, parcel) = quote.value(pack(draft, call, send));
    let cost = quote.price.clone();
    let leaving = |stat: &str| cost.get(stat).unwrap_or(&0) + contents.get(stat).unwrap_or(&0);
    for stat in contents.keys() {
        quote.note(draft.has(stat, leaving(stat), Code::Insufficient));
    }
    let asks_only = parcel.to.is_some() && !parcel.price.is_empty();
    if contents.is_empty() && parcel.extra.is_empty() && !asks_only {
        quote.note(Err(Code::NoReward.short_of("the parcel", 1, 0)));
    }
    let promised = promised(draft, call, &parcel, &cost);
    for (stat, need) in promised.iter().filter(|(stat, _)| parcel.price.contains_key(*stat)) {
        let room = draft.room_under(draft.max(stat), stat) + leaving(stat);
        if *need > room {
            quote.note(Err(Code::OverMax.short_of(stat, *need, room.max(0))));
        }
    }
    let (mut open, mut to_the_same, mut is_open) = (0, 0, false);
    for (hold, other) in draft.player.parcels() {
        open += 1;
        to_the_same += usize::from(other.to.is_some() && other.to == parcel.to);
        is_open |= hold.action == call.name;
    }
    if open >= MAX_PARCELS || to_the_same >= MAX_TO_ONE || call.action.one_hold && is_open {
        quote.note(Err(Code::TooManyParcels.into()));
    }
}
