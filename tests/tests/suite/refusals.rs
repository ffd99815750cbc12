//! The rules that refuse an action, and their order.

use crate::prelude::*;

const GAUNTLET: &str = r#"
[stats.gold]
[stats.rank]

[actions.secret]
caller = "server"
requires = { rank = 9 }

[actions.duel]
requires = { rank = 1 }
limit = { times = 1, per = "day" }
cooldown = "2d"
cost = { gold = 5 }
take = { seats = 1 }

[pools.seats]
initial = 1
"#;

#[apply(on_one_setup!)]
async fn of_several_reasons_the_first_in_the_order_of_precedence_is_given(setup: Setup) {
    let game = Game::start(setup, GAUNTLET).await;
    let alice = game.player("alice").await;
    alice.set("rank", 1).await.applied();
    alice.set("gold", 5).await.applied();
    alice.act("duel").await.applied();
    alice.set("rank", 0).await.applied();

    // Every reason applies now. Each step takes away the one that was given.
    let try_it = |action, quantity, gold| {
        alice.send(json!({
            "id": new_id(), "action": action, "quantity": quantity, "max_cost": {"gold": gold},
        }))
    };
    try_it("dance", 2, 0).await.refused("unknown_action");
    try_it("secret", 2, 0).await.refused("not_allowed");
    try_it("duel", 2, 0).await.refused("quantity_too_large");
    let refusal = try_it("duel", 1, 0).await.refused("requirement_not_met");
    assert_has(&refusal, json!({"stat": "rank", "need": 1, "have": 0}));
    alice.set("rank", 1).await.applied();
    try_it("duel", 1, 0).await.refused("limit_reached");
    game.advance("1d").await;
    try_it("duel", 1, 0).await.refused("cooling_down");
    game.advance("1d").await;
    try_it("duel", 1, 0).await.refused("price_changed");
    try_it("duel", 1, 5).await.refused("insufficient");
    alice.set("gold", 5).await.applied();
    try_it("duel", 1, 5).await.refused("sold_out");
    assert_eq!(alice.amount("gold").await, 5);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_cost_is_all_or_nothing_and_a_requirement_is_not_spent(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.act_times(4, "quest").await.applied();
    let refusal = alice.act("arena").await.refused("insufficient");
    assert_eq!(refusal["stat"], "energy");
    assert_eq!(alice.amount("tickets").await, 3);

    // The refusal started no cooldown either.
    alice.add("energy", 2).await.applied();
    alice.act("arena").await.applied();
    let expected = json!({"tickets": {"amount": 2}, "energy": {"amount": 0}, "xp": {"amount": 12}});
    assert_has(&alice.state().await["stats"], expected);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_cooldown_ends_at_the_instant_that_the_refusal_names(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.set("xp", 6).await.applied();
    let replies = at_once((0..10).map(|_| alice.act("arena"))).await;
    assert_eq!(tally(&replies), "1 applied, 9 cooling_down");
    game.advance("29s").await;
    let refusal = alice.act("arena").await.refused("cooling_down");
    assert_eq!(refusal["ready_at_ms"], game.advance("1s").await);
    alice.act("arena").await.applied();
    game.audit().await;
}

#[tokio::test]
async fn ready_at_is_given_only_where_waiting_would_help() {
    let economy = r#"
        [stats.energy]
        cap = 10
        regen = { amount = 1, every = "1m" }
        [stats.tickets]
        cap = 1
        refill = "day"
        [stats.gold]
        [actions.small]
        cost = { energy = 3 }
        [actions.above_the_cap]
        cost = { energy = 11 }
        [actions.ride]
        cost = { energy = 3, tickets = 1 }
        [actions.bribe]
        cost = { energy = 3, gold = 1 }
    "#;
    let game = Game::start(Setup::Sqlite, economy).await;
    let alice = game.player("alice").await;
    for (action, ready_at_ms) in [
        ("small", json!(START_MS + 3 * MINUTE)),
        ("above_the_cap", Value::Null),
        ("ride", json!(START_MS + 12 * HOUR)),
        ("bribe", Value::Null),
    ] {
        let refusal = alice.act(action).await.refused("insufficient");
        assert_eq!(refusal["ready_at_ms"], ready_at_ms, "{action}");
    }
}

#[apply(on_one_setup!)]
async fn a_quantity_multiplies_amounts_and_uses_of_the_limit(setup: Setup) {
    let economy = r#"
        [stats.gold]
        initial = 100
        [stats.potions]
        [actions.buy]
        cost = { gold = 7 }
        reward = { potions = 2 }
        max_quantity = 4
        limit = { times = 5, per = "ever" }
    "#;
    let game = Game::start(setup, economy).await;
    let alice = game.player("alice").await;
    let receipt = alice.act_times(3, "buy").await.applied();
    assert_eq!(changes(&receipt, "gold"), ["cost -21 = 79"]);
    assert_eq!(changes(&receipt, "potions"), ["reward +6 = 6"]);
    alice.act_times(3, "buy").await.refused("limit_reached");
    alice.act_times(2, "buy").await.applied();
    game.advance("400d").await;
    let refusal = alice.act("buy").await.refused("limit_reached");
    assert_eq!(refusal["ready_at_ms"], Value::Null);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn max_cost_refuses_a_total_price_above_it(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let two_quests = |max_cost| {
        alice.send(json!({"id": new_id(), "action": "quest", "quantity": 2, "max_cost": max_cost}))
    };
    for too_low in [json!({"energy": 9}), json!({"gold": 99}), json!({})] {
        two_quests(too_low).await.refused("price_changed");
    }
    two_quests(json!({"energy": -1})).await.bad_request("max_cost");
    two_quests(json!({"energy": 10})).await.applied();
    let receipt = two_quests(json!({"energy": 99, "gold": 1})).await.applied();
    assert_eq!(changes(&receipt, "energy"), ["cost -10 = 0"]);
    game.audit().await;
}
