//! `[windows.NAME]` and `[timers.NAME]`.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
};

use super::{
    days::{self, CALENDAR_END_MS, Days},
    definitions::Definitions,
    findings::Mistake,
    meta,
    node::{Node, suggest},
    table::Table,
};
use crate::economy::{DAY_MS, Per, Period, Repeat, Timer, WEEKDAYS, Window};

/// Each has a calendar of its own, which takes time to make and room in every client.
const MAX_WINDOWS_AT_A_TIME: usize = 200;

pub(super) const PERIODS: [(&str, Period); 4] = [
    ("day", Period::Day),
    ("week", Period::Week),
    ("month", Period::Month),
    ("ever", Period::Ever),
];

pub(super) fn window(table: &Table, days: &Days) -> Window {
    let from_ms = table.optional("from", |node| instant_ms(node, days));
    let until_ms = table.optional("until", |node| instant_ms(node, days));
    let open_days = table.optional("days", weekdays);
    let at = table.optional("at", days::time);
    let for_ms = table.optional("for", Node::duration_ms);
    let meta = meta::read(table);
    table.check(|| {
        let name = table.node.key;
        if PERIODS.iter().any(|(period, _)| *period == name) {
            let message = format!("`{name}` names a period, so not a window");
            return Err(table.node.key_mistake(message));
        }
        if from_ms.zip(until_ms).is_some_and(|(from_ms, until_ms)| until_ms <= from_ms) {
            let mistake = table.at("until").mistake("`until` is not after `from`");
            return Err(mistake.help("`until` is the first instant at which the window is closed"));
        }
        if for_ms.is_some()
            && open_days.is_none()
            && at.is_none()
            && from_ms.is_some()
            && until_ms.is_none()
            && for_ms >= Some(DAY_MS)
        {
            let mistake = table
                .at("for")
                .key_mistake("with `for` the window opens anew each day, and not once");
            return Err(mistake.help("for a window that opens once, give `until`"));
        }
        Ok(())
    });
    let repeats = open_days.is_some() || at.is_some() || for_ms.is_some();
    let repeat = repeats.then(|| Repeat {
        days: open_days.unwrap_or(vec![true; 7]),
        starts: at.filter(|_| !table.node.findings.is_full()).map(|at| days.starts_at(at)),
        for_ms,
    });
    Window { from_ms, until_ms, repeat, meta }
}

pub(super) fn check_count(root: &Table) {
    let windows =
        root.node.child("windows").and_then(|node| node.entries().ok()).unwrap_or_default();
    for window in
        windows.iter().filter(|window| window.child("at").is_some()).skip(MAX_WINDOWS_AT_A_TIME)
    {
        let message = format!("at most {MAX_WINDOWS_AT_A_TIME} windows have an `at`");
        root.node.findings.add(window.key_mistake(message));
    }
}

pub(super) fn timer(table: &Table, defined: Definitions) -> Timer {
    let meta = meta::read(table);
    table.check(|| match defined.get("window", table.node.key) {
        Some(_) => {
            Err(table.node.key_mistake(format!("`{}` is a window's name already", table.node.key)))
        }
        None => Ok(()),
    });
    Timer { meta }
}

/// One of these periods, or a window.
pub(super) fn per(
    node: Node,
    periods: &[(&str, Period)],
    defined: Definitions,
) -> Result<Per, Mistake> {
    let (name, windows) = (node.text()?, defined.root.child("windows"));
    if windows.is_some_and(|windows| windows.child(name).is_some()) {
        return Ok(Per::Window(name.into()));
    }
    node.choice(periods).map(Per::Period).map_err(|mistake| {
        let windows = windows.and_then(|windows| windows.entries().ok()).unwrap_or_default();
        let words =
            periods.iter().map(|(word, _)| *word).chain(windows.iter().map(|node| node.key));
        mistake.help(suggest(name, &words.take(100).collect::<Vec<_>>()))
    })
}

fn weekdays(node: Node) -> Result<Vec<bool>, Mistake> {
    if node.items()?.is_empty() {
        return Err(node.mistake("`days` is empty").help("for every day, leave the key out"));
    }
    let named = node.list(|item| item.choice(&WEEKDAYS.map(|name| (name, name))))?;
    Ok(WEEKDAYS.iter().map(|name| named.contains(name)).collect())
}

/// A date alone stands for the start of its game day.
fn instant_ms(node: Node, days: &Days) -> Result<i64, Mistake> {
    let help = "write a date and a time, such as 2026-11-27T18:00:00";
    let text = node.date_text().map_err(|mistake| mistake.help(help))?;
    let local = || match text.len() {
        ..=10 => text.parse::<Date>().map(|date| date.to_datetime(days.day_starts)),
        _ => text.parse::<DateTime>(),
    };
    let instant = text.parse::<Timestamp>().or_else(|_| days.zone.to_timestamp(local()?));
    let at_ms = instant.ok().map(Timestamp::as_millisecond);
    at_ms.filter(|at_ms| (0..CALENDAR_END_MS).contains(at_ms)).ok_or_else(|| {
        node.mistake(format!("`{}` must be an instant from 1970 to 2199", node.key)).help(help)
    })
}
