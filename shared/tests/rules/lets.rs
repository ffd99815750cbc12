//! `let`, `sum`, `place`, members' numbers that are formulas, and the `set` of a family.

use std::collections::BTreeSet;

use statledger_shared::{RefusalCode as Code, file};

use crate::{
    mistakes::assert_says,
    table::{HOUR, MINUTE, Table, add, commit, perform, with},
};

#[test]
fn a_let_is_worked_out_for_each_unit_before_the_action_also_for_its_loot() {
    let mut table = Table::new(
        r#"stats = { wood.initial = 1000, cloth = {}, rags = {} }
        [actions.thieves]
        let = { fifth = "$stolen / 5", stolen = "floor(wood / 10)" }
        cost.wood = "$stolen"
        reward.cloth = "$fifth"
        loot = [{ weight = 1, reward.rags = "$stolen" }]
        max_quantity = 2"#,
    );
    table.applies(perform("thieves", 2));
    assert_eq!(table.amounts(["wood", "cloth", "rags"]), [810, 20 + 18, 190]);
}

#[test]
fn a_random_let_is_drawn_once_for_all_that_read_it() {
    let mut table = Table::new(
        r#"stats = { a = {}, b = {}, c = {} }
        timers = { t = {}, u = {} }
        [actions.roll]
        let = { n = "random(1, 1000000)", twice = "2 * $n" }
        set = { a = "$n", b = "$twice" }
        start.t = "$n"
        loot = [{ weight = 1, set.c = "$n", start.u = "$twice" }]"#,
    );
    let mut seen = BTreeSet::new();
    for _ in 0..5 {
        let given_ms = table.act("roll").detail.timer_ms.clone();
        let [a, b, c] = table.amounts(["a", "b", "c"]);
        assert_eq!([b, c, given_ms["t"], given_ms["u"]], [2 * a, a, 1000 * a, 2000 * a]);
        seen.insert(a);
    }
    assert_eq!(seen.len(), 5);
}

#[test]
fn a_hold_keeps_its_let_from_its_start() {
    for hold in ["", ", args.wins.max = 1"] {
        let mut table = Table::new(&format!(
            r#"stats.gold.initial = 100
            actions.bet = {{ let.stake = "gold / 10", cost.gold = "$stake", reward.gold = "2 * $stake", hold = {{ timeout = "1h"{hold} }} }}"#
        ));
        let bet = table.act("bet");
        table.send(add(&[("gold", 10_000)]));
        table.applies(commit(&bet, &[("wins", 1)][..hold.len().min(1)]));
        assert_eq!(table.amounts(["gold"]), [10_110], "{hold}");
    }
}

const TOWN: &str = r#"values = { output = "sum(b in building, building.$b * $b.makes)", third = "place(plot.mill.north)" }
    stats = { gold = { initial = 1000, rate = { amount = "output", per = "1h" } }, level = {}, seen = {} }
    families.side.members = { north = {}, south = {} }
    families.plot.of = ["building", "side"]
    [families.building.members]
    mine = { price = "100 * 2 ^ building.mine", makes = 3 }
    mill = { price = "building.mine.price / 10 + level", makes = "1 + level" }
    [actions]
    build = { args.b = "building", cost.gold = "$b.price", reward."building.$b" = 1, set.seen = "place($b)", max_quantity = 3 }
    order = { args.b = "building", reward.gold = "$b.price", hold.timeout = "1h" }
    halve = { set = { building = "$each / 2 + place($each) - 1" } }
    wipe = { set = { building = 0, "building.mill" = 7 } }"#;

#[test]
fn a_members_number_counts_as_a_value_where_it_is_read() {
    let mut table = Table::new(TOWN);
    let order = table.applies(with("order", 1, &[("b", "mill")]));
    table.applies(with("build", 3, &[("b", "mine")]));
    table.applies(with("build", 1, &[("b", "mill")]));
    assert_eq!(table.amounts(["gold", "seen"]), [1000 - 700 - 80, 2]);
    table.applies(commit(&order, &[]));
    table.send(add(&[("level", 1)]));
    table.now_ms += HOUR;
    assert_eq!(table.amounts(["gold"]), [220 + 10 + 11], "the hold pays what it read at its start");
    assert_eq!(table.view().values["third"], Some(3.into()));
}

#[test]
fn a_wait_sees_what_a_members_number_reads() {
    let mut table = Table::new(
        r#"stats.gold.initial = 5
        windows.sale = { at = "13:00", for = "1h" }
        families.item.members.hat.price = "10 - 5 * during(sale)"
        actions.buy = { args.it = "item", cost.gold = "$it.price", reward."item.$it" = 1 }"#,
    );
    let refusal = table.refuses(with("buy", 1, &[("it", "hat")]), Code::Insufficient);
    assert_eq!(refusal.ready_at_ms, Some(table.now_ms + 60 * MINUTE));
}

#[test]
fn the_set_of_a_family_reaches_each_owned_member_that_no_other_key_names() {
    let mut table = Table::new(TOWN);
    table.send(add(&[("building.mine", 9)]));
    table.act("halve");
    assert_eq!(table.amounts(["building.mine", "building.mill"]), [4, 0]);
    table.send(add(&[("building.mill", 2)]));
    table.act("wipe");
    assert_eq!(table.amounts(["building.mine", "building.mill"]), [0, 7]);
}

#[test]
fn a_mistake_in_a_let_a_sum_or_a_number_says_what_to_do() {
    let item = "families.item.members = { hat.worth = 1, cape = {} }\n";
    for (rest, place, words) in [
        ("actions.a.let = { x = \"$y\", y = \"$x\" }", "\"$y\"", "in a cycle"),
        ("actions.a = { let.x = \"random(1, 2)\", cost.gold = \"$x\" }", "$x", "is random"),
        ("actions.a = { let.x = 1, cost.gold = \"x\" }", "x", "write $x"),
        ("actions.a = { let.x = 1, args.x.max = 1 }", "x", "an argument already"),
        ("actions.a.reward.gold = \"$each\"", "$each", "the `set` of a family"),
        ("values.v = \"sum(x in item, $x.worth)\"", "$x.worth", "`item.cape` has no `worth`"),
        ("values.v = \"sum(x in itme, 1)\"", "itme", "did you mean `item`?"),
        ("values.v = \"sum(item, 1)\"", ",", "sum(x in family, formula)"),
        ("values.v = \"place(gold)\"", "gold", "not a member"),
        ("families.f.members.a.name = \"Long sword\"", "\"Long sword\"", "`meta`"),
        ("families.f.members.a.n = \"2 * random(1, 2)\"", "random", "may stand only"),
        ("values.v = \"f.a.n\"\nfamilies.f.members.a.n = \"v + 1\"", "\"v + 1\"", "in a cycle"),
        (
            "families.f = { max = \"f.a.n\", members.a.n = \"2 * energy\" }",
            "f.a.n",
            "which reads `energy`",
        ),
    ] {
        assert_says(&format!("{item}{rest}"), place, words);
    }
}

#[test]
fn lets_that_double_at_each_step_are_refused_quickly() {
    let lets: String = (1..60).map(|n| format!("x{n} = \"$x{0} + $x{0}\"\n", n - 1)).collect();
    let mistakes =
        file::parse(&format!("stats.a = {{}}\n[actions.a.let]\nx0 = 1\n{lets}")).unwrap_err();
    assert!(mistakes[0].message.contains("more than 5000 steps"), "{mistakes:?}");
}
