//! Random economy files, and random things to do under them.

use proptest::{collection::vec, option, prelude::*, sample::select};
use statledger_shared::{End, MAX_AMOUNT, file};

pub const STATS: [&str; 5] = ["a", "b", "level", "gem.red", "gem.blue"];
pub const ACTIONS: [&str; 4] = ["w", "x", "y", "z"];

#[derive(Clone, Debug)]
pub enum Step {
    Wait(i64),
    Perform {
        player: usize,
        action: &'static str,
        quantity: i64,
        /// Chooses the arguments.
        pick: usize,
    },
    EndHold {
        player: usize,
        end: End,
        pick: usize,
    },
    Adjust {
        player: usize,
        stat: &'static str,
        add: i64,
    },
    Transfer {
        from: usize,
        stat: &'static str,
        amount: i64,
    },
    /// Each of these two picks among what came before.
    Reverse {
        pick: usize,
        partial: bool,
    },
    Repeat {
        pick: usize,
    },
    Publish(String),
}

/// Mostly small, so that rules bite, and sometimes where integers of other sizes would wrap.
fn amount() -> impl Strategy<Value = i64> {
    prop_oneof![12 => 0..8_i64, 1 => select(vec![1 << 31, 1 << 32, MAX_AMOUNT])]
}

fn scaled(low: i64) -> impl Strategy<Value = String> {
    let steps = move |(x, y)| format!("{{ by = \"level\", steps = [[1, {x}], [3, {y}]] }}");
    prop_oneof![8 => amount().prop_map(move |n| n.max(low).to_string()), 1 => (low..9, 1..12).prop_map(steps), 3 => steady()]
}

fn quoted(formulas: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(formulas).prop_map(|formula| format!("\"{formula}\""))
}

/// A formula that may stand in a stat's own keys.
fn steady() -> impl Strategy<Value = String> {
    quoted(&[
        "3 + level",
        "2 * boost",
        "9 - 5 * during(t)",
        "4.5 + 6 * during(evening)",
        "6 / (level - 2)",
    ])
}

/// An amount of an action. `has_args` says whether the action has `$n` and `$it`.
fn formula(has_args: bool) -> impl Strategy<Value = String> {
    let by_args: &[_] =
        if has_args { &["$n", "$n * level", "$it.worth", "gem.$it + 1"] } else { &["total(gem)"] };
    let any = quoted(&[
        "kinds(gem)",
        "1.3 ^ level",
        "ln(1 + level) / 2",
        "a / 2",
        "b % 3",
        "left(t) / 1h",
        "day() % 3",
        "elapsed(fair) > 1d",
        "age() < 1d",
    ]);
    prop_oneof![6 => scaled(0), 2 => any, 1 + 2 * u32::from(has_args) => quoted(by_args)]
}

fn prize(has_args: bool) -> impl Strategy<Value = String> {
    prop_oneof![7 => formula(has_args), 1 => quoted(&["random(0, 3)", "random(1, 2) * level"])]
}

/// A key that is there with this probability.
fn key(
    name: &'static str,
    chance: f64,
    value: impl Strategy<Value = String> + 'static,
) -> BoxedStrategy<String> {
    let line =
        move |value: Option<String>| value.map(|v| format!("{name} = {v}\n")).unwrap_or_default();
    option::weighted(chance, value).prop_map(line).boxed()
}

fn one_of(values: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(values).prop_map(String::from)
}

fn by_stat(has_args: bool, value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let member = if has_args { "gem.$it" } else { "gem.red" };
    let stat = prop_oneof![4 => select(&STATS[..3]), 1 => Just(member)];
    proptest::collection::btree_map(stat, value, 1..3).prop_map(|amounts| {
        let amounts: Vec<_> =
            amounts.iter().map(|(stat, value)| format!("\"{stat}\" = {value}")).collect();
        format!("{{ {} }}", amounts.join(", "))
    })
}

fn duration() -> impl Strategy<Value = String> {
    one_of(&["\"7s\"", "\"5m\"", "\"3h\""])
}

fn table(name: String, keys: Vec<BoxedStrategy<String>>) -> BoxedStrategy<String> {
    keys.prop_map(move |lines| format!("[{name}]\n{}", lines.concat())).boxed()
}

fn stat(name: &str) -> BoxedStrategy<String> {
    let regen = (scaled(1), duration())
        .prop_map(|(n, every)| format!("{{ amount = {n}, every = {every} }}"));
    let amount = prop_oneof![steady(), quoted(&["-0.7", "1 / 3 - during(fair)"])];
    let rate = (amount, duration(), one_of(&["", ", away = \"4h\""]))
        .prop_map(|(amount, per, away)| format!("{{ amount = {amount}, per = {per}{away} }}"));
    let keys = vec![
        key("initial", 0.8, (0..12_i64).prop_map(|n| n.to_string())),
        scaled(0).prop_map(|cap| format!("cap = {cap}\n")).boxed(),
        key("max", 0.3, one_of(&["12", "30", "\"8 * boost\"", "\"9 + total(gem)\""])),
        key("overflow", 0.15, quoted(&["cut", "refuse"])),
        prop_oneof![key("regen", 0.8, regen), key("rate", 0.8, rate)].boxed(),
        key("reset", 0.2, quoted(&["day", "month", "evening", "fair", "league"])),
        key("refill", 0.3, one_of(&["\"day\"", "\"week\""])),
    ];
    table(format!("stats.{name}"), keys)
}

fn action(name: &str) -> BoxedStrategy<String> {
    prop_oneof![2 => action_with(name, false), 1 => action_with(name, true)].boxed()
}

fn hold() -> impl Strategy<Value = String> {
    let more = one_of(&[
        "",
        ", settled_by = \"server\"",
        ", ready_after = \"3s\"",
        ", args = { score = { max = 4 } }",
    ]);
    (duration(), one_of(&["release", "forfeit"]), any::<bool>(), more).prop_map(
        |(timeout, end, refund, more)| {
            format!("{{ timeout = {timeout}, on_timeout = \"{end}\", refund = {refund}{more} }}")
        },
    )
}

fn action_with(name: &str, has_args: bool) -> BoxedStrategy<String> {
    let args = if has_args { "args = { n = { max = 3 }, it = \"gem\" }\n" } else { "" };
    let any_gem = r#"[{ each = { g = "gem" }, weight = "$g.worth", reward = { "gem.$g" = 1 } }]"#;
    let loot = (
        by_stat(has_args, prize(has_args)),
        one_of(&["2", "0.5", "\"level < 3\""]),
        one_of(&["", ", set = { level = 1 }"]),
    )
        .prop_map(|(won, weight, set)| {
            format!("[{{ weight = {weight} }}, {{ weight = 1, reward = {won}{set} }}]")
        });
    let keys = vec![
        Just(args.to_owned()).boxed(),
        key("cost", 0.8, by_stat(has_args, formula(has_args))),
        key("reward", 0.7, by_stat(has_args, prize(has_args))),
        key("set", 0.25, by_stat(has_args, quoted(&["0", "2", "level + 1", "random(0, 4)"]))),
        key(
            "when",
            0.25,
            quoted(&[
                "during(evening)",
                "not during(t)",
                "level < 4",
                "a > 2",
                "week() % 2",
                "total(gem) < 4",
            ]),
        ),
        key("start", 0.25, one_of(&["{ t = \"2h\" }", "{ t = \"5m * level\" }"])),
        key("stop", 0.1, one_of(&["[\"t\"]"])),
        key("requires", 0.2, by_stat(has_args, (0..6_i64).prop_map(|n| n.to_string()))),
        key("cooldown", 0.2, prop_oneof![duration(), quoted(&["9h / boost"])]),
        key(
            "limit",
            0.2,
            one_of(&[
                "{ times = 2, per = \"day\" }",
                "{ times = 3, per = \"ever\" }",
                "{ times = \"level\", per = \"fair\" }",
                "{ times = 1, per = \"day\", each = \"it\" }",
            ]),
        ),
        key("max_quantity", 0.4, one_of(&["3"])),
        key("refill", 0.15, one_of(&["[\"a\"]", "[\"b\", \"a\"]"])),
        key("free", 0.1, by_stat(false, duration())),
        key("loot", 0.25, prop_oneof![3 => loot, 1 => Just(any_gem.to_owned())]),
        key("hold", 0.35, hold()),
        key("take", 0.3, one_of(&["{ stock = 1 }", "{ stock = 2 }"])),
        key("offline", 0.1, one_of(&["false"])),
        key("count", 0.2, one_of(&["{ total = 1 }"])),
    ];
    table(format!("actions.{name}"), keys).prop_flat_map(with_dependent_key).boxed()
}

/// Adds what is valid only beside another key.
fn with_dependent_key(action: String) -> BoxedStrategy<String> {
    let name = &action["[actions.".len()..action.find(']').unwrap()];
    let rolls = match () {
        () if action.contains("score") => "$score".into(),
        () if action.contains("limit =") => format!("1 + uses({name})"),
        () => "1 + level % 3".into(),
    };
    let line =
        if action.contains("loot =") { format!("rolls = \"{rolls}\"\n") } else { String::new() };
    let scored = action.contains("score") && !action.contains("\nreward =");
    let reward = if scored { "reward = { b = \"$score\" }\n" } else { "" };
    select(vec![format!("{action}{reward}"), format!("{action}{reward}{line}")]).boxed()
}

/// Tables whose rules cannot work are left out, so versions also differ in what they define.
pub fn economy() -> impl Strategy<Value = String> {
    let tables: Vec<_> = [stat("a"), stat("b")].into_iter().chain(ACTIONS.map(action)).collect();
    // With many stats, a player's unused ones are put to rest.
    let idle_stats = select(vec![0, 0, 0, 40]);
    let (evening, gems) = (one_of(&["2h", "11h", "1d"]), one_of(&["6", "\"2 + 2 * level\""]));
    (one_of(&["00:00", "01:30"]), evening, gems, idle_stats, tables).prop_map(
        |(day_starts, long, gems, idle_stats, tables)| {
            let idle: String = (0..idle_stats).map(|n| format!("[stats.idle{n}]\n")).collect();
            let base = format!(
                "values.boost = \"1 + during(t) + 0.5 * during(fair)\"\ntimers.t = {{}}\n\
             windows.fair.days = [\"saturday\", \"sunday\"]\n\
             windows.evening = {{ at = \"18:00\", for = \"{long}\" }}\n\
             windows.league = {{ days = [\"monday\"], for = \"7d\" }}\n\
             families.gem = {{ max = {gems}, members = {{ red.worth = 1, blue.worth = 3 }} }}\n\
             {idle}[stats.level]\ninitial = 1\n[pools.stock]\ninitial = 5\n[counters.total]\n"
            );
            let tables = tables.iter().fold(base, |source, table| {
                let longer = format!("{source}{table}");
                if file::parse(&longer).is_ok() { longer } else { source }
            });
            format!("timezone = \"America/New_York\"\nday_starts = \"{day_starts}\"\n{tables}")
        },
    )
}

/// The keys of an automatic action without its `auto`, and without dice unless they are wanted.
pub fn run_keys(has_dice: bool) -> impl Strategy<Value = String> {
    let amount = || {
        let of_state = quoted(&["$half", "level", "sum(g in gem, gem.$g * $g.worth) % 4"]);
        prop_oneof![3 => (0..4_i64).prop_map(|n| n.to_string()), 2 => of_state]
    };
    let dice: &[_] = match has_dice {
        true => &[
            r#"[{ weight = 1, start.t = "60 * random(1, 90)" }, { name = "x", weight = 1, set.a = "$half" }]"#,
        ],
        false => &["[]"],
    };
    let keys = vec![
        Just("let = { half = \"floor(level / 2)\" }\n".to_owned()).boxed(),
        key("cost", 0.6, by_stat(false, amount())),
        key("reward", 0.8, by_stat(false, amount())),
        key(
            "set",
            0.2,
            one_of(&["{ a = 2 }", "{ level = \"(level + 1) % 5\" }", "{ gem = \"$each / 2\" }"]),
        ),
        key(
            "when",
            0.4,
            quoted(&["level < 6", "total(gem) < 4", "period(shift) % 2", "not during(t)"]),
        ),
        key("start", 0.2, one_of(&["{ t = \"2h\" }", "{ t = \"20m * (1 + level % 3)\" }"])),
        key("finish", 0.05, one_of(&["[\"t\"]"])),
        key("refill", 0.1, one_of(&["[\"a\"]"])),
        key("cooldown", 0.1, duration()),
        key(
            "limit",
            0.3,
            one_of(&["{ times = 2, per = \"shift\" }", "{ times = 3, per = \"ever\" }"]),
        ),
        key("loot", 0.4, one_of(dice)),
    ];
    keys.prop_map(|lines| lines.concat().replace("loot = []\n", ""))
}

/// As [`economy`], with a period, a family that may be reset, and up to four automatic actions.
pub fn automatic_economy(has_dice: bool) -> impl Strategy<Value = String> {
    let auto = one_of(&[
        "true",
        "true",
        r#"{ every = "7s", away = "5m" }"#,
        r#"{ every = "50m" }"#,
        r#"{ after = "t" }"#,
        r#"{ after = "evening" }"#,
        r#"{ after = "shift", away = "2d" }"#,
    ]);
    let shift = one_of(&["every = \"5h\"", "every = \"2d\", from = 2026-01-01T01:30:00"]);
    let reset = one_of(&["", "", "reset = \"shift\", "]);
    (economy(), shift, reset, vec((auto, run_keys(has_dice)), 4)).prop_map(
        |(base, shift, reset, actions)| {
            let base = base.replace(
                "timers.t = {}",
                &format!("timers.t = {{}}\nperiods.shift = {{ {shift} }}"),
            );
            let mut longer =
                vec![base.replace("families.gem = { ", &format!("families.gem = {{ {reset}"))];
            longer.retain(|source| file::parse(source).is_ok());
            actions.iter().enumerate().fold(
                longer.pop().unwrap_or(base),
                |source, (number, (auto, keys))| {
                    let longer =
                        format!("{source}[actions.auto{}]\nauto = {auto}\n{keys}", 9 - number);
                    if file::parse(&longer).is_ok() { longer } else { source }
                },
            )
        },
    )
}

pub fn wait_ms() -> impl Strategy<Value = i64> {
    prop_oneof![0..20_000_i64, 0..900_000_i64, 0..200_000_000_i64]
}

pub fn steps() -> impl Strategy<Value = Vec<Step>> {
    let (player, stat) = (0..2_usize, select(&STATS[..]));
    let ends = select(vec![End::Commit, End::Release, End::Forfeit]);
    let signed = (amount(), any::<bool>()).prop_map(|(n, negative)| if negative { -n } else { n });
    let step = prop_oneof![
        10 => wait_ms().prop_map(Step::Wait),
        1 => (-600_000..0_i64).prop_map(Step::Wait),
        24 => (player.clone(), select(&ACTIONS[..]), prop_oneof![3 => Just(1), 1 => 2..5_i64], 0..8_usize)
            .prop_map(|(player, action, quantity, pick)| Step::Perform { player, action, quantity, pick }),
        6 => (player.clone(), ends, 0..8_usize).prop_map(|(player, end, pick)| Step::EndHold { player, end, pick }),
        5 => (player.clone(), stat.clone(), signed).prop_map(|(player, stat, add)| Step::Adjust { player, stat, add }),
        3 => (player, stat, amount()).prop_map(|(from, stat, n)| Step::Transfer { from, stat, amount: n.max(1) }),
        3 => (any::<usize>(), any::<bool>()).prop_map(|(pick, partial)| Step::Reverse { pick, partial }),
        3 => any::<usize>().prop_map(|pick| Step::Repeat { pick }),
        1 => economy().prop_map(Step::Publish),
    ];
    vec(step, 1..60)
}
