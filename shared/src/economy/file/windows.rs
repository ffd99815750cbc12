//! `[windows.NAME]` and `[timers.NAME]`.

use super::{
    days::{self, Days},
    definitions::Definitions,
    findings::Mistake,
    meta,
    node::Node,
    periods::is_built_in,
    table::Table,
};
use crate::economy::{DAY_MS, Repeat, Timer, WEEKDAYS, Window};

/// Each has a calendar of its own, which takes time to make and room in every client.
const MAX_WINDOWS_AT_A_TIME: usize = 200;

pub(super) fn window(table: &Table, days: &Days) -> Window {
    let from_ms = table.optional("from", |node| days.instant_ms(node));
    let until_ms = table.optional("until", |node| days.instant_ms(node));
    let open_days = table.optional("days", weekdays);
    let at = table.optional("at", days::time);
    let for_ms = table.optional("for", Node::duration_ms);
    let meta = meta::read(table);
    table.check(|| {
        let name = table.node.key;
        if is_built_in(name) {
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
    let windows = root.node.child("windows").into_iter().flat_map(Node::children);
    for window in windows.filter(|window| window.child("at").is_some()).skip(MAX_WINDOWS_AT_A_TIME)
    {
        let message = format!("at most {MAX_WINDOWS_AT_A_TIME} windows have an `at`");
        root.node.findings.add(window.key_mistake(message));
    }
}

pub(super) fn timer(table: &Table, defined: Definitions) -> Timer {
    let meta = meta::read(table);
    table.check(|| defined.check_unused(table.node, &["window"]));
    Timer { meta }
}

fn weekdays(node: Node) -> Result<Vec<bool>, Mistake> {
    if node.items()?.is_empty() {
        return Err(node.mistake("`days` is empty").help("for every day, leave the key out"));
    }
    let named = node.list(|item| item.choice(&WEEKDAYS.map(|name| (name, name))))?;
    Ok(WEEKDAYS.iter().map(|name| named.contains(name)).collect())
}
