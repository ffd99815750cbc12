//! Counters that add in Redis and are flushed to the database.

use std::ops::RangeInclusive;

use crate::counters::count;
use crate::prelude::*;

/// A key that the proxies can pick out of the traffic.
const KEY: &str = "the-marked-page";

fn plan(setup: Setup, flush_every: &str) -> Plan {
    let economy = format!(
        r#"
        [stats.gold]
        [counters.views]
        caller = "anyone"
        mode = "buffered"
        flush_every = "{flush_every}"
        "#
    );
    Game::plan(setup, &economy)
}

/// Counts views, and moves the range that the total must be in.
async fn view(game: &Game, views: i64, total: &mut RangeInclusive<i64>) {
    for _ in 0..views {
        count(&game.anyone, "views", json!({"key": KEY})).await.ok();
    }
    *total = total.start() + views..=total.end() + views;
}

/// One view at each server. If its link to Redis has just failed, the view may be lost.
async fn view_during_failure(game: &Game, total: &mut RangeInclusive<i64>) {
    let at_least = *total.start();
    view(game, game.servers.len() as i64, total).await;
    *total = at_least..=*total.end();
}

/// Counts views until one reaches Redis, as they do again some time after a failure.
async fn until_buffering(game: &Game, redis: &Redis, total: &mut RangeInclusive<i64>) {
    redis.query::<()>(&["CONFIG", "RESETSTAT"]).await;
    eventually("a view is added in Redis", async || {
        view(game, 1, total).await;
        redis.query::<String>(&["INFO", "commandstats"]).await.contains("incrby")
    })
    .await;
}

/// What the database holds, read from a server without Redis.
async fn flushed(game: &Game, observer: &Server) -> i64 {
    let path = format!("/v1/counters/views?key={KEY}");
    let reply = game.admin.at(&observer.url).get(&path).await;
    reply.ok()["value"].as_i64().unwrap()
}

async fn assert_flushes_to(game: &Game, observer: &Server, total: &RangeInclusive<i64>) {
    eventually("every view is in the database", async || {
        flushed(game, observer).await >= *total.start()
    })
    .await;
    let stored = flushed(game, observer).await;
    let read = game.counter("views", KEY).await;
    assert!(total.contains(&stored), "{stored} stored, not {total:?}");
    assert!(total.contains(&read), "{read} read, not {total:?}");
}

#[tokio::test]
async fn reads_include_what_is_not_yet_flushed() {
    let game = plan(Setup::TwoServers, "1h").start().await;
    let observer = game.server_without_redis().await;
    let mut total = 0..=0;
    // Until a read is seen to be ahead of the database: a flush at the start may catch up once.
    eventually("a read is ahead of the database", async || {
        view(&game, 20, &mut total).await;
        let read = game.counter("views", KEY).await;
        total.contains(&read) && flushed(&game, &observer).await < read
    })
    .await;
    eventually("anyone reads the total", async || {
        let path = format!("/v1/counters/views?key={KEY}");
        total.contains(&game.anyone.get(&path).await.ok()["value"].as_i64().unwrap())
    })
    .await;
}

#[tokio::test]
async fn the_last_increments_are_flushed_after_traffic_stops() {
    let game = plan(Setup::TwoServers, "1s").start().await;
    let observer = game.server_without_redis().await;
    let mut total = 0..=0;
    for views in [50, 1] {
        view(&game, views, &mut total).await;
        assert_flushes_to(&game, &observer, &total).await;
    }
    game.audit().await;
}

#[tokio::test]
async fn nothing_counts_twice_when_the_step_after_the_database_write_fails() {
    let redis = Redis::start().await;
    let redis_link = Proxy::start(&redis.url).await;
    let plan = plan(Setup::Postgres, "1s").redis(&[&redis_link.url]);
    let game = plan.proxy_database().start().await;
    let observer = game.server_without_redis().await;
    let database_link = game.database_link();
    let mut total = 0..=0;
    view(&game, 20, &mut total).await;
    assert_flushes_to(&game, &observer, &total).await;

    database_link.hold_back(KEY);
    view(&game, 20, &mut total).await;
    eventually("a flush is on its way", async || database_link.is_holding_back()).await;
    redis_link.cut();
    let before = flushed(&game, &observer).await;
    database_link.mend().await;
    eventually("the flush is written", async || flushed(&game, &observer).await > before).await;

    view_during_failure(&game, &mut total).await;
    redis_link.mend().await;
    until_buffering(&game, &redis, &mut total).await;
    for _ in 0..2 {
        view(&game, 1, &mut total).await;
        assert_flushes_to(&game, &observer, &total).await;
    }
    game.audit().await;
}

#[tokio::test]
async fn nothing_counts_twice_when_the_reply_to_a_flush_is_lost() {
    let redis = Redis::start().await;
    let plan = plan(Setup::TwoServers, "1s").redis(&[&redis.url]);
    let game = plan.proxy_database().start().await;
    let observer = game.server_without_redis().await;
    let link = game.database_link();
    let mut total = 0..=0;
    view(&game, 20, &mut total).await;
    assert_flushes_to(&game, &observer, &total).await;

    link.drop_reply_to(KEY);
    view(&game, 20, &mut total).await;
    eventually("two flushes have failed", async || link.dropped_replies() >= 2).await;
    link.mend().await;
    view(&game, 1, &mut total).await;
    assert_flushes_to(&game, &observer, &total).await;
}

#[tokio::test]
async fn an_increment_whose_outcome_is_unknown_is_not_sent_again() {
    let redis = Redis::start().await;
    let link = Proxy::start(&redis.url).await;
    let game = plan(Setup::Postgres, "1s").redis(&[&link.url]).start().await;
    let observer = game.server_without_redis().await;
    let mut total = 0..=0;
    view(&game, 5, &mut total).await;
    assert_flushes_to(&game, &observer, &total).await;

    link.drop_reply_to(KEY);
    view_during_failure(&game, &mut total).await;
    assert!(link.dropped_replies() > 0);
    link.mend().await;
    until_buffering(&game, &redis, &mut total).await;
    for _ in 0..2 {
        view(&game, 5, &mut total).await;
        assert_flushes_to(&game, &observer, &total).await;
    }
}

#[tokio::test]
async fn what_was_flushed_survives_a_redis_that_is_emptied_or_rolled_back() {
    let mut redis = Redis::start().await;
    let game = plan(Setup::TwoServers, "1s").redis(&[&redis.url]);
    let game = game.start().await;
    let observer = game.server_without_redis().await;
    let mut total = 0..=0;
    view(&game, 30, &mut total).await;
    assert_flushes_to(&game, &observer, &total).await;

    redis.empty().await;
    view(&game, 10, &mut total).await;
    redis.query::<()>(&["SAVE"]).await;
    view(&game, 10, &mut total).await;
    assert_flushes_to(&game, &observer, &total).await;

    redis.kill().await;
    view_during_failure(&game, &mut total).await;
    let stored = flushed(&game, &observer).await;
    assert!(total.contains(&stored), "{stored} stored, not {total:?}");
    total = stored..=stored;
    redis.revive().await;
    until_buffering(&game, &redis, &mut total).await;
    // Few enough to hide behind the ten that the snapshot lacks, if the totals were confused.
    for _ in 0..3 {
        view(&game, 2, &mut total).await;
        assert_flushes_to(&game, &observer, &total).await;
    }
    game.audit().await;
}

#[tokio::test]
async fn a_flusher_that_is_killed_before_any_of_its_steps_loses_and_doubles_nothing() {
    let redis = Redis::start().await;
    let redis_link = Proxy::start(&redis.url).await;
    let plan = plan(Setup::Postgres, "1s").redis(&[&redis_link.url]);
    let mut game = plan.proxy_database().start().await;
    let observer = game.server_without_redis().await;
    let mut total = 0..=0;
    // Finding the marked keys, reading their totals, storing them, and unmarking with an expiry.
    for (in_redis, step) in
        [(true, "HSCAN"), (true, "HGETALL"), (false, KEY), (true, "\r\n604800\r\n")]
    {
        // A lease that the test holds keeps the flusher off until the views are in.
        let lease = format!("{}lease:1000", until_marked(&game, &redis, &mut total).await);
        redis.query::<()>(&["SET", &lease, "test"]).await;
        view(&game, 7, &mut total).await;
        let link = if in_redis { &redis_link } else { game.database_link() };
        link.hold_back(step);
        redis.query::<()>(&["DEL", &lease]).await;
        eventually("the flusher is at that step", async || link.is_holding_back()).await;

        game.servers[0].kill().await;
        let link = if in_redis { &redis_link } else { game.database_link() };
        link.cut();
        eventually("the step is lost", async || !link.is_holding_back()).await;
        link.mend().await;
        game.start_servers().await;
        assert_flushes_to(&game, &observer, &total).await;
    }
}

/// Counts until the counter is in Redis, and gives the start of its keys there.
async fn until_marked(game: &Game, redis: &Redis, total: &mut RangeInclusive<i64>) -> String {
    until_buffering(game, redis, total).await;
    let keys: Vec<String> = redis.query(&["KEYS", "*totals*"]).await;
    keys[0].split_once("totals").unwrap().0.to_owned()
}

#[tokio::test]
async fn increments_outlive_the_server_that_took_them() {
    let mut game = plan(Setup::TwoServers, "1s").start().await;
    let mut total = 0..=0;
    view(&game, 30, &mut total).await;
    for server in &mut game.servers {
        server.kill().await;
    }
    game.start_servers().await;
    let observer = game.server_without_redis().await;
    assert_flushes_to(&game, &observer, &total).await;
}

#[tokio::test]
async fn without_redis_it_works_as_an_exact_counter() {
    for setup in [Setup::Sqlite, Setup::Postgres] {
        let mut game = plan(setup, "1h").start().await;
        for _ in 0..10 {
            count(&game.anyone, "views", json!({})).await.ok();
        }
        game.servers[0].kill().await;
        game.start_servers().await;
        assert_eq!(game.counter("views", "").await, 10);
    }
}

#[apply(on_one_setup!)]
async fn it_takes_no_id(setup: Setup) {
    let game = plan(setup, "1s").start().await;
    let reply = count(&game.anyone, "views", json!({"id": new_id()})).await;
    reply.bad_request("id");
    assert_eq!(game.counter("views", "").await, 0);
}
