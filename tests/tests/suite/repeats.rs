//! What counts as the same command, and the headers that name or guard one.

use uuid::Uuid;

use crate::prelude::*;

fn id_of_key(text: &str) -> String {
    let name = format!("statledger:key:{text}");
    Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes()).to_string()
}

#[apply(on_every_setup!)]
async fn a_repeat_gets_the_first_answer_however_it_is_spelled(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let id = Uuid::now_v7().to_string();
    let first = alice.act_as(&id, "spend").await;
    first.applied();
    assert_eq!(first.header("idempotent-replayed"), None);
    alice.act("spend").await.applied();
    game.advance("1h").await;

    let upper = id.to_uppercase();
    for body in [
        format!(r#"{{"id":"{id}","action":"spend"}}"#),
        format!("{{ \"action\" : \"spend\",\n \"id\" : \"{id}\" }}"),
        format!(r#"{{"id":"{upper}","action":"spend"}}"#),
        format!(r#"{{"id":"{id}","action":"spend","quantity":1}}"#),
    ] {
        let call = alice.client().request("POST", &alice.path("/actions"));
        call.body("application/json", body).await.repeats(&first);
    }
    assert_eq!(alice.amount("points").await, 8);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_caller_reason_meta_and_create_do_not_make_a_command_different(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let first = alice.act_as(&id, "spend").await;
    let by_key = json!({"id": id, "action": "spend", "meta": {"try": 2}, "create": true});
    alice.by_key().send(by_key).await.repeats(&first);

    let id = new_id();
    let gift = |reason| json!({"id": id, "reason": reason, "add": {"points": 5}});
    let first = alice.adjustment(gift("an outage")).await;
    alice.adjustment(gift("a reworded outage")).await.repeats(&first);
    assert_eq!(alice.amount("points").await, 14);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn ids_are_per_player(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let id = new_id();
    for name in ["alice", "bob"] {
        let player = game.player(name).await;
        let first = player.act_as(&id, "spend").await;
        assert_eq!(first.applied()["player"], name);
        assert!(!first.is_replayed());
        player.act_as(&id, "spend").await.repeats(&first);
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn the_repeat_check_comes_before_every_rule_and_before_if_match(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let gift = || alice.act_as(&id, "daily_gift").header("if-match", "\"1\"");
    let first = gift().await;
    first.applied();
    gift().await.repeats(&first);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn an_idempotency_key_names_a_command(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let order = |key: &str, body| alice.by_key().send(body).header("idempotency-key", key);
    let spend = || json!({"action": "spend"});

    let first = order("order-17", spend()).await;
    let id = id_of_key("order-17");
    assert_eq!(first.applied()["id"], id);
    order("order-17", spend()).await.repeats(&first);
    order("\"order-17\"", spend()).await.repeats(&first);
    alice.by_key().act_as(&id, "spend").await.repeats(&first);
    let reused = order("order-17", json!({"action": "splurge"})).await;
    reused.problem(422, "id_reused");

    let gift = alice.adjustment(json!({"reason": "a purchase", "add": {"points": 5}}));
    let longest = "k".repeat(255);
    let receipt = gift.header("idempotency-key", &longest).await.applied();
    assert_eq!(receipt["id"], id_of_key(&longest));
    assert_eq!(alice.amount("points").await, 14);
    game.audit().await;
}

#[tokio::test]
async fn a_command_has_exactly_one_name() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await.by_key();
    let unnamed = || alice.send(json!({"action": "spend"}));
    unnamed().await.bad_request("id");
    let both = alice.act("spend").header("idempotency-key", "order-17");
    both.await.bad_request("Idempotency-Key");
    for key in ["k".repeat(256), String::new()] {
        let reply = unnamed().header("idempotency-key", &key).await;
        reply.bad_request("Idempotency-Key");
    }
    assert_eq!(alice.version().await, 1);
}

#[tokio::test]
async fn a_player_cannot_occupy_the_id_of_an_order() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let id = id_of_key("order-17");
    alice.act_as(&id, "splurge").await.bad_request("version");
    let nil = Uuid::nil().to_string();
    alice.act_as(&nil, "splurge").await.bad_request("version");
    let answer = alice.sync(json!([{"id": id, "action": "splurge"}])).await;
    assert_eq!(answer.ok()["results"][0]["status"], 400);
    let unnamed = alice.send(json!({"action": "splurge"}));
    unnamed.header("idempotency-key", "order-17").await.bad_request("only a key");

    let order = alice.by_key().send(json!({"action": "spend"}));
    let receipt = order.header("idempotency-key", "order-17").await.applied();
    assert_eq!(receipt["seq"], 2);
}

#[apply(on_every_setup!)]
async fn if_match_runs_a_command_only_at_that_version(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let spend_at = |version| alice.act_as(&id, "spend").header("if-match", version);
    spend_at("\"2\"").await.problem(412, "version_mismatch");
    spend_at("soon").await.bad_request("If-Match");
    assert_eq!(spend_at("\"1\"").await.applied()["seq"], 2);

    let stale = alice.set("points", 50).header("if-match", "\"1\"");
    stale.await.problem(412, "version_mismatch");

    let racers = (0..20).map(|_| alice.act("spend").header("if-match", "\"2\""));
    let replies = at_once(racers).await;
    assert_eq!(tally(&replies), "1 applied, 19 version_mismatch");
    assert_eq!(alice.version().await, 3);
    game.audit().await;
}
