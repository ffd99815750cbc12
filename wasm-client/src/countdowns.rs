//! A view's countdowns: when a page has to be drawn again, and which of them cannot run.

use crate::{HoldView, StatView, View};

const SECOND_MS: i64 = 1_000;
/// Rates wake listeners at most ten times a second, however fast stats grow.
const FASTEST_RATE_MS: i64 = 100;

struct Countdown<'v> {
    /// The field, and the name or id of what has it.
    key: (&'static str, &'v [u8]),
    ms: &'v mut Option<i64>,
}

impl View {
    /// The view as a page shows it, with countdowns rounded up to seconds, and the time until that
    /// next changes.
    pub(crate) fn in_seconds(mut self) -> (Self, i64) {
        let mut turn_ms = SECOND_MS;
        for (_, stat) in &mut self.stats {
            if let Some(rate) = stat.rate_per_s {
                let unit_ms = round_up(&mut stat.next_in_ms).min(round_up(&mut stat.full_in_ms));
                // No countdown announces a loss, so look again as often as a unit is lost.
                let drains = rate < 0.0 && stat.amount > 0;
                let loss_ms = if drains { (-1_000.0 / rate) as i64 } else { SECOND_MS };
                turn_ms = turn_ms.min(unit_ms.min(loss_ms).max(FASTEST_RATE_MS));
            }
        }
        for countdown in self.countdowns() {
            turn_ms = turn_ms.min(round_up(countdown.ms));
        }
        (self, turn_ms)
    }

    /// Blanks each countdown that is just as long in the view of another instant.
    pub(crate) fn blank_stalled(&mut self, mut other: Self) {
        let others = other.countdowns();
        for Countdown { key, ms } in self.countdowns() {
            ms.take_if(|ms| others.iter().any(|other| *other.ms == Some(*ms) && other.key == key));
        }
    }

    /// Those that have time left.
    fn countdowns<'v>(&'v mut self) -> Vec<Countdown<'v>> {
        let mut all = Vec::new();
        let mut add = |field, owner: &'v [u8], ms: &'v mut Option<i64>| {
            if *ms > Some(0) {
                all.push(Countdown { key: (field, owner), ms });
            }
        };
        for (name, StatView { next_in_ms, full_in_ms, free_for_ms, .. }) in &mut self.stats {
            add("next", name.as_bytes(), next_in_ms);
            add("full", name.as_bytes(), full_in_ms);
            add("free", name.as_bytes(), free_for_ms);
        }
        for (name, timer) in &mut self.timers {
            add("ends", name.as_bytes(), &mut timer.ends_in_ms);
        }
        for (name, window) in &mut self.windows {
            add("opens", name.as_bytes(), &mut window.opens_in_ms);
            add("closes", name.as_bytes(), &mut window.closes_in_ms);
        }
        for HoldView { id, expires_in_ms, ready_in_ms, .. } in &mut self.holds {
            add("expires", (*id).as_bytes(), expires_in_ms);
            add("ready", (*id).as_bytes(), ready_in_ms);
        }
        for (name, ms) in &mut self.cooldowns {
            add("cooldown", name.as_bytes(), ms);
        }
        all
    }
}

/// Rounds a countdown up to whole seconds, and gives the time until it turns over.
fn round_up(countdown: &mut Option<i64>) -> i64 {
    let Some(ms) = countdown else { return SECOND_MS };
    let turn_ms = (*ms - 1).rem_euclid(SECOND_MS) + 1;
    *ms += SECOND_MS - turn_ms;
    turn_ms
}
