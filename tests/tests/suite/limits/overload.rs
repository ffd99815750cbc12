//! More work than the server can take, and stopping in the middle of it.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use sqlx::{Connection, SqliteConnection};
use tokio::time::sleep;

use super::capped;
use crate::prelude::*;

/// Commands that may wait in a lane. SQLite has one lane.
const CAPACITY: usize = 4096;
const SYNC: usize = 100;
const TAPS: &str = "stats.taps = {}\nactions.tap = { reward = { taps = 1 } }";

fn taps() -> Value {
    (0..SYNC).map(|_| json!({"id": new_id(), "action": "tap"})).collect()
}

/// The server cannot commit until this connection is closed.
async fn block_commits(game: &Game) -> SqliteConnection {
    let mut connection = SqliteConnection::connect(&game.database.url).await.unwrap();
    sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut connection).await.unwrap();
    connection
}

#[tokio::test]
async fn at_three_times_capacity_the_excess_gets_503_at_once_and_service_recovers() {
    let game = capped(TAPS).start().await;
    let crowd = (0..3 * CAPACITY / SYNC).map(|n| (game.newcomer(&format!("p{n}")), taps()));
    let crowd: Vec<_> = crowd.collect();
    let syncs = || crowd.iter().map(|(player, taps)| player.sync(taps.clone()));

    let blocker = block_commits(&game).await;
    let mut waiting: FuturesUnordered<_> = syncs().map(Call::into_future).collect();
    // These are answered while nothing can commit, so they did not wait for their turn.
    while waiting.len() > CAPACITY / SYNC {
        let reply = waiting.next().await.unwrap();
        reply.problem(503, "unavailable");
        assert!(reply.header("retry-after").is_some());
    }
    assert!(game.admin.metric("overloads_total").await > 0.0);
    assert!(game.admin.metric("queue_depth").await <= CAPACITY as f64);
    game.anyone.get("/healthz").await.ok();
    blocker.close().await.unwrap();
    waiting.count().await;

    for reply in at_once(syncs()).await {
        assert_eq!(reply.ok()["player"]["stats"]["taps"]["amount"], SYNC);
    }
    eventually("the queue is empty", async || game.admin.metric("queue_depth").await == 0.0).await;
    game.audit().await;
}

#[tokio::test]
async fn players_who_fill_a_lane_leave_room_for_keys() {
    let game = capped(TAPS).start().await;
    let alice = game.player("alice").await;
    let blocker = block_commits(&game).await;
    let syncs = (0..60).map(|n| game.newcomer(&format!("p{n}")).sync(taps()).into_future());
    let mut waiting: FuturesUnordered<_> = syncs.collect();
    while waiting.len() > CAPACITY / SYNC {
        waiting.next().await.unwrap().problem(503, "unavailable");
    }
    let by_key = tokio::spawn(alice.by_key().sync(taps()).into_future());
    let is_queued = async || game.admin.metric("queue_depth").await > CAPACITY as f64;
    eventually("the key's commands are queued", is_queued).await;
    blocker.close().await.unwrap();
    by_key.await.unwrap().ok();
}

#[tokio::test]
async fn the_guests_of_one_address_fill_only_a_part_of_a_lane() {
    let game = capped(TAPS).rate_limit(None).flags(&["--guests"]).start().await;
    let guests = join_all((0..60).map(async |_| game.new_guest().await.0)).await;
    let blocker = block_commits(&game).await;
    let mut waiting: FuturesUnordered<_> =
        guests.iter().map(|guest| guest.sync(taps()).into_future()).collect();
    while waiting.len() > 1024 / SYNC {
        waiting.next().await.unwrap().problem(429, "rate_limited");
    }
    blocker.close().await.unwrap();
    waiting.count().await;
    guests[0].act("tap").until_answered().await.applied();
}

#[tokio::test]
async fn a_flooding_player_does_not_starve_the_others() {
    let game = capped(TAPS).rate_limit(None).start().await;
    let (flooder, alice) = (game.player("flooder").await, game.player("alice").await);
    let is_over = Cell::new(false);
    let flood = async {
        let syncs = (0..3 * CAPACITY / SYNC).map(|_| flooder.sync(taps()));
        let reads = (0..100).map(|_| flooder.get("/receipts?limit=100"));
        let replies = join_all(syncs.chain(reads).map(Call::into_future)).await;
        is_over.set(true);
        replies
    };
    let play = async {
        // Within one burst, so that her own limit is never the cause.
        for _ in (0..150).take_while(|turn| *turn < 10 || !is_over.get()) {
            alice.act("tap").await.applied();
            alice.get("").await.ok();
        }
    };
    let (replies, ()) = tokio::join!(flood, play);
    let limited = replies.iter().filter(|reply| reply.status == 429).count();
    assert!(limited > 2 * CAPACITY / SYNC, "{}", tally(&replies));
    assert_eq!(game.admin.metric("overloads_total").await, 0.0);
    game.audit().await;
}

#[tokio::test]
async fn sigterm_ends_the_streams_and_finishes_what_was_accepted() {
    let mut game = capped(TAPS).start().await;
    let (alice, admin) = (game.player("alice").await, game.admin.clone());
    let mut stream = alice.get("/events").follow().await;
    stream.states_until(1).await;
    let blocker = block_commits(&game).await;
    let accepted = tokio::spawn(join_all((0..30).map(|_| alice.act("tap").into_future())));
    eventually("all are queued", async || admin.metric("queue_depth").await == 30.0).await;

    let (status, ()) = tokio::join!(game.servers[0].stop(), async {
        assert_eq!(stream.next().await, None);
        // Time for a server that did not wait to drop its connections.
        sleep(Duration::from_millis(1500)).await;
        blocker.close().await.unwrap();
    });
    assert!(status.success(), "{status}");
    assert_eq!(tally(&accepted.await.unwrap()), "30 applied");
    game.start_servers().await;
    assert_eq!(alice.amount("taps").await, 30);
    game.audit().await;
}
