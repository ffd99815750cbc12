//! The passing of time, and the step from one economy version to the next.

use std::sync::Arc;

use super::{Draft, Rules, growth::Growth};
use crate::{Balance, Cause, Economy, Per, Player, Stat};

impl<'e> Rules<'e> {
    /// Passes time up to `to_ms`, each stretch under the version of its day. No hold is due before.
    pub(super) fn advance(self, player: Player, to_ms: i64) -> Draft<'e> {
        let next = self.0.partition_point(|economy| economy.version <= player.economy);
        let mut draft = Draft::new(self, &self.0[next.saturating_sub(1)], player);
        let mut later = &self.0[next..];
        // After a jump of the clock a version may be dated later than one that follows it, and then
        // starts with that one. This takes the versions in runs that each end in their earliest.
        while let Some((last, since_ms)) = earliest(later).filter(|(_, ms)| *ms <= to_ms) {
            draft.accrue(since_ms);
            later[..=last].iter().for_each(|economy| draft.adopt(economy));
            later = &later[last + 1..];
        }
        draft.accrue(to_ms);
        draft.seal();
        draft.detail.accrued = draft.changes.len();
        draft
    }
}

/// The position and the time of the first version that none of the others is dated before.
fn earliest(versions: &[Arc<Economy>]) -> Option<(usize, i64)> {
    versions.iter().map(|economy| economy.since_ms).enumerate().min_by_key(|(_, ms)| *ms)
}

impl<'e> Draft<'e> {
    fn accrue(&mut self, to_ms: i64) {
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
        let is_open = |economy: &Economy, window: &str| {
            economy.window(window).is_some_and(|window| window.stretch(at_ms).is_open)
        };
        for (name, stat) in &economy.stats {
            if !self.player.stats.contains_key(name) {
                self.player.stats.insert(name.clone(), Balance::default());
                self.change(name, Cause::Initial, stat.initial);
            } else if let Some(Per::Window(window)) = &stat.reset
                && is_open(previous, window)
                && !is_open(economy, window)
            {
                // The new version has ended the window early.
                self.fix_total(name, Cause::Reset, stat.initial, 0);
            }
        }
        self.start_ticks();
    }
}
