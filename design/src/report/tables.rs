//! The report's tables, which the terminal and the page share.

use statledger_shared::RefusalCode as Code;

use super::{ActionReport, Comparison, Flow, Obstacle, Series};
use crate::words::{Table, duration, number, percent};

/// What a stat or an action that the old file lacks has under "before".
const ABSENT: &str = "-";

/// Without an old file there is nothing to put under "before".
fn for_comparison(mut table: Table, comparison: &Comparison) -> Table {
    while let Some(column) = table.headings.iter().position(|heading| heading == ">before")
        && comparison.old.is_none()
    {
        table.headings.remove(column);
        table.rows.iter_mut().for_each(|row| drop(row.remove(column)));
    }
    table
}

pub fn stats(comparison: &Comparison) -> Table {
    let report = &comparison.report;
    let mut days = vec![1, 7.min(report.days), report.days];
    days.dedup();
    let mut table = Table::new(&["median"]);
    table.headings.extend(days.iter().map(|day| format!(">day {day}")));
    let rest = [">before", ">8 in 10 have", "main source", "main sink"];
    table.headings.extend(rest.map(String::from));
    for series @ Series { name, sources, sinks, .. } in &report.stats {
        let mut row = vec![name.clone()];
        row.extend(days.iter().map(|day| number(series.days[day - 1].median)));
        let before = comparison.old_series(series).map(|old| number(old.last().median));
        row.extend([before.unwrap_or(ABSENT.into()), band(series), main(sources), main(sinks)]);
        table.rows.push(row);
    }
    for_comparison(table, comparison)
}

pub fn band(series: &Series) -> String {
    let [low, high] = [series.last().p10, series.last().p90].map(number);
    if low == high { low } else { format!("{low} to {high}") }
}

fn main(flows: &[Flow]) -> String {
    let total: f64 = flows.iter().map(|flow| flow.per_player).sum();
    let share = |flow: &Flow| format!("{} {}", flow.label(), percent(flow.per_player / total));
    flows.first().map(share).unwrap_or_default()
}

pub fn actions(comparison: &Comparison) -> Table {
    let mut table = Table::new(&[
        "action",
        ">first affordable",
        ">before",
        ">reached by",
        ">uses",
        ">before",
        ">stuck",
        ">before",
        "mostly on",
    ]);
    let first = |action: &ActionReport| match action.first_affordable_ms.median {
        _ if action.backend_only => "backend only".into(),
        _ if action.automatic => "by itself".into(),
        Some(0) => "at once".into(),
        Some(ms) => duration(ms),
        None if action.reached > 0.0 => "not for most".into(),
        None => "never".to_owned(),
    };
    let uses = |action: &ActionReport| number(action.uses_per_player);
    let stuck = |action: &ActionReport| {
        // The shares of all players may add up to a hair below 1.
        let share: f64 = action.stuck.iter().fold(0.0, |sum, obstacle| sum + obstacle.share);
        percent((share * 1e9).round() / 1e9)
    };
    for action in &comparison.report.actions {
        let old = comparison.old_action(action);
        let before = |cell: &dyn Fn(&ActionReport) -> String| old.map_or(ABSENT.into(), cell);
        table.rows.push(vec![
            action.name.clone(),
            first(action),
            before(&first),
            percent(action.reached),
            uses(action),
            before(&uses),
            stuck(action),
            before(&stuck),
            action.stuck.first().map(obstacle).unwrap_or_default(),
        ]);
    }
    for_comparison(table, comparison)
}

fn obstacle(Obstacle { code, subject, .. }: &Obstacle) -> String {
    match (code, subject) {
        (Code::Insufficient, Some(stat)) => format!("too little {stat}"),
        (Code::RequirementNotMet, Some(stat)) => format!("requires more {stat}"),
        (Code::ConditionNotMet, Some(name)) => format!("condition {name}"),
        (Code::ConditionNotMet, None) => "its condition".into(),
        (Code::OverMax, Some(stat)) => format!("no room for {stat}"),
        (Code::NoReward, Some(stat)) => format!("gives no {stat}"),
        (Code::SoldOut, Some(pool)) => format!("{pool} sold out"),
        (Code::LimitReached, _) => "its limit".into(),
        (code, _) => statledger_shared::Refusal::from(*code).to_string(),
    }
}

pub fn kinds(comparison: &Comparison) -> Table {
    let report = &comparison.report;
    let mut table = Table::new(&[""]);
    table.headings.extend(report.kinds.iter().map(|kind| format!(">{}", kind.name)));
    let mut add = |label: &str, cell: &dyn Fn(&super::KindReport) -> String| {
        table.rows.push([label.into()].into_iter().chain(report.kinds.iter().map(cell)).collect());
    };
    add("Players", &|kind| number(kind.players as f64));
    add("Nothing to do", &|kind| percent(kind.waiting));
    for Series { name, .. } in &report.stats {
        add(name, &|kind| number(kind.medians[name]));
    }
    table
}
