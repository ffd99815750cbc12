//! Exact counters, and who may count.

use crate::prelude::*;

const COUNTERS: &str = r#"
[stats.arrows]
initial = 10

[actions.shoot]
cost = { arrows = 1 }
count = { damage = 5 }

[counters.damage]

[counters.likes]
caller = "player"

[counters.views]
caller = "anyone"
"#;

pub fn count(caller: &Client, counter: &str, body: Value) -> Call {
    caller.post(&format!("/v1/counters/{counter}"), body)
}

#[apply(on_every_setup!)]
async fn an_exact_counter_loses_nothing_and_keeps_its_keys_apart(setup: Setup) {
    let game = Game::start(setup, COUNTERS).await;
    let views = (0..300).map(|turn| match turn % 3 {
        0 => json!({"id": new_id()}),
        1 => json!({"id": new_id(), "key": "level/1"}),
        _ => json!({"id": new_id(), "key": "Level/1", "delta": 1}),
    });
    let replies = at_once(views.map(|body| count(&game.anyone, "views", body))).await;
    assert_eq!(tally(&replies), "300 ok");
    count(&game.anyone, "views", json!({})).await.ok();
    for (key, value) in [("", 101), ("level/1", 100), ("Level/1", 100), ("other", 0)] {
        assert_eq!(game.counter("views", key).await, value, "{key}");
    }
    assert_eq!(game.counter("likes", "").await, 0);
    eventually("anyone reads the total", async || {
        game.anyone.get("/v1/counters/views").await.ok()["value"] == 101
    })
    .await;
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn with_an_id_it_counts_once(setup: Setup) {
    let mut game = Game::start(setup, COUNTERS).await;
    let hit = json!({"id": new_id(), "delta": 7});
    let replies = at_once((0..100).map(|_| count(&game.admin, "damage", hit.clone()))).await;
    assert_eq!(tally(&replies), "100 ok");
    game.restart().await;
    count(&game.admin, "damage", hit).await.ok();
    assert_eq!(game.counter("damage", "").await, 7);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn an_action_counts_exactly_when_it_is_applied(setup: Setup) {
    let game = Game::start(setup, COUNTERS).await;
    let players = [game.player("alice").await, game.player("bob").await];
    let mut calls = Vec::new();
    for id in (0..25).map(|_| new_id()) {
        for player in &players {
            calls.extend([player.act_as(&id, "shoot"), player.act_as(&id, "shoot")]);
        }
    }
    assert_eq!(tally(&at_once(calls).await), "40 applied, 60 insufficient");
    assert_eq!(game.counter("damage", "").await, 100);
    game.audit().await;
}

#[tokio::test]
async fn a_counter_takes_only_its_callers_and_another_delta_only_from_a_key() {
    let game = Game::start(Setup::Sqlite, COUNTERS).await;
    let alice = game.player("alice").await;
    let (anyone, player, key) = (&game.anyone, alice.client(), &game.admin);
    for (counter, statuses) in
        [("views", [200, 200, 200]), ("likes", [401, 200, 200]), ("damage", [401, 403, 200])]
    {
        for (caller, status) in [anyone, player, key].into_iter().zip(statuses) {
            count(caller, counter, json!({})).await.with_status(status);
        }
    }
    for caller in [anyone, player] {
        count(caller, "views", json!({"delta": 2})).await.problem(403, "forbidden");
    }
    for delta in [json!(-1), json!(0.5), json!(MAX_AMOUNT + 1)] {
        let reply = count(key, "views", json!({"delta": delta})).await;
        reply.bad_request("delta");
    }
    let long_key = json!({"key": "k".repeat(5000)});
    count(anyone, "views", long_key).await.bad_request("key");
    count(key, "nothing", json!({})).await.problem(404, "not_found");
    for (counter, value) in [("views", 3), ("likes", 2), ("damage", 1)] {
        assert_eq!(game.counter(counter, "").await, value, "{counter}");
    }
}

#[apply(on_every_setup!)]
async fn a_counter_never_wraps(setup: Setup) {
    let game = Game::start(setup, COUNTERS).await;
    let most = || count(&game.admin, "damage", json!({"delta": MAX_AMOUNT}));
    // Together these pass 2^63.
    for _ in 0..11 {
        assert_eq!(tally(&at_once((0..100).map(|_| most())).await), "100 ok");
    }
    game.player("alice").await.act("shoot").await.applied();
    assert_eq!(game.counter("damage", "").await, MAX_AMOUNT);
}

#[apply(on_every_setup!)]
async fn a_counter_is_adjusted_once_for_each_id_and_never_below_zero(setup: Setup) {
    let game = Game::start(setup, COUNTERS).await;
    let view = || count(&game.anyone, "views", json!({"id": new_id(), "key": "intro"}));
    assert_eq!(tally(&at_once((0..20).map(|_| view())).await), "20 ok");
    let adjust = |id: &str, add: i64| {
        let body = json!({"id": id, "reason": "bots", "key": "intro", "add": add});
        game.admin.post("/v1/admin/counters/views/adjustments", body)
    };
    let id = new_id();
    for reply in at_once((0..6).map(|_| adjust(&id, -5))).await {
        assert_eq!(reply.ok()["value"], 15);
    }
    let replies = at_once((0..6).map(|_| adjust(&new_id(), -6))).await;
    assert_eq!(tally(&replies), "4 insufficient, 2 ok");
    assert_eq!(game.counter("views", "intro").await, 3);
    game.audit().await;
}
