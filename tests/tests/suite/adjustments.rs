//! Changes that a key makes to a player's stats.

use crate::prelude::*;

fn adjust(player: &Player, mut body: Value) -> Call {
    body["id"] = json!(new_id());
    body["reason"] = json!("ticket 4711");
    player.adjustment(body)
}

#[apply(on_every_setup!)]
async fn an_adjustment_adds_and_sets_with_a_receipt_that_names_the_key(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let body = json!({"add": {"gems": -4, "gold": 7}, "set": {"energy": 50}});
    let receipt = adjust(&alice, body).await.applied();
    let expected = json!({"kind": "adjustment", "reason": "ticket 4711", "seq": 2});
    assert_has(&receipt, expected);
    assert!(receipt["actor"].as_str().unwrap().starts_with("key:"));
    assert_eq!(changes(&receipt, "gems"), ["adjustment -4 = 6"]);
    assert_eq!(changes(&receipt, "gold"), ["adjustment +7 = 7"]);
    assert_eq!(changes(&receipt, "energy"), ["adjustment +30 = 50"]);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn an_adjustment_is_all_or_nothing_and_never_cut(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let before = alice.state().await["stats"].clone();
    for (body, code) in [
        (json!({"add": {"energy": 1, "gems": -11}}), "insufficient"),
        (json!({"add": {"energy": 80, "gold": 1}}), "over_max"),
        (json!({"add": {"gems": MAX_AMOUNT}}), "over_max"),
        (json!({"add": {"gold": 1}, "set": {"energy": 100}}), "over_max"),
        (json!({"add": {"gold": 1, "mana": 1}}), "unknown_stat"),
    ] {
        adjust(&alice, body).await.refused(code);
    }
    assert_has(&alice.state().await, json!({"version": 6, "stats": before}));
    alice.add("energy", 79).await.applied();
    alice.add("gems", -10).await.applied();
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn setting_a_stat_counts_from_what_time_has_added(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.set("energy", 0).await.applied();
    game.advance("15m").await;
    let receipt = alice.set("energy", 10).await.applied();
    let expected = ["regen +3 = 3", "adjustment +7 = 10"];
    assert_eq!(changes(&receipt, "energy"), expected);
    game.audit().await;
}

#[tokio::test]
async fn an_adjustment_that_makes_no_sense_is_a_bad_request() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    let alice = game.player("alice").await;
    for (body, cause) in [
        (json!({}), "add"),
        (json!({"set": {"gold": -1}}), "set"),
        (json!({"add": {"gold": 1.5}}), "add"),
        (json!({"add": {"gold": MAX_AMOUNT + 1}}), "add"),
        (json!({"add": {"gold": i64::MIN}}), "add"),
        (json!({"add": {"gold coins": 1}}), "name"),
        (json!({"add": {"gold": 1}, "set": {"gold": 1}}), "gold"),
    ] {
        adjust(&alice, body).await.bad_request(cause);
    }
    for body in [
        json!({"id": new_id(), "add": {"gold": 1}}),
        json!({"id": new_id(), "add": {"gold": 1}, "reason": ""}),
    ] {
        alice.adjustment(body).await.bad_request("reason");
    }
    assert_eq!(alice.version().await, 1);
}
