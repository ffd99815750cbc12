//! An economy with so many stats that a player's unused ones are put to rest.

use crate::prelude::*;

/// `s0` to `s99` start at their own number, apart from those that `rules` defines.
fn economy(rules: &str) -> String {
    let is_free = |number: &usize| !rules.contains(&format!("stats.s{number} "));
    let stats = (0..100).filter(is_free).map(|n| format!("stats.s{n} = {{ initial = {n} }}\n"));
    format!(
        r#"{rules}
        {}
        families.item.members = {{ sword = {{}} }}
        actions.trade = {{ cost = {{ s10 = 4 }}, reward = {{ s20 = "s30" }} }}
        actions.forge = {{ reward = {{ "item.sword" = 1 }} }}
        actions.pass = {{ free = {{ s40 = "1h" }} }}
        actions.splurge = {{ cost = {{ s50 = 51 }} }}
        "#,
        stats.collect::<String>()
    )
}

/// The amounts that differ from their stat's number, after a check that the package is told the same.
async fn changed(player: &Player) -> Vec<(String, i64)> {
    let view = player.get(&format!("?min_version={}", player.version().await)).await.ok();
    let mut changed = Vec::new();
    for (name, stat) in view["stats"].as_object().unwrap() {
        assert_eq!(view["state"]["stats"][name]["amount"], stat["amount"], "{name}");
        let amount = stat["amount"].as_i64().unwrap();
        changed.extend((*name != format!("s{amount}")).then(|| (name.clone(), amount)));
    }
    changed
}

#[apply(on_every_setup!)]
async fn a_stat_at_rest_is_read_and_changed_like_any_other_and_is_not_written_again(setup: Setup) {
    let mut game = Game::start(setup, &economy("")).await;
    let alice = game.player("alice").await;
    let stamp = "SELECT CAST(holdings_stamp IS NULL AS TEXT) || holdings FROM players";
    let stored = game.database.sql(stamp).await;
    alice.act("trade").await.applied();
    alice.act("pass").await.applied();
    let refusal = alice.act("splurge").await.refused("insufficient");
    assert_has(&refusal, json!({"have": 50}));
    assert_eq!(game.database.sql(stamp).await, stored);
    assert_eq!(game.database.count("players WHERE length(state) < 500").await, 1);

    alice.act("forge").await.applied();
    game.restart().await;
    assert_eq!(changed(&alice).await, [("s10".into(), 6), ("s20".into(), 50)]);
    assert_eq!(alice.state().await["families"], json!({"item": {"sword": 1}}));
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn stats_that_were_all_used_go_to_rest_again_with_their_new_amounts(setup: Setup) {
    let mut game = Game::start(setup, &economy("")).await;
    let alice = game.player("alice").await;
    for number in 0..70 {
        alice.add(&format!("s{number}"), 1000).await.applied();
    }
    game.restart().await;
    let mut expected: Vec<_> = (0..70).map(|n| (format!("s{n}"), n + 1000)).collect();
    expected.sort();
    assert_eq!(changed(&alice).await, expected);
    assert_eq!(game.database.count("players WHERE length(state) < 500").await, 1);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_new_version_renames_and_regenerates_a_resting_stat_and_gives_none_its_initial_again(
    setup: Setup,
) {
    let game = Game::start(setup, &economy("")).await;
    let alice = game.player("alice").await;
    let rules = "stats.s0 = { initial = 7 }
        stats.s1 = { cap = 9, regen = { amount = 1, every = '1h' } }
        stats.renamed = { was = 's2' } # in place of stats.s2 ";
    game.publish(&economy(rules)).await.ok();
    for amount in [3, 5] {
        game.advance("2h").await;
        alice.act("forge").await.applied();
        assert_eq!(changed(&alice).await, [("renamed".into(), 2), ("s1".into(), amount)]);
    }
    game.audit().await;
}
