//! `statledger restore`.

use std::fs;

use tempfile::TempDir;

use crate::prelude::*;

/// A game in which alice spent 1 before the backup and 3 after it, and the backup's path.
async fn backed_up() -> (Game, Player, TempDir, String) {
    let (game, folder) = (Game::start(Setup::Sqlite, POINTS).await, TempDir::new().unwrap());
    let alice = game.player("alice").await;
    alice.act("spend").await.applied();
    let path = folder.path().join("monday's 100% copy?.db").display().to_string();
    game.command(&["backup", &path]).await.succeeded();
    alice.act_times(3, "spend").await.applied();
    (game, alice, folder, path)
}

fn file_of(game: &Game) -> &str {
    game.database.url.strip_prefix("sqlite://").unwrap()
}

#[tokio::test]
async fn after_a_kill_it_brings_back_the_backup_alone_and_keeps_all_that_it_replaces() {
    let (mut game, alice, _folder, backup) = backed_up().await;
    game.command(&["restore", &backup]).await.failed_saying(&["in use"]);
    alice.act("spend").await.applied();
    game.servers[0].kill().await;
    assert!(fs::metadata(format!("{}-wal", file_of(&game))).unwrap().len() > 0);

    let bytes = fs::read(&backup).unwrap();
    let said = game.command(&["restore", &backup]).await.succeeded();
    assert!(fs::read(&backup).unwrap() == bytes);
    game.start_servers().await;
    assert_eq!(alice.amount("points").await, 9);
    game.audit().await;

    let kept = said.split_once("kept as ").unwrap().1.split_once(".\n").unwrap().0;
    game.servers[0].kill().await;
    game.command(&["restore", kept]).await.succeeded();
    game.start_servers().await;
    assert_eq!(alice.amount("points").await, 5);
}

#[tokio::test]
async fn it_replaces_a_database_that_is_ruined_or_gone_but_for_its_log() {
    for ruin in [|path: &str| fs::write(path, [7; 9000]), |path: &str| fs::remove_file(path)] {
        let (mut game, alice, _folder, backup) = backed_up().await;
        game.servers[0].kill().await;
        ruin(file_of(&game)).unwrap();
        game.command(&["restore", &backup]).await.succeeded();
        game.start_servers().await;
        assert_eq!(alice.amount("points").await, 9);
        game.audit().await;
    }
}

#[tokio::test]
async fn a_backup_that_is_not_sound_changes_nothing() {
    let (mut game, alice, folder, backup) = backed_up().await;
    game.servers[0].kill().await;
    let whole = fs::read(&backup).unwrap();
    let bad = folder.path().join("bad.db").display().to_string();
    game.command(&["restore", &bad]).await.failed_saying(&["there is no file"]);
    for bytes in [&whole[..whole.len() / 2], b"", POINTS.as_bytes()] {
        fs::write(&bad, bytes).unwrap();
        game.command(&["restore", &bad]).await.failed_saying(&["nothing was changed"]);
    }
    fs::write(&bad, whole).unwrap();
    sql(&format!("sqlite://{bad}"), "DELETE FROM receipts WHERE seq = 2").await;
    game.command(&["restore", &bad]).await.failed_saying(&["player alice", "--force"]);
    game.start_servers().await;
    assert_eq!(alice.amount("points").await, 6);

    game.servers[0].kill().await;
    game.command(&["restore", &bad, "--force"]).await.succeeded();
    let on_postgres = ["restore", &backup, "--database=postgres://127.0.0.1:1/a"];
    statledger(&on_postgres).await.failed_saying(&["pg_restore"]);
}
