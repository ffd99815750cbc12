use super::*;

const BASE: &str = "[stats.energy]\ncap = 5\nmax = 9\nregen = { amount = 1, every = \"5m\" }\n\
                    [stats.level]\n[pools.swords]\n[counters.views]\nmode = \"buffered\"\n";

fn ms(instant: &str) -> i64 {
    instant.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

#[test]
fn a_mistake_gives_its_line_its_cause_and_a_suggestion() {
    let scaled = "{ by = \"level\", steps = [[1, 2]] }";
    let upgrade = format!("cost = {{ energy = {scaled} }}\nreward = {{ level = 1 }}");
    let cases = [
        ("[stats.a]\nintial = 1", "unknown key `intial`", "did you mean `initial`?"),
        ("[stats.a]\ninitial = -1", "from 0 to 9007199254740991", ""),
        ("[stats.a]\ninitial = 9007199254740992", "from 0 to", ""),
        ("[stats.a]\ninitial = 1.5", "a whole number", ""),
        ("[stats.a]\nmax = 1\ninitial = 2", "above `max`", "raise `max`"),
        ("[stats.a]\nmax = 1\ncap = 2", "above `max`", "raise `max`"),
        ("[stats.a]\nrefill = \"day\"", "needs a `cap`", "[stats.a]"),
        ("[stats.a]\ncap = 1\nrefill = \"daily\"", "cannot be", "day, week"),
        ("[stats.a]\ncap = 1\nregen = { amount = 1 }", "needs the key `every`", ""),
        ("[stats.a]\ncap = 1\nregen = { amount = 0, every = \"1s\" }", "adds nothing", ""),
        ("[stats.a]\ncap = 1\nregen = { amount = 1, every = \"0s\" }", "at least 1s", ""),
        ("[stats.a]\ncap = 1\nregen = { amount = 1, every = 300 }", "text in quotes", "\"5m\""),
        ("[stats.a]\ncap = { by = \"energy\", steps = [[1, 2]] }", "cannot scale", ""),
        ("[stats.a]\ncap = { by = \"level\", steps = [] }", "is empty", ""),
        ("[stats.a]\ncap = { by = \"level\", steps = [[2, 1], [2, 3]] }", "not above", ""),
        ("[stats.\"a b\"]", "cannot be a name", "start with a letter"),
        ("[actions.a]\ncost = { enrgy = 1 }", "no stat `enrgy`", "did you mean `energy`?"),
        ("[actions.a]\ncost = { energy = 10 }", "nobody can have 10", ""),
        ("[actions.a]\ntake = { hats = 1 }", "no pool `hats`", "[pools.hats]"),
        ("[actions.a]\ncount = { views = 1 }", "is buffered", "exact"),
        ("[actions.a]\nrefill = [\"level\"]", "no `cap`", ""),
        ("[actions.a]\nloot = []", "no entry", ""),
        ("[actions.a]\nloot = [{ weight = 1 }]\nmax_quantity = 1001", "at most 1000", ""),
        (&format!("[actions.a]\n{upgrade}\nmax_quantity = 2"), "scales its own", "max_quantity"),
        (&format!("[actions.a]\n{upgrade}\nhold = {{ timeout = \"1m\" }}"), "scales", "hold"),
        ("[counters.a]\nflush_every = \"1s\"", "never flushed", "buffered"),
        ("[stats.level]", "is defined twice", "line 5"),
        ("[stats.a]\nmax\u{a0}= 1", "no-break space", "plain space"),
        ("[stats.a]\nmax =\u{a0}1", "no-break space", "plain space"),
        ("[actions.a]\nlimit = { per = \"day\",\u{a0}times = 1 }", "no-break space", "plain space"),
        ("[stats.a]\nmax = 1\u{200b}", "invisible character, U+200B", "delete it"),
        ("[stats.a]\nmax = 1\u{a0}000", "not a number", "write 1000"),
        ("[stats.a]\nmax = 1\nmax = 2", "given twice", "keep one"),
        ("[stats.a]\ninitial = 2O", "has a letter in it", "write 20"),
        ("[stats.a]\ninitial = 1,000", "not a number", "write 1000"),
        ("[actions.a]\ncost = { level = 1,000 }", "not a number", "write 1000"),
        ("[stats.a]\ninitial = 010", "start with 0", "write 10"),
        ("[actions.a]\ncooldown = 5m", "neither a number nor text", "\"5m\""),
        ("[actions.a]\ncooldown = “5m”", "typographic", "\"5m\""),
        ("[stats.a]\noverflow = \"refuze\"", "cannot be", "`refuse`"),
        ("[stats.a]\nwas = \"level\"", "still defined", "[stats.level]"),
        ("[stats.a]\nwas = \"x\"\n[stats.b]\nwas = \"x\"", "already renamed", ""),
    ];
    for (text, cause, help) in cases {
        let source = format!("{BASE}{text}");
        let mistakes = parse(&source).expect_err(text);
        let mistake = &mistakes[0];
        assert!(mistake.message.contains(cause), "{text}: {mistake:?}");
        assert!(mistake.help.as_deref().unwrap_or("").contains(help), "{text}: {mistake:?}");
        assert_eq!(mistake.position(&source).0, source.lines().count(), "{text}");
    }
}

#[test]
fn each_table_reports_its_own_mistake() {
    let source = format!("{BASE}[actions.b]\ncots = 1\n[actions.a]\ncooldown = \"x\"");
    let lines: Vec<_> = parse(&source).unwrap_err().iter().map(|m| m.position(&source)).collect();
    assert_eq!(lines, [(10, 1), (12, 13)]);
}

#[test]
fn every_misspelt_key_is_named() {
    let source = "timezon = \"UTC\"\n[stats.a]\nintial = 1\nmaxx = 2\n\
                  [actions.b]\ncots = {}\nhold = { timout = \"1m\" }";
    let helps: Vec<_> = parse(source).unwrap_err().into_iter().filter_map(|m| m.help).collect();
    let meant = ["timezone", "initial", "max", "cost", "timeout"];
    assert_eq!(helps, meant.map(|key| format!("did you mean `{key}`?")));
}

#[test]
fn only_a_file_with_a_newer_key_has_a_higher_level() {
    let level =
        |keys: &str| parse(&format!("{keys}\nstats.s = {{}}\npools.p = {{}}")).expect(keys).level;
    let first = [
        "timezone = 'Asia/Tokyo'",
        "stats.a = { cap = { by = 's', steps = [[1, 2]] }, max = 9, refill = 'week', meta = {} }",
        "counters.c = { read_by = 'anyone' }",
        "actions.a = { cost.s = 1, take.p = 1, free.s = '1h', cooldown = '5m', farmable = true }",
        "actions.a = { limit = { times = 1, per = 'ever' }, hold.timeout = '1m' }",
        "actions.a.loot = [{ weight = 1, reward.s = 1 }]",
    ];
    let second = [
        "week_starts = 'friday'",
        "offline = '1h'",
        "values.v = 1",
        "windows.w = {}",
        "timers.t = {}",
        "families.f.members.m = {}",
        "stats.a.overflow = 'cut'",
        "stats.a.max = '1'",
        "stats.a.rate = { amount = { by = 's', steps = [[1, 2]] }, per = '1m' }",
        "stats.a = { cap = 1, refill = 'month' }",
        "stats.a.reset = 'day'",
        "stats.a.was = 'b'",
        "actions.a.was = 'b'",
        "actions.a.args.n.max = 1",
        "actions.a.when = '1'",
        "actions.a.offline = false",
        "actions.a.set.s = 1",
        "actions.a.cooldown = '5 * 60'",
        "actions.a.limit = { times = 1, per = 'month' }",
        "actions.a.hold = { timeout = '1m', ready_after = '1s' }",
        "actions.a.hold = { timeout = '1m', args.n.max = 1 }",
        "actions.a = { loot = [{ weight = 1 }], rolls = 2 }",
        "actions.a.loot = [{ weight = 0.5 }]",
        "actions.a.loot = [{ weight = 1, name = 'n' }]",
        "actions.a.loot = [{ weight = 1, set.s = 1 }]",
    ];
    first.iter().for_each(|keys| assert_eq!(level(keys), 1, "{keys}"));
    second.iter().for_each(|keys| assert_eq!(level(keys), 2, "{keys}"));
}

#[test]
fn a_misspelt_time_zone_gets_a_suggestion() {
    let mistakes = parse(&format!("timezone = \"America/New York\"\n{BASE}")).unwrap_err();
    assert_eq!(mistakes[0].help.as_deref(), Some("did you mean `America/New_York`?"));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    assert_eq!(parse(&format!("\u{feff}{}", BASE.replace('\n', "\r\n"))), parse(BASE));
}

#[test]
fn a_file_that_is_empty_too_large_or_too_deep_is_refused() {
    let deep = format!("timezone = {}", "[".repeat(100_000));
    for source in ["", &format!("{BASE}#{}", "x".repeat(MAX_FILE_BYTES)), &deep] {
        assert!(parse(source).is_err());
    }
}

#[test]
fn a_day_starts_once_when_the_clocks_change() {
    let next = |day_starts: &str, at: &str| {
        let source = format!("timezone = \"America/New_York\"\nday_starts = \"{day_starts}\"\n");
        parse(&(source + BASE)).unwrap().periods().next_end_ms("day", ms(at))
    };
    assert_eq!(next("01:30", "2026-11-01T05:00:00Z"), ms("2026-11-01T05:30:00Z"));
    assert_eq!(next("01:30", "2026-11-01T05:30:00Z"), ms("2026-11-02T06:30:00Z"));
    assert_eq!(next("01:30", "2026-11-02T06:00:00Z"), ms("2026-11-02T06:30:00Z"));
    assert_eq!(next("02:30", "2026-03-08T06:00:00Z"), ms("2026-03-08T07:30:00Z"));
    assert_eq!(next("02:30", "2026-03-08T07:30:00Z"), ms("2026-03-09T06:30:00Z"));
}

#[test]
fn the_calendar_and_its_excerpt_agree_with_the_time_zone_database() {
    let zones = ["Europe/London", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Chatham"];
    for (zone, (hour, minute)) in zones.into_iter().zip([(1, 30), (2, 15), (0, 0), (23, 59)]) {
        let source = format!("timezone = \"{zone}\"\nday_starts = \"{hour:02}:{minute:02}\"\n");
        let whole = parse(&(source + BASE)).unwrap();
        let zone = jiff::tz::TimeZone::get(zone).unwrap();
        let start = |date: jiff::civil::Date| {
            zone.to_timestamp(date.at(hour, minute, 0, 0)).unwrap().as_millisecond()
        };
        let mut date = jiff::civil::date(2026, 1, 1);
        let excerpt = Economy { calendar: whole.calendar.excerpt(start(date)), ..whole.clone() };
        while date.year() < 2036 {
            let tomorrow = date.tomorrow().unwrap();
            let monday = date.nth_weekday(1, jiff::civil::Weekday::Monday).unwrap();
            for at_ms in [start(date), start(tomorrow) - 1] {
                assert_eq!(whole.periods().next_end_ms("day", at_ms), start(tomorrow));
                assert_eq!(excerpt.periods().next_end_ms("week", at_ms), start(monday));
            }
            date = tomorrow;
        }
    }
}
