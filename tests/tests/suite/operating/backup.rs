//! `statledger backup`.

use std::cell::Cell;
use std::fs;

use tempfile::TempDir;

use crate::prelude::*;

#[tokio::test]
async fn a_copy_made_under_load_is_a_sound_ledger_with_all_that_was_answered_before() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let (alice, id) = (game.player("alice").await, new_id());
    let first = alice.act_as(&id, "spend").await;
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("monday's copy.db").display().to_string();
    let is_copied = Cell::new(false);
    let copy = async {
        game.command(&["backup", &path]).await.succeeded();
        is_copied.set(true);
    };
    let load = async {
        while !is_copied.get() {
            alice.add("points", 1).await.applied();
        }
    };
    tokio::join!(copy, load);

    let flag = format!("--database=sqlite://{path}");
    statledger(&["audit", &flag]).await.succeeded();
    let server = Server::start(&mut program(), &[flag]).await;
    alice.at(&server.url).act_as(&id, "spend").await.repeats(&first);
    let copied = alice.at(&server.url).get("").await.ok()["version"].as_i64().unwrap();
    assert!((2..=alice.version().await).contains(&copied));
}

#[tokio::test]
async fn it_overwrites_nothing_and_points_postgres_users_to_pg_dump() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("copy.db").display().to_string();
    let game = Game::start(Setup::Postgres, POINTS).await;
    game.command(&["backup", &path]).await.failed_saying(&["pg_dump"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    fs::write(&path, "precious").unwrap();
    let game = Game::start(Setup::Sqlite, POINTS).await;
    game.command(&["backup", &path]).await.failed_saying(&["already exists"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
}
