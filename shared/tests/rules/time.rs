//! Rates, resets, windows and timers. The clock starts on a Friday at noon UTC.

use statledger_shared::{Adjust, Op, RefusalCode as Code};

use crate::table::{DAY, HOUR, MINUTE, SECOND, START_MS, Table, perform};

#[test]
fn a_rate_carries_its_fraction_and_reaches_each_unit_on_the_millisecond() {
    for (amount, per, after_ms, units) in [
        ("0.5", "10s", 20 * SECOND, 1),
        ("1 / 3", "1s", 3 * SECOND, 1),
        ("0.1", "1s", 1000 * SECOND, 100),
        ("1", "1d", 300 * DAY, 300),
        ("12345.1", "1h", 10 * HOUR, 123_451),
    ] {
        let mut table =
            Table::new(&format!("stats.a.rate = {{ amount = \"{amount}\", per = \"{per}\" }}"));
        table.now_ms += after_ms - 1;
        table.play(perform("nothing", 1));
        assert_eq!(table.amounts(["a"]), [units - 1], "{amount}");
        assert_eq!(table.view().stats["a"].next_at_ms, Some(table.now_ms + 1));
        table.now_ms += 1;
        assert_eq!(table.amounts(["a"]), [units], "{amount}");
    }
}

const FARM: &str = r#"timers.boost = {}
    stats.workers = {}
    stats.wood = { max = 100_000, rate = { amount = "workers * (1 + during(boost))", per = "10s", away = "12h" } }
    stats.food = { initial = 3, rate = { amount = "1 - 2 * workers", per = "1h" }, cap = 3 }
    actions.hire = { reward = { workers = 1 } }
    actions.fire = { cost = { workers = 1 } }
    actions.boost = { start = { boost = "1h" } }"#;

#[test]
fn hiring_just_before_a_unit_and_firing_just_after_gains_nothing() {
    let mut table = Table::new(FARM);
    for _ in 0..9 {
        table.now_ms += 9 * SECOND;
        table.act("hire");
        table.now_ms += SECOND;
        table.act("fire");
    }
    assert_eq!(table.amounts(["wood"]), [0]);
}

#[test]
fn a_boost_counts_to_its_end_and_a_rate_runs_only_so_long_after_the_players_own_command() {
    let mut table = Table::new(FARM);
    table.act("hire");
    table.act("boost");
    assert_eq!(table.view().stats["wood"].rate_per_s.as_ref().unwrap().as_f64(), Some(0.2));
    table.now_ms += 11 * HOUR;
    table.send(Op::Adjust(Adjust { add: [("wood".into(), 1)].into(), ..Adjust::default() }));
    table.now_ms += 30 * DAY;
    assert_eq!(table.amounts(["wood", "food"]), [13 * 360 + 1, 0]);
    table.act("fire");
    table.now_ms += HOUR;
    assert_eq!(table.amounts(["food"]), [1], "the time at 0 left no debt");
}

fn openings(calendar: &str, window: &str) -> Vec<(i64, Option<i64>)> {
    let table = Table::new(&format!("{calendar}\nstats.a = {{}}\nwindows.w = {{ {window} }}"));
    let window = table.rules().current().window("w").unwrap();
    let all = std::iter::successors(window.opening(START_MS), |(_, end)| window.opening((*end)?));
    let hours = |at_ms| (at_ms - START_MS) / HOUR;
    all.take(3).map(|(start, end)| (hours(start), end.map(hours))).collect()
}

#[test]
fn a_window_opens_on_game_days_in_local_time_and_openings_that_touch_are_one_unless_it_has_for() {
    let new_york = r#"timezone = "America/New_York""#;
    for (calendar, window, expected) in [
        (
            "",
            r#"days = ["saturday", "sunday"]"#,
            &[(12, Some(60)), (180, Some(228)), (348, Some(396))][..],
        ),
        // The clocks go back on Sunday.
        (
            new_york,
            r#"at = "18:00", for = "1h60m""#,
            &[(10, Some(12)), (34, Some(36)), (59, Some(61))],
        ),
        (
            r#"day_starts = "04:00""#,
            r#"days = ["friday"], at = "02:00", until = 2026-11-02"#,
            &[(14, Some(16))],
        ),
        (new_york, "from = 2026-10-31T00:00:00, until = 2026-11-01T12:00:00Z", &[(16, Some(48))]),
        (
            "",
            r#"days = ["thursday"], for = "8d", from = "2026-10-29 12:00""#,
            &[(-24, Some(132)), (132, Some(300)), (300, Some(468))],
        ),
        (
            new_york,
            r#"days = ["monday"], for = "7d""#,
            &[(-104, Some(65)), (65, Some(233)), (233, Some(401))],
        ),
        (new_york, r#"days = ["sunday"], for = "1d", until = 2026-11-03"#, &[(40, Some(65))]),
        ("", "until = 2026-01-01", &[]),
    ] {
        assert_eq!(openings(calendar, window), expected, "{window}");
    }
}

const FAIR: &str = r#"windows.fair = { days = ["saturday", "sunday"] }
    timers.build = {}
    stats.flakes = { initial = 1, reset = "fair" }
    stats.rank = { reset = "month" }
    stats.gold = { initial = 7 }
    stats.last_day = {}
    actions.earn = { reward = { flakes = 5, rank = 5 } }
    actions.prize = { limit = { times = 1, per = "fair" } }
    actions.buy = { cost = { gold = "if(during(fair), 7, 10)" } }
    actions.daily = { when = "day() > last_day", set = { last_day = "day()" } }
    actions.build = { when = "not during(build)", start = { build = "10m" } }
    actions.hurry = { cost = { gold = "left(build)" } }"#;

#[test]
fn a_limit_counts_in_the_present_opening_and_a_reset_comes_at_its_end() {
    let mut table = Table::new(FAIR);
    assert_eq!(table.wait_ms("prize", Code::LimitReached), Some(12 * HOUR));
    table.now_ms += 12 * HOUR;
    table.act("prize");
    table.act("earn");
    table.now_ms += 2 * DAY - 1;
    assert_eq!(table.amounts(["flakes", "rank"]), [6, 0]);
    assert_eq!(table.wait_ms("prize", Code::LimitReached), Some(5 * DAY + 1));
    table.now_ms += 1;
    assert_eq!(table.amounts(["flakes"]), [1]);
}

#[test]
fn a_version_that_lengthens_an_opening_keeps_the_uses_and_one_that_leaves_it_resets_at_its_end() {
    let mut table = Table::new(FAIR);
    table.now_ms += 2 * DAY;
    table.act("prize");
    table.act("earn");
    table.publish(&FAIR.replace(r#""sunday""#, r#""sunday", "monday""#));
    table.now_ms += DAY;
    table.refuses(perform("prize", 1), Code::LimitReached);
    assert_eq!(table.amounts(["flakes"]), [6]);
    table.publish(FAIR);
    table.now_ms += 12 * HOUR - 1;
    assert_eq!(table.amounts(["flakes"]), [6]);
    table.now_ms += 1;
    assert_eq!(table.amounts(["flakes"]), [1]);
}

#[test]
fn a_season_that_is_moved_ends_at_its_old_end_or_at_the_next_opening() {
    let source = |dates: &str| {
        format!(
            "windows.season = {{ {dates} }}\nstats.pass.reset = \"season\"\nactions.buy.reward.pass = 1"
        )
    };
    let (running, later) = ("from = 2026-10-01, until = 2026-11-09", "from = 2026-12-01");
    for (first, then, hours) in [
        (running, &[later][..], 228),
        (running, &[later, "from = 2027-01-01"], 228),
        (running, &["from = 2026-11-01"], 36),
        (running, &[later, "from = 2026-11-01"], 36),
        (running, &["from = 2026-10-30T12:00:00"], 0),
        (running, &[later, "from = 2026-10-01, until = 2026-11-10"], 252),
        ("from = 2026-10-01", &["from = 2026-10-01, until = 2026-10-02"], 0),
    ] {
        let mut table = Table::new(&source(first));
        table.act("buy");
        then.iter().for_each(|dates| table.publish(&source(dates)));
        table.now_ms += hours * HOUR - 1;
        assert!(hours == 0 || table.amounts(["pass"]) == [1], "{then:?}");
        table.now_ms += 1;
        assert_eq!(table.amounts(["pass"]), [0], "{then:?}");
    }
}

#[test]
fn a_window_that_is_always_open_resets_its_stats_and_limits_at_each_start() {
    let mut table = Table::new(
        r#"windows.league = { days = ["monday"], for = "7d" }
        stats.points.reset = "league"
        actions.win = { reward.points = 1, limit = { times = 1, per = "league" } }"#,
    );
    for wait_ms in [60 * HOUR, 7 * DAY] {
        table.act("win");
        assert_eq!(table.wait_ms("win", Code::LimitReached), Some(wait_ms));
        table.now_ms += wait_ms;
        assert_eq!(table.amounts(["points"]), [0]);
    }
}

#[test]
fn a_wait_follows_windows_timers_and_days_and_is_absent_where_it_is_not_certain() {
    let mut table = Table::new(FAIR);
    table.act("daily");
    table.act("build");
    assert_eq!(table.wait_ms("buy", Code::Insufficient), Some(12 * HOUR));
    assert_eq!(table.wait_ms("daily", Code::ConditionNotMet), Some(12 * HOUR));
    assert_eq!(table.wait_ms("build", Code::ConditionNotMet), Some(10 * MINUTE));
    assert_eq!(table.wait_ms("hurry", Code::Insufficient), None);
}
