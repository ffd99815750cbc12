//! A synchronous standby that goes away, and a replica that is only read.

use super::{game_on, own_postgres};
use crate::counters::count;
use crate::prelude::*;

const WAITING: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
const ECONOMY: &str = "stats.gems = {}\npools.seats = { initial = 1 }\ncounters.sales = {}";

/// An order, a count and an adjustment of a pool, each always under the same id.
fn order(game: &Game, kind: usize) -> Call {
    let id = "019b5a3e-6f1c-4a52-9d0e-3c1f6b7a8e21";
    let change = |add| json!({"id": id, "reason": "an order", "add": add});
    match kind {
        0 => game.newcomer("alice").adjustment(change(json!({"gems": 500}))),
        1 => count(&game.admin, "sales", json!({"id": id})),
        _ => game.admin.post("/v1/admin/pools/seats/adjustments", change(json!(5))),
    }
}

#[tokio::test]
async fn a_repeat_is_not_answered_from_a_commit_that_the_standby_lacks() {
    let mut primary = own_postgres().await;
    let plan = Game::plan(Setup::Postgres, ECONOMY).database(&primary.url);
    let game = plan.proxy_database().start().await;
    let alice = game.player("alice").await;
    // Storing the overview's sums would otherwise take one of the two connections for such writes.
    let stored = async || game.database.count("activity").await > 0;
    eventually("the activity is stored", stored).await;
    let mut standby = primary.start_synchronous_standby().await;
    standby.crash();
    let all_fail = async || {
        let replies = tokio::join!(order(&game, 0), order(&game, 1), order(&game, 2));
        <[Reply; 3]>::from(replies).iter().for_each(|it| drop(it.problem(503, "unavailable")));
    };
    all_fail().await;

    // A restart makes the waiting commits visible.
    primary.crash();
    primary.start(&[]).await;
    assert_eq!(alice.by_key().get("").until_answered().await.ok()["stats"]["gems"]["amount"], 500);
    all_fail().await;

    primary.crash();
    standby.start(&[]).await;
    standby.promote().await;
    game.database_link().lead_to(&standby.url);
    for kind in 0..3 {
        let reply = order(&game, kind).until_answered().await;
        reply.ok();
        assert_eq!(reply.header("idempotent-replayed"), None);
    }
    assert_eq!(alice.amount("gems").await, 500);
    assert_eq!((game.counter("sales", "").await, game.pool("seats").await), (1, 6));
}

#[tokio::test]
async fn a_commit_whose_wait_for_the_standby_is_cancelled_is_not_answered() {
    let primary = own_postgres().await;
    let game = game_on(&primary.url).await;
    let (alice, id) = (game.player("alice").await, new_id());
    let mut standby = primary.start_synchronous_standby().await;
    standby.crash();
    let cancel = async {
        loop {
            primary.sql(&format!("SELECT pg_cancel_backend(pid)::text {WAITING}")).await;
        }
    };
    // First the command's own commit is cancelled, and then that of the repeat.
    let spends = async {
        for _ in 0..2 {
            alice.act_as(&id, "spend").await.problem(503, "unavailable");
        }
    };
    tokio::select! { () = spends => {}, () = cancel => {} }
    assert!(game.servers[0].log().contains("the wait for the standby was cancelled"));

    standby.start(&[]).await;
    alice.act_as(&id, "spend").until_answered().await.applied();
    assert_eq!(alice.amount("points").await, 9);
}

#[tokio::test]
async fn while_commits_stall_a_server_is_not_ready_and_keeps_to_its_connections() {
    let primary = own_postgres().await;
    let game = game_on(&primary.url).await;
    let alice = game.player("alice").await;
    primary.set("synchronous_standby_names", "absent").await;
    primary.sql("CHECKPOINT").await;
    // Each round would leave a backend behind for each lane, and one for the check of readiness.
    for round in 0..4 {
        let commands = (0..12).map(|n| game.newcomer(&format!("p{round}-{n}")).act("spend"));
        let calls = commands.chain([game.anyone.get("/readyz")]).map(IntoFuture::into_future);
        for reply in futures_util::future::join_all(calls).await {
            reply.problem(503, "unavailable");
        }
    }
    let waiting = game.database.count(&WAITING[5..]).await;
    assert!((4..=8).contains(&waiting), "{waiting} backends wait, of the 8 that write");
    assert_eq!(alice.amount("points").await, 10);

    primary.set("synchronous_standby_names", "").await;
    game.anyone.get("/readyz").until_answered().await.ok();
    alice.act("spend").until_answered().await.applied();
    game.audit().await;
}

#[tokio::test]
async fn a_replica_can_be_audited_and_exported_and_a_server_on_it_is_not_ready() {
    let primary = own_postgres().await;
    let game = Game::plan(Setup::Postgres, POINTS).database(&primary.url);
    let game = game.proxy_database().start().await;
    game.player("alice").await.act("spend").await.applied();
    let replica = primary.start_standby().await;
    let on_replica = async |command| statledger(&[command, "--database", &replica.url]).await;
    assert!(on_replica("audit").await.succeeded().contains("receipts: 2"));
    assert_eq!(on_replica("export").await.succeeded().lines().count(), 2);

    game.database_link().lead_to(&replica.url);
    game.database_link().cut();
    game.anyone.get("/readyz").await.with_status(503);
    game.database_link().mend().await;
    eventually("the server says why it is not ready", async || {
        game.anyone.get("/readyz").await.with_status(503);
        game.servers[0].log().contains("read-only transaction")
    })
    .await;
}

#[tokio::test]
async fn the_log_warns_of_commits_that_do_not_wait_for_the_standby() {
    let primary = own_postgres().await;
    primary.set("synchronous_commit", "local").await;
    primary.set("synchronous_standby_names", "absent").await;
    let log = game_on(&primary.url).await.servers[0].log();
    assert!(log.contains("synchronous_commit = local: a failover can lose"), "{log}");
}
