//! Families: members as arguments, in loot, in limits, in holds and under new names.

use serde_json::{Value, json};
use statledger_shared::{Adjust, Argument, End, EndHold, Op, RefusalCode as Code, Reverse, file};

use crate::table::{DAY, Table, commit, perform, with};

const COLLECTOR: &str = include_str!("../../../examples/collector.toml");

fn shown(table: &Table) -> Value {
    json!(table.view().families)
}

fn give(table: &mut Table, stat: &str, amount: i64) -> Option<Code> {
    let receipt =
        table.send(Op::Adjust(Adjust { add: [(stat.into(), amount)].into(), ..Adjust::default() }));
    receipt.detail.refusal.as_ref().map(|refusal| refusal.code)
}

#[test]
fn a_member_is_bought_and_sold_by_its_numbers_and_shown_without_zeros() {
    let mut table = Table::new(COLLECTOR);
    let bought = table.applies(with("buy", 3, &[("it", "potion")]));
    table.applies(with("buy", 1, &[("it", "ether")]));
    table.applies(with("sell", 1, &[("it", "ether")]));
    assert_eq!(table.amounts(["gold"]), [500 - 90 - 60]);
    assert_eq!(shown(&table)["item"], json!({"potion": 3}));
    assert!(!table.view().stats.contains_key("item.potion"));

    table.refuses(with("buy", 1, &[("it", "relic")]), Code::NoValue);
    for wrong in ["wolf", "potoin", "potion.price", "$it", ""] {
        table.refuses(with("buy", 1, &[("it", wrong)]), Code::BadArgument);
    }
    table.send(Op::Reverse(Reverse { receipt: bought.id, ..Reverse::default() }));
    assert!(table.state(0).inventory.is_empty());
}

#[test]
fn a_total_counts_each_unit_and_a_member_has_its_familys_max() {
    let mut table = Table::new(COLLECTOR);
    assert_eq!(give(&mut table, "item.relic", 100), Some(Code::OverMax));
    assert_eq!(give(&mut table, "item.nope", 1), Some(Code::UnknownStat));
    assert_eq!(give(&mut table, "item.relic", 28), None);
    table.refuses(with("buy", 3, &[("it", "potion")]), Code::ConditionNotMet);
    table.applies(with("buy", 2, &[("it", "potion")]));
}

#[test]
fn combinations_are_made_once_and_loot_names_the_member_that_it_gave() {
    let mut table = Table::new(COLLECTOR);
    give(&mut table, "egg.wolf", 2);
    give(&mut table, "dye.red", 2);
    let hatch = || with("hatch", 1, &[("e", "wolf"), ("d", "red")]);
    table.applies(hatch());
    table.refuses(hatch(), Code::OverMax);
    assert_eq!(shown(&table)["pet"], json!({"wolf.red": 1}));
    let forage = table.act("forage");
    assert_eq!(forage.detail.won.len(), 2);
    assert!(forage.changes.iter().all(|change| forage.detail.won.contains(&change.stat)));

    let mut heroes = Vec::new();
    while heroes.len() < 3 {
        let won = table.applies(perform("pull", 10)).detail.won.clone();
        heroes.extend(won.into_iter().filter(|name| name != "dust"));
    }
    heroes.sort();
    assert_eq!(heroes, ["hero.archer", "hero.dragon", "hero.knight"]);
    assert!(table.amounts(["gems"])[0] >= 700, "pity gives a hero in ten pulls");
    table.refuses(perform("pull", 1), Code::ConditionNotMet);
}

const SHOP: &str = r#"families.item.members = { elixir = {}, 9mm = {} }
    families.dye.members = { red = {} }
    families.flask.of = ["item", "dye"]
    actions.fuse = { args = { a = "item", b = "item" }, cost = { "item.$a" = 1, "item.$b" = 1 }, reward = { item.9mm = 1 } }
    actions.buy = { args = { it = "item" }, reward = { "item.$it" = 1 }, limit = { times = 1, per = "day", each = "it" } }
    actions.trip = { hold = { timeout = "1h" }, loot = [{ each = { it = "item" }, weight = 1, reward = { "flask.$it.red" = "5 * item.$it" } }], rolls = 20 }"#;

#[test]
fn two_arguments_that_name_one_member_pay_it_twice() {
    let mut table = Table::new(SHOP);
    give(&mut table, "item.elixir", 1);
    let refusal =
        table.refuses(with("fuse", 1, &[("a", "elixir"), ("b", "elixir")]), Code::Insufficient);
    assert_eq!(refusal.need, Some(2));
}

#[test]
fn a_limit_with_each_counts_for_each_member_and_forgets_earlier_periods() {
    let mut table = Table::new(SHOP);
    let buy = |member| with("buy", 1, &[("it", member)]);
    table.applies(buy("elixir"));
    table.applies(buy("9mm"));
    table.refuses(buy("elixir"), Code::LimitReached);
    table.send(Op::Adjust(Adjust { clear: ["buy".into()].into(), ..Adjust::default() }));
    table.applies(buy("elixir"));
    table.now_ms += DAY;
    table.applies(buy("9mm"));
    assert_eq!(table.state(0).uses.keys().collect::<Vec<_>>(), ["buy", "buy.9mm"]);
}

#[test]
fn adding_or_dropping_each_gives_no_more_uses_in_the_running_period() {
    let each = SHOP.replace("times = 1", "times = 3");
    let (whole, buy) = (each.replace(r#", each = "it""#, ""), |it| with("buy", 1, &[("it", it)]));
    let mut table = Table::new(&whole);
    table.applies(buy("elixir"));
    table.applies(buy("elixir"));
    table.publish(&each);
    table.applies(buy("elixir"));
    table.refuses(buy("elixir"), Code::LimitReached);
    table.publish(&whole);
    table.refuses(buy("9mm"), Code::LimitReached);
    table.publish(&each);
    table.refuses(buy("elixir"), Code::LimitReached);
    table.now_ms += DAY;
    (0..3).for_each(|_| drop(table.applies(buy("elixir"))));
}

#[test]
fn a_renamed_members_uses_are_kept_where_the_earlier_version_is_only_an_outline() {
    let mut table = Table::new(SHOP);
    table.applies(with("buy", 1, &[("it", "elixir")]));
    let renamed = SHOP.replace("elixir = {}", "potion = { was = \"elixir\" }");
    table.publish(&renamed.replace("actions.buy = {", "actions.get = { was = \"buy\","));
    std::sync::Arc::make_mut(&mut table.economies[0]).actions.clear();
    table.refuses(with("get", 1, &[("it", "potion")]), Code::LimitReached);
}

#[test]
fn arguments_cannot_make_two_keys_of_a_set_name_one_member() {
    let swap = r#"set = { "item.$a" = "item.$b", "item.$b" = "item.$a" }"#;
    let both = r#"args = { a = "item", b = "item" }"#;
    let mut table = Table::new(&format!(
        r#"families.item.members = {{ x = {{}}, y = {{}} }}
        actions.swap = {{ {both}, {swap} }}
        actions.lucky = {{ {both}, loot = [{{ weight = 1, {swap} }}] }}
        actions.named = {{ {both}, set = {{ "item.$a" = 1, "item.x" = 1 }} }}
        actions.later = {{ args.a = "item", hold = {{ timeout = "1h", args.b = "item" }}, {swap} }}"#
    ));
    give(&mut table, "item.x", 5);
    for action in ["swap", "lucky", "named"] {
        table.refuses(with(action, 1, &[("a", "x"), ("b", "x")]), Code::BadArgument);
    }
    let hold = table.applies(with("later", 1, &[("a", "x")])).id;
    let end = |member: &str| {
        let args = [("b".into(), Argument::Text(member.into()))].into();
        Op::EndHold(EndHold { args, ..EndHold::new(hold, End::Commit) })
    };
    assert_eq!(table.refuses(end("x"), Code::BadArgument).argument.unwrap(), "b");
    table.applies(end("y"));
    assert_eq!(table.amounts(["item.x", "item.y"]), [0, 5]);
}

#[test]
fn a_member_without_the_number_that_a_weight_reads_cannot_be_won() {
    let source = r#"families.item.members = { x = { rarity = 2 }, y = {} }
        actions.open.rolls = 20
        actions.open.loot = [{ each.it = "item", weight = "$it.rarity", reward."item.$it" = 1 }]"#;
    let mut table = Table::new(source);
    table.act("open");
    assert_eq!(table.amounts(["item.x", "item.y"]), [20, 0]);
    table.publish(&source.replace("$it.rarity", "$it.rarity / 0"));
    let refusal = table.refuses(perform("open", 1), Code::NoValue);
    assert_eq!(refusal.formula.unwrap(), r#"loot.weight = "$it.rarity / 0""#);
}

#[test]
fn a_holds_loot_reads_members_as_they_were_at_its_start() {
    let mut table = Table::new(SHOP);
    give(&mut table, "item.elixir", 1);
    let trip = table.act("trip");
    give(&mut table, "item.9mm", 7);
    let won = table.applies(commit(&trip, &[])).detail.won.clone();
    let elixirs = won.iter().filter(|name| *name == "item.elixir").count() as i64;
    assert!((1..20).contains(&elixirs));
    assert_eq!(table.amounts(["flask.elixir.red", "flask.9mm.red"]), [5 * elixirs, 0]);
}

#[test]
fn a_renamed_member_takes_its_amounts_combinations_and_uses_along_and_a_removed_one_is_hidden() {
    let mut table = Table::new(SHOP);
    table.applies(with("buy", 1, &[("it", "elixir")]));
    give(&mut table, "flask.elixir.red", 4);
    table.publish(&SHOP.replace("elixir = {}", "potion = { was = \"elixir\" }"));
    assert_eq!(table.amounts(["item.potion", "flask.potion.red", "item.elixir"]), [1, 4, 0]);
    for name in ["potion", "elixir"] {
        table.refuses(with("buy", 1, &[("it", name)]), Code::LimitReached);
    }
    table.publish(&SHOP.replace("elixir = {}, ", ""));
    assert!(shown(&table).as_object().unwrap().values().all(|members| *members == json!({})));
    table.publish(SHOP);
    assert_eq!(table.amounts(["item.elixir", "flask.elixir.red"]), [1, 4]);
}

#[test]
fn a_mistake_about_a_family_says_what_is_wrong() {
    let action =
        |keys: &str| format!("[actions.x]\nargs = {{ it = \"item\", n = {{ max = 1 }} }}\n{keys}");
    for (rest, words) in [
        (action(r#"cost = { "item.potoin" = 1 }"#), "did you mean `potion`?"),
        (action(r#"cost = { gold = "$it.prise" }"#), "did you mean `price`?"),
        (action(r#"cost = { gold = "$it" }"#), "item.$it"),
        (action(r#"cost = { gold = "item" }"#), "total(item)"),
        (action(r#"cost = { "egg.$it" = 1 }"#), "a member of `item`, not of `egg`"),
        (action(r#"cost = { "egg.$n" = 1 }"#), "a number, not a member"),
        (action(r#"cost = { "pet.wolf" = 1 }"#), "pet.egg.dye"),
        (action(r#"limit = { times = 1, per = "day", each = "n" }"#), "names a member"),
        ("[families.x.members]\na = { max = 1 }".into(), "reserved"),
        ("[families.x.members]\na = { name = \"A\" }".into(), "`meta`"),
        ("[families.gold.members]".into(), "name already"),
        ("[families.x]\nof = [\"pet\"]".into(), "made of other families"),
    ] {
        let mistake = file::parse(&format!("{COLLECTOR}\n{rest}")).unwrap_err().remove(0);
        let said = format!("{}; {}", mistake.message, mistake.help.unwrap_or_default());
        assert!(said.contains(words), "{rest}: {said}");
    }
}

#[test]
fn ten_thousand_members_fit_in_a_file_and_in_one_table_of_loot() {
    let members: String = (0..10_000)
        .map(|n| format!("i{n} = {{ price = {n}, meta = {{ name = \"Item {n}\" }} }}\n"))
        .collect();
    let crate_of = r#"actions.open.loot = [{ each = { it = "item" }, weight = "$it.price == 77", reward = { "item.$it" = 1 } }]"#;
    let mut table = Table::new(&format!("{crate_of}\n[families.item.members]\n{members}"));
    assert_eq!(table.act("open").detail.won, ["item.i77"]);
}
