//! What an operator looks up: players, the log of who did what, and the overview.

use crate::prelude::*;

/// The items of every page, where `cursor` is the parameter that takes `next`.
async fn all_pages(game: &Game, path: &str, list: &str, cursor: &str) -> Vec<Value> {
    let (mut items, mut query) = (Vec::new(), String::new());
    loop {
        let page = game.admin.get(&format!("{path}&limit=2{query}")).await.ok();
        items.extend_from_slice(page[list].as_array().unwrap());
        let Some(next) = page["next"].as_str() else { return items };
        query = format!("&{cursor}={}", next.replace('%', "%25"));
    }
}

#[apply(on_every_setup!)]
async fn players_are_listed_in_pages_by_a_prefix_that_is_taken_literally(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let all = ["Al", "Zoë", "a%b", "a_b", "al", "alba", "alice", "bob"];
    for name in all.iter().rev() {
        let create = || game.admin.request("PUT", &game.newcomer(name).admin_path(""));
        assert_eq!(create().await.with_status(201)["version"], 1);
        assert_eq!(create().await.ok()["version"], 1);
    }
    for (prefix, expected) in [
        ("", &all[..]),
        ("al", &["al", "alba", "alice"]),
        ("a_", &["a_b"]),
        ("a%25", &["a%b"]),
        ("Zo", &["Zoë"]),
        ("c", &[]),
    ] {
        let path = format!("/v1/admin/players?prefix={prefix}");
        let players = all_pages(&game, &path, "players", "after").await;
        let names: Vec<_> = players.iter().map(|item| item["player"].as_str().unwrap()).collect();
        assert_eq!(names, expected, "prefix {prefix:?}");
    }
}

#[apply(on_every_setup!)]
async fn receipt_filters_combine_and_hold_from_page_to_page(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    for _ in 0..6 {
        game.advance("1h").await;
        alice.act("quest").await.applied();
        alice.add("gold", -1000).await.refused("insufficient");
        alice.add("gems", 1).await.applied();
    }
    let (since, until) = (START_MS + 2 * HOUR, START_MS + 5 * HOUR + 1);
    let filter = format!("/receipts?stat=gold&outcome=applied&since_ms={since}&until_ms={until}");
    let first = alice.by_key().get(&format!("{filter}&limit=3")).await.ok();
    assert_has(&first["receipts"], json!([{"seq": 14}, {"seq": 11}, {"seq": 8}]));
    let rest = alice.by_key().get(&format!("{filter}&before={}", first["next"])).await.ok();
    assert_has(&rest, json!({"receipts": [{"seq": 5}], "next": null}));
}

#[apply(on_every_setup!)]
async fn what_a_key_wrote_reaches_the_player_by_no_route(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let key = game.key("secret-desk", "server").await;
    let mut stream = alice.get("/events").follow().await;
    let (spend, splurge) = (new_id(), new_id());
    let meta = json!({"note": "secret-meta"});
    let mut seen = Vec::new();
    for (id, action) in [(&spend, "spend"), (&splurge, "splurge")] {
        // The repeats put the key's copy into Redis.
        for _ in 0..3 {
            let body = json!({"id": id, "action": action, "meta": meta});
            assert!(alice.called_by(&key).send(body).await.text.contains("secret-meta"));
        }
        seen.push(alice.act_as(id, action).await.text);
        seen.push(alice.sync(json!([{"id": id, "action": action}])).await.text);
        seen.push(alice.get(&format!("/receipts/{id}")).await.text);
    }
    for (route, mut body) in [("/reversals", json!({"receipt": spend})), ("/freeze", json!({}))] {
        (body["id"], body["reason"]) = (new_id().into(), "secret-reason".into());
        key.post(&alice.admin_path(route), body).await.applied();
    }
    seen.push(alice.get("/receipts").await.text);
    assert!(seen.iter().all(|text| text.contains(r#""actor":"key""#)), "{seen:?}");
    seen.push(alice.act("spend").await.text);
    seen.push(json!(stream.states_until(6).await).to_string());
    assert!(seen.iter().all(|text| !text.contains("secret")), "{seen:?}");
}

#[apply(on_every_setup!)]
async fn the_log_says_who_did_what_and_when_once_for_each_change(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.newcomer("alice");
    alice.get("").await.ok();
    // The log is ordered by ids that each server makes for itself.
    let server = &game.servers[0].url;
    let carol = game.key("carol", "admin").await.at(server);
    let now = game.advance("1h").await;
    let text = PUZZLE.replace("initial = 100", "initial = 200");
    let total = json!({"id": new_id(), "reason": "second batch", "add": 5});
    for _ in 0..2 {
        carol.request("PUT", "/v1/admin/economy").body("application/toml", &*text).await.ok();
        carol.post("/v1/admin/pools/crowns/adjustments", total.clone()).await.ok();
        carol.post("/v1/admin/counters/levels_won/adjustments", total.clone()).await.ok();
    }
    assert_eq!((game.pool("crowns").await, game.counter("levels_won", "").await), (15, 5));
    carol.request("DELETE", &alice.admin_path("")).await.with_status(204);
    game.command(&["keys", "revoke", "carol"]).await.succeeded();

    let entries = all_pages(&game, "/v1/admin/log?", "entries", "before").await;
    let hash = entries[1]["subject"].as_str().unwrap();
    assert!(hash.parse::<uuid::Uuid>().is_ok(), "{hash}");
    let expected = [
        ("key_revoked", "carol", "system", now),
        ("player_erased", hash, "key:carol", now),
        ("counter_adjusted", "levels_won", "key:carol", now),
        ("pool_adjusted", "crowns", "key:carol", now),
        ("economy_published", "2", "key:carol", now),
        ("key_created", "carol", "key:admin", START_MS),
        ("economy_published", "1", "system", START_MS),
    ];
    let expected = expected.map(|(event, subject, actor, at_ms)| {
        json!({"event": event, "subject": subject, "actor": actor, "at_ms": at_ms})
    });
    assert_has(&json!(entries), json!(expected));
    assert!(entries[3]["note"].as_str().unwrap().contains("second batch"));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_overview_sums_what_all_servers_created_drained_and_refused(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let ids: Vec<_> = (0..6).map(|_| new_id()).collect();
    at_once(ids.iter().chain(&ids).map(|id| alice.act_as(id, "quest"))).await;
    game.advance("1h").await;
    alice.add("gold", -15).await.applied();
    // A server stores its own sums before it answers.
    for server in &game.servers {
        game.admin.at(&server.url).get("/v1/admin/overview").await.ok();
    }
    let whole = json!({
        "commands": {"quest": {"applied": 4, "insufficient": 2}, "(adjustment)": {"applied": 1}},
        "created": {"gold": {"quest": 40}, "energy": {"(initial)": 20, "(regen)": 12}},
        "drained": {"energy": {"quest": 20}, "gold": {"(adjustment)": 15}},
        "hours": [{"applied": 4, "refused": 2}, {"applied": 1, "refused": 0}],
    });
    eventually("every sum is stored", async || {
        let hours = &game.admin.get("/v1/admin/overview").await.ok()["hours"];
        hours[0]["applied"] == 4 && hours[0]["refused"] == 2 && hours[1]["applied"] == 1
    })
    .await;
    assert_has(&game.admin.get("/v1/admin/overview").await.ok(), whole);
    let last_hour = game.admin.get("/v1/admin/overview?hours=1").await.ok();
    assert_eq!(last_hour["commands"], json!({"(adjustment)": {"applied": 1}}));
}

#[tokio::test]
async fn the_overview_counts_a_transfer_once_and_no_creation_or_timeout_as_a_command() {
    let raid = "[actions.raid]\ncost = { points = 1 }\nhold = { timeout = \"1m\" }";
    let game = Game::start(Setup::Sqlite, &format!("{POINTS}{raid}")).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    game.transfer(&alice, &bob, json!({"points": 1})).await.applied();
    alice.hold("raid").await;
    game.advance("2m").await;
    alice.state().await;
    let overview = game.admin.get("/v1/admin/overview").await.ok();
    let commands = json!({
        "(transfer)": {"applied": 1}, "raid": {"applied": 1},
        "(create)": {"applied": 2}, "(timeout)": {"applied": 1},
    });
    assert_eq!(overview["commands"], commands);
    assert_has(&overview["hours"], json!([{"applied": 2, "refused": 0}]));
}
