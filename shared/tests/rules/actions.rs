//! Quantities, dice, conditions, arguments and `set`.

use statledger_shared::{Amounts, Irreversible, Op, Perform, RefusalCode as Code, Reverse};

use crate::table::{HOUR, MINUTE, Table, args, perform};

#[test]
fn each_unit_of_a_quantity_sees_the_last_and_all_run_or_none() {
    let mut table = Table::new(
        r#"stats = { wood = { initial = 100 }, fields = {} }
        actions.plough = { cost = { wood = "10 * 1.12 ^ fields" }, reward = { fields = 1 }, max_quantity = 100 }"#,
    );
    let refusal = table.refuses(perform("plough", 7), Code::Insufficient);
    assert_eq!((refusal.need, refusal.have), (Some(10 + 12 + 13 + 15 + 16 + 18 + 20), Some(100)));
    let at_most = |wood| {
        Op::Perform(Perform {
            max_cost: Some([("wood".into(), wood)].into()),
            ..Perform::new("plough", 6)
        })
    };
    table.refuses(at_most(83), Code::PriceChanged);
    assert_eq!(table.applies(at_most(84)).changes.len(), 2);
    assert_eq!(table.amounts(["wood", "fields"]), [16, 6]);
}

#[test]
fn a_max_that_the_action_raises_makes_room_for_its_own_reward() {
    let mut table = Table::new(
        r#"stats = { silos = {}, grain = { max = "100 * silos", overflow = "refuse" } }
        actions.silo = { reward = { grain = 100, silos = 1 }, max_quantity = 3 }
        actions.sack = { reward = { grain = "1 + grain * 0" }, max_quantity = 3 }"#,
    );
    table.applies(perform("silo", 3));
    assert_eq!(table.amounts(["grain"]), [300]);
    assert_eq!(table.refuses(perform("sack", 1), Code::OverMax).max_quantity, Some(0));
}

#[test]
fn weights_give_pity_and_no_duplicates_and_a_unit_that_cannot_run_is_not_paid_for() {
    let source = r#"stats = { gems = { initial = 100 }, a = {}, b = {}, pity = {}, hero = {} }
        actions.unique = { cost = { gems = 1 }, max_quantity = 5, loot = [
            { weight = "a == 0", reward = { a = 1 } }, { weight = "b == 0", reward = { b = 1 } }] }
        actions.pull = { rolls = 10, loot = [
            { name = "hero", weight = 1e-8, reward = { hero = 1 }, set = { pity = 0 } },
            { weight = "pity < 4", reward = { pity = 1 } }] }"#;
    let mut table = Table::new(source);
    assert_eq!(table.applies(perform("unique", 5)).detail.quantity, Some(2));
    assert_eq!(table.amounts(["gems", "a", "b"]), [98, 1, 1]);
    table.refuses(perform("unique", 1), Code::NoValue);

    let pull = table.act("pull");
    assert_eq!(pull.detail.loot, [1, 1, 1, 1, 0, 1, 1, 1, 1, 0]);
    assert_eq!(pull.detail.won, ["hero", "hero"]);
}

#[test]
fn random_reaches_both_ends_and_its_low_end_decides_refusals() {
    let mut table = Table::new(
        r#"stats = { die = {}, gold = { initial = 5 }, gems = { max = 3, overflow = "refuse" } }
        actions.throw = { set = { die = "random(1, 3)" } }
        actions.dig = { cost = { gold = 1 }, reward = { gems = "random(0, 1e9)" } }"#,
    );
    let throw = |_| {
        table.act("throw");
        table.amounts(["die"])[0]
    };
    assert_eq!((0..50).map(throw).collect::<std::collections::BTreeSet<_>>(), [1, 2, 3].into());
    table.act("dig");
    assert_eq!(table.amounts(["gems"]), [3]);
    table.refuses(perform("dig", 1), Code::OverMax);
}

#[test]
fn loot_in_steps_is_read_before_the_action_and_loot_in_a_formula_after_its_reward() {
    let mut table = Table::new(
        r#"stats = { level = { initial = 1 }, a = {}, b = {} }
        actions.up = { reward = { level = 1 }, loot = [
            { weight = 1, reward = { a = { by = "level", steps = [[1, 1], [2, 2]] }, b = "level" } }] }"#,
    );
    table.act("up");
    assert_eq!(table.amounts(["a", "b"]), [1, 2]);
}

#[test]
fn the_first_condition_of_the_file_that_fails_is_named_and_arguments_are_checked() {
    let mut table = Table::new(
        r#"stats.xp = {}
        [actions.report]
        args = { score = { min = 1, max = 50 } }
        when = { zealous = "$score > 10", able = "$score > 20" }
        reward = { xp = "$score / 10" }"#,
    );
    let report =
        |numbers| Op::Perform(Perform { args: args(numbers), ..Perform::new("report", 1) });
    for (numbers, name) in [
        (&[][..], "score"),
        (&[("score", 0)], "score"),
        (&[("score", i64::MAX)], "score"),
        (&[("score", 30), ("bonus", 1)], "bonus"),
    ] {
        assert_eq!(table.refuses(report(numbers), Code::BadArgument).argument.unwrap(), name);
    }
    assert_eq!(
        table.refuses(report(&[("score", 5)]), Code::ConditionNotMet).condition.unwrap(),
        "zealous"
    );
    assert_eq!(table.applies(report(&[("score", 39)])).detail.args, args(&[("score", 39)]));
    assert_eq!(table.amounts(["xp"]), [3]);
}

#[test]
fn a_cooldown_is_read_at_each_check_against_the_last_use() {
    let mut table = Table::new(
        r#"stats.boots = {}
        actions = { walk = { cooldown = "10m / (1 + boots)" }, buy = { reward = { boots = 1 } } }"#,
    );
    table.act("walk");
    assert_eq!(table.wait_ms("walk", Code::CoolingDown), Some(10 * MINUTE));
    table.act("buy");
    assert_eq!(table.wait_ms("walk", Code::CoolingDown), Some(5 * MINUTE));
}

#[test]
fn a_reversal_shortens_a_timer_takes_back_a_set_and_undoes_a_stop_only_without_a_refund() {
    let mut table = Table::new(
        r#"stats = { gems = { initial = 10 }, mark = {} }
        timers.feast = {}
        actions.feast = { cost = { gems = 1 }, set = { mark = 7 }, start = { feast = "4h" } }
        actions.hurry = { cost = { gems = 2 }, stop = ["feast"] }"#,
    );
    let (first, _) = (table.act("feast"), table.act("feast"));
    table.send(Op::Reverse(Reverse { receipt: first.id, ..Reverse::default() }));
    assert_eq!(table.state(0).timers, Amounts::from([("feast".into(), table.now_ms + 4 * HOUR)]));
    assert_eq!(table.amounts(["gems", "mark"]), [9, 0]);

    let reverse = Reverse { receipt: table.act("hurry").id, ..Reverse::default() };
    let refusal = table.send(Op::Reverse(reverse.clone())).detail.refusal.clone().unwrap();
    assert_eq!(refusal.why, Some(Irreversible::Stop));
    assert_eq!(
        table.send(Op::Reverse(Reverse { keep_cost: true, ..reverse })).detail.refusal,
        None
    );
    assert_eq!((table.amounts(["gems"]), table.view().timers.len()), ([7], 0));
}
