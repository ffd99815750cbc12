//! What formulas evaluate to, and that no text makes the reader or the evaluator panic.

use proptest::{collection::vec, prelude::*, sample::select};
use statledger_shared::{MAX_AMOUNT, Perform, RefusalCode, file, rules};

use crate::{
    properties::config,
    table::{DAY, HOUR, Table, perform},
};

fn with_value(formula: &str) -> String {
    format!(
        "stats.ten.initial = 10\nstats.dark-matter.initial = 3\nstats.or = {{}}\nvalues.x = \"{formula}\""
    )
}

fn value(formula: &str) -> String {
    let view = Table::new(&with_value(formula)).view();
    view.values["x"].as_ref().map_or("none".into(), ToString::to_string)
}

#[test]
fn arithmetic_gives_what_a_spreadsheet_does() {
    for (formula, expected) in [
        ("100 * 1.1", "110"),
        ("floor(0.57 * 100)", "57"),
        ("1 / 3 * 3", "1"),
        ("0.1 + 0.2 == 0.3", "1"),
        ("0.1 + 0.2 > 0.3", "0"),
        ("0.1 + 0.2", "0.3"),
        ("ceil(1.000000000001)", "1"),
        ("ceil(1.0000000001)", "2"),
        ("ceil(1000000 * (1 - 0.95))", "50000"),
        ("999999999500 / 1e12 >= 1", "0"),
        ("floor(200000000000001 / 2)", "100000000000000"),
        ("200000000000001 / 2", "100000000000000.5"),
        ("floor(9007199254740991 / 2)", "4503599627370495"),
        ("round(1e13 + 0.4)", "10000000000000"),
        ("1e15 + 1 > 1e15", "1"),
        ("(1e15 + 1) % 1e14", "1"),
        ("1000000.3 % 0.1", "0"),
        ("floor(log(999999999, 10))", "8"),
        ("floor(log(1e15 - 1, 10)) + ceil(log(1e15 + 1, 10))", "30"),
        ("log(2 ^ 53 - 1, 2) < 53 and log(243, 3) == 5", "1"),
        ("log(0.001, 10) + log(8, 0.5) + log(1, 7)", "-6"),
        ("ln(exp(3)) + exp(0) + floor(1000 * exp(1))", "2722"),
        ("ln(0)", "none"),
        ("9007199254740990 + 1", "9007199254740991"),
        ("round(2.5) - round(-2.5) + round(1.005 * 1000 / 10)", "107"),
        ("2 ^ 3 ^ 2", "512"),
        ("ten\u{a0}+\u{200b} 1", "11"),
        ("-2 ^ 2", "-4"),
        ("2 ^ -1 * 3", "1.5"),
        ("10 - 2 - 3 * 2 / 3", "6"),
        ("-7 % 3", "2"),
        ("7 % -3", "-2"),
        ("0.3 % 0.1", "0"),
        ("not 1 == 2 and 3 or 0", "1"),
        ("not (0.3 - 0.1 - 0.2)", "1"),
        ("1_000 + 1e3 + 1.5e-1", "2000.15"),
        ("1h30m + 90s + 1d", "91890"),
        ("ten * 'dark-matter' + 'or'", "30"),
        ("min(3, 1, 2) + max(3, 5) + abs(-4) + sqrt(16)", "14"),
        ("floor(log(1000, 10))", "3"),
        ("pick(2, 10, 20, 30) + pick(-1, 1, 2) + pick(9, 100, 200)", "221"),
        ("if(1, 5, 1 / 0) + (0 and 1 / 0) + (1 or 1 / 0) + pick(1, 1, 1 / 0)", "7"),
        ("1 / 0", "none"),
        ("1 % 0", "none"),
        ("0 ^ -1", "none"),
        ("sqrt(-1)", "none"),
        ("log(0, 2)", "none"),
        ("log(5, 1)", "none"),
        ("min(10 ^ 999, 7)", "7"),
    ] {
        assert_eq!(value(formula), expected, "{formula}");
    }
}

#[test]
fn a_cost_rounds_up_and_other_amounts_down_for_each_unit() {
    let mut table = Table::new(
        r#"stats = { a = { initial = 1000 }, b = {}, c = {} }
        actions.x = { cost = { a = "1.5" }, reward = { b = "1.9", c = "-5" }, max_quantity = 10 }
        actions.dear = { cost = { a = "10 ^ 999" } }
        actions.rich = { reward = { c = "10 ^ 999" } }
        actions.odd = { cost = { a = "1 / (b - 10)" } }"#,
    );
    table.applies(perform("x", 10));
    assert_eq!(table.amounts(["a", "b", "c"]), [980, 10, 0]);
    table.refuses(perform("dear", 1), RefusalCode::Insufficient);
    let refusal = table.refuses(perform("odd", 1), RefusalCode::NoValue);
    assert!(refusal.to_string().starts_with(r#"cost.a = "1 / (b - 10)" has no value"#));
    table.act("rich");
    assert_eq!(table.amounts(["c"]), [MAX_AMOUNT]);
}

#[test]
fn a_no_value_refusal_names_its_formula() {
    for (keys, named) in [
        (r#"requires.a = "1 / a""#, "requires.a"),
        (r#"when = "1 / a""#, "when"),
        (r#"when.ready = "1 / a""#, "when.ready"),
        (r#"limit = { times = "1 / a", per = "day" }"#, "limit.times"),
        (r#"cooldown = "1 / a""#, "cooldown"),
        (r#"hold = { timeout = "1h", ready_after = "1 / a" }"#, "hold.ready_after"),
        (r#"set.b = "1 / a""#, "set.b"),
        (r#"reward.a = "1 / a""#, "reward.a"),
        (r#"free.a = "1 / a""#, "free.a"),
        (r#"loot = [{ weight = 1, reward.b = "1 / a" }]"#, "loot.reward.b"),
    ] {
        let mut table =
            Table::new(&format!("stats = {{ a = {{}}, b = {{}} }}\n[actions.x]\n{keys}"));
        let refusal = table.refuses(perform("x", 1), RefusalCode::NoValue);
        assert_eq!(refusal.formula.unwrap(), format!("{named} = \"1 / a\""));
    }
}

#[test]
fn periods_are_numbered_from_1970_and_rise_once_when_a_version_moves_them() {
    let source = |calendar: &str| {
        format!(
            "{calendar}\nstats.a = {{}}\nvalues = {{ d = \"day()\", w = \"week()\", m = \"month()\", age = \"age()\" }}"
        )
    };
    let numbers = |table: &Table| {
        ["d", "w", "m"].map(|n| table.view().values[n].as_ref().unwrap().as_i64().unwrap())
    };
    let mut table = Table::new(&source(""));
    let mut last = numbers(&table);
    assert_eq!(last, [20_756, 2965, 681]);
    let calendars = [
        "timezone = \"Pacific/Kiritimati\"",
        "day_starts = \"23:00\"",
        "week_starts = \"sunday\"",
        "",
    ];
    for hour in 0..24 * 70 {
        table.now_ms += HOUR;
        if hour % 31 == 0 {
            let before = numbers(&table);
            table.publish(&source(calendars[hour / 31 % 4]));
            assert_eq!(numbers(&table), before);
        }
        let now = numbers(&table);
        assert!((0..3).all(|n| (0..=1).contains(&(now[n] - last[n]))), "{last:?} to {now:?}");
        last = now;
    }
    assert!(last[0] > 20_800 && last[1] > 2970 && last[2] > 681, "{last:?}");
    assert_eq!(table.view().values["age"], Some((70 * DAY / 1000).into()));
}

fn soup() -> impl Strategy<Value = String> {
    let pieces = "( ) ( ) , + - * / % ^ < == not and or ten ten 'or' 1 0 0.1 1e308 1e999 5m 1h3 $ ' é . \
                  min( if( pick( log( sqrt( round( random( left( day() age()";
    vec(select(pieces.split(' ').collect::<Vec<_>>()), 0..12).prop_map(|pieces| pieces.join(" "))
}

fn sound() -> impl Strategy<Value = String> {
    let leaves =
        vec!["0", "1", "-1", "0.1", "1e308", "1e-320", "4503599627370495.5", "ten", "age()"];
    select(leaves).prop_map(String::from).prop_recursive(6, 40, 3, |inner| {
        let shapes = "(A+B) (A-B) (A*B) (A/B) (A%B) (A^B) (A<B) log(A,B) pick(A,B,A) round(A) sqrt(A) max(A,B)";
        (select(shapes.split(' ').collect::<Vec<_>>()), inner.clone(), inner)
            .prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..config() })]

    #[test]
    fn any_text_is_a_mistake_inside_the_file_or_can_be_played(text in prop_oneof![soup(), sound(), "[^\"\\\\\\p{C}]{0,12}"]) {
        let source = format!(
            "{}\nstats.a = {{ max = \"x\", rate = {{ amount = \"{1}\", per = \"1s\" }} }}\n\
             actions.go = {{ cost = {{ ten = \"{1}\" }}, reward = {{ a = \"random({1}, 1e99)\" }}, cooldown = \"{1}\" }}",
            with_value("ten"), text
        );
        match file::parse(&source) {
            Err(mistakes) => prop_assert!(mistakes.iter().all(|m| source.get(m.span.clone()).is_some())),
            Ok(_) => {
                let mut table = Table::new(&source);
                table.now_ms += 3000 * DAY;
                let draft = table.rules().draft(table.state(0), 0);
let price = rules::price(&draft, &Perform::new("go", 1));
                prop_assert!(price.unwrap().values().all(|amount| *amount > 0));
                table.play(perform("go", 1));
                prop_assert!(table.view().stats.values().all(|stat| (0..=10).contains(&stat.amount)));
            }
        }
    }
}
