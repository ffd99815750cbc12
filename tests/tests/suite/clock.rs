//! Game time: the database's clock, or the one that `--dev-clock` keeps there.

use crate::prelude::*;

#[apply(on_every_setup!)]
async fn the_dev_clock_is_shared_by_all_servers_and_survives_a_restart(setup: Setup) {
    let mut game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    assert_eq!(alice.act("spend").await.applied()["at_ms"], START_MS);
    let mut now_ms = START_MS;
    for (duration, ms) in [("30s", 30 * SECOND), ("5m", 5 * MINUTE), ("90d", 90 * DAY)] {
        now_ms += ms;
        assert_eq!(game.advance(duration).await, now_ms);
        for server in &game.servers {
            let receipt = alice.at(&server.url).act("spend").await.applied();
            assert_eq!(receipt["at_ms"], now_ms);
        }
    }
    game.restart().await;
    assert_eq!(alice.state().await["now_ms"], now_ms);
    game.audit().await;
}

#[tokio::test]
async fn the_dev_clock_moves_only_forwards_and_not_beyond_the_calendar() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    for advance in ["-5m", "5", "soon", "", "99999999999999999999d", "99999999d"] {
        let body = json!({"advance": advance});
        let reply = game.admin.post("/v1/admin/clock", body).await;
        reply.bad_request("advance");
    }
    assert_eq!(game.advance("1s").await, START_MS + SECOND);
}

#[apply(on_every_setup!)]
async fn a_database_on_real_time_has_no_dev_clock(setup: Setup) {
    let game = Game::plan(setup, POINTS).real_time().start().await;
    let body = json!({"advance": "1d"});
    let reply = game.admin.post("/v1/admin/clock", body).await;
    reply.problem(404, "not_found");
    let flags = ["serve", "--listen=127.0.0.1:0", "--dev-clock=2030-01-01T00:00:00Z"];
    game.command(&flags).await.failed_saying(&["--dev-clock"]);

    let alice = game.player("alice").await;
    let before = unix_seconds();
    let spend = alice.act("spend").header("date", "Fri, 01 Jan 2100 00:00:00 GMT");
    let at = spend.await.applied()["at_ms"].as_i64().unwrap() / SECOND;
    assert!((before..=unix_seconds()).contains(&at), "{at} after {before}");
}

#[apply(on_one_setup!)]
async fn a_stat_regenerates_on_real_time(setup: Setup) {
    let economy = r#"
        [stats.energy]
        cap = 1
        regen = { amount = 1, every = "1s" }
    "#;
    let game = Game::plan(setup, economy).real_time().start().await;
    let alice = game.player("alice").await;
    eventually("the stat is full", async || {
        alice.get("").await.ok()["stats"]["energy"]["amount"] == 1
    })
    .await;
    game.audit().await;
}

#[tokio::test]
async fn game_time_is_the_databases_clock_and_not_a_servers() {
    let mut game = Game::plan(Setup::TwoServers, RPG).real_time().start().await;
    let alice = game.player("alice").await;
    let spent_ms = alice.act("quest").await.applied()["at_ms"].as_i64().unwrap();
    // The database alone goes a day ahead: new connections find this function before PostgreSQL's.
    let name = game.database.url.rsplit('/').next().unwrap();
    for statement in [
        "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz
            LANGUAGE sql AS $$ SELECT pg_catalog.clock_timestamp() + interval '24 hours' $$",
        &format!("ALTER DATABASE {name} SET search_path = public, pg_catalog"),
    ] {
        game.database.sql(statement).await;
    }
    game.restart().await;
    for _ in 0..4 {
        let state = alice.state().await;
        assert!(state["now_ms"].as_i64().unwrap() >= spent_ms + DAY);
        assert_eq!(state["stats"]["energy"]["amount"], 20);
    }
    let receipt = alice.act("quest").await.applied();
    assert_eq!(changes(&receipt, "energy"), ["regen +5 = 20", "cost -5 = 15"]);
}
