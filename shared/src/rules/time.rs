//! Regeneration, periodic refills and the step from one economy version to the next.

use std::collections::BTreeMap;

use super::{Draft, Rules};
use crate::{Balance, Cause, Economy, MAX_AMOUNT, Player, StatView};

impl<'e> Rules<'e> {
    /// Passes time up to `to_ms`, each stretch under the version of its day. No hold is due before.
    pub(super) fn advance(self, player: Player, to_ms: i64) -> Draft<'e> {
        let next = self.0.partition_point(|economy| economy.version <= player.economy);
        let mut draft = Draft::new(self, &self.0[next.saturating_sub(1)], player);
        for economy in self.0[next..].iter().take_while(|economy| economy.since_ms <= to_ms) {
            draft.accrue(economy.since_ms);
            draft.adopt(economy);
        }
        draft.accrue(to_ms);
        draft.detail.accrued = draft.changes.len();
        draft
    }
}

impl<'e> Draft<'e> {
    /// Takes constant time however long the player was away: after one refill the stat is full.
    fn accrue(&mut self, to_ms: i64) {
        if to_ms <= self.player.at_ms {
            return;
        }
        for name in self.economy.stats.keys() {
            match self.refill_at_ms(name).filter(|at_ms| *at_ms <= to_ms) {
                Some(at_ms) => {
                    self.regenerate(name, at_ms);
                    self.change(name, Cause::Refill, self.gap(name));
                }
                None => self.regenerate(name, to_ms),
            }
        }
        self.player.at_ms = to_ms;
        self.set_timers();
    }

    fn regenerate(&mut self, stat: &str, to_ms: i64) {
        let Some((tick_ms, every_ms, amount)) = self.running_tick(stat) else { return };
        let ticks = (to_ms - tick_ms) / every_ms;
        self.change(stat, Cause::Regen, ticks.saturating_mul(amount).min(self.gap(stat)));
        if let Some(balance) = self.player.stats.get_mut(stat) {
            balance.tick_ms = Some(tick_ms + ticks * every_ms);
        }
    }

    /// When the stat's running tick began, how long it takes and what it adds.
    fn running_tick(&self, stat: &str) -> Option<(i64, i64, i64)> {
        let regen = self.economy.stats.get(stat)?.regen.as_ref()?;
        let tick_ms = self.player.stats.get(stat)?.tick_ms?;
        Some((tick_ms, regen.every_ms, regen.amount.value(&|by| self.player.total(by))))
    }

    fn refill_at_ms(&self, stat: &str) -> Option<i64> {
        let period = self.economy.stats.get(stat)?.refill?;
        self.economy.calendar.next_start_ms(period, self.player.at_ms)
    }

    /// A timer runs exactly while its stat is below the cap, and a running one is left alone.
    pub(super) fn set_timers(&mut self) {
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
        let at_ms = self.player.at_ms;
        for (name, balance) in &mut self.player.stats {
            // The same fraction of the tick stays earned, whether ticks get longer or shorter.
            balance.tick_ms = balance.tick_ms.and_then(|tick_ms| {
                let earned = i128::from(at_ms - tick_ms) * i128::from(every_ms(economy, name)?);
                let earned_ms = earned / i128::from(every_ms(self.economy, name)?);
                Some(at_ms - i64::try_from(earned_ms).ok()?)
            });
        }
        self.economy = economy;
        self.player.economy = economy.version;
        for (name, stat) in &economy.stats {
            if !self.player.stats.contains_key(name) {
                self.player.stats.insert(name.clone(), Balance::default());
                self.change(name, Cause::Initial, stat.initial);
            }
        }
        self.set_timers();
    }

    /// When time alone will have added `more` to the stat, if it ever will.
    pub(super) fn gained_at_ms(&self, stat: &str, more: i64) -> Option<i64> {
        if !(1..=self.gap(stat)).contains(&more) {
            return None;
        }
        let regenerated_ms = self.running_tick(stat).and_then(|(tick_ms, every_ms, amount)| {
            let ticks = (more + amount - 1).checked_div(amount)?;
            ticks.checked_mul(every_ms)?.checked_add(tick_ms).filter(|at_ms| *at_ms <= MAX_AMOUNT)
        });
        regenerated_ms.into_iter().chain(self.refill_at_ms(stat)).min()
    }

    /// The stats of the economy, as a player sees them.
    pub fn stat_views(&self) -> BTreeMap<String, StatView> {
        let mut views = BTreeMap::new();
        for name in self.economy.stats.keys() {
            let view = StatView {
                amount: self.player.amount(name),
                held: self.player.held(name),
                cap: self.cap(name),
                next_at_ms: self.gained_at_ms(name, 1),
                full_at_ms: self.gained_at_ms(name, self.gap(name)),
                free_until_ms: self.player.free_until_ms(name),
            };
            views.insert(name.clone(), view);
        }
        views
    }
}
