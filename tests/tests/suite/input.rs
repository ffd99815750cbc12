//! Bad input gets a clear 4xx that names the cause, and stores nothing.

use crate::prelude::*;

#[tokio::test]
async fn a_malformed_action_is_a_bad_request_that_names_the_cause() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    for (body, cause) in [
        (json!({"id": id}), "action"),
        (json!({"action": "spend"}), "id"),
        (json!({"id": "seven", "action": "spend"}), "id"),
        (json!({"id": 7, "action": "spend"}), "id"),
        (json!({"id": id, "action": 7}), "action"),
        (json!({"id": id, "action": ""}), "action"),
        (json!({"id": id, "action": "spend it"}), "action"),
        (json!({"id": id, "action": "a\0"}), "action"),
        (json!({"id": id, "action": "a".repeat(65)}), "action"),
        (json!({"id": id, "action": "spend", "quantty": 2}), "quantty"),
        (json!({"id": id, "action": "spend", "max_cost": 5}), "max_cost"),
    ] {
        alice.send(body).await.bad_request(cause);
    }
    assert_eq!(alice.act_as(&id, "spend").await.applied()["seq"], 2);
}

#[tokio::test]
async fn a_body_that_is_not_one_json_object_is_a_bad_request() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    for body in [
        Vec::new(),
        b"null".into(),
        b"{\"id\": ".into(),
        b"{\"action\": \"\xff\"}".into(),
        "[".repeat(2000).into(),
        format!(r#"{{"id": "{id}", "action": "spend"}} and more"#).into(),
        format!(r#"{{"id": "{id}", "action": "splurge", "action": "spend"}}"#).into(),
    ] {
        let call = alice.client().request("POST", &alice.path("/actions"));
        let reply = call.body("application/json", body).await;
        reply.problem(400, "bad_request");
    }
    assert_eq!(alice.version().await, 1);
}

#[tokio::test]
async fn an_oversized_body_is_too_large() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let padding = " ".repeat(512 * 1024);
    let body = format!(r#"{{"id": "{}", {padding} "action": "spend"}}"#, new_id());
    let call = alice.client().request("POST", &alice.path("/actions"));
    // The server may hang up before the whole body is sent.
    let reply = call.body("application/json", body).until_answered().await;
    reply.problem(413, "too_large");
    assert_eq!(alice.version().await, 1);
}

#[tokio::test]
async fn a_malformed_path_or_query_is_a_problem_like_any_other() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    alice.get("?min_version=x").await.bad_request("min_version");
    alice.end("seven", "commit").await.bad_request("hold");
    alice.get("/receipts/seven").await.bad_request("id");
    alice.post("/sync", json!({})).await.bad_request("commands");
    for call in [
        alice.get("/inventory"),
        alice.end(&new_id(), "win"),
        alice.client().get("/v1/pools/nothing"),
        alice.client().get("/v1/counters/nothing"),
        game.anyone.get("/v1/nothing"),
    ] {
        call.await.problem(404, "not_found");
    }
}

#[apply(on_every_setup!)]
async fn a_nul_character_is_kept_or_rejected_but_fails_nothing(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    let chest = json!({"id": new_id(), "action": "open_chest", "meta": {"\0": "\0"}});
    let gift = json!({"id": new_id(), "reason": "a\0b", "add": {"coins": 1}});
    let restock = json!({"id": new_id(), "reason": "a\0b", "add": 1});
    let admin = &game.admin;
    for call in [
        alice.by_key().send(chest),
        alice.adjustment(gift),
        alice.get("/receipts?stat=%00"),
        admin.post("/v1/admin/pools/crowns/adjustments", restock),
        admin.post("/v1/counters/levels_won", json!({"key": "a\0b"})),
        admin.get("/v1/counters/levels_won?key=a%00b"),
        game.publish(&format!("{PUZZLE}\n# \0")),
    ] {
        let reply = call.await;
        assert!([200, 400].contains(&reply.status), "{reply:?}");
    }
    game.audit().await;
}
