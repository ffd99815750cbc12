//! Undoes, once and at the amounts recorded, what an action or an adjustment itself did, and on
//! request what the commit of a hold did.

use serde::Serialize;
use uuid::Uuid;

use super::amounts::{check_fit, in_order, negated};
use crate::{
    base::{
        Amounts, PlayerId, add_to, dotted, entries_under, group_of, instance_in, is_default,
        split_instance,
    },
    decide::context::{Context, Denial, Operation},
    economy::{Action, Economy, TimerKind},
    formula::Formula,
    player::{Cause, Detail, Irreversible, Kind, Receipt, Refusal, RefusalCode, Removed},
    rules::{Draft, instances},
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Reverse {
    pub receipt: Uuid,
    /// Take what is left of a gain that was spent, return as large a share of the cost, and cut that
    /// at `max`.
    pub partial: bool,
    /// Return no cost.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_cost: bool,
    /// Forget the action's cooldown and uses too.
    #[serde(skip_serializing_if = "is_default")]
    pub clear: bool,
    /// The receipt may be a commit. Its payout is taken back, and what it spent counts as its cost.
    #[serde(skip_serializing_if = "is_default")]
    pub commit: bool,
}

/// What undoing a receipt takes, under the present names.
#[derive(Default)]
struct Undoing {
    /// What the command added to each stat, net, so negative for a cost.
    added: Amounts,
    /// Gains that a reset has taken since, so that what the player has now is not theirs, and the
    /// time of each timer after which an action has run.
    gone: Amounts,
    /// The time that it gave to each timer.
    timers: Vec<(TimerKind, String, i64)>,
    /// The instances that it destroyed, each with what it had of its stats.
    destroyed: Vec<(Removed, Amounts)>,
    /// The runs that it set off, whose uses come back.
    runs: Amounts,
    /// How many more runs each action is owed after its timer.
    due: Amounts,
    action: Option<String>,
}

impl Operation for Reverse {
    fn kind(&self) -> Kind {
        Kind::Reversal
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        Some(self.receipt)
    }

    fn describe(&self, _: &Economy, _: &PlayerId, detail: &mut Detail) {
        detail.reverses = Some(self.receipt);
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let (original, is_reversed) = context.earlier_receipt(self.receipt)?;
        let refused = |why| Refusal { why: Some(why), ..RefusalCode::NotReversible.into() };
        let undoing = self.undoing(&original, &context.draft).map_err(refused)?;
        if is_reversed {
            return Err(RefusalCode::AlreadyReversed.into());
        }
        if self.partial {
            // Otherwise a player could park the gain in a hold and get it back afterwards.
            for (stat, added) in &undoing.added {
                let is_busy = context.draft.player.is_busy(split_instance(stat).1);
                if is_busy || context.draft.player.amount(stat) < *added {
                    context.release_holds_of(stat);
                }
            }
        } else if let Some((stat, gain)) = undoing.gone.iter().next() {
            return Err(RefusalCode::Insufficient.short_of(stat, *gain, 0).into());
        } else {
            undoing.check_instances(&context.draft)?;
            check_fit(&context.draft, &negated(&undoing.added), false)?;
        }
        self.undo(undoing, &mut context.draft);
        Ok(())
    }
}

impl Reverse {
    /// Why the receipt cannot be undone on these terms, whatever its player has now.
    pub fn obstacle(&self, original: &Receipt) -> Option<Irreversible> {
        let starts = match original.kind {
            _ if original.detail.order.is_some() => return Some(Irreversible::Order),
            Kind::Accept if original.detail.from.is_some() => return Some(Irreversible::Parcel),
            Kind::Accept => false,
            Kind::Action | Kind::Adjustment => true,
            Kind::Commit if self.commit => false,
            _ => return Some(Irreversible::Kind),
        };
        let Detail { refusal, hold, pools, stopped, finished, action, .. } = &original.detail;
        if refusal.is_some() {
            Some(Irreversible::Refused)
        } else if starts && hold.is_some() {
            Some(Irreversible::Hold)
        } else if starts && !pools.is_empty() {
            // A commit takes no stock, and at most returns what its hold took.
            Some(Irreversible::Stock)
        } else if !(stopped.is_empty() && finished.is_empty())
            && action.is_some()
            && !self.keep_cost
        {
            // The player would keep the speed-up and get its price back.
            Some(Irreversible::Stop)
        } else {
            None
        }
    }

    /// Every field is listed, so that a new one must say how it is undone.
    fn undoing(&self, original: &Receipt, draft: &Draft) -> Result<Undoing, Irreversible> {
        if let Some(why) = self.obstacle(original) {
            return Err(why);
        }
        #[rustfmt::skip]
        let Detail {
            // These cannot be undone, and `obstacle` has looked at them.
            refusal: _, hold: _, pools: _, stopped: _, finished: _,
            // These say what to undo.
            action, accrued, free_until_ms, free_ms, timer_ms, quantity, spent, set_off, removed,
            // These stay: a total is shared, forgotten uses are gone, and a claim is for good.
            counts: _, cleared: _, claim: _,
            // These only describe, or belong to other kinds.
            arrived_at_ms: _, accrued_until_ms: _, args: _, loot: _, won: _, timer_until_ms: _,
            reason: _, meta: _, expires_at_ms: _, reverses: _, shortfall: _, from: _, to: _,
            account: _, ran: _, auto_won: _, made: _, parcel: _, extra: _, fee: _, order: _,
        } = &original.detail;

        let (renames, version) = (&draft.economy.inherited, original.economy);
        let action = action.as_deref();
        let mut undoing = Undoing {
            action: action.map(|action| renames.actions.follow(action, version).into()),
            ..Undoing::default()
        };
        for (name, runs) in set_off {
            undoing.add_runs(renames.actions.follow(name, version), *runs, original, draft);
        }
        let mut net = negated(spent);
        // The other two causes only move an amount between what is held and what can be spent.
        let changes = original.changes.iter().skip(*accrued);
        for change in changes.filter(|it| !matches!(it.cause, Cause::Hold | Cause::Release)) {
            add_to(&mut net, &change.stat, change.delta);
        }
        let economy = draft.economy;
        let present = |name: &str| economy.name_since(name, version);
        // An instance comes and goes whole, so its stats and timers are no gains or costs of their own.
        let is_part = |name: &str| {
            instance_in(name) != name
                && economy.kind_of(&present(name)).is_some()
                && net.get(instance_in(name)).is_some_and(|it| *it != 0)
        };
        for (timer, given_ms) in timer_ms.iter().filter(|(timer, _)| !is_part(timer)) {
            undoing.add_time(&economy.instance_since(timer, version), *given_ms, original, draft);
        }
        for removed in removed.iter().filter(|_| !self.keep_cost) {
            let name = dotted(&removed.instance, &removed.id);
            if net.get(&name) == Some(&-1) {
                let stats = entries_under(&net, &name).map(|(stat, added)| (present(stat), -added));
                undoing.destroyed.push((removed.as_it_is_now(economy, version), stats.collect()));
            }
        }
        for (stat, &added) in net.iter().filter(|(stat, _)| !is_part(stat)) {
            let present = &present(stat);
            if added <= 0 && economy.is_instance(present) {
                continue;
            }
            match (added > 0, was_reset(draft, stat, (version, original.at_ms))) {
                (true, true) => add_to(&mut undoing.gone, present, added),
                // The reset would have taken the cost too.
                (false, true) => {}
                (false, false) if self.keep_cost => {}
                (_, false) => add_to(&mut undoing.added, present, added),
            }
        }
        for (stat, until_ms) in free_until_ms {
            // A receipt of format 1 has only the end, so the time comes from the rules of its day.
            let ruled_ms = || {
                let action = draft.version(version)?.actions.get(action?)?;
                let Formula::Fixed(each_ms) = action.free_ms.get(stat)? else { return None };
                Some(each_ms.saturating_mul((*quantity)?))
            };
            let given_ms = free_ms.get(stat).copied().or_else(ruled_ms);
            let stat = renames.stats.follow(stat, version);
            undoing.timers.push((
                TimerKind::Free,
                stat.into(),
                given_ms.unwrap_or(until_ms - original.at_ms),
            ));
        }
        Ok(undoing)
    }

    fn undo(&self, undoing: Undoing, draft: &mut Draft) {
        let Undoing { added, gone, timers, destroyed, runs, due, action } = undoing;
        let taken = |stat: &str, gain: i64| draft.player.amount(stat).min(gain);
        // A cost comes back in the least share in which any gain is taken.
        let returned = |cost: i64| {
            let share = |(stat, gain): (&String, &i64)| {
                (i128::from(cost) * i128::from(taken(stat, *gain)) / i128::from(*gain)) as i64
            };
            let most = if gone.is_empty() { cost } else { 0 };
            added.iter().filter(|(_, added)| **added > 0).map(share).fold(most, i64::min)
        };
        let (mut deltas, mut shortfall) = (Amounts::new(), gone.clone());
        for (stat, &added) in &added {
            let delta = if added > 0 { -taken(stat, added) } else { returned(-added) };
            deltas.insert(stat.clone(), delta);
            if added > -delta && added > 0 {
                add_to(&mut shortfall, stat, added + delta);
            }
        }
        let returns_whole = returned(1) == 1;
        draft.detail.shortfall = shortfall;
        for (stat, delta) in in_order(draft.economy, &deltas) {
            draft.credit(stat, Cause::Reversal, delta);
        }
        instances::remove_spent(draft);
        for (removed, stats) in destroyed.iter().filter(|_| returns_whole) {
            if instances::room(draft, &removed.instance) > 0 {
                instances::restore(draft, removed, stats, Cause::Reversal);
            }
        }
        for (kind, name, given_ms) in timers {
            if draft.player.timer_end_ms(kind, &name).is_some() {
                draft.extend_timer(kind, &name, -given_ms);
            }
        }
        for (action, runs) in &runs {
            if let Some(last) = draft.player.uses.get_mut(action) {
                last.times = (last.times - runs).max(0);
            }
        }
        let owed = &mut draft.player.automatic.due;
        due.iter().for_each(|(action, more)| add_to(owed, action, *more));
        owed.retain(|_, runs| *runs > 0);
        if let Some(action) = action.filter(|_| self.clear) {
            draft.clear_uses(&action);
        }
    }
}

impl Undoing {
    /// None that changes may be busy, and those that come back need room.
    fn check_instances(&self, draft: &Draft) -> Result<(), Refusal> {
        let named = self.added.keys().filter(|name| draft.economy.kind_of(name).is_some());
        named.clone().try_for_each(|name| instances::check_free(draft, name))?;
        for (Removed { instance: kind, .. }, _) in &self.destroyed {
            let leaving =
                named.clone().filter(|name| group_of(name) == kind && instance_in(name) == *name);
            let coming =
                self.destroyed.iter().filter(|(removed, _)| removed.instance == *kind).count()
                    as i64;
            let room = instances::room(draft, kind) + leaving.count() as i64;
            if coming > room {
                return Err(RefusalCode::OverMax.short_of(kind, coming, room.max(0)));
            }
        }
        Ok(())
    }

    fn add_runs(&mut self, name: &str, runs: i64, original: &Receipt, draft: &Draft) {
        let (economy, now_ms) = (draft.economy, draft.player.at_ms);
        let Some(Action { limit, auto: Some(auto), .. }) = economy.actions.get(name) else {
            return;
        };
        let is_running = |per: &str| economy.periods().next_end_ms(per, original.at_ms) > now_ms;
        if limit.as_ref().is_some_and(|limit| is_running(&limit.per)) {
            self.runs.insert(name.into(), runs);
        }
        // If the timer had run out before, the command only supplied what the action lacked.
        let Detail { finished, timer_ms, .. } = &original.detail;
        let is_older = |timer: &String| !finished.contains(timer) && !timer_ms.contains_key(timer);
        // An instance that comes back brings what was due for it.
        if economy
            .awaited_timer(auto)
            .filter(|it| economy.kind_of(it).is_none())
            .is_some_and(is_older)
        {
            add_to(&mut self.due, name, runs);
        }
    }

    fn add_time(&mut self, timer: &str, given_ms: i64, original: &Receipt, draft: &Draft) {
        let used = draft.player.automatic.used_time.get(timer).copied().unwrap_or_default();
        if original.seq > used.ran_out {
            self.timers.push((TimerKind::Named, timer.into(), given_ms));
        } else if original.seq <= used.spent {
            self.gone.insert(timer.into(), given_ms);
        } else {
            for (name, _, auto) in draft.economy.automatic_actions() {
                if let Some(due) = draft.economy.due_after(name, auto, timer) {
                    add_to(&mut self.due, &due, -1);
                }
            }
        }
    }
}

/// Whether the stat, as that version names it, has been reset since that instant.
pub(super) fn was_reset(draft: &Draft, stat: &str, (version, from_ms): (i64, i64)) -> bool {
    let to_ms = draft.player.at_ms;
    let versions = draft.setup.versions;
    let versions = &versions[versions.partition_point(|it| it.version < version)..];
    versions.iter().enumerate().any(|(position, economy)| {
        let Some((per, _)) = economy.reset_of(economy.stat_since(stat, version)) else {
            return false;
        };
        let until_ms = versions.get(position + 1).map_or(to_ms, |next| next.since_ms.min(to_ms));
        let periods = economy.periods();
        position > 0 && periods.resets_at_publication(per, &versions[position - 1].periods())
            || periods.next_reset_ms(per, from_ms.max(economy.since_ms)) <= until_ms
    })
}
