//! Runs automatic actions at one instant.

use std::mem;

use super::{
    agenda::{Agenda, Entry},
    call::{ActionCall, Unseen, World},
    checks,
    draft::Draft,
    payout::UnitPayout,
    scope::Inputs,
    setup::{RunDice, Runs},
};
use crate::{
    base::{Amounts, Args, add_to, bind_instance, dotted, entries_under, fill, split_instance},
    economy::AUTO_STEPS,
    formula::UNIT_STEPS,
    player::{Refusal, RefusalCode as Code, instances_of},
};

/// Those that are due or have `auto = true` run at most so often in a row.
const MAX_RUNS: i64 = 1000;

/// Runs what an applied command, a creation or the end of a hold has made possible.
pub fn set_off(draft: &mut Draft) {
    let agenda = Agenda::of(draft);
    if agenda.entries.is_empty() {
        return;
    }
    let before = mem::take(&mut draft.detail.ran);
    draft.start_ticks();
    draft.start_tally();
    for entry in &agenda.entries {
        run_if_due(draft, entry, MAX_RUNS);
    }
    settle(draft, &agenda);
    draft.end_tally();
    draft.detail.set_off = draft.detail.ran.clone();
    before.iter().for_each(|(name, runs)| add_to(&mut draft.detail.ran, name, *runs));
}

/// For a draft that time has brought to the agenda's next instant.
pub(super) fn run_due(draft: &mut Draft, agenda: &Agenda) {
    let at_ms = draft.player.at_ms;
    take_steps(draft, draft.economy.automatic.instant_steps);
    let mut has_follow_ups = agenda.wake_ms == at_ms;
    for entry in &agenda.entries {
        has_follow_ups |= match entry.timer {
            Some(_) => run_if_due(draft, entry, i64::MAX).is_some(),
            None if entry.next_ms == at_ms => {
                let runs = for_each(draft, entry, i64::MAX, &mut |draft, args| {
                    try_run(draft, entry, args)
                });
                runs > 0 && entry.auto.has_follow_ups
            }
            None => false,
        };
    }
    // Otherwise each would be refused as it was at its last try.
    if has_follow_ups || draft.player.automatic.is_unsettled {
        settle(draft, agenda);
    }
}

/// Tries those with `auto = true`, and those that are still due, until none passes.
pub(super) fn settle(draft: &mut Draft, agenda: &Agenda) {
    let mut runs = 0;
    loop {
        let (before, mut is_unsettled) = (runs, false);
        for entry in &agenda.entries {
            let mut attempt = |draft: &mut Draft, args: &Args| {
                try_run(draft, entry, args)
                    .inspect_err(|code| is_unsettled |= !is_lasting(entry, *code))
            };
            runs += match entry.auto.is_on_change() {
                _ if runs == MAX_RUNS => 0,
                true => for_each(draft, entry, MAX_RUNS - runs, &mut attempt),
                false => run_if_due(draft, entry, MAX_RUNS - runs).unwrap_or(0),
            };
        }
        if runs == before {
            let state = &mut draft.player.automatic;
            state.is_unsettled = is_unsettled || runs == MAX_RUNS || !state.due.is_empty();
            return;
        }
    }
}

/// Whether the refusal of an `auto = true` stands until something changes that the action reads.
fn is_lasting(entry: &Entry, code: Code) -> bool {
    match code {
        Code::RequirementNotMet
        | Code::ConditionNotMet
        | Code::Insufficient
        | Code::InstanceBusy => true,
        Code::LimitReached => entry.action.limit.as_ref().is_some_and(|limit| limit.per == "ever"),
        _ => false,
    }
}

/// Makes one attempt, or one for each instance if the action takes one, oldest first. It stops once
/// `most` have passed, and gives their number.
fn for_each(
    draft: &mut Draft,
    entry: &Entry,
    most: i64,
    attempt: &mut dyn FnMut(&mut Draft, &Args) -> Result<(), Code>,
) -> i64 {
    let mut args = Args::new();
    let Some((argument, kind)) = entry.action.instance_args().next() else {
        return attempt(draft, &args).is_ok().into();
    };
    let (instances, mut runs) = (instances_of(&draft.player.inventory, draft.economy, kind), 0);
    take_steps(draft, instances.len() as i64);
    for (id, of) in instances {
        // An earlier run may have destroyed it.
        if runs < most && draft.player.total(&dotted(kind, &id)) > 0 {
            bind_instance(&mut args, argument, &id, &of);
            runs += i64::from(attempt(draft, &args).is_ok());
        }
    }
    runs
}

/// Tries an action whose timer has run out, and gives the runs. `None` if it is not due.
fn run_if_due(draft: &mut Draft, entry: &Entry, most: i64) -> Option<i64> {
    let due = &draft.player.automatic.due;
    let is_due = || due.contains_key(entry.name) || entries_under(due, entry.name).next().is_some();
    entry.timer.filter(|_| !due.is_empty() && is_due())?;
    Some(for_each(draft, entry, most, &mut |draft, args| run_once_owed(draft, entry, args)))
}

fn run_once_owed(draft: &mut Draft, entry: &Entry, args: &Args) -> Result<(), Code> {
    let timer = fill(entry.timer.map_or("", String::as_str), args);
    let (due, state) = (dotted(entry.name, split_instance(&timer).1), &mut draft.player.automatic);
    // It is taken off first, since the run may destroy its instance or start the timer again.
    let owed = state.due.remove(&due).ok_or(Code::NotReady)?;
    state.due.extend((owed > 1).then(|| (due.clone(), owed - 1)));
    let ran_out = state.used_time.get(&*timer).map_or(0, |used| used.ran_out);
    let outcome = try_run(draft, entry, args);
    let state = &mut draft.player.automatic;
    match outcome {
        Ok(()) => {
            state.used_time.get_mut(&*timer).into_iter().for_each(|used| used.spent = ran_out)
        }
        Err(Code::Insufficient | Code::OverMax | Code::InstanceBusy | Code::TooMuchWork) => {
            state.due.insert(due, owed);
        }
        Err(_) => _ = state.due.remove(&due),
    }
    outcome
}

/// One run of an action that a player can bring about with no time passing, for the search for loops.
#[cfg(feature = "file")]
pub fn run_alone(draft: &mut Draft, request: &super::call::Perform) -> Result<(), Refusal> {
    let (agenda, request) = (Agenda::of(draft), request.as_the_rules_have_it(draft));
    let entry =
        agenda.entries.iter().find(|it| it.name == request.action).ok_or(Code::UnknownAction)?;
    draft.player.automatic.steps = 0;
    if entry.timer.is_some() && draft.player.automatic.due.is_empty() {
        return Err(Code::NotReady.into());
    }
    // This refusal has the figures.
    checks::afford_once(draft, &call_of(draft, entry, &request.args))?;
    let run = if entry.timer.is_some() { run_once_owed } else { try_run };
    Ok(run(draft, entry, &request.args)?)
}

fn call_of<'e>(draft: &Draft<'e>, entry: &Entry<'e>, args: &'e Args) -> ActionCall<'e> {
    ActionCall::new(entry.name, entry.action, Inputs::new(draft.economy, args), 1)
}

fn try_run(draft: &mut Draft, entry: &Entry, args: &Args) -> Result<(), Code> {
    let (call, auto) = (call_of(draft, entry, args), entry.auto);
    if !take_steps(draft, auto.try_steps + call.steps(draft)) {
        return Err(Code::TooMuchWork);
    }
    call.check_free(draft).map_err(|refusal| refusal.code)?;
    release_parcels_for(draft, &call, auto.draws_dice);
    let (price, mut payout) = checks::afford_once(draft, &call).map_err(|it: Refusal| it.code)?;
    if !auto.draws_dice {
        checks::changes_something(draft, &payout, &price)?;
    }
    if !take_steps(draft, auto.run_steps) {
        return Err(Code::TooMuchWork);
    }
    let mut rolls;
    let world: &mut dyn World = match draft.setup.runs {
        Runs::Rolled(dice) if auto.draws_dice => {
            draft.player.automatic.rolled_runs += 1;
            rolls = RunRolls { dice, run: draft.player.automatic.rolled_runs, made: 0 };
            payout = UnitPayout::read(draft, call, &mut |below| rolls.roll(below));
            &mut rolls
        }
        _ => {
            draft.player.automatic.is_unrolled |= auto.draws_dice;
            &mut Unseen
        }
    };
    pay_and_give(draft, &price, &payout, world);
    add_to(&mut draft.detail.ran, entry.name, 1);
    draft.start_ticks();
    Ok(())
}

/// Takes what the run's cost lacks from the player's parcels, if it then passes. A player could
/// otherwise keep their goods from an upkeep by sending them.
fn release_parcels_for(draft: &mut Draft, call: &ActionCall, draws_dice: bool) {
    if !draft.economy.has_parcels || draft.player.parcels().next().is_none() {
        return;
    }
    let mut lacking = call.unit_price(draft).unwrap_or_default();
    lacking.retain(|stat, need| *need > draft.player.amount(stat));
    let is_covered = |(stat, need): (&String, &i64)| {
        let sent = draft.player.parcels().filter_map(|(hold, _)| hold.held.get(stat));
        draft.player.amount(stat) + sent.sum::<i64>() >= *need
    };
    if lacking.is_empty()
        || !lacking.iter().all(is_covered)
        || !take_steps(draft, UNIT_STEPS + call.steps(draft))
    {
        return;
    }
    let release = |draft: &mut Draft| {
        for (stat, need) in &lacking {
            draft.take_from_holds(stat, need - draft.player.amount(stat), true);
        }
    };
    let copy = &mut draft.copy();
    release(copy);
    let passes = checks::afford_once(copy, call).is_ok_and(|(price, payout)| {
        draws_dice || checks::changes_something(copy, &payout, &price).is_ok()
    });
    if passes {
        release(draft);
    }
}

/// The receipt's `loot` and `won` are the command's own, so a run's prizes are counted apart.
fn pay_and_give(draft: &mut Draft, price: &Amounts, payout: &UnitPayout, world: &mut dyn World) {
    let (own_rolls, own_prizes) = (draft.detail.loot.len(), draft.detail.won.len());
    draft.mark_run(true);
    payout.call.pay(draft, price);
    payout.give(draft, world);
    draft.mark_run(false);
    draft.detail.loot.truncate(own_rolls);
    for prize in draft.detail.won.drain(own_prizes..) {
        add_to(&mut draft.detail.auto_won, &prize, 1);
    }
}

/// Says whether there were so many. If not, automatic actions pause.
fn take_steps(draft: &mut Draft, steps: i64) -> bool {
    let taken = &mut draft.player.automatic.steps;
    let fits = *taken + steps <= AUTO_STEPS && draft.setup.meter.take(steps);
    *taken = if fits { *taken + steps } else { AUTO_STEPS };
    fits
}

struct RunRolls {
    dice: RunDice,
    run: i64,
    made: i64,
}

impl World for RunRolls {
    fn remaining(&self, _: &str) -> Option<i64> {
        None
    }

    fn roll(&mut self, below: i64) -> Option<i64> {
        self.made += 1;
        Some((self.dice.roll)(&self.dice.seed, [self.run, self.made], below))
    }
}
