//! What a designer is told about a formula, a window or an action that cannot work.

use statledger_shared::file::{self, Mistake};

const BASE: &str = r#"stats = { gold = {}, dark-matter = {}, energy = { cap = 5, refill = "day" } }
timers.feast = {}
windows.fair.days = ["monday"]
"#;

/// The first mistake, and the text that it points at.
fn mistake(rest: &str) -> (Mistake, String) {
    let source = format!("{BASE}{rest}");
    let mistake = file::parse(&source).expect_err(rest).remove(0);
    let place = source[mistake.span.clone()].to_owned();
    (mistake, place)
}

#[track_caller]
pub fn assert_says(rest: &str, place: &str, words: &str) {
    let (mistake, found) = mistake(rest);
    let said = format!("{}; {}", mistake.message, mistake.help.unwrap_or_default());
    assert!(said.contains(words), "{rest}: {said}");
    assert_eq!(found, place, "{rest}: {said}");
}

#[test]
fn a_mistake_in_a_formula_has_its_place_and_a_way_out() {
    for (formula, place, words) in [
        ("10 * glod", "glod", "did you mean `gold`?"),
        ("1 + flor(gold)", "flor", "did you mean `floor`?"),
        ("2 * dark-matter", "dark", "'dark-matter'"),
        ("1 + feast", "feast", "during(feast)"),
        ("during(faire)", "faire", "did you mean `fair`?"),
        ("elapsed(feast)", "feast", "left(feast)"),
        ("gold = 1", "=", "`==`"),
        ("gold && 1", "&&", "`and`"),
        ("1 < gold < 5", "<", "a < b and b < c"),
        ("1,5", ",", "takes a point"),
        ("2gold", "2gold", "`*`"),
        ("(1 + 2", "", "`)` should follow"),
        ("log(gold)", "log", "log(x, base)"),
        ("random(1, 2)", "random", "only in a `reward`, a `set`"),
        ("$n", "$n", "no argument"),
        ("uses(a)", "a", "no `limit`"),
    ] {
        assert_says(&format!("actions.a.cost.gold = \"{formula}\""), place, words);
    }
    assert_says("actions.a.cost.gold = \"\"\"\n1 +\n glod\"\"\"", "glod", "`gold`");
    assert_says(r#"actions.a.cost.gold = "1 +\tglod""#, r#""1 +\tglod""#, "character 5");
}

#[test]
fn a_name_of_another_kind_is_called_that_and_not_to_be_defined_again() {
    let more = "families.item.members.potion = {}\nvalues.worth = 1\npools.stock.initial = 1
        counters.views = {}\nactions.dig = {}\n";
    let kinds = [
        ("gold", "a stat"),
        ("worth", "a value"),
        ("item", "a family"),
        ("feast", "a timer"),
        ("fair", "a window"),
        ("stock", "a pool"),
        ("views", "a counter"),
        ("dig", "an action"),
        ("potion", "a member of `item`"),
    ];
    // Each place, with the names that may stand there or have a message of their own.
    for (key, fitting) in [
        ("reward.NAME = 1", "gold"),
        ("refill = ['NAME']", "gold"),
        ("cost.gold = { by = 'NAME', steps = [[0, 1]] }", "gold"),
        ("start.NAME = '1m'", "feast"),
        ("stop = ['NAME']", "feast"),
        ("take.NAME = 1", "stock"),
        ("count.NAME = 1", "views"),
        ("args.it = 'NAME'", "item"),
        ("cost.gold = 'NAME'", "gold worth"),
        ("cost.gold = 'total(NAME)'", "item"),
        ("cost.gold = 'NAME.x'", "item"),
        ("cost.gold = 'during(NAME)'", "feast fair"),
        ("cost.gold = 'elapsed(NAME)'", "feast fair"),
        ("cost.gold = 'uses(NAME)'", "dig"),
    ] {
        for (name, kind) in kinds.into_iter().filter(|(name, _)| !fitting.contains(name)) {
            let key = key.replace("NAME", name);
            let help = mistake(&format!("{more}actions.a.{key}")).0.help.unwrap_or_default();
            assert!(help.starts_with(&format!("`{name}` is {kind}")), "{key}: {help}");
        }
    }
    for (key, help) in [
        ("cost.gold = 'during(boost)'", "define it with [windows.boost] or [timers.boost]"),
        ("cost.gold = 'elapsed(feasts)'", "define it with [windows.feasts]"),
        ("cost.gold = 'luck'", "define it with [stats.luck] or a formula under [values]"),
        ("cost.gold = 'total(day)'", "define it with [families.day]"),
        ("start.boost = '1m'", "define it with [timers.boost]"),
        ("reward.potion = 1", "`potion` is a member of `item`: write item.potion"),
        ("reward.'$it' = 1", "a member is written with its family, as in \"item.$it\""),
        (
            "refill = ['item.potion']",
            "`item.potion` is a member of a family, which cannot stand here",
        ),
        ("args.n.max = 5\nactions.a.cost.gold = 'n'", "`n` is an argument: write $n"),
    ] {
        assert_eq!(mistake(&format!("{more}actions.a.{key}")).0.help.as_deref(), Some(help));
    }
}

#[test]
fn a_stats_own_keys_say_why_they_cannot_read_something() {
    let stat = |formula: &str| {
        format!(
            "values.v = \"2 * energy\"\nstats.x = {{ rate = {{ amount = \"{formula}\", per = \"1s\" }} }}"
        )
    };
    let with_stat = |formula| {
        let source = format!(
            "{}{}",
            BASE.replace(
                "stats = { gold = {}, dark-matter = {}, energy = { cap = 5, refill = \"day\" } }",
                "stats.energy = { cap = 5, refill = \"day\" }"
            ),
            stat(formula)
        );
        file::parse(&source).map(drop).map_err(|mistakes| mistakes[0].message.clone())
    };
    assert_eq!(with_stat("during(fair) + during(feast)"), Ok(()));
    for (formula, words) in [
        ("energy", "`energy`, which its `refill` changes"),
        ("v", "`v`, which reads `energy`"),
        ("left(feast)", "`left(feast)`"),
        ("day()", "`day()`"),
    ] {
        assert!(with_stat(formula).unwrap_err().contains(words), "{formula}");
    }
}

#[test]
fn rules_that_cannot_work_are_named() {
    let hold = r#"actions.a.hold.timeout = "1m""#;
    for (rest, place, words) in [
        (r#"values = { a = "b", b = "c + 1", c = "b" }"#.to_owned(), r#""c + 1""#, "b → c → b"),
        ("values.gold = 1".into(), "gold", "a stat's name"),
        ("timers.fair = {}".into(), "fair", "a window's name"),
        ("windows.day = {}".into(), "day", "a period"),
        ("windows.w = { from = 2026-02-01, until = 2026-01-01 }".into(), "2026-01-01", "not after"),
        (r#"actions.a.limit = { times = 1, per = "fiar" }"#.into(), r#""fiar""#, "`fair`"),
        (format!("{hold}\nactions.a.reward.gold = \"gold\""), "hold", "read at its start"),
        (
            format!("{hold}\nactions.a.hold.args.n.max = 1\nactions.a.cost.gold = \"$n\""),
            "$n",
            "comes with the commit",
        ),
        (
            r#"actions.a = { reward.gold = "gold", max_quantity = 1001 }"#.into(),
            "1001",
            "at most 1000",
        ),
        (
            "actions.a = { loot = [{ weight = 1 }], rolls = 1000, max_quantity = 1000 }".into(),
            "a",
            "budget",
        ),
    ] {
        assert_says(&rest, place, words);
    }
}

#[test]
fn length_depth_and_steps_have_limits() {
    let doubling: String =
        (0..60).map(|n| format!("values.v{} = \"v{n} + v{n}\"\n", n + 1)).collect();
    let chain: String = (0..9000).map(|n| format!("values.v{} = \"v{n}\"\n", n + 1)).collect();
    for (rest, words) in [
        (format!("values.a = \"{}1\"", "(".repeat(1500)), "nests at most 100 deep"),
        (format!("values.a = \"{}1\"", "-".repeat(1500)), "nests at most 100 deep"),
        (format!("values.a = \"{}1\"", "1+".repeat(500)), "more than 100 deep"),
        (format!("values.a = \"{}1\"", "1+".repeat(50_000)), "2000 characters"),
        (format!("values.v0 = 1\n{doubling}"), "5000 steps"),
        (format!("values.v0 = 1\n{chain}"), "more than 100 deep"),
    ] {
        let (mistake, _) = mistake(&rest);
        assert!(mistake.message.contains(words), "{mistake:?}");
    }
}

#[test]
fn a_mistake_in_a_parcel_a_board_or_a_product_has_its_place() {
    for (rest, place) in [
        ("actions.a = { send = { to = '$who', contents.gold = 1 } }", "'$who'"),
        (
            "actions.a = { max_quantity = 2, send = { to = 'anyone', contents.gold = 1, price.gold = 1 } }",
            "max_quantity",
        ),
        ("actions.a = { product = true, cost.gold = 1 }", "cost"),
        ("actions.a = { product = 'javascript:alert(1)' }", "'javascript:alert(1)'"),
        ("leaderboards.b.score = 'energy'", "energy"),
        (
            "leaderboards.b = { score = 'gold', prizes = [{ top = 1, contents.gold = 1 }] }",
            "prizes",
        ),
    ] {
        let (mistake, found) = mistake(rest);
        assert!(
            found.contains(place) || place.contains(&found),
            "{rest}: {} at {found}",
            mistake.message
        );
    }
}
