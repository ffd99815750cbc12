//! Programs and databases of different formats.

use std::fs;
use std::path::Path;

use sqlx::{Connection, Executor, PgConnection};
use tempfile::TempDir;

use crate::commands::rules_file;
use crate::compatibility::database_of;
use crate::counters::count;
use crate::prelude::*;

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];
const LATER_MIGRATION: &str = "INSERT INTO _sqlx_migrations
    (version, description, success, checksum, execution_time)
    SELECT 9999, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
const LATER_FORMAT: &str = "UPDATE ledger SET oldest_format = 99";

async fn format_1(setup: Setup) -> Database {
    database_of(Path::new("fixtures/0.1.0"), setup).await
}

async fn command(database: &Database, words: &[&str]) -> Run {
    statledger(&[words, &["--database", &database.url]].concat()).await
}

async fn serve(database: &Database) -> Server {
    Server::start(&mut program(), &[format!("--database={}", database.url)]).await
}

#[apply(on_both_stores!)]
async fn only_a_command_that_writes_migrates_and_that_keeps_format_2_out(setup: Setup) {
    let database = database_of(Path::new("fixtures/0.2.0"), setup).await;
    let (_folder, economy) = rules_file(POINTS);
    let reads: [&[&str]; 4] =
        [&["audit"], &["export"], &["keys", "list"], &["economy", "push", &economy, "--dry-run"]];
    for words in reads {
        command(&database, words).await.failed_saying(&["earlier release", "statledger serve"]);
    }
    assert_eq!(database.count("ledger WHERE oldest_format = 2").await, 1);

    serve(&database).await.stop().await;
    assert_eq!(database.count("ledger WHERE oldest_format = 3").await, 1);
    for words in reads {
        command(&database, words).await.succeeded();
    }
}

#[tokio::test]
async fn a_backup_and_its_restore_keep_the_format_and_change_no_byte_of_the_original() {
    let (database, folder) = (format_1(Setup::Sqlite).await, TempDir::new().unwrap());
    let bytes = || fs::read(database.url.strip_prefix("sqlite://").unwrap()).unwrap();
    let (before, copy) = (bytes(), folder.path().join("copy.db").display().to_string());
    command(&database, &["backup", &copy]).await.succeeded();
    assert!(bytes() == before);

    assert!(command(&database, &["restore", &copy]).await.succeeded().contains("players: "));
    assert_eq!(database.count("_sqlx_migrations").await, 1);

    sql(&format!("sqlite://{copy}"), "DELETE FROM receipts WHERE seq = 2").await;
    command(&database, &["restore", &copy]).await.failed_saying(&["fails the audit"]);
}

#[tokio::test]
async fn a_migration_that_cannot_get_its_locks_changes_nothing_and_says_why() {
    let database = format_1(Setup::Postgres).await;
    let mut dump = PgConnection::connect(&database.url).await.unwrap();
    dump.execute("BEGIN; SELECT count(*) FROM economies").await.unwrap();
    command(&database, &SERVE).await.failed_saying(&["pg_dump", "start again"]);
    assert_eq!(database.count("players WHERE horizon_ms > 0").await, 1);

    // It is tried again, so it outlasts a reader that ends after the first attempt.
    let waiting = "pg_locks WHERE NOT granted AND relation = CAST('economies' AS regclass)
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    tokio::join!(serve(&database), async {
        eventually("the migration waits", async || database.count(waiting).await == 1).await;
        eventually("it has let go", async || database.count(waiting).await == 0).await;
        dump.close().await.unwrap();
    });
}

#[tokio::test]
async fn a_migration_that_is_killed_while_it_indexes_keeps_no_writer_out_and_goes_on_later() {
    let database = database_of(Path::new("fixtures/0.2.0"), Setup::Postgres).await;
    let receipts = database.count("receipts").await;
    // The build of an index waits for every older snapshot.
    let mut reader = PgConnection::connect(&database.url).await.unwrap();
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await.unwrap();
    let arguments = [&SERVE[..], &["--database", &database.url]].concat();
    let mut first = program().args(arguments).kill_on_drop(true).spawn().unwrap();
    let unfinished = "pg_index WHERE NOT indisvalid";
    eventually("an index is being built", async || database.count(unfinished).await == 1).await;
    database.sql("UPDATE receipts SET seq = seq WHERE seq = 1").await;
    assert_eq!(database.count("ledger WHERE oldest_format = 2").await, 1);

    first.kill().await.unwrap();
    let builder = "SELECT pg_terminate_backend(pid)::TEXT FROM pg_stat_activity
        WHERE datname = current_database() AND query LIKE 'CREATE UNIQUE INDEX%'";
    database.sql(builder).await;
    reader.close().await.unwrap();
    serve(&database).await.stop().await;
    assert_eq!((database.count(unfinished).await, database.count("receipts").await), (0, receipts));
    command(&database, &["audit"]).await.succeeded();
}

#[apply(on_both_stores!)]
async fn a_newer_schema_is_refused_only_if_its_oldest_format_is_newer_too(setup: Setup) {
    let mut game = Game::start(setup, POINTS).await;
    game.database.sql(LATER_MIGRATION).await;
    game.restart().await;
    game.player("alice").await.act("spend").await.applied();
    game.audit().await;

    game.database.sql(LATER_FORMAT).await;
    for words in [&SERVE[..], &["audit"], &["export"], &["prune", "--older-than", "1d"]] {
        game.command(words).await.failed_saying(&["newer release", "format 99", "upgrade"]);
    }
    if setup == Setup::Sqlite {
        let folder = TempDir::new().unwrap();
        game.command(&["backup", folder.path().join("copy").to_str().unwrap()]).await.succeeded();
    }
}

#[apply(on_every_setup!)]
async fn a_running_server_that_has_become_too_old_writes_nothing_and_says_why(setup: Setup) {
    let economy = format!("{POINTS}[counters.hits]");
    let game = Game::plan(setup, &economy).real_time().start().await;
    let alice = game.player("alice").await;
    alice.act("spend").await.applied();
    let says_why = |reply: Reply| {
        let problem = reply.problem(503, "unavailable");
        assert!(problem["detail"].as_str().unwrap().contains("format 99"), "{problem}");
    };

    game.database.sql(LATER_FORMAT).await;
    let adjustment = json!({"id": new_id(), "reason": "a test", "add": -1});
    for call in [
        alice.act("spend"),
        count(&game.admin, "hits", json!({})),
        game.admin.post("/v1/admin/counters/hits/adjustments", adjustment),
        game.publish(POINTS),
        game.anyone.get("/readyz"),
    ] {
        says_why(call.await);
    }
    game.anyone.get("/healthz").await.ok();
    assert_eq!(game.database.count("receipts").await, 2);
    assert_eq!(game.database.count("counters").await, 0);
    assert_eq!(game.database.count("economies").await, 1);
}

#[tokio::test]
async fn what_another_format_has_put_in_redis_is_a_miss() {
    let redis = Redis::start().await;
    let game = Game::plan(Setup::Postgres, POINTS).real_time().redis(&[&redis.url]).start().await;
    let alice = game.player("alice").await;
    // Puts other points in her entry, and `tag` in place of its format.
    let points_after = async |tag: &str| {
        alice.act("splurge").await.refused("insufficient");
        alice.get("").await.ok();
        let key = redis.query::<Vec<String>>(&["KEYS", "*:copies"]).await.pop()?;
        let entry: String = redis.query::<Option<_>>(&["HGET", &key, "state"]).await?;
        let entry = entry.replacen("[3,", tag, 1).replace(r#""amount":10"#, r#""amount":77"#);
        redis.query::<()>(&["HSET", &key, "state", &entry]).await;
        alice.get("").await.ok()["stats"]["points"]["amount"].as_i64()
    };
    for (tag, points) in [("[3,", 77), ("[", 10), ("[2,", 10)] {
        eventually("Redis is in use", async || points_after("[3,").await == Some(77)).await;
        eventually("the entry counts or not", async || points_after(tag).await == Some(points))
            .await;
    }
}
