//! A player's own running times: timers, and the free time of stats.

use super::Draft;
use crate::{MAX_AMOUNT, values::add_to};

impl Draft<'_> {
    /// Lengthens a timer, or starts it. A negative time shortens it, at most to now.
    pub(crate) fn extend_timer(&mut self, timer: &str, by_ms: i64) {
        let from_ms = self.player.timers.remove(timer).unwrap_or(self.player.at_ms);
        let until_ms = self.moved_end_ms(from_ms, by_ms);
        if until_ms > self.player.at_ms {
            self.player.timers.insert(timer.into(), until_ms);
        }
        self.detail.timer_until_ms.insert(timer.into(), until_ms);
        add_to(&mut self.detail.timer_ms, timer, until_ms - from_ms);
    }

    pub(crate) fn stop_timer(&mut self, timer: &str) {
        self.player.timers.remove(timer);
        // What an earlier unit of the same command gave is gone too.
        self.detail.timer_ms.remove(timer);
        if !self.detail.stopped.iter().any(|stopped| stopped == timer) {
            self.detail.stopped.push(timer.into());
        }
    }

    /// Likewise for the free time of a stat.
    pub(crate) fn extend_free_time(&mut self, stat: &str, by_ms: i64) {
        let from_ms = self.player.free_until_ms(stat).unwrap_or(self.player.at_ms);
        let until_ms = self.moved_end_ms(from_ms, by_ms);
        self.player.balance_mut(stat).free_until_ms = Some(until_ms);
        self.detail.free_until_ms.insert(stat.into(), until_ms);
        add_to(&mut self.detail.free_ms, stat, until_ms - from_ms);
    }

    fn moved_end_ms(&self, end_ms: i64, by_ms: i64) -> i64 {
        end_ms.saturating_add(by_ms).clamp(self.player.at_ms, MAX_AMOUNT)
    }
}
