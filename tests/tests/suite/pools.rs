//! Finite stock that all players draw on.

use futures_util::future::join_all;

use crate::prelude::*;

const SHOP: &str = r#"
[stats.gold]
initial = 100

[stats.swords]

[actions.buy]
cost = { gold = 10 }
reward = { swords = 1 }
take = { swords = 1 }
max_quantity = 20

[actions.reserve]
cost = { gold = 10 }
reward = { swords = 1 }
take = { swords = 1 }
hold = { timeout = "5m", on_timeout = "forfeit" }

[actions.borrow]
take = { swords = 1 }
hold = { timeout = "5m", refund = true }

[actions.bundle]
cost = { gold = 1 }
take = { swords = 1, shields = 1 }

[pools.swords]
initial = 10

[pools.shields]
initial = 1
"#;

async fn crowd(game: &Game, size: usize) -> Vec<Player> {
    let names: Vec<_> = (0..size).map(|number| format!("player-{number}")).collect();
    join_all(names.iter().map(|name| game.player(name))).await
}

fn restock(game: &Game, id: &str, add: i64) -> Call {
    let body = json!({"id": id, "reason": "a delivery", "add": add});
    game.admin.post("/v1/admin/pools/swords/adjustments", body)
}

#[apply(on_every_setup!)]
async fn two_hundred_buyers_get_ten_items_and_the_others_pay_nothing(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let buyers = crowd(&game, 200).await;
    let replies = at_once(buyers.iter().map(|buyer| buyer.act("buy"))).await;
    assert_eq!(tally(&replies), "10 applied, 190 sold_out");
    assert_eq!(game.pool("swords").await, 0);
    for (buyer, reply) in buyers.iter().zip(replies) {
        let swords = i64::from(reply.status == 200);
        let expected = json!({"gold": {"amount": 100 - 10 * swords}, "swords": {"amount": swords}});
        assert_has(&buyer.state().await["stats"], expected);
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_take_is_all_or_nothing_and_a_repeat_takes_no_more(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let replies = at_once((0..10).map(|_| alice.act_as(&id, "bundle"))).await;
    assert_eq!(tally(&replies), "10 applied");
    let refusal = alice.act("bundle").await.refused("sold_out");
    assert_eq!(refusal["pool"], "shields");
    alice.act_times(10, "buy").await.refused("insufficient");
    alice.set("gold", 1000).await.applied();
    let refusal = alice.act_times(10, "buy").await.refused("sold_out");
    assert_has(&refusal, json!({"pool": "swords", "need": 10, "have": 9}));
    alice.act_times(7, "buy").await.applied();
    let pool = alice.client().get("/v1/pools/swords").await.ok();
    assert_eq!(pool["remaining"], 2);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn only_a_commit_without_refund_keeps_the_stock(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let alice = game.player("alice").await;
    for (action, end, remaining, gold) in [
        ("reserve", "release", 10, 100),
        ("reserve", "forfeit", 10, 90),
        ("borrow", "commit", 10, 90),
        ("reserve", "commit", 9, 80),
    ] {
        let hold = alice.hold(action).await;
        assert_eq!(game.pool("swords").await, 9);
        alice.by_key().end(&hold, end).await.applied();
        assert_eq!(game.pool("swords").await, remaining, "{action} {end}");
        assert_eq!(alice.amount("gold").await, gold, "{action} {end}");
    }
    alice.hold("reserve").await;
    game.advance("5m").await;
    assert_eq!(game.pool("swords").await, 9);
    assert_eq!(alice.amount("gold").await, 70);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn stock_from_lapsed_holds_is_sold_once_and_in_full(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let players = crowd(&game, 30).await;
    for _ in 0..3 {
        let replies = at_once(players.iter().map(|player| player.act("borrow"))).await;
        assert_eq!(tally(&replies), "10 applied, 20 sold_out");
        game.advance("5m").await;
    }
    // One buyer needs the stock of ten absent holders.
    let buyer = game.player("buyer").await;
    buyer.act_times(10, "buy").await.applied();
    assert_eq!(game.pool("swords").await, 0);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_pool_is_adjusted_once_for_each_id_and_never_below_zero(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let id = new_id();
    for reply in at_once((0..10).map(|_| restock(&game, &id, 5))).await {
        assert_eq!(reply.ok()["remaining"], 15);
    }
    restock(&game, &id, 6).await.problem(422, "id_reused");
    let too_many = new_id();
    let refused = restock(&game, &too_many, -16).await;
    refused.problem(409, "insufficient");
    restock(&game, &new_id(), 1).await.ok();
    restock(&game, &too_many, -16).await.repeats(&refused);
    restock(&game, &new_id(), MAX_AMOUNT).await.problem(409, "over_max");
    assert_eq!(restock(&game, &new_id(), -16).await.ok()["remaining"], 0);
    assert_eq!(restock(&game, &id, 5).await.ok()["remaining"], 15);
    assert_eq!(game.pool("swords").await, 0);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_pools_initial_counts_only_the_first_time(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    game.player("alice").await.act("buy").await.applied();
    let more = SHOP.replace("initial = 10\n", "initial = 50\n");
    game.publish(&more).await.ok();
    assert_eq!(game.pool("swords").await, 9);

    game.publish("[stats.gold]\n[pools.bows]\ninitial = 3").await.ok();
    assert_eq!(game.pool("bows").await, 3);
    let gone = game.admin.get("/v1/pools/swords").await;
    gone.problem(404, "not_found");
    game.publish(&more).await.ok();
    assert_eq!(game.pool("swords").await, 9);
    game.audit().await;
}
