//! How a draft's timers start, change and end.

use super::draft::Draft;
use crate::{
    base::{MAX_AMOUNT, add_to, instance_in, split_member},
    economy::TimerKind,
};

/// How many runs an action can be owed after its timer.
const MAX_DUE: i64 = 1000;

impl Draft<'_> {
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
}
