//! A key's command that leaves the player's time where it was.
//!
//! A grant often arrives while its player is offline. If it moved their time to the present, all
//! that they had played before it would be judged at that one instant.

use super::{Draft, Rules};
use crate::{Action, Detail, Economy, Gain, MAX_AMOUNT, Player, formula::Source};

/// The most gains that wait beside one player.
const MAX_GAINS: usize = 256;

impl<'e> Rules<'e> {
    /// The same command with the player left at their own time, if that can be done. `done` ran in
    /// the present, and either was refused or only added amounts.
    pub(crate) fn leave_time(self, before: &Player, done: &Draft) -> Option<Draft<'e>> {
        let (at_ms, economy) = (done.player.at_ms, done.economy);
        if economy.offline_ms == 0 || before.at_ms >= at_ms {
            return None;
        }
        let added = &done.changes[done.detail.accrued..];
        let is_full = |player: &Player| player.gains.len() + added.len() > MAX_GAINS;
        // To make room, time passes as far as no command can be placed before.
        let until_ms = if is_full(before) { self.earliest_ms(before, at_ms) } else { before.at_ms };
        let mut draft = self.advance(before.clone(), until_ms);
        if is_full(&draft.player) {
            return None;
        }
        for change in added {
            let (stat, amount) = (change.stat.clone(), change.delta);
            let balance = draft.player.balance(&stat) + amount;
            // A reset before the gain must not take the balance out of its range either.
            let initial = economy.stats.get(&stat).map_or(0, |stat| stat.initial);
            if balance + draft.player.held(&stat) + initial > MAX_AMOUNT {
                return None;
            }
            draft.list(&stat, change.cause, amount, change.lost, balance);
            if amount > 0 {
                draft.player.gains.push(Gain { at_ms, economy: economy.version, stat, amount });
            }
        }
        // The room that a gain takes may hold back growth for which an earlier `max` had no more.
        let is_alike = added.is_empty() || {
            let later = self.draft(draft.player.clone(), at_ms).player;
            added.iter().all(|change| later.total(&change.stat) == done.player.total(&change.stat))
        };
        let (accrued, accrued_until_ms) = (draft.detail.accrued, Some(draft.player.at_ms));
        draft.detail = Detail { accrued, accrued_until_ms, ..done.detail.clone() };
        is_alike.then_some(draft)
    }
}

impl Economy {
    /// Whether all that the action does to a player is to add amounts that read nothing of them.
    /// Every field is listed, so that a new one cannot pass unseen.
    pub(crate) fn only_adds(&self, action: &Action) -> bool {
        #[rustfmt::skip]
        let Action {
            requires, when, limit, cooldown_ms, cost, take, hold, set, refill, free_ms, stop,
            start_ms, loot,
            reward: _, rolls: _, count: _, caller: _, args: _, max_quantity: _, on_arrival: _,
            ready_after_ms: _, commit_args: _, was: _, meta: _, unit_by_unit: _, one_hold: _,
            steps: _,
            #[cfg(feature = "file")]
            farmable: _,
        } = action;
        let mut reads_player = false;
        for formula in action.payout_formulas() {
            formula.trace(&self.values, &mut |source, name| {
                reads_player |= match source {
                    Source::Stat | Source::Total | Source::Kinds | Source::Uses | Source::Age => {
                        true
                    }
                    Source::During | Source::Left => self.timers.contains_key(name),
                    Source::Number | Source::Value | Source::Argument | Source::Elapsed => false,
                    Source::Day | Source::Week | Source::Month => false,
                };
            });
        }
        !reads_player
            && [requires, cost, set, free_ms, start_ms].iter().all(|keys| keys.is_empty())
            && loot.iter().all(|entry| entry.set.is_empty())
            && (when.is_empty() && take.is_empty() && refill.is_empty() && stop.is_empty())
            && (limit.is_none() && cooldown_ms.is_none() && hold.is_none())
    }
}
