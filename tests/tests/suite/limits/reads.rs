//! What reads may take.

use std::time::Duration;

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};
use tokio::time::timeout;

use super::capped;
use crate::prelude::*;

/// The `seq` of each receipt on each page, going on from `cursor` with each page's `link`.
async fn pages(player: &Player, query: &str, (cursor, link): (&str, &str)) -> Vec<Vec<i64>> {
    let (mut pages, mut from) = (Vec::new(), json!(if cursor == "after" { 0 } else { i64::MAX }));
    while !from.is_null() {
        let page = player.get(&format!("/receipts?{query}&{cursor}={from}")).await.ok();
        let receipts = page["receipts"].as_array().unwrap();
        pages.push(receipts.iter().map(|receipt| receipt["seq"].as_i64().unwrap()).collect());
        from = page[link].clone();
    }
    pages
}

#[apply(on_both_stores!)]
async fn a_page_looks_through_5000_receipts_and_says_where_to_go_on(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    alice.act("spend").await.applied();
    alice.act_hundreds(49, "splurge").await;
    alice.sync(Player::repeated("splurge", 97)).await.ok();
    alice.sync(Player::repeated("spend", 3)).await.ok();

    // The stretches end between 2 and 3 from the newest, and between 5000 and 5001 from the oldest.
    let (older, newer) = (("before", "next"), ("after", "previous"));
    assert_eq!(pages(&alice, "stat=spent", older).await, [vec![5002, 5001, 5000], vec![2]]);
    assert_eq!(pages(&alice, "stat=spent", newer).await, [vec![5000, 2], vec![5002, 5001]]);
    assert_eq!(pages(&alice, "stat=nothing", older).await, [[0; 0]; 2]);
}

#[tokio::test]
async fn a_read_whose_caller_hangs_up_keeps_its_turn_until_it_ends() {
    let game = Game::start(Setup::Postgres, POINTS).await;
    let alice = game.player("alice").await;
    let mut blocker = PgConnection::connect(&game.database.url).await.unwrap();
    sqlx::raw_sql("BEGIN; LOCK TABLE receipts").execute(&mut blocker).await.unwrap();
    let blocked =
        "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    let hang_up = async || {
        timeout(Duration::from_millis(100), alice.get("/receipts").attempt()).await.ok();
    };
    eventually("a query has started", async || {
        hang_up().await;
        game.database.count(blocked).await > 0
    })
    .await;
    for _ in 0..5 {
        hang_up().await;
    }
    assert!(game.database.count(blocked).await <= 1);
    blocker.close().await.unwrap();
    alice.get("/receipts").until_answered().await.ok();
}

#[tokio::test]
async fn reads_have_a_rate_limit_of_their_own() {
    let game = capped(&format!("{POINTS}[pools.p]\n[counters.c]")).rate_limit(Some(1));
    let game = game.start().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let is_limited = async |path: &str| {
        let replies = join_all((0..100).map(|_| alice.client().get(path).into_future())).await;
        replies.iter().any(|reply| reply.text.contains("reads too fast"))
    };
    let mut served = 0;
    while !is_limited(&alice.path("")).await {
        served += 100;
        assert!(served < 5000, "nothing was rate limited");
    }
    assert!(served >= 900, "a burst of only {served}");
    for path in [&alice.path("/receipts"), "/v1/economy", "/v1/pools/p", "/v1/counters/c"] {
        assert!(is_limited(path).await, "{path}");
    }
    alice.act("spend").await.applied();
    alice.by_key().get("").await.ok();
    bob.get("").await.ok();
}

#[tokio::test]
async fn unknown_keys_and_readiness_checks_each_take_one_connection_at_most() {
    let mut game = Game::start(Setup::Postgres, POINTS).await;
    let mut blocker = PgConnection::connect(&game.database.url).await.unwrap();
    // A server without boards looks for rounds once, soon after its start, and reads the clock for
    // that. This lock shows when it has.
    game.servers[0].stop().await;
    sqlx::raw_sql("BEGIN; LOCK TABLE board_rounds").execute(&mut blocker).await.unwrap();
    game.start_servers().await;
    let blocked = async |table: &str| {
        let rows = format!(
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
                AND query LIKE '%FROM {table}%'"
        );
        game.database.count(&rows).await
    };
    eventually("it looks for rounds", async || blocked("board_rounds").await > 0).await;

    sqlx::raw_sql("COMMIT; BEGIN; LOCK TABLE keys, ledger").execute(&mut blocker).await.unwrap();
    let unknown = (0..50).map(|n| game.anyone.with_bearer(&format!("sl_{n}")).get("/v1/economy"));
    let flood = tokio::spawn(at_once(
        unknown.chain((0..50).map(|_| game.anyone.get("/readyz"))).collect::<Vec<_>>(),
    ));
    eventually("both wait", async || blocked("keys").await > 0 && blocked("ledger").await > 0)
        .await;
    // The server also reads the clock by itself.
    assert!(blocked("keys").await <= 1 && blocked("ledger").await <= 2);
    blocker.close().await.unwrap();
    assert_eq!(tally(&flood.await.unwrap()), "50 ok, 50 unauthenticated");
}
