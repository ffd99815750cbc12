//! What commands and the passing of time do to one player.
//!
//! Every command makes all its checks before its first write, so a refusal leaves the draft with
//! only what time has added.

mod action;
mod arguments;
#[cfg(feature = "decide")]
mod gains;
mod growth;
mod hold;
mod loot;
mod offer;
mod offline;
mod payout;
#[cfg(feature = "file")]
mod probe;
mod quote;
mod rename;
mod room;
mod scope;
mod show;
mod stake;
mod time;
mod timers;
mod uses;
mod wait;

use std::sync::Arc;

#[cfg(feature = "file")]
pub use self::probe::{PrizeSet, Reads};
pub use self::{
    action::Perform,
    hold::End,
    offer::{Chance, Offer},
};
use crate::{Caller, Cause, Change, Detail, Economy, MAX_AMOUNT, Player, values::add_to};

/// The most holds that a player may have open.
const MAX_HOLDS: usize = 64;

/// What only the server can know.
pub trait World {
    /// The stock left in a pool.
    fn remaining(&self, pool: &str) -> Option<i64>;
    /// A uniformly random number in `0..below`.
    fn roll(&mut self, below: i64) -> Option<i64>;
    /// Whether the command has a `claim`, and so was paid for elsewhere.
    fn has_claim(&self) -> bool {
        false
    }
}

/// The world as a client sees it: pools are taken to have stock, and loot is not predicted.
pub struct Unseen;

impl World for Unseen {
    fn remaining(&self, _: &str) -> Option<i64> {
        None
    }

    fn roll(&mut self, _: i64) -> Option<i64> {
        None
    }
}

/// The economy's versions, oldest first. A client has only the latest.
#[derive(Clone, Copy)]
pub struct Rules<'e>(&'e [Arc<Economy>]);

impl<'e> Rules<'e> {
    /// # Panics
    /// If there is no version.
    pub fn new(versions: &'e [Arc<Economy>]) -> Self {
        assert!(!versions.is_empty());
        Self(versions)
    }

    pub fn current(self) -> &'e Economy {
        &self.0[self.0.len() - 1]
    }

    pub(crate) fn shared_current(self) -> Arc<Economy> {
        self.0[self.0.len() - 1].clone()
    }

    /// An earlier version, if it is at hand.
    pub(crate) fn version(self, version: i64) -> Option<&'e Economy> {
        let found = self.0.binary_search_by_key(&version, |economy| economy.version);
        found.ok().map(|position| &*self.0[position])
    }

    /// A new player with every stat's `initial`.
    pub fn create(self, now_ms: i64) -> Draft<'e> {
        let at_ms = now_ms.max(self.current().since_ms);
        let player = Player { at_ms, created_ms: Some(at_ms), ..Player::default() };
        let mut draft = Draft::new(self, self.current(), player);
        draft.adopt(self.current());
        draft
    }

    /// The player at `now_ms`, ready for a command.
    ///
    /// Holds that are due end on the way, and their changes are dropped. A caller that keeps
    /// receipts therefore first takes them from [`Self::next_hold_end`].
    pub fn draft(self, mut player: Player, now_ms: i64) -> Draft<'e> {
        let now_ms = self.time_of(&player, now_ms);
        loop {
            let mut draft = self.advance(player, now_ms);
            if draft.end_due_hold().is_none() {
                return draft;
            }
            player = draft.into_player();
        }
    }

    /// The instant at which a command runs when the clock says `now_ms`. A clock may step back,
    /// but a player's time does not, and the current version always applies.
    pub(crate) fn time_of(self, player: &Player, now_ms: i64) -> i64 {
        now_ms.max(player.at_ms).max(self.current().since_ms)
    }
}

/// A player in the middle of a command, and what its receipt will say.
pub struct Draft<'e> {
    pub(crate) rules: Rules<'e>,
    pub(crate) economy: &'e Economy,
    pub(crate) player: Player,
    changes: Vec<Change>,
    /// How many of the changes are final. A later one takes up the next of its stat and cause.
    sealed: usize,
    pub(crate) detail: Detail,
    /// The instant to which time was passed. Only a repair of the player's time leaves it.
    pub(crate) began_ms: i64,
    /// Whose command it is. What time does counts as the server's.
    caller: Caller,
}

impl<'e> Draft<'e> {
    fn new(rules: Rules<'e>, economy: &'e Economy, player: Player) -> Self {
        let (changes, detail) = Default::default();
        Self {
            rules,
            economy,
            player,
            changes,
            sealed: 0,
            detail,
            began_ms: 0,
            caller: Caller::Server,
        }
    }

    pub fn player(&self) -> &Player {
        &self.player
    }

    /// Starts the receipt's details, keeping what the passing of time has put there.
    #[cfg(feature = "decide")]
    pub(crate) fn describe(&mut self, detail: Detail) {
        self.detail = Detail { accrued: self.detail.accrued, ..detail };
    }

    /// The new state. Its version is the caller's to raise, along with a receipt.
    pub fn finish(mut self) -> (Player, Vec<Change>, Detail) {
        self.start_ticks();
        self.seal();
        (self.player, self.changes, self.detail)
    }

    pub fn into_player(self) -> Player {
        self.finish().0
    }

    /// A draft of the same player, on which to try something out.
    pub(crate) fn copy(&self) -> Self {
        Self::new(self.rules, self.economy, self.player.clone())
    }

    fn forget_changes(&mut self) {
        self.changes.clear();
        self.sealed = 0;
    }

    /// Ends the adding up of changes, and drops those that came to nothing.
    fn seal(&mut self) {
        self.changes.retain(|change| change.delta != 0 || change.lost != 0);
        self.sealed = self.changes.len();
    }

    /// Never above `max`.
    fn cap(&self, stat: &str) -> Option<i64> {
        let cap = self.economy.stats.get(stat)?.cap.as_ref()?;
        Some(self.scope().setting(cap).min(self.max(stat)))
    }

    /// How much is missing to the cap.
    fn gap(&self, stat: &str) -> i64 {
        self.cap(stat).map_or(0, |cap| (cap - self.player.total(stat)).clamp(0, self.room(stat)))
    }

    pub fn max(&self, stat: &str) -> i64 {
        self.economy.bound(stat).map_or(MAX_AMOUNT, |(max, _)| self.scope().setting(max))
    }

    /// How much fits under `max`.
    pub(crate) fn room(&self, stat: &str) -> i64 {
        self.room_under(self.max(stat), stat).max(0)
    }

    /// Negative where the player is past that already, as after a new version has lowered `max`.
    pub(crate) fn room_under(&self, ceiling: i64, stat: &str) -> i64 {
        ceiling - self.player.total(stat) - self.player.owed(stat)
    }

    /// Adds what fits under `max` and records the rest as lost.
    pub(crate) fn credit(&mut self, stat: &str, cause: Cause, amount: i64) {
        self.credit_up_to(self.max(stat), stat, cause, amount);
    }

    fn credit_up_to(&mut self, ceiling: i64, stat: &str, cause: Cause, amount: i64) {
        let delta = amount.min(self.room_under(ceiling, stat).max(0));
        self.write(stat, cause, delta, (amount - delta).min(MAX_AMOUNT));
    }

    /// The caller has checked that the delta fits.
    pub(crate) fn change(&mut self, stat: &str, cause: Cause, delta: i64) {
        self.write(stat, cause, delta, 0);
    }

    /// Makes this the total with what is held, as `set` and `reset` do.
    fn fix_total(&mut self, stat: &str, cause: Cause, total: i64, lost: i64) {
        self.move_total(stat, cause, total - self.player.total(stat), lost);
        if let Some(balance) = self.player.stats.get_mut(stat) {
            balance.fraction = (0, 0);
        }
    }

    /// Where the spendable amount does not cover a loss, open holds lose the rest, latest first.
    /// Each that loses any is broken, or it would pay in full for a part of its cost.
    fn move_total(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64) {
        let mut excess = (-delta - self.player.amount(stat)).max(0);
        // What is held passes through the spendable amount, so that the receipts still add up.
        self.change(stat, Cause::Release, excess);
        for hold in self.player.holds.iter_mut().rev() {
            let taken = hold.held.get(stat).map_or(0, |held| excess.min(*held));
            if taken > 0 {
                let hold = Arc::make_mut(hold);
                add_to(&mut hold.held, stat, -taken);
                hold.held.retain(|_, amount| *amount > 0);
                // A release would let a player call off a game that they are losing.
                let is_own = self.caller == Caller::Player;
                hold.broken = Some(if is_own { End::Forfeit } else { End::Release });
                excess -= taken;
            }
        }
        self.write(stat, cause, delta, lost);
    }

    /// The one place where an amount changes, so the receipt cannot miss a change.
    fn write(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64) {
        if delta == 0 && lost == 0 {
            return;
        }
        let amount = self.player.amount(stat) + delta;
        assert!((0..=MAX_AMOUNT).contains(&amount), "a rule let an amount leave its range");
        self.player.set_amount(stat, amount);
        self.list(stat, cause, delta, lost, amount + self.player.waiting(stat));
    }

    fn list(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64, balance: i64) {
        // A thousand units or rolls would otherwise make a receipt of thousands of changes.
        match self.changes[self.sealed..].iter_mut().rfind(|change| change.stat == stat) {
            Some(last) if last.cause == cause => {
                (last.delta, last.balance) = (last.delta + delta, balance);
                last.lost = (last.lost + lost).min(MAX_AMOUNT);
            }
            _ => self.changes.push(Change { stat: stat.into(), cause, delta, balance, lost }),
        }
    }
}
