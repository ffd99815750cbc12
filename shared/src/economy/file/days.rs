//! `timezone`, `day_starts` and `week_starts`, and the [`Calendar`] that follows from them.

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, DateTime, Time},
    tz::{TimeZone, TimeZoneDatabase},
};

use super::{
    findings::Mistake,
    node::{Node, did_you_mean},
    table::Table,
};
use crate::economy::{Calendar, DAY_MS, WEEKDAYS};

/// The start of the year 2200, up to which clock changes are listed.
pub const CALENDAR_END_MS: i64 = 84_006 * DAY_MS;

pub(super) struct Days {
    pub zone: TimeZone,
    pub day_starts: Time,
    pub week_starts: &'static str,
}

pub(super) fn read(root: &Table) -> Days {
    let weekday = |node: Node| node.choice(&WEEKDAYS.map(|name| (name, name)));
    Days {
        zone: root.optional("timezone", zone).unwrap_or(TimeZone::UTC),
        day_starts: root.optional("day_starts", time).unwrap_or(Time::midnight()),
        week_starts: root.optional("week_starts", weekday).unwrap_or(WEEKDAYS[0]),
    }
}

impl Days {
    pub fn calendar(&self) -> Calendar {
        calendar(&self.zone, self.day_starts)
    }

    /// When each game day reaches this time, which may be on the next date.
    pub fn starts_at(&self, time: Time) -> Calendar {
        let mut starts = calendar(&self.zone, time);
        starts.0.iter_mut().for_each(|(date, _)| *date -= i64::from(time < self.day_starts));
        starts
    }

    /// The start of the game day of 1 January 1970.
    pub fn first_day_ms(&self) -> i64 {
        start_ms(&self.zone, self.day_starts, 0)
    }

    /// Days that start at this instant's time on the wall clock, with its own as date 0.
    pub fn counted_from(&self, at_ms: i64) -> Calendar {
        let instant =
            Timestamp::from_millisecond(at_ms).expect("the instant is inside jiff's range");
        let is_day_start = self.calendar().starts_a_day(at_ms);
        // A day's start may be a time that the clocks have skipped.
        let time =
            if is_day_start { self.day_starts } else { self.zone.to_datetime(instant).time() };
        let mut days = calendar(&self.zone, time);
        let first = days.date_at(at_ms);
        days.0.iter_mut().for_each(|(date, _)| *date -= first);
        days
    }

    /// A date alone stands for the start of its game day.
    pub fn instant_ms(&self, node: Node) -> Result<i64, Mistake> {
        let help = "write a date and a time, such as 2026-11-27T18:00:00";
        let text = node.date_text().map_err(|mistake| mistake.help(help))?;
        let local = || match text.len() {
            ..=10 => text.parse::<Date>().map(|date| date.to_datetime(self.day_starts)),
            _ => text.parse::<DateTime>(),
        };
        let instant = text.parse::<Timestamp>().or_else(|_| self.zone.to_timestamp(local()?));
        let at_ms = instant.ok().map(Timestamp::as_millisecond);
        at_ms.filter(|at_ms| (0..CALENDAR_END_MS).contains(at_ms)).ok_or_else(|| {
            node.mistake(format!("`{}` must be an instant from 1970 to 2199", node.key)).help(help)
        })
    }
}

/// The zones built into the binary, so that servers agree whatever their machines have installed.
fn zone(node: Node) -> Result<TimeZone, Mistake> {
    let name = node.text()?;
    let zones = TimeZoneDatabase::bundled();
    zones.get(name).map_err(|_| {
        let names: Vec<_> = zones.available().map(|name| name.to_string()).collect();
        let help = did_you_mean(name, names.iter().map(String::as_str))
            .unwrap_or_else(|| "use an IANA name, such as \"Europe/Berlin\"".into());
        node.mistake(format!("there is no time zone {name:?}")).help(help)
    })
}

pub fn time(node: Node) -> Result<Time, Mistake> {
    let help = "write hours and minutes on a 24-hour clock, in quotes: \"04:00\"";
    let text = node.text().map_err(|mistake| mistake.help(help))?;
    Time::strptime("%H:%M", text)
        .map_err(|_| node.mistake(format!("{text:?} is not a time of day")).help(help))
}

/// jiff takes the first of a time that occurs twice, and moves a skipped one by the gap.
fn start_ms(zone: &TimeZone, time: Time, date: i64) -> i64 {
    let date = Date::constant(1970, 1, 1) + SignedDuration::from_hours(24 * date);
    let start = zone.to_timestamp(date.to_datetime(time));
    start.expect("the date is far inside jiff's range").as_millisecond()
}

fn calendar(zone: &TimeZone, time: Time) -> Calendar {
    let start_ms = |date: i64| start_ms(zone, time, date);
    let mut calendar = Calendar(vec![(0, start_ms(0))]);
    let changes = zone.following(Timestamp::UNIX_EPOCH);
    let changes = changes.map(|change| change.timestamp().as_millisecond() / DAY_MS);
    for change in changes.take_while(|date| date * DAY_MS < CALENDAR_END_MS) {
        let listed = calendar.0.last().map_or(0, |(date, _)| *date);
        for date in (change - 2).max(listed + 1)..=change + 2 {
            if calendar.start_ms(date) != start_ms(date) {
                calendar.0.push((date, start_ms(date)));
            }
        }
    }
    calendar
}
