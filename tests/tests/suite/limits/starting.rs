//! What the server refuses or warns of when it starts.

use sqlx::{Connection, Executor, PgConnection, Row};

use crate::commands::rules_file;
use crate::prelude::*;

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[tokio::test]
async fn a_weak_secret_is_refused_by_its_name_and_not_shown() {
    let database = Database::create(Setup::Sqlite).await;
    let (_folder, economy) = rules_file(POINTS);
    for (variable, weak) in [
        ("STATLEDGER_TOKEN_SECRET", "thirty-one-characters-are-a-few"),
        ("STATLEDGER_TOKEN_SECRET", &"x".repeat(64)),
        ("STATLEDGER_ADMIN_KEY", "fifteen-letters"),
        ("STATLEDGER_ADMIN_KEY", "hunter2                "),
    ] {
        let mut program = capped_program();
        program.args(SERVE).args(["--database", &database.url, "--economy", &economy]);
        let run = run(program.env(variable, weak)).await;
        assert!(!run.output.contains(weak.trim()), "{}", run.output);
        run.failed_saying(&[variable]);
    }
}

#[tokio::test]
async fn the_log_warns_just_when_the_commits_of_postgres_are_not_durable() {
    let mut postgres = Postgres::create().await;
    let (_folder, economy) = rules_file(POINTS);
    let flags = [format!("--database={}", postgres.url), format!("--economy={economy}")];
    for (setting, value) in [("fsync", "on"), ("fsync", "off"), ("synchronous_commit", "off")] {
        postgres.start(&[&format!("--{setting}={value}")]).await;
        let log = Server::start(&mut capped_program(), &flags).await.log();
        let warning = log.lines().find(|line| line.contains("not durable"));
        assert_eq!(warning.is_some(), value == "off", "{log}");
        assert!(warning.is_none_or(|line| line.contains("WARN") && line.contains(setting)));
        postgres.crash();
    }
}

#[tokio::test]
async fn a_server_raises_its_limit_on_open_files_to_hold_more_streams() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let flags = [format!("--database={}", game.database.url)];
    let server = Server::start(&mut program_with_few_files(), &flags).await;
    let mut streams = Vec::new();
    for number in 0..80 {
        let player = game.newcomer(&format!("p{number}")).at(&server.url);
        streams.push(player.get("/events").follow().await);
    }
    for stream in &mut streams {
        stream.states_until(1).await;
    }
}

#[tokio::test]
async fn the_log_of_postgres_is_compressed_where_that_is_allowed_and_left_open() {
    let mut postgres = Postgres::create().await;
    postgres.start(&["--fsync=off"]).await;
    let (_folder, economy) = rules_file(POINTS);
    let mut sql = PgConnection::connect(&postgres.url).await.unwrap();
    let mut run = async |statement: &'static str| sql.fetch_all(statement).await.unwrap();
    run("CREATE ROLE game LOGIN; GRANT ALL ON SCHEMA public TO game").await;

    let serve_as = async |user: &str| {
        let url = postgres.url.replace("//postgres@", &format!("//{user}@"));
        Server::start(
            &mut program(),
            &[format!("--database={url}"), format!("--economy={economy}")],
        )
        .await
    };
    serve_as("game").await;
    run("ALTER TABLE players ADD seen TEXT DEFAULT current_setting('wal_compression'),
        ADD for_values TEXT DEFAULT current_setting('default_toast_compression', true)")
    .await;

    let create = async |player: &str, user: &str| {
        let server = serve_as(user).await;
        Player::new(player, &Client::new(vec![server.url.clone()])).get("").await.ok();
    };
    create("1", "game").await;
    create("2", "postgres").await;
    run("ALTER DATABASE postgres SET wal_compression = off").await;
    create("3", "postgres").await;
    // PostgreSQL has had lz4 since version 15.
    let version: i32 = run("SELECT current_setting('server_version_num')::int").await[0].get(0);
    let allowed = if version >= 150_000 { "lz4" } else { "off" };
    let rows = run("SELECT seen FROM players ORDER BY player").await;
    assert_eq!(rows.iter().map(|row| row.get(0)).collect::<Vec<&str>>(), ["off", allowed, "off"]);
    let quick = run("SELECT player FROM players WHERE for_values = 'lz4'").await;
    assert_eq!(quick.len(), if version >= 140_000 { 3 } else { 0 });
}
