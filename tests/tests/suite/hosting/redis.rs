//! Redis as a replica, as a Sentinel, and with a user of few rights.

use std::time::Duration;

use crate::counters::count;
use crate::prelude::*;

const DOCS: &str = include_str!("../../../../docs/databases.md");
const VIEWS: &str = r#"counters.views = { mode = "buffered", flush_every = "1s" }"#;

async fn game_with(redis: &str, counters: &str) -> Game {
    let economy = format!("{counters}\n{POINTS}");
    Game::plan(Setup::Postgres, &economy).redis(&[redis]).start().await
}

async fn redis_is(game: &Game, state: &str) {
    let is_so = async || game.anyone.get("/healthz").await.ok()["redis"] == state;
    eventually(&format!("Redis is {state}"), is_so).await;
}

async fn is_subscribed(game: &Game) -> bool {
    game.admin.metric("redis_subscribed").await == 1.0
}

/// The URL of the user that the docs make, with these rules added.
async fn user_of_the_docs(redis: &Redis, more: &[&str]) -> String {
    let command = DOCS.split_once("ACL SETUSER").unwrap().1.split_once("```").unwrap().0;
    let words: Vec<_> = command.split_whitespace().collect();
    redis.query::<()>(&[&["ACL", "SETUSER"], &words[..], more].concat()).await;
    redis.url.replace("//", "//statledger:PASSWORD@")
}

#[tokio::test]
async fn a_demoted_redis_is_left_for_the_new_primary() {
    let (first, second) = (Redis::start().await, Redis::start().await);
    second.follow(&first).await;
    let alone = game_with(&first.url, "").await;
    let game = game_with(&format!("{} {}", second.url, first.url), "").await;
    redis_is(&game, "up").await;
    second.query::<()>(&["REPLICAOF", "NO", "ONE"]).await;
    first.follow(&second).await;

    redis_is(&alone, "down").await;
    assert!(alone.servers[0].log().contains("this Redis is a replica"));
    alone.player("alice").await.act("spend").await.applied();
    let alice = game.player("alice").await;
    // Notices reach a replica too, so the server stays with the old primary until it hears none.
    eventually("the new primary is listened to", async || {
        !second.query::<Vec<String>>(&["PUBSUB", "CHANNELS"]).await.is_empty()
    })
    .await;
    eventually("the new primary is written to", async || {
        alice.get("").await.ok();
        alice.get("").await.ok();
        second.query::<i64>(&["DBSIZE"]).await > 0
    })
    .await;
}

#[tokio::test]
async fn a_sentinel_is_not_taken_for_redis() {
    let sentinel = Redis::start_sentinel().await;
    let game = game_with(&sentinel.url, "").await;
    redis_is(&game, "down").await;
    assert!(game.servers[0].log().contains("Sentinel"));
}

#[tokio::test]
async fn the_user_of_the_docs_is_refused_nothing() {
    let redis = Redis::start().await;
    let game = game_with(&user_of_the_docs(&redis, &[]).await, VIEWS).await;
    eventually("other servers are heard", async || is_subscribed(&game).await).await;
    let (alice, id) = (game.player("alice").await, new_id());
    for _ in 0..3 {
        alice.act_as(&id, "spend").await.applied();
    }
    alice.get("").await.ok();
    count(&game.admin, "views", json!({})).await.ok();
    eventually("the count is flushed", async || game.database.count("counters").await == 1).await;
    alice.erase().await.with_status(204);
    assert_eq!(game.counter("views", "").await, 1);
    assert_eq!(redis.query::<Vec<::redis::Value>>(&["ACL", "LOG"]).await, []);
}

#[tokio::test]
async fn a_user_without_channels_is_warned_of_once() {
    let redis = Redis::start().await;
    let game = game_with(&user_of_the_docs(&redis, &["resetchannels"]).await, "").await;
    let warnings = || {
        let log = game.servers[0].log();
        log.lines().filter(|line| line.contains("WARN") && line.contains("channel")).count()
    };
    eventually("the log warns", async || warnings() > 0).await;
    game.player("alice").await.act("spend").await.applied();
    assert_eq!((warnings(), is_subscribed(&game).await), (1, false));
}

#[tokio::test]
async fn an_idle_counter_costs_one_command_for_each_of_its_intervals() {
    let redis = Redis::start().await;
    let counter = |n| format!("counters.c{n} = {{ mode = \"buffered\", flush_every = \"1h\" }}\n");
    let _game = game_with(&redis.url, &(0..20).map(counter).collect::<String>()).await;
    let stats = async || redis.query::<String>(&["INFO", "commandstats"]).await;
    let each_once = async || stats().await.contains("cmdstat_hscan:calls=20,");
    eventually("each counter was looked at", each_once).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert!(each_once().await && !stats().await.contains("cmdstat_set:"), "{}", stats().await);
}
