//! A PostgreSQL that others use too, with their tables, roles, defaults and poolers.

use sqlx::{Connection, Executor, PgConnection, Row};

use super::{game_on, own_postgres};
use crate::commands::rules_file;
use crate::compatibility::database_of;
use crate::prelude::*;

const DOCS: &str = include_str!("../../../../docs/databases.md");

pub async fn failed_start(database: &str, words: &[&str]) {
    let (_folder, economy) = rules_file(POINTS);
    let serve = ["serve", "--listen=127.0.0.1:0", "--economy", &economy, "--database", database];
    statledger(&serve).await.failed_saying(words);
}

/// Runs the SQL that the docs have under this heading.
async fn follow_docs(database: &str, heading: &str) {
    let section = DOCS.split_once(&format!("# {heading}\n")).unwrap().1;
    let script = section.split_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
    PgConnection::connect(database).await.unwrap().execute(script).await.unwrap();
}

#[tokio::test]
async fn tables_of_the_same_names_point_to_a_schema_and_stay_as_they_are() {
    for (table, columns, row) in [
        ("players", "name TEXT", "'ann'"),
        ("links", "url TEXT", "'/'"),
        ("_sqlx_migrations", "version BIGINT, description TEXT, checksum BYTEA", "1, 'init', ''"),
    ] {
        let database = Database::create(Setup::Postgres).await;
        database.sql(&format!("CREATE TABLE {table} ({columns})")).await;
        database.sql(&format!("INSERT INTO {table} VALUES ({row})")).await;
        failed_start(&database.url, &[&format!("({table})"), "--schema"]).await;

        let plan = Game::plan(Setup::TwoServers, POINTS).database(&database.url);
        let game = plan.flags(&["--schema", "Game-1"]).start().await;
        game.player("alice").await.act("spend").await.applied();
        let audit = game.command(&["audit", "--schema", "Game-1"]).await.succeeded();
        assert!(audit.contains("receipts: 2"));
        game.command(&["audit"]).await.failed_saying(&["no ledger", "--schema"]);
        assert_eq!(database.count("pg_tables WHERE schemaname = 'public'").await, 1);
        assert_eq!(database.count(table).await, 1);
    }
    let on_sqlite = Game::start(Setup::Sqlite, POINTS).await;
    on_sqlite.command(&["audit", "--schema=a"]).await.failed_saying(&["PostgreSQL only"]);
    assert_eq!(on_sqlite.command(&["audit", "--schema=a;b"]).await.code, Some(2));
}

#[tokio::test]
async fn a_released_ledger_beside_a_table_that_an_upgrade_needs_is_moved_as_the_docs_say() {
    let database = database_of("fixtures/0.1.0".as_ref(), Setup::Postgres).await;
    database.sql("CREATE TABLE links (url TEXT)").await;
    failed_start(&database.url, &["(links)", "docs/databases.md"]).await;
    assert_eq!(database.count("_sqlx_migrations").await, 1);

    let players = database.count("players WHERE state IS NOT NULL").await;
    follow_docs(&database.url, "Moving a ledger into a schema").await;
    let server = [format!("--database={}", database.url), "--schema=statledger".into()];
    Server::start(&mut program(), &server).await;
    statledger(&["audit", &server[0], &server[1]]).await.succeeded();
    assert_eq!(database.count("statledger.players WHERE state IS NOT NULL").await, players);
    assert_eq!(database.count("pg_tables WHERE schemaname = 'public'").await, 1);
}

#[tokio::test]
async fn a_schema_that_is_added_or_forgotten_starts_no_empty_ledger_beside_the_real_one() {
    let mut game = Game::start(Setup::Postgres, POINTS).await;
    game.player("alice").await.act("spend").await.applied();
    game.servers[0].stop().await;
    let (url, serve) =
        (&game.database.url, ["serve", "--listen=127.0.0.1:0", "--schema=statledger"]);
    game.command(&serve).await.failed_saying(&["another schema (public)"]);

    follow_docs(url, "Moving a ledger into a schema").await;
    failed_start(url, &["--schema statledger"]).await;
    assert_eq!(game.database.count("pg_tables WHERE schemaname = 'public'").await, 0);
    game.database.sql("CREATE SCHEMA second").await;
    for (flag, points) in [("--schema=statledger", 9), ("--schema=second", 10)] {
        let game = Game::plan(Setup::Postgres, POINTS).database(url).flags(&[flag]).start().await;
        assert_eq!(game.player("alice").await.amount("points").await, points);
    }
}

#[tokio::test]
async fn the_roles_of_the_docs_can_serve_and_audit_and_no_other_reaches_the_secret() {
    let postgres = own_postgres().await;
    postgres.sql("CREATE ROLE anon LOGIN").await;
    postgres.sql("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon").await;
    let as_role = |role: &str| postgres.url.replace("//postgres@", &format!("//{role}@"));
    let start = async |role| {
        let plan = Game::plan(Setup::Postgres, POINTS).database(&as_role(role));
        plan.flags(&["--schema=statledger"]).start().await
    };
    postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC").await;
    failed_start(&as_role("anon"), &["permission denied", "as a role that may"]).await;
    start("postgres").await;
    follow_docs(&postgres.url, "Roles").await;

    let game = start("ledger_server").await;
    game.player("alice").await.act("spend").await.applied();
    game.publish(RPG).await.ok();
    game.player("bob").await.erase().await.with_status(204);
    game.anyone.get("/readyz").await.ok();
    for command in ["audit", "export"] {
        let flags = [command, "--schema=statledger", "--database", &as_role("ledger_reader")];
        statledger(&flags).await.succeeded();
    }
    for role in ["anon", "ledger_reader"] {
        let mut other = PgConnection::connect(&as_role(role)).await.unwrap();
        let denied = other.execute("SELECT token_secret FROM statledger.ledger").await;
        assert!(denied.unwrap_err().to_string().contains("permission denied"));
    }
}

#[tokio::test]
async fn a_stricter_default_isolation_fails_no_command() {
    for level in ["repeatable read", "serializable"] {
        let database = Database::create(Setup::Postgres).await;
        let name = database.url.rsplit('/').next().unwrap();
        let setting =
            format!("ALTER DATABASE {name} SET default_transaction_isolation = '{level}'");
        database.sql(&setting).await;
        let game = Game::plan(Setup::TwoServers, POINTS).database(&database.url).start().await;
        let alice = game.player("alice").await;
        for _ in 0..10 {
            let adjustments = (0..20).map(|_| alice.add("spent", 1).into_future());
            assert_eq!(tally(&futures_util::future::join_all(adjustments).await), "20 applied");
        }
    }
}

#[tokio::test]
async fn a_new_ledger_needs_utf8_and_a_released_one_in_latin1_stays_open() {
    let postgres = own_postgres().await;
    postgres.sql("CREATE DATABASE old ENCODING 'LATIN1' TEMPLATE template0").await;
    let url = format!("{}/old", postgres.url.strip_suffix("/postgres").unwrap());
    failed_start(&url, &["LATIN1", "UTF8"]).await;

    // The first migration alone is the schema that 0.1.0 made there.
    let first = include_str!("../../../../migrations/postgres/0001_ledger.sql");
    let (kind, sql) = (sqlx::migrate::MigrationType::Simple, sqlx::SqlSafeStr::into_sql_str(first));
    let released = sqlx::migrate::Migration::new(1, "statledger".into(), kind, sql, false);
    let mut conn = PgConnection::connect(&url).await.unwrap();
    sqlx::migrate::Migrator::with_migrations(vec![released]).run(&mut conn).await.unwrap();
    let game = game_on(&url).await;
    assert!(game.servers[0].log().contains("server_encoding = LATIN1"));
    let zoe = game.player("zoë").await;
    let players = game.admin.get("/v1/admin/players?prefix=zo").await.ok();
    assert_has(&players["players"], json!([{"player": "zoë"}]));
    let other = game.newcomer("勇者");
    let replies = at_once((0..10).flat_map(|_| [other.act("spend"), zoe.act("spend")])).await;
    assert_eq!(tally(&replies), "10 applied, 10 internal");
}

#[tokio::test]
async fn stock_pgbouncer_works_in_session_mode() {
    let database = Database::create(Setup::Postgres).await;
    let pooler = Pooler::start(&database.url, "").await;
    let game = game_on(&pooler.url).await;
    let alice = game.player("alice").await;
    let replies = at_once((0..12).map(|_| alice.act("spend"))).await;
    assert_eq!(tally(&replies), "10 applied, 2 insufficient");
    game.audit().await;
}

#[tokio::test]
async fn a_pooler_in_transaction_mode_is_refused_before_any_setting_can_leak() {
    for round_robin in [0, 1] {
        let database = Database::create(Setup::Postgres).await;
        let settings = format!("pool_mode = transaction\nserver_round_robin = {round_robin}");
        let pooler = Pooler::start(&database.url, &settings).await;
        // Two transactions at once leave the pooler with two backends.
        let mut others = Vec::new();
        for _ in 0..2 {
            let options: sqlx::postgres::PgConnectOptions = pooler.url.parse().unwrap();
            let other = PgConnection::connect_with(&options.extra_float_digits(None)).await;
            others.push(other.unwrap());
            others.last_mut().unwrap().execute("BEGIN").await.unwrap();
        }
        for other in &mut others {
            other.execute("COMMIT").await.unwrap();
        }
        failed_start(&pooler.url, &["transaction mode", "session mode"]).await;

        let changed = "BEGIN; SELECT name FROM pg_settings WHERE source = 'session'
            AND name NOT IN ('application_name', 'DateStyle', 'TimeZone', 'client_encoding')
            UNION ALL SELECT name FROM pg_prepared_statements";
        for other in &mut others {
            let rows = other.fetch_all(changed).await.unwrap();
            assert_eq!(rows.iter().map(|row| row.get(0)).collect::<Vec<&str>>(), [""; 0]);
        }
    }
}
