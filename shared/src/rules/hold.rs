//! How a hold starts and ends. It keeps enough of its action to pay on the terms of its start.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    call::{ActionCall, Prepaid, World, check_args, check_sets},
    draft::Draft,
    instances, parcel,
    payout::UnitPayout,
    quote::no_value,
    scope::{AmountList, Inputs},
};
use crate::{
    base::{Amounts, Args, Caller, MAX_AMOUNT, add_to, fill, product, split_member},
    economy::{Action, Economy, Formulas, HoldTerms, Let, Loot, OnTimeout, SendTerms},
    formula::{Formula, Reader},
    player::{Cause, Deferred, End, Hold, Payout, Reading, Refusal, RefusalCode as Code},
};

/// Every command rewrites its player's holds, so together they copy at most so many of the members
/// that an `each` reads.
const MAX_KEPT_READINGS: usize = 500;

pub(super) fn open(
    draft: &mut Draft,
    id: Uuid,
    call: &ActionCall,
    terms: HoldTerms,
    held: Amounts,
) {
    let promised =
        UnitPayout::without_dice(draft, *call).promised(draft.economy, call.is_bought(&held));
    let hold = Hold { promised, ..new_hold(draft, id, call, terms, held) };
    call.count_uses(draft);
    start(draft, hold);
}

/// Spends the action's cost, and holds the parcel's contents. The call has passed its checks.
pub(super) fn send(
    draft: &mut Draft,
    command: Uuid,
    call: &ActionCall,
    send: &SendTerms,
    cost: &Amounts,
) {
    let (contents, parcel) = parcel::pack(draft, call, send).unwrap_or_default();
    let terms = HoldTerms {
        timeout_ms: send.expires_ms,
        on_timeout: OnTimeout::Release,
        settled_by: Caller::Player,
        refund: false,
    };
    let mut hold = new_hold(draft, parcel::id_of(draft, command), call, terms, contents);
    // Nobody can accept it after its deadline, so its timeout need not cut offline play short.
    (hold.grace_ms, hold.promised) =
        (draft.economy.offline_ms, parcel::promised(draft, call, &parcel, cost));
    (draft.detail.parcel, draft.detail.to) = (Some(hold.id), parcel.to.clone());
    hold.parcel = Some(Box::new(parcel));
    call.pay(draft, cost);
    instances::remove_spent(draft);
    start(draft, hold);
}

/// Reads the player as they are before the action.
fn new_hold(draft: &Draft, id: Uuid, call: &ActionCall, terms: HoldTerms, held: Amounts) -> Hold {
    let (action, at_ms) = (call.action, draft.player.at_ms);
    let ready_after_ms =
        action.ready_after_ms.as_ref().and_then(|time| call.scope(draft).time_ms(time));
    let (payout, deferred) = match has_plain_payout(action) {
        true => (plain_payout(draft, &UnitPayout::without_dice(draft, *call)), None),
        false => {
            (Payout { quantity: call.quantity, ..Payout::default() }, Some(defer(draft, call)))
        }
    };
    Hold {
        id,
        action: call.name.into(),
        args: if deferred.is_none() { call.inputs.args.clone() } else { Args::new() },
        expires_at_ms: at_ms + terms.timeout_ms,
        grace_ms: if action.on_arrival { 0 } else { draft.economy.offline_ms },
        ready_at_ms: ready_after_ms.map(|ms| at_ms + ms),
        terms,
        held,
        take: call.stock(),
        payout,
        deferred,
        promised: Amounts::new(),
        parcel: None,
        broken: None,
    }
}

fn start(draft: &mut Draft, hold: Hold) {
    for (stat, amount) in &hold.held {
        draft.change(stat, Cause::Hold, -amount);
    }
    (draft.detail.hold, draft.detail.expires_at_ms) = (Some(hold.id), Some(hold.expires_at_ms));
    draft.player.holds.push(Arc::new(hold));
}

/// Whether the payout is a few numbers that the hold can carry. Rules of level 1 have no other.
fn has_plain_payout(action: &Action) -> bool {
    let Action { reward, refill, free_ms, count, loot, .. } = action;
    let is_plain =
        |Loot { name, each, set, start_ms, make, weight: _, reward: _, meta: _ }: &Loot| {
            name.is_none()
                && each.is_empty()
                && set.is_empty()
                && start_ms.is_empty()
                && make.is_empty()
        };
    action.effect_count() == reward.len() + refill.len() + free_ms.len() + count.len()
        && (action.commit_args.is_empty() && action.rolls.is_none() && loot.iter().all(is_plain))
        && !action.payout_formulas().into_iter().any(Formula::is_written)
}

fn plain_payout(draft: &Draft, payout: &UnitPayout) -> Payout {
    let call = &payout.call;
    let all = |read: &AmountList, most: i64| -> Amounts {
        let all = |each| product(each, call.quantity).min(most);
        read.iter().map(|(name, each)| (name.to_string(), all(*each))).collect()
    };
    let fixed = |formula: &Formula| draft.scope().setting(formula);
    let entry = |entry: &Loot| {
        let mut reward = Amounts::new();
        for (stat, prize) in &entry.reward {
            add_to(&mut reward, &call.inputs.stat(draft.economy, stat), fixed(prize));
        }
        (fixed(&entry.weight), reward)
    };
    Payout {
        quantity: call.quantity,
        reward: all(&payout.reward, i64::MAX),
        loot: payout.loot.entries.iter().map(entry).collect(),
        refill: call.action.refill.clone(),
        free_ms: all(&payout.free_ms, MAX_AMOUNT),
        count: all(&payout.count, MAX_AMOUNT),
    }
}

/// An action of which one unit gives this payout.
fn as_action(payout: &Payout) -> Action {
    let fixed = |amounts: &Amounts| -> Formulas {
        amounts.iter().map(|(name, amount)| (name.clone(), Formula::Fixed(*amount))).collect()
    };
    let entry = |(weight, reward): &(i64, Amounts)| Loot {
        name: None,
        each: Default::default(),
        meta: None,
        weight: Formula::Fixed(*weight),
        set: Formulas::new(),
        reward: fixed(reward),
        start_ms: Formulas::new(),
        make: Default::default(),
    };
    Action {
        reward: fixed(&payout.reward),
        loot: payout.loot.iter().map(entry).collect(),
        rolls: Some(Formula::Fixed(payout.quantity)),
        refill: payout.refill.clone(),
        free_ms: fixed(&payout.free_ms),
        count: fixed(&payout.count),
        ..Action::default()
    }
}

/// Without arguments to wait for, all that the payout reads is read now. Only dice are left.
fn defer(draft: &Draft, call: &ActionCall) -> Deferred {
    let (economy, action, args) =
        (draft.economy.version, call.name.into(), call.inputs.args.clone());
    let mut lets = call.work_out_lets(draft, &mut |_| Some(0));
    let is_known =
        |it: &Let| !it.formula.is_random() && !call.action.waits_for_commit("", &it.formula);
    lets.retain(|(name, _)| call.action.lets.iter().any(|it| it.name == *name && is_known(it)));
    let mut deferred =
        Deferred { economy, action, args, readings: None, members_at_commit: false, lets };
    if call.action.commit_args.is_empty() {
        deferred.readings = Some(readings(draft, call, &mut deferred.members_at_commit));
    }
    deferred
}

fn readings(draft: &Draft, call: &ActionCall, members_at_commit: &mut bool) -> Vec<Reading> {
    let open =
        draft.player.holds.iter().filter_map(|hold| hold.deferred.as_ref()?.readings.as_ref());
    let room = MAX_KEPT_READINGS.saturating_sub(open.map(Vec::len).sum());
    let mut readings: Vec<Reading> = Vec::new();
    let reads = call.action.payout_formulas().into_iter().flat_map(Formula::reads);
    for (source, name) in reads.filter(|(source, _)| source.reads_the_moment()) {
        let name = fill(name, call.inputs.args);
        // What is still open is the member of an `each`, which may be any that the player owns.
        let family = split_member(&name).filter(|(_, member)| member.contains('$'));
        let owned = |(family, _)| {
            let names = draft.player.stat_names().filter(|stat| draft.economy.is_of(family, stat));
            names.take(room + 1).collect()
        };
        let names = family.map_or(vec![&*name], owned);
        if family.is_some() && readings.len() + names.len() > room {
            *members_at_commit = true;
            continue;
        }
        for name in names {
            if let Err(position) =
                readings.binary_search_by(|read| (read.0, &*read.1).cmp(&(source, name)))
                && let Some(number) = call.scope(draft).read(source, name)
            {
                readings.insert(position, Reading(source, name.into(), number.into()));
            }
        }
    }
    readings
}

/// The action that a hold still has to read, and its version. A client has only the latest version
/// of the rules, so it cannot predict the commit of a hold from an earlier one.
pub(crate) fn deferred_action<'e>(
    draft: &Draft<'e>,
    hold: &Hold,
) -> Option<(&'e Action, &'e Economy)> {
    let deferred = hold.deferred.as_ref()?;
    let written = draft.version(deferred.economy)?;
    Some((written.actions.get(&deferred.action)?, written))
}

pub fn end_hold(
    draft: &mut Draft,
    hold: Uuid,
    end: End,
    args: &Args,
    caller: Caller,
    world: &mut dyn World,
) -> Result<(), Refusal> {
    draft.hear_from(caller);
    if draft.player.frozen && caller == Caller::Player {
        return Err(Code::Frozen.into());
    }
    let position = draft.player.holds.iter().position(|open| open.id == hold);
    let position = position.ok_or(Code::UnknownHold)?;
    let terms = draft.player.holds[position].terms;
    let allowed = match end {
        _ if draft.player.holds[position].parcel.is_some() => end == End::Release,
        // Otherwise a player who is about to lose would release instead.
        End::Release if terms.on_timeout == OnTimeout::Forfeit => caller == Caller::Server,
        End::Commit | End::Release => terms.settled_by.admits(caller),
        End::Forfeit => true,
    };
    if !allowed {
        return Err(Code::NotAllowed.into());
    }
    if end == End::Commit {
        return commit(draft, position, args, world);
    }
    check_args(draft.economy, &Default::default(), args)?;
    draft.close_hold(position, end);
    instances::remove_spent(draft);
    Ok(())
}

pub(super) fn commit(
    draft: &mut Draft,
    position: usize,
    sent: &Args,
    world: &mut dyn World,
) -> Result<(), Refusal> {
    let hold = draft.player.holds[position].clone();
    let (plain, mut args) = (as_action(&hold.payout), sent.clone());
    let (action, inputs, quantity) = match (&hold.deferred, deferred_action(draft, &hold)) {
        (Some(deferred), Some((action, written))) => {
            check_args(written, &action.commit_args, sent)?;
            args.extend(deferred.args.clone());
            check_sets(action, &args)?;
            let readings = deferred.readings.as_deref();
            let (members_at_commit, lets) = (deferred.members_at_commit, &*deferred.lets);
            (
                action,
                Inputs { written, args: &args, readings, members_at_commit, lets },
                hold.payout.quantity,
            )
        }
        // A client that lacks the action takes any arguments, and predicts no payout.
        (deferred, _) => {
            if deferred.is_none() {
                check_args(draft.economy, &plain.commit_args, sent)?;
            }
            (&plain, Inputs::new(draft.economy, sent), 1)
        }
    };
    if let Some(ready_ms) = hold.ready_at_ms.filter(|ready_ms| *ready_ms > draft.player.at_ms) {
        let ready_at_ms = (ready_ms < hold.expires_at_ms).then_some(ready_ms);
        return Err(Refusal { ready_at_ms, ..Code::NotReady.into() });
    }
    // A commit has no smaller quantity to offer, so it runs however long it is.
    let whole = ActionCall::new(&hold.action, action, inputs, quantity);
    let rolling =
        (action.roll_steps + plain.loot.len() as i64).saturating_mul(hold.payout.quantity);
    if !draft.setup.meter.take(whole.steps(draft).saturating_add(rolling)) {
        return Err(Code::TooMuchWork.into());
    }
    let (rounds, quantity) = action.rounds(quantity);
    let round = ActionCall { quantity, prepaid: Prepaid::ByHold(&hold.promised), ..whole };
    // A payout that is read only now may have no value. Any other was judged at the start.
    if !action.commit_args.is_empty() {
        let copy = &mut draft.copy();
        copy.close_hold(position, End::Commit);
        for _ in 0..rounds {
            let payout = UnitPayout::without_dice(copy, round);
            payout.give_before_loot(copy);
            payout.checked_prizes(copy).map_err(no_value)?;
            payout.give_after_loot(copy);
        }
    }
    draft.close_hold(position, End::Commit);
    draft.maker = Some((hold.id, 0));
    for _ in 0..rounds {
        UnitPayout::read(draft, round, &mut |below| world.roll(below)).give(draft, world);
    }
    Ok(())
}
