//! Programs and databases of different formats. `cargo xtask upgrade` runs a real older server.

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
async fn the_columns_that_a_server_of_format_1_cannot_do_without_are_gone(setup: Setup) {
    let database = format_1(setup).await;
    let has = async |(table, column): (&str, &str)| {
        let columns = match setup {
            Setup::Sqlite => format!("pragma_table_info('{table}') WHERE name"),
            _ => format!("information_schema.columns WHERE table_name = '{table}' AND column_name"),
        };
        database.count(&format!("{columns} = '{column}'")).await == 1
    };
    let needed = [
        ("ledger", "economy"),
        ("players", "horizon_ms"),
        ("receipts", "fingerprint"),
        ("economies", "source"),
        ("counters", "stripe"),
    ];
    for column in needed {
        assert!(has(column).await, "format 1 has no {column:?}");
    }
    serve(&database).await;
    for column in needed {
        assert!(!has(column).await, "{column:?} lets a server of format 1 in");
    }
}

#[apply(on_both_stores!)]
async fn commands_that_only_read_leave_a_database_of_format_1_as_it_is(setup: Setup) {
    let database = format_1(setup).await;
    let mut printed = Vec::new();
    let reads: [&[&str]; 4] =
        [&["audit"], &["export"], &["export", "--player", "alice"], &["keys", "list"]];
    for words in reads {
        printed.push(command(&database, words).await.succeeded());
    }
    assert!(printed[2].contains(r#""action":"boost""#), "{}", printed[2]);
    let (folder, economy) = rules_file(POINTS);
    let sheet = folder.path().join("gifts.csv").display().to_string();
    fs::write(&sheet, "player,gold\nalice,1\n").unwrap();
    for words in [
        &["economy", "push", &economy, "--dry-run"][..],
        &["grant", &sheet, "--batch=gifts", "--reason=a test", "--dry-run"],
    ] {
        command(&database, words).await.failed_saying(&["earlier release", "statledger serve"]);
    }
    assert_eq!(database.count("_sqlx_migrations").await, 1);

    serve(&database).await.stop().await;
    for (words, before) in reads.into_iter().zip(printed) {
        assert_eq!(command(&database, words).await.succeeded(), before);
    }
}

#[tokio::test]
async fn a_backup_has_the_format_of_its_database_and_changes_no_byte_of_it() {
    let (database, folder) = (format_1(Setup::Sqlite).await, TempDir::new().unwrap());
    let bytes = || fs::read(database.url.strip_prefix("sqlite://").unwrap()).unwrap();
    let (before, copy) = (bytes(), folder.path().join("copy.db").display().to_string());
    command(&database, &["backup", &copy]).await.succeeded();
    assert!(bytes() == before);

    fs::rename(&copy, database.url.strip_prefix("sqlite://").unwrap()).unwrap();
    assert_eq!(database.count("_sqlx_migrations").await, 1);
    command(&database, &["audit"]).await.succeeded();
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
    let economy = format!("{POINTS}[counters.hits]\n[counters.views]\nmode = 'buffered'");
    let game = Game::plan(setup, &economy).real_time().start().await;
    let (alice, id) = (game.player("alice").await, new_id());
    for _ in 0..2 {
        alice.act_as(&id, "spend").await.applied();
    }
    let says_why = |reply: Reply| {
        let problem = reply.problem(503, "unavailable");
        assert!(problem["detail"].as_str().unwrap().contains("format 99"), "{problem}");
    };

    // A server looks only once a second, so mostly it is the call's own statement that finds out.
    let adjustment = json!({"id": new_id(), "reason": "a test", "add": -1});
    for call in [
        alice.act("spend"),
        alice.by_key().get(""),
        count(&game.admin, "hits", json!({})),
        game.admin.post("/v1/admin/counters/hits/adjustments", adjustment),
        game.publish(POINTS),
    ] {
        game.database.sql(LATER_FORMAT).await;
        says_why(call.await);
        game.database.sql("UPDATE ledger SET oldest_format = 2").await;
        for server in &game.servers {
            game.anyone.at(&server.url).get("/readyz").until_answered().await.ok();
        }
    }

    // Once it knows, it also refuses what it could do with Redis alone.
    game.database.sql(LATER_FORMAT).await;
    for server in &game.servers {
        let (alice, admin) = (alice.at(&server.url), game.admin.at(&server.url));
        eventually("the log says why", async || server.log().contains("format 99")).await;
        says_why(admin.get("/readyz").await);
        says_why(alice.get("").await);
        says_why(alice.act_as(&id, "spend").await);
        says_why(count(&admin, "views", json!({})).await);
        admin.get("/healthz").await.ok();
    }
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
        let key = redis.query::<Vec<String>>(&["KEYS", "*:state"]).await.pop()?;
        let entry: String = redis.query::<Option<_>>(&["GET", &key]).await?;
        let entry = entry.replacen(",2,{", tag, 1).replace(r#""amount":10"#, r#""amount":77"#);
        redis.query::<()>(&["SET", &key, &entry]).await;
        alice.get("").await.ok()["stats"]["points"]["amount"].as_i64()
    };
    for (tag, points) in [(",2,{", 77), (",{", 10), (",3,{", 10)] {
        eventually("Redis is in use", async || points_after(",2,{").await == Some(77)).await;
        eventually("the entry counts or not", async || points_after(tag).await == Some(points))
            .await;
    }
}
