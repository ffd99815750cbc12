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
    let huts = "stats = { wood = { cap = 50, refill = 'day' }, hut = { max = 3 }, beds = {} }
        actions.build = { cost.wood = 5, reward = { hut = 1, beds = 4 } }";
    is_silent(&huts.replace("cap = 50, refill = 'day'", "initial = 50"));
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

/// An action `act` with these keys, which a player can perform once a day.
fn daily(keys: &str) -> String {
    format!(
        "stats = {{ gold.initial = 500, gems.initial = 50, level = {{}}, sword = {{}} }}
        timers.boost = {{}}
        counters.score = {{}}
        values.tenth = 0.1
        [actions.act]
        limit = {{ times = 1, per = 'day' }}
        {keys}
        "
    )
}

#[test]
fn an_argument_that_feeds_a_set_a_start_or_a_count_is_a_warning_unless_checked_or_paid_for() {
    for (keys, key) in [
        ("set.level = '$n'", "`set`"),
        ("loot = [{ weight = 1, set.level = '$n' }]", "`set`"),
        ("start.boost = '$n * 1h'", "`start`"),
        ("count.score = '$n'", "`count`"),
    ] {
        let source = daily(&format!("args.n.max = 99\n{keys}"));
        warns(&source, &format!("`act` trusts the argument `n` for its {key}"));
        for mend in
            ["when = '$n <= gems'", "when = '$n < 5'", "cost.gems = '$n'", "caller = 'server'"]
        {
            is_silent(&format!("{source}{mend}"));
        }
        warns(&source.replace("args.n", "hold.timeout = '1m'\nhold.args.n"), "settled_by");
    }
}

#[test]
fn an_argument_that_lowers_a_cost_for_nothing_is_a_warning() {
    let buy = |keys: &str| daily(&format!("args.n.max = 99\n{keys}"));
    for keys in [
        "cost.gold = '100 - $n'\nreward.sword = 1",
        "cost.gold = '100 / $n'\nreward.sword = 1",
        "cost.gold = 'level * (100 - $n)'\nreward.sword = '$n'",
        "cost.gold = '$n'\nreward.sword = 1",
    ] {
        warns(&buy(keys), "`act` trusts the argument `n` for its cost");
        is_silent(&buy(&format!("{keys}\nwhen = '$n <= level'")));
    }
    for keys in [
        "cost = { gold = '100 - $n', gems = '$n' }\nreward.sword = 1",
        "cost.gold = 'pick($n, 50, 10)'\nreward.sword = 'pick($n, 6, 1)'",
        "cost.gold = '$n'\nreward.sword = '$n / 50'",
        "cost.gold = '100 - $n'\nreward.sword = 1\ncooldown = '$n * 1h'",
        "cost.gold = '$n'",
    ] {
        is_silent(&buy(keys));
    }
}

#[test]
fn a_set_that_undoes_its_own_cost_is_a_warning() {
    let set = |cost: &str, total: &str| daily(&format!("cost.gold = {cost}\nset.gold = {total}"));
    for (cost, total) in
        [("10", "'gold * 2'"), ("10", "'gold / 2'"), ("10", "500"), ("'5 * level'", "'gold + 1'")]
    {
        warns(&set(cost, total), "`act` has a `set` of `gold` that undoes its cost");
    }
    for (cost, total) in
        [("10", "'(gold - 10) * 2'"), ("400", "0"), ("400", "'50 * level'"), ("'gold'", "0")]
    {
        is_silent(&set(cost, total));
    }
}

#[test]
fn a_random_range_without_a_whole_number_is_a_warning() {
    warns(
        &daily("reward.gold = 'gems * random(tenth, 0.9)'"),
        "from 0.1 to 0.9, a range with no whole",
    );
    warns(&daily("loot = [{ weight = 1, set.level = 'random(5, 1)' }]"), "the lower end first");
    for range in ["0.5, 1.5", "3, 3", "5, level", "2, random(1, 9)", "30 * tenth, 3"] {
        is_silent(&daily(&format!("reward.gold = 'random({range})'")));
    }
}

#[test]
fn a_window_with_from_and_for_alone_is_a_warning() {
    let sale = |keys: &str| format!("stats.gold = {{}}\n[windows.sale]\nfor = '2h'\n{keys}");
    warns(
        &sale("from = 2026-11-27T18:00:00"),
        "`sale` does not open once at its `from`, but repeats for ever",
    );
    warns(&sale("from = 2026-11-27T18:00:00\nuntil = 2026-12-01"), "but repeats, for 2h");
    for keys in [
        "",
        "from = 2026-11-27\nat = '00:00'",
        "from = 2026-11-27\ndays = ['friday']",
        "from = 2026-11-27\nuntil = 2026-12-01",
    ] {
        is_silent(&sale(keys));
    }
}

#[test]
fn no_recipe_is_taken_for_a_slip() {
    let blocks = include_str!("../../../docs/recipes.md").split("```toml\n").skip(1);
    let mut checked = 0;
    for source in blocks.filter_map(|block| block.split("```").next()) {
        let warnings = statledger_design::review(crate::economy(source)).warnings;
        let slips = ["trusts the argument", "undoes its cost", "no whole number", "does not open"];
        let is_slip = |warning: &String| slips.iter().any(|words| warning.contains(words));
        assert!(!warnings.iter().any(is_slip), "{source}\n{warnings:#?}");
        checked += 1;
    }
    assert!(checked > 15);
}
