//! Amounts that depend on another stat.

use crate::prelude::*;

const LEVELS: &str = r#"
[stats.level]
initial = 1

[stats.gold]

[stats.energy]
initial = 20
cap = { by = "level", steps = [[1, 20], [5, 25]] }
regen = { amount = { by = "level", steps = [[1, 1], [5, 2]] }, every = "5m" }

[actions.level_up]
reward = { level = 4 }
refill = ["energy"]

[actions.work]
reward = { gold = { by = "level", steps = [[2, 10], [5, 50], [9, 90]] } }

[actions.pawn_level]
cost = { level = 1 }
hold = { timeout = "1h" }
"#;

#[apply(on_every_setup!)]
async fn ten_upgrades_at_once_each_pay_their_own_levels_price(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    alice.set("coins", 700).await.applied();
    let replies = at_once((0..10).map(|_| alice.act("upgrade_hammer"))).await;
    assert_eq!(tally(&replies), "5 applied, 5 insufficient");
    let history = alice.history().await;
    let paid = history[2..].iter().flat_map(|one| changes(one, "coins"));
    let expected = [
        "cost -20 = 680",
        "cost -50 = 630",
        "cost -200 = 430",
        "cost -200 = 230",
        "cost -200 = 30",
    ];
    assert_eq!(paid.collect::<Vec<_>>(), expected);
    assert_eq!(alice.amount("hammer_level").await, 6);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn max_cost_keeps_a_double_click_from_paying_the_next_price(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    let click = || json!({"id": new_id(), "action": "upgrade_hammer", "max_cost": {"coins": 20}});
    let replies = at_once([alice.send(click()), alice.send(click())]).await;
    assert_eq!(tally(&replies), "1 applied, 1 price_changed");
    assert_eq!(alice.amount("coins").await, 80);
    game.audit().await;
}

#[tokio::test]
async fn the_last_step_reached_counts_or_else_the_first() {
    let game = Game::start(Setup::Sqlite, LEVELS).await;
    let alice = game.player("alice").await;
    for (level, wage) in [(0, 10), (2, 10), (4, 10), (5, 50), (9, 90), (1000, 90)] {
        alice.set("level", level).await.applied();
        let receipt = alice.act("work").await.applied();
        assert_eq!(receipt["changes"][0]["delta"], wage, "at level {level}");
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_level_up_refills_to_the_new_cap(setup: Setup) {
    let game = Game::start(setup, LEVELS).await;
    let alice = game.player("alice").await;
    alice.set("energy", 0).await.applied();
    game.advance("10m").await;
    let receipt = alice.act("level_up").await.applied();
    let expected = ["regen +2 = 2", "refill +23 = 25"];
    assert_eq!(changes(&receipt, "energy"), expected);

    alice.set("energy", 0).await.applied();
    game.advance("10m").await;
    assert_has(&alice.stat("energy").await, json!({"amount": 4, "cap": 25}));
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn lowering_and_restoring_a_cap_gains_nothing(setup: Setup) {
    let game = Game::start(setup, LEVELS).await;
    let alice = game.player("alice").await;
    alice.set("level", 5).await.applied();
    alice.set("energy", 22).await.applied();
    alice.set("level", 1).await.applied();
    let now_ms = game.advance("1d").await;
    assert_has(&alice.stat("energy").await, json!({"amount": 22, "cap": 20}));
    alice.set("level", 5).await.applied();
    let expected = json!({"amount": 22, "cap": 25, "next_at_ms": now_ms + 5 * MINUTE});
    assert_has(&alice.stat("energy").await, expected);
    game.audit().await;
}

#[tokio::test]
async fn the_stat_that_scales_counts_what_is_held() {
    let game = Game::start(Setup::Sqlite, LEVELS).await;
    let alice = game.player("alice").await;
    alice.set("level", 5).await.applied();
    let hold = alice.hold("pawn_level").await;
    assert_eq!(alice.stat("energy").await["cap"], 25);
    let receipt = alice.act("work").await.applied();
    assert_eq!(changes(&receipt, "gold"), ["reward +50 = 50"]);
    alice.end(&hold, "forfeit").await.applied();
    assert_eq!(alice.stat("energy").await["cap"], 20);
    game.audit().await;
}
