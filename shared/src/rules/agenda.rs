//! When a player's automatic actions are next tried.

use super::{draft::Draft, setup::Runs};
use crate::{
    base::{NEVER, entries_under, split_instance},
    economy::{AUTO_STEPS, Action, Auto},
};

/// The automatic actions of one version, in the order of the file.
pub(super) struct Agenda<'e> {
    pub entries: Vec<Entry<'e>>,
    /// When a reset or a refill next changes what an `auto = true` reads.
    pub wake_ms: i64,
}

pub(super) struct Entry<'e> {
    pub name: &'e str,
    pub action: &'e Action,
    pub auto: &'e Auto,
    pub timer: Option<&'e String>,
    pub next_ms: i64,
}

impl<'e> Agenda<'e> {
    /// It has no instants before [`Self::next_ms`] is asked.
    pub fn of(draft: &Draft<'e>) -> Self {
        let (economy, mut entries) = (draft.economy, Vec::new());
        if !matches!(draft.setup.runs, Runs::Skipped) {
            for (name, action, auto) in economy.automatic_actions() {
                let timer = economy.awaited_timer(auto);
                entries.push(Entry { name, action, auto, timer, next_ms: 0 });
            }
        }
        Self { entries, wake_ms: 0 }
    }

    /// Looks up the instants that have passed or that a run may have moved, and gives the first.
    pub fn next_ms(&mut self, draft: &Draft) -> i64 {
        let (economy, player) = (draft.economy, &draft.player);
        if self.entries.is_empty() || player.automatic.steps >= AUTO_STEPS {
            return NEVER;
        }
        let (periods, at_ms) = (economy.periods(), player.at_ms);
        if self.wake_ms <= at_ms {
            let ends = economy.automatic.wakes.iter().map(|per| periods.next_reset_ms(per, at_ms));
            self.wake_ms = ends.fold(NEVER, i64::min);
        }
        let mut first_ms = self.wake_ms;
        for entry in &mut self.entries {
            if entry.next_ms <= at_ms || entry.timer.is_some() {
                let next_ms = match (entry.timer, entry.auto.every_ms, &entry.auto.after) {
                    (Some(timer), ..) => {
                        let (name, _, part) = split_instance(timer);
                        let ends = entries_under(&player.timers, name)
                            .filter(|it| split_instance(it.0).2 == part);
                        ends.map(|(_, ms)| ms)
                            .chain(player.timers.get(timer))
                            .fold(NEVER, |a, b| a.min(*b))
                    }
                    (_, Some(every_ms), _) => {
                        let created_ms = player.created_ms.unwrap_or(economy.inherited.first_ms);
                        at_ms + every_ms - (at_ms - created_ms).rem_euclid(every_ms)
                    }
                    (_, _, Some(per)) => periods.next_reset_ms(per, at_ms),
                    _ => NEVER,
                };
                let is_in_time = next_ms <= player.away_until_ms(entry.auto.away_ms);
                entry.next_ms = if is_in_time && next_ms > at_ms { next_ms } else { NEVER };
            }
            first_ms = first_ms.min(entry.next_ms);
        }
        first_ms
    }
}

/// The first instant at which a run can change something that `matters`, which is asked of sorted
/// lists of names. A forecast that leaves automatic actions out holds until then.
pub(super) fn first_run_ms(draft: &Draft, matters: &dyn Fn(&[String]) -> bool) -> i64 {
    let (player, automatic, mut agenda) =
        (&draft.player, &draft.economy.automatic, Agenda::of(draft));
    agenda.next_ms(draft);
    if agenda.entries.is_empty() || player.automatic.steps >= AUTO_STEPS {
        return NEVER;
    }
    // A hold that a `set` breaks gives back all that it contains.
    let breaks_holds = automatic.breaks_holds && !player.holds.is_empty();
    let mut first_ms = NEVER;
    let follow_ups_matter = breaks_holds || matters(&automatic.follow_ups);
    if follow_ups_matter {
        let gain_ms = player.gains.first().map_or(NEVER, |gain| gain.at_ms);
        first_ms = agenda.wake_ms.min(gain_ms).min(draft.next_hold_end_ms());
    }
    for Entry { auto, next_ms, .. } in agenda.entries {
        let leads_on = follow_ups_matter && (auto.has_follow_ups || player.automatic.is_unsettled);
        if next_ms < first_ms && (breaks_holds || leads_on || matters(&auto.changes)) {
            first_ms = next_ms;
        }
    }
    first_ms
}

/// The same for what time adds to one stat.
pub(crate) fn undisturbed_until_ms(draft: &Draft, stat: &str) -> i64 {
    first_run_ms(draft, &|changes| lists(changes, stat))
}

pub(super) fn lists(sorted: &[String], name: &str) -> bool {
    sorted.get(sorted.partition_point(|listed| listed.as_str() < name)).is_some_and(|it| it == name)
}
