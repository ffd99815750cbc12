//! What commands and the passing of time do to one player.
//!
//! Every command makes all its checks before its first write, so a refusal leaves the draft with
//! only what time has added.

mod action;
mod admin;
mod hold;
mod payout;
mod time;

use std::sync::Arc;

use crate::{Cause, Change, Detail, Economy, MAX_AMOUNT, Player};

/// The most holds that a player may have open.
const MAX_HOLDS: usize = 64;

/// What only the server can know.
pub trait World {
    /// The stock left in a pool.
    fn remaining(&self, pool: &str) -> Option<i64>;
    /// A uniformly random number in `0..below`.
    fn roll(&mut self, below: i64) -> Option<i64>;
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

    /// A new player with every stat's `initial`.
    pub fn create(self, now_ms: i64) -> Draft<'e> {
        let player = Player { at_ms: now_ms.max(self.current().since_ms), ..Player::default() };
        let mut draft = Draft::new(self, self.current(), player);
        draft.adopt(self.current());
        draft
    }

    /// The player at `now_ms`, ready for a command.
    ///
    /// Holds that are due end on the way, and their changes are dropped. A caller that keeps
    /// receipts therefore first takes them from `time_out`.
    pub fn draft(self, mut player: Player, now_ms: i64) -> Draft<'e> {
        let now_ms = self.time_of(&player, now_ms);
        while let Some(draft) = self.time_out(&player, now_ms) {
            player = draft.into_player();
        }
        self.advance(player, now_ms)
    }

    /// The instant at which a command runs when the clock says `now_ms`. A clock may step back,
    /// but a player's time does not, and the current version always applies.
    pub(crate) fn time_of(self, player: &Player, now_ms: i64) -> i64 {
        now_ms.max(player.at_ms).max(self.current().since_ms)
    }
}

/// A player in the middle of a command, and what its receipt will say.
pub struct Draft<'e> {
    rules: Rules<'e>,
    economy: &'e Economy,
    player: Player,
    changes: Vec<Change>,
    detail: Detail,
}

impl<'e> Draft<'e> {
    fn new(rules: Rules<'e>, economy: &'e Economy, player: Player) -> Self {
        Self { rules, economy, player, changes: Vec::new(), detail: Detail::default() }
    }

    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The new state. Its version is the caller's to raise, along with a receipt.
    pub fn finish(mut self) -> (Player, Vec<Change>, Detail) {
        self.set_timers();
        (self.player, self.changes, self.detail)
    }

    pub fn into_player(self) -> Player {
        self.finish().0
    }

    fn cap(&self, stat: &str) -> Option<i64> {
        let cap = self.economy.stats.get(stat)?.cap.as_ref()?;
        Some(cap.value(&|by| self.player.total(by)))
    }

    /// How much is missing to the cap.
    fn gap(&self, stat: &str) -> i64 {
        self.cap(stat).map_or(0, |cap| (cap - self.player.total(stat)).max(0))
    }

    fn max(&self, stat: &str) -> i64 {
        self.economy.stats.get(stat).map_or(MAX_AMOUNT, |stat| stat.max)
    }

    /// How much fits under `max`. A new version may have set that below what the player has.
    fn room(&self, stat: &str) -> i64 {
        (self.max(stat) - self.player.total(stat)).max(0)
    }

    /// Adds what fits under `max` and records the rest as lost.
    fn credit(&mut self, stat: &str, cause: Cause, amount: i64) {
        let delta = amount.min(self.room(stat));
        self.write(stat, cause, delta, (amount - delta).min(MAX_AMOUNT));
    }

    /// The caller has checked that the delta fits.
    fn change(&mut self, stat: &str, cause: Cause, delta: i64) {
        self.write(stat, cause, delta, 0);
    }

    /// The one place where an amount changes, so the receipt cannot miss a change.
    fn write(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64) {
        if delta == 0 && lost == 0 {
            return;
        }
        let balance = self.player.amount(stat) + delta;
        assert!((0..=MAX_AMOUNT).contains(&balance), "a rule let an amount leave its range");
        self.player.stats.entry(stat.into()).or_default().amount = balance;
        self.changes.push(Change { stat: stat.into(), cause, delta, balance, lost });
    }
}
