//! The passing of time, and the step from one economy version to the next.

use std::sync::Arc;

use super::{Draft, Rules, growth::Growth};
use crate::{Balance, Cause, Economy, Gain, Player, Stat};

impl<'e> Rules<'e> {
    /// Passes time up to `to_ms`, each stretch under the version of its day. It stops early
    /// where a hold ends by itself.
    pub(super) fn advance(self, player: Player, to_ms: i64) -> Draft<'e> {
        let to_ms = player.due_ms().map_or(to_ms, |due_ms| due_ms.min(to_ms));
        let next = self.0.partition_point(|economy| economy.version <= player.economy);
        let mut draft = Draft::new(self, &self.0[next.saturating_sub(1)], player);
        let mut later = &self.0[next..];
        // After a jump of the clock a version may be dated later than one that follows it, and then
        // starts with that one. This takes the versions in runs that each end in their earliest.
        while let Some((last, since_ms)) = earliest(later).filter(|(_, ms)| *ms <= to_ms) {
            draft.accrue(since_ms);
            if draft.has_broken_hold() {
                break;
            }
            later[..=last].iter().for_each(|economy| draft.adopt(economy));
            later = &later[last + 1..];
        }
        draft.accrue(to_ms);
        draft.began_ms = draft.player.at_ms;
        draft.seal();
        draft.detail.accrued = draft.changes.len();
        draft
    }
}

impl Rules<'_> {
    /// Whether the stat, which had this name under `version`, was reset between two instants.
    #[cfg(feature = "decide")]
    pub(crate) fn was_reset(self, stat: &str, version: i64, from_ms: i64, to_ms: i64) -> bool {
        let versions = &self.0[self.0.partition_point(|economy| economy.version < version)..];
        versions.iter().enumerate().any(|(position, economy)| {
            let keys = economy.stats.get(economy.stat_since(stat, version));
            let Some(per) = keys.and_then(|stat| stat.reset.as_ref()) else { return false };
            let until_ms =
                versions.get(position + 1).map_or(to_ms, |next| next.since_ms.min(to_ms));
            position > 0 && economy.resets_at_publication(per, &versions[position - 1])
                || economy.next_reset_ms(per, from_ms.max(economy.since_ms)) <= until_ms
        })
    }
}

/// The position and the time of the first version that none of the others is dated before.
fn earliest(versions: &[Arc<Economy>]) -> Option<(usize, i64)> {
    versions.iter().map(|economy| economy.since_ms).enumerate().min_by_key(|(_, ms)| *ms)
}

impl<'e> Draft<'e> {
    /// Passes time under one version, but not beyond a reset that breaks a hold.
    fn accrue(&mut self, to_ms: i64) {
        while !self.has_broken_hold() {
            let (economy, player) = (self.economy, &self.player);
            let gain = player.gains.first().filter(|gain| gain.economy <= economy.version);
            let stop_ms = to_ms.min(economy.next_break_ms(player));
            let stop_ms = gain.map_or(stop_ms, |gain| gain.at_ms.min(stop_ms));
            self.grow(stop_ms);
            self.join_gains(stop_ms);
            if stop_ms == to_ms {
                return;
            }
        }
    }

    /// Their receipts have counted these already, so no change is listed.
    fn join_gains(&mut self, until_ms: i64) {
        let is_due = |gain: &Gain, economy| gain.at_ms <= until_ms && gain.economy <= economy;
        while self.player.gains.first().is_some_and(|gain| is_due(gain, self.player.economy)) {
            let Gain { stat, amount, .. } = self.player.gains.remove(0);
            self.player.set_amount(&stat, self.player.amount(&stat) + amount);
            self.start_ticks();
        }
    }

    fn grow(&mut self, to_ms: i64) {
        if to_ms <= self.player.at_ms {
            return;
        }
        for (name, stat) in self.economy.stats.iter().filter(|(_, stat)| stat.changes_with_time()) {
            let (changes, left) = self.growth(name, stat).run(to_ms);
            for (cause, delta) in changes {
                self.move_total(name, cause, delta, 0);
            }
            if let Some(balance) = self.player.stats.get_mut(name) {
                (balance.tick_ms, balance.fraction) = (left.tick_ms, left.fraction);
            }
        }
        self.player.idle_ms += to_ms - self.player.at_ms;
        self.player.at_ms = to_ms;
        self.player.timers.retain(|_, until_ms| *until_ms > to_ms);
    }

    pub(super) fn growth<'a>(&'a self, name: &str, stat: &'a Stat) -> Growth<'a> {
        Growth::new(self.scope(), name, stat)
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

    /// Puts the player under another version, at the player's present instant.
    pub(super) fn adopt(&mut self, economy: &'e Economy) {
        let every_ms =
            |economy: &Economy, stat: &str| Some(economy.stats.get(stat)?.regen.as_ref()?.every_ms);
        // A gain is under its own version's name for the stat, so it must not wait past a rename.
        self.join_gains(i64::MAX);
        #[cfg(feature = "decide")]
        self.player.wake_stats();
        let (at_ms, previous) = (self.player.at_ms, self.economy);
        for (name, balance) in self.player.stats.iter_mut() {
            // The same fraction of the tick stays earned, whether ticks get longer or shorter.
            balance.tick_ms = balance.tick_ms.and_then(|tick_ms| {
                let renamed = economy.inherited.stats.follow(name, self.player.economy);
                let earned = i128::from(at_ms - tick_ms) * i128::from(every_ms(economy, renamed)?);
                let earned_ms = earned / i128::from(every_ms(previous, name)?);
                Some(at_ms - i64::try_from(earned_ms).ok()?)
            });
        }
        self.seal();
        self.rename(economy);
        self.economy = economy;
        self.player.economy = economy.version;
        for (name, stat) in &economy.stats {
            if !self.player.stats.contains_key(name) {
                self.player.stats.insert(name.clone(), Balance::default());
                self.change(name, Cause::Initial, stat.initial);
            } else if stat.reset.iter().any(|per| economy.resets_at_publication(per, previous)) {
                self.fix_total(name, Cause::Reset, stat.initial, 0);
            }
        }
        self.start_ticks();
    }
}
