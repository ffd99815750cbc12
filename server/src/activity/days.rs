//! Players, revenue, sources and sinks by game day.

use std::collections::BTreeMap;

use jiff::{ToSpan, civil::date};
use serde::Serialize;
use utoipa::ToSchema;

use super::queries::sales_since;
use crate::{
    database::Database,
    error::Result,
    figures::{
        queries::sums::{SumRow, Table, since},
        sums::{Measure, RETENTION_DAYS},
    },
};

#[derive(Serialize, ToSchema)]
pub struct Days {
    /// Oldest first, and ending with today.
    days: Vec<Day>,
}

#[derive(Default, Serialize, ToSchema)]
struct Day {
    /// Such as `2026-01-06`.
    date: String,
    /// Players of whom a command of their own arrived.
    active: i64,
    new: i64,
    /// How many of the day's new players were active `1`, `7` and `30` days later. Null until then.
    retained: BTreeMap<&'static str, Option<i64>>,
    payers: i64,
    /// By currency, less what was returned of the day's orders, and without test orders.
    revenue: BTreeMap<String, i64>,
    /// Amounts gained by stat, and then by action or `(cause)`.
    created: BTreeMap<String, BTreeMap<String, i64>>,
    /// Amounts given up, likewise.
    drained: BTreeMap<String, BTreeMap<String, i64>>,
}

pub async fn read(database: &Database, today: i64, count: i64) -> Result<Days> {
    let first = today + 1 - count;
    let empty = |number: i64| {
        let retained =
            RETENTION_DAYS.map(|(age, name)| (name, (number + age <= today).then_some(0)));
        let date = date(1970, 1, 1).saturating_add(number.days()).to_string();
        (number, Day { date, retained: retained.into(), ..Day::default() })
    };
    let mut days: BTreeMap<_, _> = (first..=today).map(empty).collect();
    for measure in [Measure::Players, Measure::Created, Measure::Drained] {
        for SumRow { when, name, part, total } in
            since(database, Table::DAYS, measure, first).await?
        {
            // A return is stored under its own day, and shown under that of the player's creation.
            let age = RETENTION_DAYS
                .iter()
                .find(|(_, known)| measure == Measure::Players && *known == part);
            let Some(day) = days.get_mut(&(when - age.map_or(0, |it| it.0))) else { continue };
            match (measure, age, name.as_str()) {
                (_, Some((_, age)), _) => _ = day.retained.insert(age, Some(total)),
                (Measure::Players, _, "new") => day.new = total,
                (Measure::Players, ..) => day.active = total,
                (Measure::Created, ..) => {
                    _ = day.created.entry(name).or_default().insert(part, total)
                }
                _ => _ = day.drained.entry(name).or_default().insert(part, total),
            }
        }
    }
    let (revenue, payers) = sales_since(database, first).await?;
    for (date, currency, sum) in revenue {
        days.entry(date).and_modify(|day| _ = day.revenue.insert(currency, sum));
    }
    for (date, payers) in payers {
        days.entry(date).and_modify(|day| day.payers = payers);
    }
    // Players from before the days were counted come back too, and were never counted as new.
    for Day { retained, new, .. } in days.values_mut() {
        retained.values_mut().flatten().for_each(|count| *count = (*count).min(*new));
    }
    Ok(Days { days: days.into_values().collect() })
}
