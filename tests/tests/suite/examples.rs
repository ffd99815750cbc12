//! The economies in `examples/`, played through as they stand.

use crate::counters::count;
use crate::prelude::*;

/// What `statledger init` writes.
pub const STARTER: &str = include_str!("../../../server/assets/economy.toml");

async fn assert_amounts(player: &Player, expected: &[(&str, i64)]) {
    let state = player.state().await;
    for (stat, amount) in expected {
        assert_eq!(state["stats"][stat]["amount"], *amount, "{stat} in {state}");
    }
}

#[apply(on_one_setup!)]
async fn the_rpg_plays_through(setup: Setup) {
    // Game time starts at 07:00 in New York.
    let game = Game::start(setup, RPG).await;
    let hero = game.player("hero").await;
    hero.act("arena").await.refused("requirement_not_met");
    hero.act_times(3, "quest").await.applied();
    hero.act("arena").await.applied();
    hero.act("arena").await.refused("cooling_down");
    hero.act("quest").await.refused("insufficient");
    assert_amounts(&hero, &[("energy", 3), ("gold", 70), ("xp", 9)]).await;

    game.advance("10m").await;
    hero.act("quest").await.applied();
    hero.act("buy_energy").await.applied();
    for _ in 0..2 {
        hero.act("arena").await.applied();
        game.advance("30s").await;
    }
    assert_eq!(hero.act("arena").await.refused("insufficient")["stat"], "tickets");
    hero.act("daily_gift").await.applied();
    for _ in 0..5 {
        hero.by_key().act("watched_ad").await.applied();
    }
    hero.by_key().act("watched_ad").await.refused("limit_reached");
    assert_amounts(&hero, &[("energy", 41), ("gold", 160), ("gems", 6)]).await;

    // Midnight brings nothing: this game's day starts at 04:00.
    game.advance("20h").await;
    let refusal = hero.act("daily_gift").await.refused("limit_reached");
    assert_eq!(refusal["ready_at_ms"], game.advance("49m").await);
    hero.act("daily_gift").await.applied();
    assert_amounts(&hero, &[("energy", 41), ("tickets", 3), ("gems", 7)]).await;
    game.audit().await;
}

#[tokio::test]
async fn the_rpg_and_the_init_economy_sell_no_energy_that_does_not_fit() {
    for economy in [RPG, STARTER] {
        let game = Game::start(Setup::Sqlite, economy).await;
        let hero = game.player("hero").await;
        hero.set("energy", 98).await.applied();
        hero.act("buy_energy").await.refused("over_max");
        assert_amounts(&hero, &[("energy", 98), ("gems", 10)]).await;
    }
}

#[apply(on_every_setup!)]
async fn the_puzzle_plays_through(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let (ada, ben) = (game.player("ada").await, game.player("ben").await);
    count(&game.anyone, "level_views", json!({"key": "1"})).await.ok();

    // A win, a loss and a closed tab.
    let level = ada.hold("play_level").await;
    ada.by_key().end(&level, "commit").await.applied();
    ada.end(&ada.hold("play_level").await, "forfeit").await.applied();
    ada.hold("play_level").await;
    game.advance("20m").await;
    assert_amounts(&ada, &[("lives", 3), ("stars", 1), ("coins", 110)]).await;

    ada.act("refill_lives").await.applied();
    ada.act("upgrade_hammer").await.applied();
    ada.act("upgrade_hammer").await.refused("insufficient");
    assert_amounts(&ada, &[("lives", 5), ("hammer_level", 2), ("coins", 30)]).await;
    ada.act("open_chest").await.applied();
    assert!([15, 105].contains(&ada.amount("coins").await));

    // The fiftieth star raises the cap.
    ada.set("stars", 49).await.applied();
    ada.set("coins", 1100).await.applied();
    ada.act("endless_lives").await.applied();
    let level = ada.hold("play_level").await;
    ada.by_key().end(&level, "commit").await.applied();
    game.advance("1h").await;
    assert_has(&ada.stat("lives").await, json!({"amount": 7, "cap": 8}));

    ada.act("buy_crown").await.applied();
    ada.act("buy_crown").await.refused("limit_reached");
    game.transfer(&ada, &ben, json!({"coins": 400})).await.applied();
    ben.act("buy_crown").await.applied();
    assert_eq!(game.pool("crowns").await, 8);

    let visit = ada.hold("enter_vault").await;
    ben.act("enter_vault").await.refused("sold_out");
    ada.end(&visit, "commit").await.applied();
    ben.act("enter_vault").await.applied();

    assert_amounts(&ada, &[("coins", 120), ("crowns", 1)]).await;
    assert_eq!(game.counter("levels_won", "").await, 2);
    assert_eq!(game.counter("level_views", "1").await, 1);
    game.audit().await;
}
