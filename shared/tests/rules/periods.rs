//! The file's own periods. The clock starts on Friday 30 October 2026 at noon UTC.

use statledger_shared::{RefusalCode as Code, file, rules::show};

use crate::{
    mistakes::assert_says,
    table::{DAY, HOUR, MINUTE, Table, add, changes, code, perform, reverse},
};

/// The number of the period `p`, and the time until it ends.
fn round(table: &Table) -> (i64, Option<i64>) {
    let (_, period) =
        show::periods(&table.rules().draft(table.state(0), table.now_ms)).next().unwrap();
    (period.number, period.until_ms.map(|ms| ms - table.now_ms))
}

fn with_period(keys: &str) -> String {
    format!("timezone = \"America/New_York\"\nperiods.p = {{ {keys} }}\nstats.a = {{}}")
}

#[test]
fn whole_days_follow_the_wall_clock_and_hours_do_not() {
    // It is 08:00 in New York, where the clocks go back on Sunday.
    for (keys, number, left_ms) in [
        ("every = \"3d\", from = 2026-10-30T06:30:00", 0, 3 * DAY - 30 * MINUTE),
        ("every = \"71h\", from = 2026-10-30T06:30:00", 0, 71 * HOUR - 90 * MINUTE),
        ("every = \"1d\"", 20_756, 16 * HOUR),
        ("every = \"2d\", from = 2026-11-03", -2, 2 * DAY - 8 * HOUR),
    ] {
        let mut table = Table::new(&with_period(keys));
        assert_eq!(round(&table), (number, Some(left_ms)), "{keys}");
        let excerpt = statledger_shared::Economy::excerpt(table.rules().current());
        table.economies = vec![excerpt.into()];
        table.now_ms += left_ms;
        assert_eq!(round(&table).0, number + 1, "{keys}");
    }
}

#[test]
fn a_list_starts_with_0_and_its_last_round_ends_only_when_a_version_adds_a_date() {
    let mut table = Table::new(&with_period("starts = [2026-10-31, 2026-11-05]"));
    assert_eq!(round(&table), (0, Some(16 * HOUR)));
    table.now_ms += 10 * DAY;
    assert_eq!(round(&table), (2, None));
    table.publish(&with_period("starts = [2026-11-10, 2026-12-01]"));
    assert_eq!(round(&table), (2, Some(17 * HOUR)));
    table.now_ms += 17 * HOUR;
    table.publish(&(with_period("starts = [2026-11-10, 2026-12-01]") + "\nstats.b = {}"));
    assert_eq!(round(&table), (3, Some(21 * DAY)));
}

#[test]
fn a_changed_period_ends_at_the_nearest_new_start_and_counts_on() {
    let mut table = Table::new(&with_period("every = \"6h\", from = 2026-10-30T07:00:00"));
    table.publish(&with_period("every = \"4h\", from = 2026-10-30T02:00:00"));
    assert_eq!(round(&table), (0, Some(6 * HOUR)));
    table.now_ms += 6 * HOUR;
    assert_eq!(round(&table), (1, Some(4 * HOUR)));
}

const SHOP: &str = r#"periods.shop.every = "6h"
    values = { n = "period(shop) % 4", rest = "left(shop)", gone = "elapsed(shop)", today = "left(day) + elapsed(day)" }
    stats = { stock = { cap = 2, refill = "shop" }, heat.reset = "shop" }
    families.bought = { reset = "shop", members = { hat = {}, cape = {} } }
    actions.buy = { limit = { times = 1, per = "shop" }, reward = { heat = 1, "bought.hat" = 1 } }
    actions.once = { when = "total(bought) == 0" }
    actions.lend = { cost."bought.hat" = 1, hold.timeout = "1d" }"#;

#[test]
fn a_period_stands_wherever_a_day_may() {
    let mut table = Table::new(SHOP);
    table.now_ms += HOUR;
    let values = table
        .view()
        .values
        .values()
        .map(|it| it.as_ref().unwrap().as_i64())
        .collect::<Option<Vec<_>>>();
    assert_eq!(values.unwrap(), [3600, 2, 5 * 3600, 86_400]);
    let bought = table.act("buy");
    assert_eq!(table.wait_ms("buy", Code::LimitReached), Some(5 * HOUR));
    assert_eq!(table.wait_ms("once", Code::ConditionNotMet), Some(5 * HOUR));
    table.act("lend");
    table.now_ms += 5 * HOUR;
    assert!(table.view().holds.is_empty(), "a reset ends a hold that contains a member");
    table.act("buy");
    assert_eq!(table.amounts(["stock", "heat", "bought.hat"]), [2, 1, 1]);
    assert_eq!(code(&table.send(reverse(&bought, false))), Some(Code::Insufficient));
}

#[test]
fn ten_years_of_minutes_make_a_short_receipt() {
    let mut table = Table::new(
        r#"periods.m.every = "1m"
        stats.a = { reset = "m", rate = { amount = 1, per = "1s" } }
        stats.b = { cap = 100, refill = "m", rate = { amount = 1, per = "1h" } }
        stats.c = { cap = 100, refill = "m", rate = { amount = -1, per = "1s", away = "3d" } }"#,
    );
    table.send(add(&[("a", 5)]));
    table.now_ms += 3650 * DAY + MINUTE / 2;
    assert!(changes(&table.play(perform("nothing", 1))).len() < 1100);
    assert_eq!(table.amounts(["a", "b", "c"]), [30, 100, 100]);
}

#[test]
fn a_name_of_the_file_wins_over_one_that_is_built_in() {
    let mut table = Table::new(
        r#"timers.day = {}
        stats = { sum.initial = 1, place.initial = 2, period.initial = 3, in = {} }
        actions.go = { start.day = "1h" }
        actions.read = { reward.in = "sum + place + period + left(day)" }"#,
    );
    table.act("go");
    table.act("read");
    assert_eq!((table.amounts(["in"]), table.rules().current().level), ([3606], 2));
    assert_eq!(file::parse(SHOP).unwrap().level, 3);
}

#[test]
fn a_mistake_in_a_period_says_what_to_do() {
    for (rest, place, words) in [
        ("periods.p.every = \"30s\"", "\"30s\"", "at least 1m"),
        ("periods.p = {}", "p", "needs `every` or `starts`"),
        ("periods.p.starts = [2026-02-01, 2026-01-01]", "2026-01-01", "after the one before"),
        ("periods.day.every = \"1h\"", "day", "a period already"),
        ("periods.fair.every = \"1h\"", "fair", "a window's name"),
        ("periods.shop.every = \"1h\"\nvalues.v = \"shop + 1\"", "shop", "period(shop)"),
        (
            "periods.shop.every = \"1h\"\nfamilies.f.reset = \"shpo\"",
            "\"shpo\"",
            "did you mean `shop`?",
        ),
        ("families.f.reset = \"day\"\nfamilies.g.max = \"total(f)\"", "f", "its `reset` changes"),
    ] {
        assert_says(rest, place, words);
    }
}
