//! Brings a player in line with an order: grants it, and takes back the share that was returned.

use serde::Serialize;

use super::reverse::was_reset;
use crate::{
    base::{Amounts, MAX_AMOUNT, PlayerId, add_to, dotted, instance_in, split_instance},
    decide::{
        context::{Context, Denial, Operation},
        order::{Given, Grant, Order, OrderRecord, OrderStatus, Share},
        records::CommandError,
    },
    economy::{Economy, TimerKind},
    player::{Cause, Detail, Kind, RefusalCode},
    rules::{Draft, Perform, Waiver, instances},
};

/// Each does nothing, and gets no receipt, unless the order is due for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SettleOrder {
    pub order: String,
    /// As the order names them. Support may have corrected that since.
    pub player: PlayerId,
    pub step: OrderStep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum OrderStep {
    Grant,
    Return,
}

impl Operation for SettleOrder {
    fn kind(&self) -> Kind {
        if self.step == OrderStep::Grant { Kind::Action } else { Kind::Reversal }
    }

    fn describe(&self, _: &Economy, _: &PlayerId, detail: &mut Detail) {
        detail.order = Some(self.order.clone());
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let id = context.player();
        let is_due = |record: &OrderRecord| {
            record.is_due
                && record
                    .order
                    .player
                    .as_ref()
                    .is_some_and(|name| *name == self.player || name == id)
                && record.grant.is_none() == (self.step == OrderStep::Grant)
        };
        let mut record =
            context.journal().order(&self.order).filter(is_due).ok_or(CommandError::NothingDue)?;
        let outcome = match record.grant.take() {
            None => grant(&mut record, context),
            Some(mut grant) => {
                let has_moved = take_back(&mut grant, &mut record.order, context);
                (record.grant, record.is_due) = (Some(grant), false);
                if has_moved { Ok(()) } else { Err(CommandError::NothingDue.into()) }
            }
        };
        if !matches!(outcome, Err(Denial::Failed(_))) {
            record.order.receipts.push(context.heading.id);
        }
        context.journal().put_order(record);
        outcome
    }
}

fn grant(record: &mut OrderRecord, context: &mut Context) -> Result<(), Denial> {
    let (economy, perform) = (context.draft.economy, Perform::new(&record.order.action, 1));
    if economy.action(&perform.action).is_none_or(|action| action.product.is_none()) {
        record.leave("unknown_product");
        return Err(RefusalCode::UnknownAction.into());
    }
    perform.describe(economy, context.player(), &mut context.draft.detail);
    (context.leaves_time, context.world.is_paid) = (perform.only_adds(economy), true);
    context.draft.setup.waiver = if record.is_forced { Waiver::All } else { Waiver::Max };
    let outcome = perform.run(context);
    context.draft.setup.waiver = Waiver::None;
    if let Err(Denial::Refused(refusal)) = &outcome {
        record.leave(serde_json::json!(refusal.code).as_str().unwrap_or_default());
    }
    outcome?;
    let draft = &context.draft;
    record.grant = Some(Grant {
        economy: economy.version,
        at_ms: draft.player.at_ms,
        shares: shares_of(draft),
    });
    record.is_due = record.order.returned > 0;
    // By their id, so that a refund finds them also after a link is undone.
    record.order.player = Some(context.player().clone());
    (record.order.status, record.order.why) = (OrderStatus::Granted, None);
    Ok(())
}

/// An instance comes and goes whole, so its stats and timers are no shares of their own.
fn shares_of(draft: &Draft) -> Vec<Share> {
    let mut net = Amounts::new();
    for change in
        draft.changes[draft.detail.accrued..].iter().filter(|it| it.cause != Cause::Release)
    {
        add_to(&mut net, &change.stat, change.delta);
    }
    let is_part = |name: &str| draft.economy.kind_of(name).is_some() && instance_in(name) != name;
    let all = [
        (Given::Amount, &net),
        (Given::TimerMs, &draft.detail.timer_ms),
        (Given::FreeMs, &draft.detail.free_ms),
    ];
    let mut shares = Vec::new();
    for (of, amounts) in all {
        for (name, &given) in amounts.iter().filter(|(name, given)| **given > 0 && !is_part(name)) {
            shares.push(Share {
                of,
                name: name.clone(),
                given,
                taken: 0,
                short: 0,
                destroyed: None,
            });
        }
    }
    shares
}

/// Says whether any share has changed.
fn take_back(grant: &mut Grant, order: &mut Order, context: &mut Context) -> bool {
    let (economy, granted) = (context.draft.economy, (grant.economy, grant.at_ms));
    let (returned, amount) = (i128::from(order.returned), i128::from(order.amount.max(1)));
    let more_of =
        |it: &Share| (i128::from(it.given) * returned / amount) as i64 - it.taken - it.short;
    let is_gone =
        |draft: &Draft, it: &Share| it.of == Given::Amount && was_reset(draft, &it.name, granted);
    if grant.shares.iter().all(|share| more_of(share) == 0) {
        return false;
    }
    // Otherwise a player could park the goods in a hold or a parcel, and have them back afterwards.
    for share in grant.shares.iter().filter(|it| it.of == Given::Amount && more_of(it) > 0) {
        let (name, player) = (economy.name_since(&share.name, granted.0), &context.draft.player);
        let is_parked =
            player.is_busy(split_instance(&name).1) || player.amount(&name) < more_of(share);
        if is_parked && !is_gone(&context.draft, share) {
            context.release_holds_of(&name);
        }
    }
    let draft = &mut context.draft;
    draft.detail.action = Some(economy.action_name(&order.action).into());
    order.shortfall.clear();
    for share in &mut grant.shares {
        let name = match share.of {
            // A stat of the same name may have been renamed.
            Given::TimerMs => economy.instance_since(&share.name, granted.0).into_owned(),
            Given::Amount | Given::FreeMs => economy.name_since(&share.name, granted.0),
        };
        let (more, is_gone) = (more_of(share), is_gone(draft, share));
        if more > 0 {
            let taken = if is_gone { 0 } else { take(share, &name, more, draft) };
            (share.taken, share.short) = (share.taken + taken, share.short + more - taken);
            if more > taken && share.of == Given::Amount {
                draft.detail.shortfall.insert(name.clone(), more - taken);
            }
        } else {
            let forgiven = share.short.min(-more);
            (share.taken, share.short) = (share.taken + more + forgiven, share.short - forgiven);
            // A reset would have taken what comes back, too.
            if -more > forgiven && !is_gone {
                give_again(share, &name, -more - forgiven, draft);
            }
        }
        order
            .shortfall
            .extend((share.short > 0 && share.of == Given::Amount).then_some((name, share.short)));
    }
    true
}

fn timer_kind(share: &Share) -> Option<TimerKind> {
    match share.of {
        Given::Amount => None,
        Given::TimerMs => Some(TimerKind::Named),
        Given::FreeMs => Some(TimerKind::Free),
    }
}

/// Takes what there is of `wanted`, and gives that.
fn take(share: &mut Share, name: &str, wanted: i64, draft: &mut Draft) -> i64 {
    if let Some(kind) = timer_kind(share) {
        let left_ms = draft.player.timer_end_ms(kind, name).map_or(0, |ms| ms - draft.player.at_ms);
        if left_ms > 0 {
            draft.extend_timer(kind, name, -wanted);
        }
        return wanted.min(left_ms);
    }
    let (taken, stats) = (wanted.min(draft.player.amount(name)), instances::stats_of(draft, name));
    draft.change(name, Cause::Reversal, -taken);
    instances::remove_spent(draft);
    let removed = draft.detail.removed.last().filter(|it| dotted(&it.instance, &it.id) == name);
    share.destroyed = removed.map(|removed| (removed.clone(), stats, draft.economy.version));
    taken
}

/// Like the grant, it passes `max`.
fn give_again(share: &mut Share, name: &str, amount: i64, draft: &mut Draft) {
    let economy = draft.economy;
    match (timer_kind(share), share.destroyed.take()) {
        (Some(kind), _) => draft.extend_timer(kind, name, amount),
        (None, Some((removed, stats, version))) => {
            let removed = removed.as_it_is_now(economy, version);
            let stats =
                stats.iter().map(|(stat, total)| (economy.name_since(stat, version), *total));
            if instances::room_if_paid(draft, &removed.instance) > 0 {
                instances::restore(draft, &removed, &stats.collect(), Cause::Reversal);
            }
        }
        (None, None) => {
            draft.change(name, Cause::Reversal, amount.min(draft.room_under(MAX_AMOUNT, name)))
        }
    }
}
