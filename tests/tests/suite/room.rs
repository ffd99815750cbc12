//! Nobody pays for nothing.

use crate::prelude::*;

const SHOP: &str = r#"
    stats.gold = { initial = 999, max = 1000, overflow = "refuse" }
    stats.herbs = { initial = 10, max = 20, overflow = "cut" }
    stats.hats = { initial = 1, max = 1 }
    stats.keys = { initial = 5 }
    stats.swords = { initial = 1 }
    stats.huts = { initial = 1, max = 2, overflow = "refuse" }
    stats.beds = {}
    pools.stock = { initial = 5 }
    actions.buy_herb = { cost = { gold = 2 }, reward = { herbs = 1 }, max_quantity = 50 }
    actions.buy_bundle = { cost = { gold = 2 }, reward = { herbs = 4 }, max_quantity = 50 }
    actions.crate = { cost = { keys = 1 }, loot = [
        { weight = 1, reward = { hats = 1 } }, { weight = 0, reward = { beds = 1 } }] }
    actions.once = { reward = { hats = 1 }, limit = { times = 1, per = "ever" } }
    actions.hourly = { reward = { hats = 1 }, cooldown = "1h" }
    actions.rare = { reward = { hats = 1 }, take = { stock = 1 } }
    actions.sell_sword = { cost = { swords = 1 }, reward = { gold = 300 } }
    actions.build = { cost = { gold = 1 }, reward = { huts = 1, beds = 4 }, max_quantity = 9 }
    actions.dig = { loot = [{ weight = 1, reward = { gold = 50 } }] }
"#;

#[apply(on_one_setup!)]
async fn a_quantity_of_which_some_unit_adds_nothing_is_refused_whole(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let alice = game.player("alice").await;
    let refusal = alice.act_times(50, "buy_herb").await.refused("over_max");
    assert_has(&refusal, json!({"stat": "herbs", "max_quantity": 10}));
    assert_eq!(alice.act_times(4, "buy_bundle").await.refused("over_max")["max_quantity"], 3);
    assert_eq!(alice.amount("gold").await, 999);
    let receipt = alice.act_times(3, "buy_bundle").await.applied();
    assert_eq!(changes(&receipt, "herbs"), ["reward +10 = 20"]);
    game.audit().await;
}

#[tokio::test]
async fn nothing_is_used_up_for_a_prize_that_is_at_max() {
    let game = Game::start(Setup::Sqlite, SHOP).await;
    let alice = game.player("alice").await;
    let actions = ["crate", "once", "hourly", "rare"];
    for action in actions {
        assert_eq!(alice.act(action).await.refused("over_max")["max_quantity"], 0);
    }
    assert_eq!((alice.amount("keys").await, game.pool("stock").await), (5, 5));
    for action in actions {
        alice.set("hats", 0).await.applied();
        alice.act(action).await.applied();
    }
}

#[tokio::test]
async fn a_stat_that_refuses_overflow_takes_a_reward_whole_or_not_at_all_and_cuts_loot() {
    let game = Game::start(Setup::Sqlite, SHOP).await;
    let alice = game.player("alice").await;
    assert_eq!(alice.act("sell_sword").await.refused("over_max")["stat"], "gold");
    assert_eq!(changes(&alice.act("dig").await.applied(), "gold"), ["loot +1 = 1000"]);
    alice.set("gold", 700).await.applied();
    assert_eq!(changes(&alice.act("sell_sword").await.applied(), "gold"), ["reward +300 = 1000"]);

    assert_eq!(alice.act_times(2, "build").await.refused("over_max")["max_quantity"], 1);
    alice.act("build").await.applied();
    assert_eq!(alice.act("build").await.refused("over_max")["stat"], "huts");
    assert_eq!(alice.amount("beds").await, 4);
}

#[tokio::test]
async fn by_default_a_sale_is_paid_whole_at_its_shown_price_and_an_order_passes_max() {
    let game = Game::start(Setup::Sqlite, &SHOP.replace(r#", overflow = "refuse""#, "")).await;
    let alice = game.player("alice").await;
    alice.act("sell_sword").await.refused("over_max");
    let sell = json!({"id": new_id(), "action": "sell_sword", "min_reward": {"gold": 301}});
    let refusal = alice.send(sell).await.refused("price_changed");
    assert_has(&refusal, json!({"stat": "gold", "need": 301, "have": 300, "of_reward": true}));

    let order = json!({"id": new_id(), "action": "sell_sword", "claim": "order-1"});
    let receipt = alice.by_key().send(order).await.applied();
    assert_eq!(changes(&receipt, "gold"), ["reward +300 = 1299"]);
    game.audit().await;
}
