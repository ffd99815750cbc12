//! A window that was meant to open once, and opens each day.

use crate::{game::Game, words::duration};

pub fn warnings(game: &Game) -> impl Iterator<Item = String> {
    let economy = game.economy();
    economy.windows.iter().filter_map(|(name, window)| {
        let (from_ms, repeat) = (window.from_ms?, window.repeat.as_ref()?);
        let is_daily = repeat.starts.is_none() && repeat.days.iter().all(|opens| *opens);
        // Two dates with `for` are a way to write a daily event, unless `from` has a time of day.
        let is_meant = window.until_ms.is_some() && economy.calendar.starts_a_day(from_ms);
        let length = duration(repeat.for_ms.filter(|_| is_daily && !is_meant)?);
        let end = if window.until_ms.is_some() { "" } else { " for ever" };
        Some(format!(
            "the window `{name}` does not open once at its `from`, but repeats{end}, for {length} \
             from the start of each day: to open it once, write `until` in place of `for`, and to \
             repeat it, give it an `at`"
        ))
    })
}
