//! A player's state, how a player comes to exist, and what may be a player's id.

use crate::prelude::*;

#[apply(on_every_setup!)]
async fn a_first_read_creates_the_player_with_receipt_one(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.newcomer("alice");
    let expected = json!({
        "player": "alice", "version": 1, "now_ms": START_MS, "economy": 1, "frozen": false,
        "holds": [],
        "stats": {
            "energy": {"amount": 20, "held": 0, "cap": 20, "next_at_ms": null, "full_at_ms": null},
            "gold": {"amount": 0, "held": 0, "cap": null, "next_at_ms": null, "full_at_ms": null},
        },
    });
    assert_has(&alice.get("").await.ok(), expected);
    let expected = json!([{
        "seq": 1, "kind": "create", "outcome": "applied", "at_ms": START_MS,
        "changes": [
            {"stat": "energy", "cause": "initial", "delta": 20, "balance": 20},
            {"stat": "gems", "cause": "initial", "delta": 10, "balance": 10},
            {"stat": "tickets", "cause": "initial", "delta": 3, "balance": 3},
        ],
    }]);
    assert_has(&json!(alice.history().await), expected);

    let page = game.newcomer("bob").get("/receipts").await.ok();
    assert_has(&page["receipts"], json!([{"kind": "create"}]));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_read_follows_time_writes_nothing_and_is_never_cached(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.act("quest").await.applied();
    alice.get("?min_version=2").await.ok();
    let now_ms = game.advance("11m").await;

    for reader in [alice.clone(), alice.clone(), alice.by_key()] {
        let read = reader.get("?min_version=2");
        let reply = read.header("if-none-match", "\"2\"").await;
        let expected = json!({
            "version": 2, "now_ms": now_ms,
            "stats": {"energy": {
                "amount": 17,
                "next_at_ms": START_MS + 15 * MINUTE,
                "full_at_ms": START_MS + 25 * MINUTE,
            }},
        });
        assert_has(&reply.ok(), expected);
        assert_eq!(reply.header("etag"), Some("\"2\""));
        assert_eq!(reply.header("cache-control"), Some("no-store"));
    }
}

#[apply(on_one_setup!)]
async fn a_key_pays_nobody_by_a_typo_unless_it_asks_to_create(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (bob, carol) = (game.newcomer("bob"), game.newcomer("carol"));
    let id = new_id();
    for call in [
        bob.by_key().get(""),
        bob.by_key().get("/receipts"),
        bob.by_key().act_as(&id, "spend"),
        bob.by_key().end(&new_id(), "commit"),
        bob.add("points", 5),
        bob.by_key().get(""),
    ] {
        call.await.problem(404, "unknown_player");
    }

    let spend = json!({"id": id, "action": "spend", "create": true});
    assert_eq!(bob.by_key().send(spend).await.applied()["seq"], 2);
    let gift = json!({"id": id, "reason": "a gift", "add": {"points": 5}, "create": true});
    let receipt = carol.adjustment(gift).await.applied();
    assert_eq!(changes(&receipt, "points"), ["adjustment +5 = 15"]);
    assert_eq!(carol.history().await[0]["kind"], "create");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn odd_ids_are_players_of_their_own(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (long, wide) = ("x".repeat(128), "🐉".repeat(128));
    let names = [
        "alice",
        "Alice",
        " alice ",
        "auth0|42",
        "a+b@example.com",
        "a b",
        "a/b",
        "a%2Fb",
        "a/actions",
        "100%",
        "what?#",
        "...",
        "007",
        "7",
        "Zoë",
        "Zoe\u{308}",
        "{x}",
        "a:b*",
        "o'neil\"\\",
        "<b>",
        "null",
        &long,
        &wide,
    ];
    for name in names {
        let player = game.player(name).await;
        let id = new_id();
        let first = player.act_as(&id, "spend").await;
        assert_has(&first.applied(), json!({"player": name, "seq": 2}));
        player.act_as(&id, "spend").await.repeats(&first);
        player.add("points", 3).await.applied();
        let expected = json!({"player": name, "stats": {"points": {"amount": 12}}});
        assert_has(&player.get("?min_version=3").await.ok(), expected);
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn an_id_that_cannot_be_a_player_is_rejected(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let spend = || json!({"id": new_id(), "action": "spend", "create": true});
    let long = "x".repeat(129);
    for encoded in ["a%00b", "a%0Ab", "a%7F", "a%C2%85", &long] {
        let path = format!("/v1/players/{encoded}/actions");
        game.admin.post(&path, spend()).await.bad_request("player");
    }
    let not_text = game.admin.post("/v1/players/%FF/actions", spend()).await;
    not_text.bad_request("UTF-8");
    for name in [".", "..", "", "a\0b"] {
        let body = json!({"player": name, "ttl": "1h"});
        let reply = game.admin.post("/v1/admin/tokens", body).await;
        reply.bad_request("player");
    }
}
