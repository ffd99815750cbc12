//! Servers that stop, and a database that goes away.

use std::time::Duration;

use sqlx::{Connection, PgConnection, SqliteConnection};
use tokio::time::sleep;

use crate::prelude::*;

#[apply(on_every_setup!)]
async fn a_restart_keeps_balances_receipts_holds_pools_and_counters(setup: Setup) {
    let mut game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    let won = alice.hold("play_level").await;
    alice.by_key().end(&won, "commit").await.applied();
    let vault = alice.hold("enter_vault").await;
    let id = new_id();
    let chest = alice.act_as(&id, "open_chest").await;
    let (state, history) = (alice.state().await, alice.history().await);

    game.restart().await;
    alice.act_as(&id, "open_chest").await.repeats(&chest);
    assert_eq!(alice.state().await, state);
    assert_eq!(alice.history().await, history);
    assert_eq!(game.pool("vault").await, 0);
    assert_eq!(game.counter("levels_won", "").await, 1);
    alice.end(&vault, "commit").await.applied();
    game.audit().await;
}

/// Nothing can commit to the database until the result is dropped.
async fn block_commits(database: &str) -> Box<dyn Send> {
    if database.starts_with("sqlite:") {
        let mut connection = SqliteConnection::connect(database).await.unwrap();
        sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut connection).await.unwrap();
        return Box::new(connection);
    }
    let mut connection = PgConnection::connect(database).await.unwrap();
    let lock = sqlx::raw_sql("BEGIN; LOCK receipts IN EXCLUSIVE MODE");
    lock.execute(&mut connection).await.unwrap();
    Box::new(connection)
}

#[apply(on_every_setup!)]
async fn every_answer_given_before_a_kill_stands(setup: Setup) {
    let mut game = Game::start(setup, POINTS).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let ids: Vec<_> = (0..40).map(|_| new_id()).collect();
    let spends =
        |player: &Player| ids.iter().map(|id| player.act_as(id, "spend")).collect::<Vec<_>>();
    let answers = at_once(spends(&alice)).await;

    // Bob's commands are in flight at the kill, so a server that answers before it commits is caught.
    let blocker = block_commits(&game.database.url).await;
    let flights: Vec<_> = spends(&bob).into_iter().map(|it| tokio::spawn(it.attempt())).collect();
    eventually("each command is in a lane or answered", async || {
        let mut arrived = flights.iter().filter(|flight| flight.is_finished()).count();
        for server in &game.servers {
            arrived += game.admin.at(&server.url).metric("queue_depth").await as usize;
        }
        arrived >= flights.len()
    })
    .await;
    // Time for such a server to answer.
    sleep(Duration::from_secs(1)).await;
    for server in &mut game.servers {
        server.kill().await;
    }
    for flight in flights {
        if let Ok(reply) = flight.await.unwrap() {
            reply.problem(503, "unavailable");
        }
    }
    drop(blocker);

    game.start_servers().await;
    for (repeat, first) in at_once(spends(&alice)).await.iter().zip(&answers) {
        repeat.repeats(first);
    }
    assert_eq!(tally(&at_once(spends(&bob)).await), "10 applied, 30 insufficient");
    assert_eq!(bob.version().await, 41);
    game.audit().await;
}

#[tokio::test]
async fn without_its_database_a_server_is_healthy_but_not_ready_and_says_to_retry() {
    let plan = Game::plan(Setup::Postgres, POINTS).proxy_database();
    let game = plan.start().await;
    let alice = game.player("alice").await;
    game.database_link().cut();
    let id = new_id();
    let queue = json!([{"id": id, "action": "spend"}, {"id": new_id(), "action": "spend"}]);
    let (spend, sync, ready) =
        tokio::join!(alice.act_as(&id, "spend"), alice.sync(queue), game.anyone.get("/readyz"),);
    spend.problem(503, "unavailable");
    assert!(spend.header("retry-after").is_some());
    assert!(!spend.text.contains("postgres://"), "{spend:?}");
    sync.problem(503, "unavailable");
    ready.with_status(503);
    game.anyone.get("/healthz").await.ok();

    game.database_link().mend().await;
    alice.act_as(&id, "spend").until_answered().await.applied();
    game.anyone.get("/readyz").until_answered().await.ok();
    assert_eq!(alice.amount("points").await, 9);
    game.audit().await;
}

#[tokio::test]
async fn a_write_whose_reply_from_the_database_is_lost_is_charged_once() {
    let plan = Game::plan(Setup::Postgres, POINTS).proxy_database();
    let game = plan.start().await;
    let alice = game.player("alice").await;
    let (id, link) = (new_id(), game.database_link());
    // The reason travels to the database only in the write.
    link.drop_reply_to("lost-on-the-way");
    let fine = json!({"id": id, "reason": "lost-on-the-way", "add": {"points": -3}});
    let first = alice.adjustment(fine.clone()).await;
    first.problem(503, "unavailable");
    assert!(link.dropped_replies() > 0);

    link.mend().await;
    alice.adjustment(fine).until_answered().await.applied();
    assert_eq!(alice.amount("points").await, 7);
    game.audit().await;
}
