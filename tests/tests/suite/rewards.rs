//! Rewards that meet `max`, the shop rule, and free time.

use crate::prelude::*;

#[apply(on_one_setup!)]
async fn a_reward_past_max_is_cut_and_a_shop_never_charges_for_nothing(setup: Setup) {
    let game = Game::start(setup, &RPG.replace("\"refuse\"", "\"cut\"")).await;
    let alice = game.player("alice").await;
    alice.set("energy", 90).await.applied();
    let expected = json!([
        {"stat": "gems", "cause": "cost", "delta": -5},
        {"stat": "energy", "cause": "reward", "delta": 9, "lost": 11, "balance": 99},
    ]);
    assert_has(&alice.act("buy_energy").await.applied()["changes"], expected);
    alice.act("buy_energy").await.refused("over_max");
    assert_eq!(alice.amount("gems").await, 5);
    alice.set("gems", 0).await.applied();
    alice.act("buy_energy").await.refused("insufficient");

    // It would use up one of the day's five.
    alice.by_key().act("watched_ad").await.refused("over_max");
    game.audit().await;
}

#[tokio::test]
async fn the_shop_rule_refuses_only_when_no_effect_is_left() {
    let economy = r#"
        [stats.gold]
        initial = 100
        [stats.hats]
        initial = 1
        max = 1
        overflow = "cut"
        [stats.boots]
        [stats.lives]
        initial = 3
        cap = 3
        [counters.sold]
        [actions.refill]
        cost = { gold = 1 }
        refill = ["lives"]
        [actions.outfit]
        cost = { gold = 1 }
        reward = { hats = 1, boots = 1 }
        [actions.counted_hat]
        cost = { gold = 1 }
        reward = { hats = 1 }
        count = { sold = 1 }
        [actions.swap_hat]
        cost = { hats = 1 }
        reward = { hats = 1 }
        [actions.toll]
        cost = { gold = 1 }
    "#;
    let game = Game::start(Setup::Sqlite, economy).await;
    let alice = game.player("alice").await;
    alice.act("refill").await.refused("over_max");
    for action in ["outfit", "counted_hat", "swap_hat", "toll"] {
        alice.act(action).await.applied();
    }
    alice.set("lives", 2).await.applied();
    let receipt = alice.act("refill").await.applied();
    assert_eq!(changes(&receipt, "lives"), ["refill +1 = 3"]);
    assert_eq!(alice.amount("gold").await, 96);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn free_time_waives_a_cost_and_more_time_adds_on(setup: Setup) {
    let economy = r#"
        [stats.energy]
        [stats.gold]
        initial = 10
        [actions.boost]
        free = { energy = "30m" }
        [actions.quest]
        cost = { energy = 5, gold = 1 }
    "#;
    let game = Game::start(setup, economy).await;
    let alice = game.player("alice").await;
    alice.act("boost").await.applied();
    game.advance("10m").await;
    alice.act("boost").await.applied();
    game.advance("2999s").await;
    let quest = json!({"id": new_id(), "action": "quest", "max_cost": {"gold": 1}});
    let receipt = alice.send(quest).await.applied();
    assert_has(&receipt["changes"], json!([{"stat": "gold", "delta": -1}]));
    game.advance("1s").await;
    alice.act("quest").await.refused("insufficient");

    // Time that has run out is not subtracted from the next.
    game.advance("1d").await;
    alice.act("boost").await.applied();
    game.advance("29m").await;
    alice.act("quest").await.applied();
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn winning_during_free_time_adds_no_life(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    alice.act("endless_lives").await.applied();
    alice.set("lives", 0).await.applied();
    for end in ["commit", "commit", "release"] {
        let hold = alice.hold("play_level").await;
        alice.by_key().end(&hold, end).await.applied();
    }
    assert_has(&alice.stat("lives").await, json!({"amount": 0, "held": 0}));

    // Nor does a level that began in free time and is won after it.
    game.advance("59m").await;
    let hold = alice.hold("play_level").await;
    game.advance("2m").await;
    let receipt = alice.by_key().end(&hold, "commit").await.applied();
    assert_eq!(changes(&receipt, "lives"), ["regen +1 = 2"]);
    assert_eq!(alice.amount("stars").await, 3);
    game.audit().await;
}
