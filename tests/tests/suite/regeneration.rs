//! Cases that other games got wrong, with a cap of 10 and +3 every 5 minutes.

use crate::prelude::*;

const ENERGY: &str = r#"
[stats.energy]
initial = 10
cap = 10
regen = { amount = 3, every = "5m" }

[actions.spend]
cost = { energy = 1 }
max_quantity = 20

[actions.potion]
reward = { energy = 1 }
max_quantity = 20
"#;

#[apply(on_one_setup!)]
async fn the_last_tick_is_cut_at_the_cap(setup: Setup) {
    let game = Game::start(setup, ENERGY).await;
    let alice = game.player("alice").await;
    alice.act("spend").await.applied();
    game.advance("299s").await;
    assert_eq!(alice.amount("energy").await, 9);
    game.advance("1s").await;
    assert_eq!(alice.amount("energy").await, 10);
    let receipt = alice.act("spend").await.applied();
    assert_eq!(changes(&receipt, "energy"), ["regen +1 = 10", "cost -1 = 9"]);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_spend_or_a_grant_just_before_a_tick_does_not_move_it(setup: Setup) {
    let game = Game::start(setup, ENERGY).await;
    let mut players = Vec::new();
    for name in ["spends", "drinks", "is-granted", "is-refused"] {
        let player = game.player(name).await;
        player.act_times(6, "spend").await.applied();
        players.push(player);
    }
    game.advance("290s").await;
    players[0].act("spend").await.applied();
    players[1].act("potion").await.applied();
    players[2].add("energy", 2).await.applied();
    let too_much = players[3].act_times(5, "spend").await;
    too_much.refused("insufficient");

    let now_ms = game.advance("10s").await;
    for (player, amount) in players.iter().zip([6, 8, 9, 7]) {
        let expected = json!({"amount": amount, "next_at_ms": now_ms + 5 * MINUTE});
        assert_has(&player.stat("energy").await, expected);
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_day_at_full_banks_nothing(setup: Setup) {
    let game = Game::start(setup, ENERGY).await;
    let alice = game.player("alice").await;
    // First full from the start, then full by regeneration.
    for _ in 0..2 {
        game.advance("1d").await;
        let now_ms = game.advance("4m").await;
        alice.act_times(10, "spend").await.applied();
        let expected = json!({
            "amount": 0, "next_at_ms": now_ms + 5 * MINUTE, "full_at_ms": now_ms + 20 * MINUTE,
        });
        assert_has(&alice.stat("energy").await, expected);
        game.advance("299s").await;
        alice.act("spend").await.refused("insufficient");
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn above_the_cap_nothing_is_removed_and_nothing_regenerates(setup: Setup) {
    let game = Game::start(setup, ENERGY).await;
    let alice = game.player("alice").await;
    alice.act_times(5, "potion").await.applied();
    game.advance("61m").await;
    let expected = json!({"amount": 15, "cap": 10, "next_at_ms": null, "full_at_ms": null});
    assert_has(&alice.stat("energy").await, expected);

    alice.act_times(3, "spend").await.applied();
    let now_ms = game.advance("7m").await;
    let receipt = alice.act_times(3, "spend").await.applied();
    assert_eq!(changes(&receipt, "energy"), ["cost -3 = 9"]);
    let energy = alice.stat("energy").await;
    assert_eq!(energy["next_at_ms"], now_ms + 5 * MINUTE);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn asking_often_earns_the_same_as_asking_once(setup: Setup) {
    let game = Game::start(setup, ENERGY).await;
    let (eager, idle) = (game.player("eager").await, game.player("idle").await);
    for player in [&eager, &idle] {
        player.act_times(10, "spend").await.applied();
    }
    for _ in 0..8 {
        game.advance("2m").await;
        eager.get("").await.ok();
        eager.act_times(20, "spend").await.refused("insufficient");
    }
    assert_eq!(idle.amount("energy").await, 9);
    assert_eq!(eager.stat("energy").await, idle.stat("energy").await);
    game.audit().await;
}
