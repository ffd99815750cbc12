//! What a receipt says, who sees which part, and how history is read.

use crate::prelude::*;

fn seqs(page: &Value) -> Vec<i64> {
    let receipts = page["receipts"].as_array().unwrap().iter();
    receipts.map(|one| one["seq"].as_i64().unwrap()).collect()
}

#[apply(on_every_setup!)]
async fn a_receipt_records_what_time_added_and_then_what_the_action_did(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.set("energy", 18).await.applied();
    let now_ms = game.advance("10m").await;
    let id = new_id();
    let receipt = alice.act_as(&id, "quest").await.applied();
    let expected = json!({
        "id": id, "player": "alice", "seq": 3, "at_ms": now_ms, "economy": 1,
        "kind": "action", "action": "quest", "quantity": 1, "actor": "player",
        "changes": [
            {"stat": "energy", "cause": "regen", "delta": 2, "balance": 20},
            {"stat": "energy", "cause": "cost", "delta": -5, "balance": 15},
            {"stat": "gold", "cause": "reward", "delta": 10, "balance": 10},
            {"stat": "xp", "cause": "reward", "delta": 3, "balance": 3},
        ],
    });
    assert_has(&receipt, expected);
    assert_eq!(alice.get(&format!("/receipts/{id}")).await.ok(), receipt);
    assert_eq!(alice.get("/receipts").await.ok()["receipts"][0], receipt);
    let unknown = alice.get(&format!("/receipts/{}", new_id())).await;
    unknown.problem(404, "not_found");
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_refusal_is_a_receipt_that_records_what_time_added(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.set("energy", 0).await.applied();
    game.advance("11m").await;
    let id = new_id();
    let reply = alice.act_as(&id, "quest").await;
    let expected = json!({
        "stat": "energy", "need": 5, "have": 2, "short": 3,
        "ready_at_ms": START_MS + 25 * MINUTE,
    });
    assert_has(&reply.refused("insufficient"), expected);

    let receipt = &reply.body["receipt"];
    let expected = json!({
        "id": id, "seq": 3, "kind": "action", "refusal": reply.body["refusal"],
        "changes": [{"stat": "energy", "cause": "regen", "delta": 2, "balance": 2}],
    });
    assert_has(receipt, expected);
    assert_eq!(alice.get(&format!("/receipts/{id}")).await.ok(), *receipt);
    assert_eq!(alice.version().await, 3);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_player_sees_no_reason_no_meta_and_no_name_of_a_key(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let (gift, spend, refused) = (new_id(), new_id(), new_id());
    let meta = json!({"order": "secret", "lines": [1, {"price": 4.5}]});
    let body = json!({"id": gift, "reason": "a secret", "add": {"points": 1}});
    let receipt = alice.adjustment(body).await.applied();
    assert_eq!(receipt["reason"], "a secret");
    assert!(receipt["actor"].as_str().unwrap().starts_with("key:"));
    // Repeats by the key come first, so that a cache holds the full receipts.
    for (id, action) in [(&spend, "spend"), (&refused, "splurge")].repeat(3) {
        let body = json!({"id": id, "action": action, "meta": meta});
        let body = alice.by_key().send(body).await.body;
        assert_eq!(body.get("receipt").unwrap_or(&body)["meta"], meta);
    }

    for call in [
        alice.get("/receipts"),
        alice.get(&format!("/receipts/{gift}")),
        alice.get(&format!("/receipts/{spend}")),
        alice.act_as(&spend, "spend"),
        alice.act_as(&refused, "splurge"),
        alice.sync(json!([{"id": spend, "action": "spend"}])),
    ] {
        let reply = call.await;
        assert!(reply.text.contains(r#""key""#), "{reply:?}");
        assert!(!reply.text.contains("secret"), "{reply:?}");
        assert!(!reply.text.contains("key:"), "{reply:?}");
    }
    assert_eq!(alice.history().await[2]["meta"], meta);
    game.audit().await;
}

#[tokio::test]
async fn meta_is_an_object_of_up_to_one_kibibyte_from_a_key() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let spend = |meta: Value| json!({"id": new_id(), "action": "spend", "meta": meta});
    let of_bytes = |bytes: usize| json!({"a": "x".repeat(bytes - r#"{"a":""}"#.len())});

    alice.send(spend(json!({"a": 1}))).await.bad_request("only a key");
    let key = alice.by_key();
    key.send(spend(json!([1]))).await.bad_request("meta");
    key.send(spend(of_bytes(1025))).await.bad_request("meta");
    assert_eq!(key.send(spend(of_bytes(1024))).await.applied()["seq"], 2);
}

#[apply(on_every_setup!)]
async fn history_is_paged_newest_first_until_next_is_null(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    for _ in 0..5 {
        alice.act("spend").await.applied();
    }
    let first = alice.get("/receipts?limit=4").await.ok();
    assert_eq!(seqs(&first), [6, 5, 4, 3]);
    alice.act("spend").await.applied();
    let rest = format!("/receipts?limit=4&before={}", first["next"]);
    let second = alice.get(&rest).await.ok();
    assert_eq!(seqs(&second), [2, 1]);
    assert_has(&second, json!({"next": null}));

    for (query, cause) in [
        ("limit=501", "limit"),
        ("limit=0", "limit"),
        ("before=soon", "before"),
        ("outcome=maybe", "outcome"),
        ("colour=red", "colour"),
    ] {
        let reply = alice.get(&format!("/receipts?{query}")).await;
        reply.bad_request(cause);
    }
}

#[apply(on_every_setup!)]
async fn history_is_filtered_by_stat_outcome_and_time(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    for action in ["quest", "daily_gift", "daily_gift", "quest", "dance"] {
        game.advance("10s").await;
        assert!([200, 409].contains(&alice.act(action).await.status));
    }
    let (since, until) = (START_MS + 15 * SECOND, START_MS + 45 * SECOND);
    for (query, expected) in [
        ("stat=gold".to_owned(), vec![5, 2]),
        ("stat=gems".to_owned(), vec![3, 1]),
        ("stat=gol".to_owned(), vec![]),
        ("stat=GOLD".to_owned(), vec![]),
        ("stat=gol_".to_owned(), vec![]),
        ("stat=reward".to_owned(), vec![]),
        ("outcome=refused".to_owned(), vec![6, 4]),
        ("outcome=applied".to_owned(), vec![5, 3, 2, 1]),
        (format!("since_ms={since}"), vec![6, 5, 4, 3]),
        (format!("until_ms={since}"), vec![2, 1]),
        (format!("since_ms={since}&until_ms={until}"), vec![5, 4, 3]),
        (format!("since_ms={since}&stat=energy"), vec![5]),
    ] {
        let page = alice.get(&format!("/receipts?{query}")).await.ok();
        assert_eq!(seqs(&page), expected, "{query}");
    }

    let first = alice.get("/receipts?stat=gold&limit=1").await.ok();
    let rest = format!("/receipts?stat=gold&limit=1&before={}", first["next"]);
    assert_eq!(seqs(&first), [5]);
    assert_eq!(seqs(&alice.get(&rest).await.ok()), [2]);
}

#[apply(on_every_setup!)]
async fn history_is_paged_towards_the_newest_from_any_receipt(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    for action in ["spend", "splurge"].repeat(3) {
        assert!([200, 409].contains(&alice.act(action).await.status));
    }
    for (query, expected, next, previous) in [
        ("", vec![7, 6], json!(6), json!(null)),
        ("before=6", vec![5, 4], json!(4), json!(5)),
        ("before=8", vec![7, 6], json!(6), json!(null)),
        ("before=1", vec![], json!(null), json!(0)),
        ("after=0", vec![2, 1], json!(null), json!(2)),
        ("after=2", vec![4, 3], json!(3), json!(4)),
        ("after=5", vec![7, 6], json!(6), json!(null)),
        ("after=7", vec![], json!(8), json!(null)),
        ("after=2&outcome=refused", vec![5, 3], json!(null), json!(5)),
        ("before=7&outcome=applied", vec![6, 4], json!(4), json!(null)),
    ] {
        let page = alice.get(&format!("/receipts?limit=2&{query}")).await.ok();
        let found = (seqs(&page), &page["next"], &page["previous"]);
        assert_eq!(found, (expected, &next, &previous), "{query}");
    }
    alice.get("/receipts?after=1&before=5").await.bad_request("not both");
}

#[apply(on_every_setup!)]
async fn history_about_a_stat_has_its_refusals_and_ignores_meta(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    alice.act("splurge").await.refused("insufficient");
    for _ in 0..3 {
        let body = json!({"add": {"spent": 1}, "meta": {"stat": "points", "points": 1}});
        alice.administer("/adjustments", body).await.applied();
    }
    alice.act("spend").await.applied();
    for (query, expected) in [
        ("about=points", vec![6, 2, 1]),
        ("about=points&limit=2", vec![6, 2]),
        ("about=points&limit=1&after=2", vec![6]),
        ("about=points&outcome=refused", vec![2]),
        ("about=spent&outcome=refused", vec![]),
        ("stat=points", vec![6, 1]),
    ] {
        assert_eq!(seqs(&alice.get(&format!("/receipts?{query}")).await.ok()), expected, "{query}");
    }
    alice.get("/receipts?about=%22").await.bad_request("about");
}
