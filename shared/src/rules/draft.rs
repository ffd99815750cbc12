//! The ways in which a player can change, each of which also lists itself on the receipt.

use std::{borrow::Cow, cell::Cell, sync::Arc};

use uuid::Uuid;

use super::{
    scope::{AmountList, Inputs, Scope},
    setup::{Setup, Waiver},
    tally::Tally,
};
use crate::{
    base::{Amounts, Caller, MAX_AMOUNT, NEVER, add_to, instance_in, split_instance, split_member},
    economy::{Economy, TimerKind},
    player::{Away, Cause, Change, Detail, End, Gain, Hold, Player, Refusal, RefusalCode},
};

/// How many runs an action can be owed after its timer.
const MAX_DUE: i64 = 1000;
/// A `set` or a `reset` of more members than this lists each without looking for its earlier change.
const MOST_MERGED: usize = 64;

/// A player in the middle of a command, and what its receipt will say.
pub struct Draft<'e> {
    pub(crate) setup: Setup<'e>,
    pub(crate) economy: &'e Economy,
    pub(crate) player: Player,
    pub(crate) changes: Vec<Change>,
    /// How many of the changes are final. A later one takes up the next of its stat and cause.
    sealed: usize,
    /// While there is one, changes go here and not to the list.
    pub(super) tally: Option<Tally>,
    pub(crate) detail: Detail,
    /// The command that is making instances, and how many its `make` has made. Trials have none.
    pub(crate) maker: Option<(Uuid, i64)>,
    /// The instances that have just been spent, each with the cause. Their stats are still to go.
    pub(super) spent_instances: Vec<(String, Cause)>,
    /// The steps that searches for the end of a wait have spent on automatic actions.
    pub(super) steps_ahead: Cell<i64>,
    /// The instant to which time was passed. Only a repair of the player's time leaves it.
    pub(crate) began_ms: i64,
    /// Whose command it is. What time does counts as the server's.
    caller: Caller,
}

impl<'e> Draft<'e> {
    pub(super) fn new(setup: Setup<'e>, economy: &'e Economy, player: Player) -> Self {
        Self {
            setup,
            economy,
            player,
            changes: Vec::new(),
            sealed: 0,
            tally: None,
            detail: Detail::default(),
            maker: Some((Uuid::nil(), 0)),
            spent_instances: Vec::new(),
            steps_ahead: Cell::new(0),
            began_ms: 0,
            caller: Caller::Server,
        }
    }

    pub fn player(&self) -> &Player {
        &self.player
    }

    /// How often each automatic action has run.
    pub fn ran(&self) -> &Amounts {
        &self.detail.ran
    }

    /// An earlier version, if it is at hand.
    pub(crate) fn version(&self, version: i64) -> Option<&'e Economy> {
        let versions = self.setup.versions;
        let found = versions.binary_search_by_key(&version, |economy| economy.version);
        found.ok().map(|position| &*versions[position])
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        self.scope_with(Inputs::without_args(self.economy))
    }

    pub(super) fn scope_with<'a>(&'a self, inputs: Inputs<'a>) -> Scope<'a> {
        Scope { economy: self.economy, player: &self.player, at_ms: self.player.at_ms, inputs }
    }

    /// `away` and the steps of automatic actions count from the player's own latest command, applied
    /// or not.
    pub(crate) fn hear_from(&mut self, caller: Caller) {
        self.caller = caller;
        if caller == Caller::Player {
            let automatic = &mut self.player.automatic;
            (self.player.idle_ms, automatic.steps, automatic.away) = (0, 0, Away::default());
        }
    }

    /// The new state. Its version is the caller's to raise, along with a receipt.
    pub fn finish(mut self) -> (Player, Vec<Change>, Detail) {
        assert!(self.spent_instances.is_empty(), "an instance has left, and its stats have not");
        self.start_ticks();
        self.seal();
        (self.player, self.changes, self.detail)
    }

    pub fn into_player(self) -> Player {
        self.finish().0
    }

    /// A draft of the same player, on which to try something out.
    pub fn copy(&self) -> Self {
        Self { maker: None, ..Self::new(self.setup, self.economy, self.player.clone()) }
    }

    pub(super) fn forget_changes(&mut self) {
        self.changes.clear();
        self.sealed = 0;
    }

    /// Ends the adding up of changes, and drops those that came to nothing.
    pub(super) fn seal(&mut self) {
        self.changes.retain(|change| change.delta != 0 || change.lost != 0);
        self.sealed = self.changes.len();
    }

    /// From here on each stat gets one change for each cause.
    pub(super) fn start_tally(&mut self) {
        if self.tally.is_none() {
            self.seal();
            self.tally = Some(Tally::new(self.detail.made.len()));
        }
    }

    /// Says whether there was one.
    pub(super) fn end_tally(&mut self) -> bool {
        let tally = self.tally.take();
        tally.iter().for_each(|tally| tally.list(&self.player, &mut self.changes));
        self.seal();
        tally.is_some()
    }

    pub(super) fn mark_run(&mut self, is_run: bool) {
        self.tally.iter_mut().for_each(|tally| tally.is_run = is_run);
    }

    /// Never above `max`.
    pub(super) fn cap(&self, stat: &str) -> Option<i64> {
        let cap = self.economy.stats.get(stat)?.cap.as_ref()?;
        Some(self.scope().setting(cap).min(self.max(stat)))
    }

    /// How much is missing to the cap.
    pub(super) fn gap(&self, stat: &str) -> i64 {
        self.cap(stat).map_or(0, |cap| {
            (cap - self.player.total(stat) - self.player.sold(stat)).clamp(0, self.room(stat))
        })
    }

    pub fn max(&self, stat: &str) -> i64 {
        // An instance is never given twice, and one that the player lacks takes nothing.
        if self.economy.kind_of(stat).is_some() {
            let owned = self.player.total(instance_in(stat));
            if owned == 0 || instance_in(stat) == stat {
                return owned;
            }
        }
        let bound = self.economy.bound(stat).filter(|_| self.setup.waiver == Waiver::None);
        bound.map_or(MAX_AMOUNT, |(max, _)| self.scope().setting(max))
    }

    /// How much fits under `max`.
    pub(crate) fn room(&self, stat: &str) -> i64 {
        self.room_under(self.max(stat), stat).max(0)
    }

    /// Negative where the player is past that already, as after a new version has lowered `max`.
    pub(crate) fn room_under(&self, ceiling: i64, stat: &str) -> i64 {
        ceiling - self.player.total(stat) - self.player.owed(stat)
    }

    pub(crate) fn has(&self, stat: &str, need: i64, code: RefusalCode) -> Result<(), Refusal> {
        let have = self.player.amount(stat);
        if have < need { Err(code.short_of(stat, need, have)) } else { Ok(()) }
    }

    /// A stat comes after those that its `max` reads, so that a silo makes room for its grain.
    pub(super) fn in_giving_order<'r, 'a>(
        &self,
        read: &'r AmountList<'a>,
    ) -> Vec<&'r (Cow<'a, str>, i64)> {
        let place = |(stat, _): &(Cow<str>, i64)| self.economy.giving_order(stat);
        let mut ordered: Vec<&(Cow<str>, i64)> = Vec::with_capacity(read.len());
        // An insertion, since the standard sort would add kilobytes to what players download.
        for amount in read {
            let position = ordered.partition_point(|earlier| place(earlier) <= place(amount));
            ordered.insert(position, amount);
        }
        ordered
    }

    /// Adds what fits under `max` and records the rest as lost.
    pub(crate) fn credit(&mut self, stat: &str, cause: Cause, amount: i64) {
        self.credit_up_to(self.max(stat), stat, cause, amount);
    }

    pub(super) fn credit_up_to(&mut self, ceiling: i64, stat: &str, cause: Cause, amount: i64) {
        let delta = amount.min(self.room_under(ceiling, stat).max(0));
        self.write(stat, cause, delta, (amount - delta).min(MAX_AMOUNT));
    }

    /// The caller has checked that the delta fits.
    pub(crate) fn change(&mut self, stat: &str, cause: Cause, delta: i64) {
        self.write(stat, cause, delta, 0);
    }

    pub(super) fn set_totals(&mut self, set: &AmountList) {
        for (stat, total) in self.in_giving_order(set) {
            let fitting = (self.max(stat) - self.player.owed(stat)).clamp(0, *total);
            self.sealed = if set.len() > MOST_MERGED { self.changes.len() } else { self.sealed };
            self.fix_total(stat, Cause::Set, fitting, total - fitting);
        }
    }

    pub(super) fn reset_family(&mut self, family: &str) {
        let owned = self.player.owned(self.economy, family);
        for stat in owned.keys() {
            self.sealed = if owned.len() > MOST_MERGED { self.changes.len() } else { self.sealed };
            self.fix_total(stat, Cause::Reset, 0, 0);
        }
    }

    /// Makes this the total with what is held, as `set` and `reset` do.
    pub(super) fn fix_total(&mut self, stat: &str, cause: Cause, total: i64, lost: i64) {
        // Whoever accepts an instance must get it as it was shown.
        if total != self.player.total(stat) && self.economy.kind_of(stat).is_some() {
            let sends_it = |hold: &&mut Arc<Hold>| {
                hold.parcel.is_some() && hold.held.contains_key(instance_in(stat))
            };
            for hold in self.player.holds.iter_mut().filter(sends_it) {
                Arc::make_mut(hold).broken = Some(End::Release);
            }
        }
        self.move_total(stat, cause, total - self.player.total(stat), lost);
        if let Some(balance) = self.player.stats.get_mut(stat) {
            balance.fraction = (0, 0);
        }
    }

    /// Where the spendable amount does not cover a loss, open holds lose the rest, latest first.
    /// Each that loses any is broken, or it would pay in full for a part of its cost.
    pub(super) fn move_total(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64) {
        self.take_from_holds(stat, -delta - self.player.amount(stat), false);
        self.write(stat, cause, delta, lost);
    }

    /// Makes so much more of the stat spendable, and breaks each hold that loses any. Those that it may
    /// take from have enough.
    pub(super) fn take_from_holds(&mut self, stat: &str, more: i64, only_parcels: bool) {
        let (mut excess, end) = (more.max(0), self.end_of_broken_hold());
        // What is held passes through the spendable amount, so that the receipts still add up.
        self.change(stat, Cause::Release, excess);
        for hold in
            self.player.holds.iter_mut().rev().filter(|it| it.parcel.is_some() || !only_parcels)
        {
            if excess == 0 {
                break;
            }
            let taken = hold.held.get(stat).map_or(0, |held| excess.min(*held));
            if taken > 0 {
                let hold = Arc::make_mut(hold);
                add_to(&mut hold.held, stat, -taken);
                hold.held.retain(|_, amount| *amount > 0);
                hold.broken = Some(end);
                excess -= taken;
            }
        }
    }

    /// A release would let a player call off a game that they are losing.
    pub(super) fn end_of_broken_hold(&self) -> End {
        if self.caller == Caller::Player { End::Forfeit } else { End::Release }
    }

    /// The one place where an amount changes, so the receipt cannot miss a change.
    pub(super) fn write(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64) {
        if delta == 0 && lost == 0 {
            return;
        }
        let amount = self.add_unlisted(stat, delta);
        if delta < 0
            && !matches!(cause, Cause::Hold | Cause::Rename)
            && self.economy.is_instance(stat)
        {
            self.spent_instances.push((stat.into(), cause));
        }
        match &mut self.tally {
            Some(tally) => tally.add(stat, cause, delta, lost),
            None => self.list(stat, cause, delta, lost, amount + self.player.waiting(stat)),
        }
    }

    /// Gives the new amount.
    fn add_unlisted(&mut self, stat: &str, delta: i64) -> i64 {
        let amount = self.player.add_amount(stat, delta);
        assert!((0..=MAX_AMOUNT).contains(&amount), "a rule let an amount leave its range");
        amount
    }

    pub(crate) fn list(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64, balance: i64) {
        // A thousand units or rolls would otherwise make a receipt of thousands of changes.
        match self.changes[self.sealed..].iter_mut().rfind(|change| change.stat == stat) {
            Some(last) if last.cause == cause => {
                (last.delta, last.balance) = (last.delta + delta, balance);
                last.lost = (last.lost + lost).min(MAX_AMOUNT);
            }
            _ => self.changes.push(Change { stat: stat.into(), cause, delta, balance, lost }),
        }
    }

    /// Their receipts have counted these already, so no change is listed. Says whether any joined.
    pub(super) fn join_gains(&mut self, until_ms: i64) -> bool {
        let waiting = self.player.gains.len();
        let is_due = |gain: &Gain, economy| gain.at_ms <= until_ms && gain.economy <= economy;
        while self.player.gains.first().is_some_and(|gain| is_due(gain, self.player.economy)) {
            let Gain { stat, amount, .. } = self.player.gains.remove(0);
            if amount > 0 {
                self.add_unlisted(&stat, amount);
            }
            self.start_ticks();
        }
        self.player.gains.len() < waiting
    }

    /// A tick runs exactly while its stat is below the cap, and a running one is left alone.
    pub(super) fn start_ticks(&mut self) {
        for (name, _) in self.economy.stats.iter().filter(|(_, stat)| stat.regen.is_some()) {
            let runs = self.gap(name) > 0;
            if let Some(balance) = self.player.stats.get_mut(name) {
                balance.tick_ms = runs.then(|| balance.tick_ms.unwrap_or(self.player.at_ms));
            }
        }
    }

    /// As [`Self::extend_timer`], and a timer that is started for no time runs out at once.
    pub(crate) fn start_timer(&mut self, timer: &str, for_ms: i64) {
        if split_member(timer).is_some() && self.player.total(instance_in(timer)) == 0 {
            return;
        }
        self.extend_timer(TimerKind::Named, timer, for_ms);
        if !self.player.timers.contains_key(timer) {
            self.run_out(timer, self.player.at_ms);
        }
    }

    pub(crate) fn finish_timer(&mut self, timer: &str) {
        if self.player.timers.remove(timer).is_some() {
            self.detail.timer_ms.remove(timer);
            self.detail.timer_until_ms.remove(timer);
            self.run_out(timer, self.player.at_ms);
            if !self.detail.finished.iter().any(|finished| finished == timer) {
                self.detail.finished.push(timer.into());
            }
        }
    }

    /// Makes the actions due that wait for a timer which ended at this instant.
    pub(super) fn run_out(&mut self, timer: &str, at_ms: i64) {
        let (economy, player) = (self.economy, &mut self.player);
        for (name, _, auto) in economy.automatic_actions() {
            if let Some(due) = economy.due_after(name, auto, timer)
                && at_ms <= player.away_until_ms(auto.away_ms)
            {
                let owed = player.automatic.due.entry(due).or_default();
                *owed = (*owed + 1).min(MAX_DUE);
                player.automatic.used_time.entry(timer.into()).or_default().ran_out =
                    player.version;
            }
        }
    }

    /// Lengthens a timer, or starts it. A negative time shortens it, at most to now.
    pub(crate) fn extend_timer(&mut self, kind: TimerKind, name: &str, by_ms: i64) {
        let from_ms = self.player.timer_end_ms(kind, name).unwrap_or(self.player.at_ms);
        let end_ms = from_ms.saturating_add(by_ms).clamp(self.player.at_ms, MAX_AMOUNT);
        self.player.set_timer_end(kind, name, end_ms);
        let (ends_ms, given_ms) = self.detail.timers_mut(kind);
        ends_ms.insert(name.into(), end_ms);
        add_to(given_ms, name, end_ms - from_ms);
    }

    pub(crate) fn stop_timer(&mut self, timer: &str) {
        self.player.timers.remove(timer);
        // What an earlier unit of the same command gave is gone too.
        self.detail.timer_ms.remove(timer);
        if !self.detail.stopped.iter().any(|stopped| stopped == timer) {
            self.detail.stopped.push(timer.into());
        }
    }

    /// Forgets an action's cooldown and the uses of its limit.
    #[cfg(feature = "decide")]
    pub(crate) fn clear_uses(&mut self, action: &str) {
        self.player
            .uses
            .retain(|key, _| crate::base::group_of(key).trim_start_matches('+') != action);
        self.detail.cleared.push(action.into());
    }

    /// Takes stock from pools if `sign` is 1, and returns it if -1.
    pub(super) fn move_stock(&mut self, stock: &Amounts, sign: i64) {
        for (pool, amount) in stock {
            self.detail.pools.insert(pool.clone(), -sign * amount);
            add_to(&mut self.player.taken, pool, sign * amount);
        }
        self.player.taken.retain(|_, taken| *taken != 0);
    }

    /// When a hold will next end by itself, unless an automatic action breaks one.
    pub(super) fn next_hold_end_ms(&self) -> i64 {
        self.player.due_ms().unwrap_or(NEVER).min(self.player.next_break_ms(self.economy))
    }

    /// Settles the cost and the stock. The payout of a commit is the caller's to give.
    pub(crate) fn close_hold(&mut self, position: usize, end: End) {
        let hold = self.player.holds.remove(position);
        self.detail.hold = Some(hold.id);
        self.detail.parcel = hold.parcel.as_ref().map(|_| hold.id);
        self.detail.action = Some(hold.action.clone());
        self.detail.quantity = Some(hold.payout.quantity);

        let (returns_cost, returns_stock) = match end {
            End::Commit => (hold.terms.refund, hold.terms.refund),
            End::Release => (true, true),
            End::Forfeit => (false, true),
        };
        if returns_cost {
            // What was held counted toward `max` all along, so it fits.
            for (stat, amount) in &hold.held {
                self.change(stat, Cause::Release, *amount);
            }
        } else {
            self.detail.spent.clone_from(&hold.held);
            // A kind that is hidden now still loses what was spent of it.
            let instances = hold
                .held
                .keys()
                .filter(|name| hold.names(split_instance(name).1) && instance_in(name) == *name);
            let cause = if hold.parcel.is_some() { Cause::Parcel } else { Cause::Cost };
            self.spent_instances.extend(instances.map(|name| (name.clone(), cause)));
        }
        if returns_stock {
            self.move_stock(&hold.take, -1);
        }
    }
}
