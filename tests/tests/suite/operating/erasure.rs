//! Erasing a player.

use std::fs;

use sqlx::{Connection, Executor, SqliteConnection};

use crate::compatibility::database_of;
use crate::prelude::*;

/// Whether SQLite's file or its log has this text anywhere.
fn files_have(database: &Database, text: &str) -> bool {
    let path = database.url.strip_prefix("sqlite://").unwrap();
    // Another process reads them, since closing a handle would drop this one's locks.
    let mut grep = std::process::Command::new("grep");
    grep.args(["-qsaF", text, path, &format!("{path}-wal")]).status().unwrap().success()
}

#[tokio::test]
async fn sqlites_files_keep_no_erased_id_even_while_the_server_runs() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let players: Vec<_> = (0..40).map(|n| game.newcomer(&format!("somebody-{n:02}"))).collect();
    for _ in 0..3 {
        at_once(players.iter().map(|player| player.sync(Player::repeated("spend", 9)))).await;
    }
    // This stands for the copy that SQLite leaves now and then when it moves a row.
    game.database.sql("INSERT INTO feed_aliases VALUES (-1, 'a stray somebody-00')").await;
    game.database.sql("DELETE FROM feed_aliases WHERE alias = -1").await;
    for player in players.iter().step_by(4) {
        assert!(files_have(&game.database, &player.name));
        player.erase().await.with_status(204);
        assert!(!files_have(&game.database, &player.name));
    }

    // A long reader needs the old pages. It holds up neither the erasure nor play.
    let mut reader = SqliteConnection::connect(&game.database.url).await.unwrap();
    reader.execute("BEGIN; SELECT count(*) FROM players").await.unwrap();
    players[1].erase().await.with_status(204);
    players[2].act("spend").await.refused("insufficient");
    assert!(files_have(&game.database, &players[1].name));
    reader.close().await.unwrap();
    eventually("the id is gone", async || !files_have(&game.database, &players[1].name)).await;
    game.audit().await;
}

#[tokio::test]
async fn a_large_sqlite_file_has_its_rows_overwritten_and_is_rewritten_at_the_next_start() {
    let mut game = Game::start(Setup::Sqlite, POINTS).await;
    game.database.sql("CREATE TABLE bulk AS SELECT zeroblob(18000000)").await;
    game.database.sql("DROP TABLE bulk").await;
    game.player("somebody").await.erase().await.with_status(204);
    assert!(!files_have(&game.database, "somebody"));
    let path = game.database.url.strip_prefix("sqlite://").unwrap().to_owned();
    assert!(fs::metadata(&path).unwrap().len() > 18_000_000);
    game.servers[0].kill().await;
    game.start_servers().await;
    assert!(fs::metadata(&path).unwrap().len() < 1_000_000);
}

#[tokio::test]
async fn an_upgrade_removes_what_an_earlier_release_left_in_sqlites_free_space() {
    let database = database_of("fixtures/0.2.0".as_ref(), Setup::Sqlite).await;
    database.sql("INSERT INTO feed_aliases VALUES (-1, 'long-since-erased')").await;
    database.sql("DELETE FROM feed_aliases WHERE alias = -1").await;
    assert!(files_have(&database, "since-erased"));
    let _server = Server::start(&mut program(), &[format!("--database={}", database.url)]).await;
    assert!(!files_have(&database, "since-erased"));
    statledger(&["audit", "--database", &database.url]).await.succeeded();
}

#[apply(on_every_setup!)]
async fn an_erased_player_is_gone_for_good_by_every_route(setup: Setup) {
    let mut game = Game::start(setup, POINTS).await;
    let (alice, bob) = (game.newcomer("alice"), game.player("bob").await);
    let id = new_id();
    alice.act_as(&id, "spend").await.applied();
    let mut stream = alice.get("/events").follow().await;
    stream.states_until(2).await;
    alice.erase().await.with_status(204);
    assert_eq!(stream.next().await, None);

    game.restart().await;
    game.advance("400d").await;
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    for call in [
        alice.get(""),
        alice.get("/receipts"),
        alice.get(&format!("/receipts/{id}")),
        alice.get("/events"),
        alice.act("spend"),
        alice.act_as(&id, "spend"),
        alice.sync(json!([])),
        alice.by_key().get(""),
        alice.administer("/adjustments", json!({"add": {"points": 1}, "create": true})),
        game.admin.request("PUT", &alice.admin_path("")),
        game.transfer(&bob, &alice, json!({"points": 1})),
    ] {
        call.await.problem(410, "player_erased");
    }
    assert_eq!(bob.amount("points").await, 10);
    let players = game.admin.get("/v1/admin/players").await.ok();
    assert_has(&players["players"], json!([{"player": "bob"}]));
    game.newcomer("nobody").erase().await.problem(404, "unknown_player");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn erasing_returns_held_stock_keeps_sold_stock_sold_and_leaves_no_data(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let (alice, bob) = (game.newcomer("alice"), game.player("bob").await);
    alice.act("open_chest").await.applied();
    game.advance("2d").await;
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    alice.add("coins", 500).await.applied();
    alice.act("buy_crown").await.applied();
    alice.hold("enter_vault").await;
    alice.hold("play_level").await;
    alice.erase().await.with_status(204);

    assert_eq!((game.pool("vault").await, game.pool("crowns").await), (1, 9));
    bob.hold("enter_vault").await;
    for rows in [
        "receipts WHERE player = 'alice'",
        "pool_holds WHERE player = 'alice'",
        "players WHERE player = 'alice'",
        "erasures",
        "log WHERE subject LIKE '%alice%'",
    ] {
        assert_eq!(game.database.count(rows).await, 0, "{rows}");
    }
    game.command(&["audit"]).await.succeeded();
}

#[apply(on_every_setup!)]
async fn commands_that_race_with_an_erasure_do_not_bring_the_player_back(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.newcomer("alice");
    alice.get("").await.ok();
    let calls = (0..60).map(|n| if n == 20 { alice.erase() } else { alice.act("spend") });
    for reply in at_once(calls).await {
        assert!([200, 204, 409, 410].contains(&reply.status), "{reply:?}");
    }
    alice.by_key().get("").await.problem(410, "player_erased");
    assert_eq!(game.database.count("receipts").await, 0);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn the_hash_of_an_erased_id_differs_from_ledger_to_ledger(setup: Setup) {
    let mut subjects = Vec::new();
    for _ in 0..2 {
        let game = Game::start(setup, POINTS).await;
        game.player("alice").await.erase().await.with_status(204);
        subjects.push(game.admin.get("/v1/admin/log").await.ok()["entries"][0]["subject"].clone());
    }
    assert_ne!(subjects[0], subjects[1]);
}

#[apply(on_both_stores!)]
async fn a_long_history_goes_in_batches_and_a_crash_leaves_the_rest_to_the_next_server(
    setup: Setup,
) {
    let mut game = Game::start(setup, POINTS).await;
    let (alice, _bob) = (game.newcomer("alice"), game.player("bob").await);
    alice.get("").await.ok();
    alice.act_hundreds(25, "splurge").await;
    // The database refuses to remove the row, so the last batch fails until the server is killed.
    game.database.sql("CREATE TABLE pin (player TEXT REFERENCES players (player))").await;
    game.database.sql("INSERT INTO pin VALUES ('alice')").await;
    alice.erase().await.with_status(204);
    alice.get("/receipts").await.problem(410, "player_erased");
    let left = async |game: &Game| game.database.count("receipts WHERE player = 'alice'").await;
    assert!((1..=501).contains(&left(&game).await));
    game.servers[0].kill().await;

    game.command(&["audit"]).await.succeeded();
    let export = game.command(&["export"]).await.succeeded();
    assert!(export.contains("bob") && !export.contains("alice"), "{export}");
    game.database.sql("DROP TABLE pin").await;
    game.start_servers().await;
    eventually("it is finished", async || game.database.count("erasures").await == 0).await;
    assert_eq!((left(&game).await, game.database.count("players").await), (0, 1));
    alice.get("").await.problem(410, "player_erased");
    game.audit().await;
}

#[tokio::test]
async fn erasing_removes_the_state_and_the_receipts_from_redis() {
    let redis = Redis::start().await;
    let game = Game::plan(Setup::TwoServers, POINTS).redis(&[&redis.url]).start().await;
    let (alice, id) = (game.newcomer("alice"), new_id());
    let entries_with_data = async || {
        let mut count = 0;
        for key in redis.query::<Vec<String>>(&["KEYS", "*alice*"]).await {
            let values: Vec<Option<String>> = redis.query(&["HVALS", &key]).await;
            count += values.iter().flatten().filter(|value| value.contains("points")).count();
        }
        count
    };
    eventually("the state and a receipt are cached", async || {
        alice.act_as(&id, "spend").await.applied();
        alice.get("").await.ok();
        entries_with_data().await == 2
    })
    .await;
    // Otherwise they would go by themselves, and prove nothing.
    for key in redis.query::<Vec<String>>(&["KEYS", "*alice*"]).await {
        redis.query::<()>(&["PERSIST", &key]).await;
    }

    alice.erase().await.with_status(204);
    eventually("Redis holds none of it", async || entries_with_data().await == 0).await;
    for server in &game.servers {
        alice.at(&server.url).get("").await.problem(410, "player_erased");
        alice.at(&server.url).act_as(&id, "spend").await.problem(410, "player_erased");
    }
}
