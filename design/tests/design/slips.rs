//! The warnings that are not loops.

use crate::{is_silent, warns};

#[test]
fn a_cost_that_nothing_supplies_is_a_warning() {
    let door =
        "stats = { key = {}, gold = {} }\nactions.open = { cost.key = 1, reward.gold = 5 }\n";
    warns(door, "`open` has a cost in `key` that nobody can ever pay, since nothing supplies it");
    is_silent(&format!("{door}actions.award = {{ caller = \"server\", reward.key = 1 }}"));
    is_silent(&door.replace("key = {}", "key.initial = 1"));
}

#[test]
fn a_cost_above_a_cap_that_only_time_fills_is_a_warning() {
    let raid = |cost: i64| {
        format!(
            "stats.energy = {{ cap = 20, regen = {{ amount = 1, every = \"1m\" }} }}
            actions.raid.cost.energy = {cost}"
        )
    };
    warns(&raid(21), "more than 20 of it");
    is_silent(&raid(20));
}

#[test]
fn actions_that_only_supply_each_other_are_a_warning() {
    let hens = "stats = { egg = {}, hen = {} }
        actions.lay = { cost.hen = 1, reward.egg = 1 }
        actions.hatch = { cost.egg = 1, reward.hen = 1 }";
    let warnings = statledger_design::review(crate::economy(hens)).warnings;
    assert_eq!(warnings.len(), 2);
    assert!(warnings.iter().all(|it| it.contains("only actions that nobody can pay for")));
    is_silent(&hens.replace("hen = {}", "hen.initial = 1"));
}

#[test]
fn a_capped_reward_beside_an_uncapped_one_is_a_warning_until_overflow_is_written() {
    let huts = "stats = { wood.initial = 50, hut = { max = 3 }, beds = {} }
        actions.build = { cost.wood = 5, reward = { hut = 1, beds = 4 } }";
    warns(huts, "give `hut` `overflow = \"refuse\"`");
    for overflow in ["refuse", "cut"] {
        is_silent(&huts.replace("max = 3", &format!("max = 3, overflow = \"{overflow}\"")));
    }
}

#[test]
fn a_reward_that_trusts_a_players_argument_is_a_warning() {
    let finish = r#"stats = { gold = {}, ticket.initial = 5 }
        [actions.finish]
        args.score.max = 100
        cost.ticket = 1
        reward.gold = "$score"
    "#;
    warns(finish, "`finish` trusts the argument `score`");
    is_silent(&format!("{finish}caller = \"server\""));
    is_silent(&finish.replace("cost.ticket = 1", "cost.ticket = \"$score\""));

    let held =
        finish.replace("args.score.max = 100", "hold = { timeout = \"1m\", args.score.max = 100 }");
    warns(&held, "settled_by");
    is_silent(&held.replace("timeout", "settled_by = \"server\", timeout"));
}
