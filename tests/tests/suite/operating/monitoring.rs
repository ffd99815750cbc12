//! Metrics and logs.

use crate::prelude::*;

#[tokio::test]
async fn metrics_count_outcomes_repeats_groups_and_amounts() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    let alice = game.player("alice").await;
    for _ in 0..5 {
        let id = new_id();
        let first = alice.act_as(&id, "quest").await;
        alice.act_as(&id, "quest").await.repeats(&first);
    }
    alice.act("made_up_name").await.refused("unknown_action");
    for (series, expected) in [
        (r#"commands_total{action="quest",outcome="applied""#, 4.0),
        (r#"commands_total{action="quest",outcome="refused",code="insufficient""#, 1.0),
        (r#"stat_created_total{stat="gold""#, 40.0),
        (r#"stat_spent_total{stat="energy""#, 20.0),
        (r#"http_responses_total{status="409""#, 3.0),
        ("repeats_total", 5.0),
        ("group_size_count", 12.0),
        ("commit_seconds_count", 12.0),
    ] {
        eventually(series, async || game.admin.metric(series).await == expected).await;
    }
    let text = game.admin.get("/metrics").await.text;
    assert!(text.contains("\nstatledger_queue_depth 0\n"), "{text}");
    assert!(!text.contains("made_up_name") && !text.contains("alice"), "unbounded labels: {text}");
}

#[tokio::test]
async fn metrics_show_redis_hits_and_the_breaker() {
    let mut redis = Redis::start().await;
    let game = Game::plan(Setup::Sqlite, POINTS).redis(&[&redis.url]).start().await;
    let alice = game.player("alice").await;
    eventually("a read hits", async || {
        alice.get("").await.ok();
        game.admin.metric(r#"redis_lookups_total{entry="player",result="hit""#).await > 0.0
    })
    .await;
    let breaker = async || game.admin.metric("redis_breaker_open").await;
    redis.kill().await;
    eventually("the breaker opens", async || breaker().await == 1.0).await;
    redis.revive().await;
    eventually("the breaker closes", async || breaker().await == 0.0).await;
}

#[tokio::test]
async fn a_json_log_has_each_requests_id_and_a_refusal_is_no_error_in_it() {
    let flags = ["--log-format=json", "--log-level=debug"];
    // Without a source of points, publishing would log a warning.
    let economy = format!("{POINTS}\n[actions.award]\ncaller = 'server'\nreward.points = 1");
    let game = Game::plan(Setup::Sqlite, &economy).real_time().flags(&flags).start().await;
    let alice = game.player("alice").await;
    let refused = alice.act("splurge").await;
    refused.refused("insufficient");
    let named = alice.act("spend").header("x-request-id", "from-the-proxy").await;
    assert_eq!(named.header("x-request-id"), Some("from-the-proxy"));
    alice.send(json!({})).await.with_status(400);
    alice.with_token("nonsense").get("").await.with_status(401);

    let log = game.servers[0].log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let line_of = |reply: &Reply| {
        let id = reply.header("x-request-id").unwrap();
        lines.iter().find(|line| line["request_id"] == id).expect("a line with this id")
    };
    assert_has(line_of(&refused), json!({"status": 409, "code": "insufficient"}));
    assert_has(line_of(&named), json!({"status": 200, "path": "/v1/players/alice/actions"}));
    assert!(lines.iter().all(|line| line["level"] == "INFO" || line["level"] == "DEBUG"), "{log}");
}

#[tokio::test]
async fn no_secret_reaches_the_log_even_at_its_most_talkative() {
    let mut redis = Redis::start().await;
    let redis_password = "the-password-of-redis";
    redis.query::<()>(&["ACL", "SETUSER", "game", "on", "~*", "&*", "+@all"]).await;
    redis.query::<()>(&["ACL", "SETUSER", "game", &format!(">{redis_password}")]).await;
    let url = redis.url.replace("//", &format!("//game:{redis_password}@"));
    let plan = Game::plan(Setup::Postgres, POINTS).proxy_database().redis(&[&url]);
    let mut game = plan.flags(&["--log-level=trace", "--guests"]).start().await;

    let key = game.new_key("backend", "server").await;
    let backend = game.anyone.with_bearer(&key);
    let minted = backend.post("/v1/admin/tokens", json!({"player": "alice"})).await;
    let token = minted.with_status(201)["token"].as_str().unwrap().to_owned();
    let guest = game.anyone.post("/v1/guests", json!({})).await.with_status(201);
    let alice = game.newcomer("alice").with_token(&token);
    alice.act("spend").await.applied();
    alice.with_token(&format!("{key}0")).get("").await.with_status(401);
    alice.get(&format!("?access_token={token}")).await.with_status(400);
    redis.kill().await;
    eventually("Redis is missed", async || {
        alice.get("").await.ok();
        game.servers[0].log().contains("Redis is down")
    })
    .await;
    game.database_link().cut();
    alice.act("spend").await.with_status(503);
    game.servers[0].kill().await;

    let log = game.servers[0].log();
    assert!(log.contains("/v1/admin/tokens"), "{log}");
    let guest_token = guest["token"].as_str().unwrap();
    for secret in [ADMIN_KEY, TOKEN_SECRET, &key, &token, guest_token, redis_password] {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
}

#[tokio::test]
async fn a_database_that_cannot_be_opened_is_named_without_its_password() {
    let database = Database::create(Setup::Postgres).await;
    let mut url = reqwest::Url::parse(&format!("{}_missing", database.url)).unwrap();
    url.set_password(Some("hunter2")).unwrap();
    let misspelt = url.as_str().replacen("postgres", "postgers", 1);
    for url in [url.as_str(), &misspelt, &format!("{url}?sslmode=perhaps")] {
        let run = statledger(&["serve", "--listen", "127.0.0.1:0", "--database", url]).await;
        assert!(!run.output.contains("hunter2"), "{}", run.output);
        run.failed_saying(&["database"]);
    }
}
