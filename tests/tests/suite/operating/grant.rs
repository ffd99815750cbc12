//! `statledger grant`.

use std::fs;

use tempfile::NamedTempFile;

use crate::prelude::*;

pub fn sheet(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".csv").unwrap();
    fs::write(&file, content).unwrap();
    file
}

pub async fn grant(game: &Game, content: impl AsRef<[u8]>, batch: &str, flags: &[&str]) -> Run {
    let file = sheet(content);
    let arguments = ["grant", file.path().to_str().unwrap(), "--batch", batch, "--reason", "sorry"];
    game.command(&[&arguments, flags].concat()).await
}

/// Seven gold for each of so many players.
pub fn crowd(players: usize) -> String {
    let rows: String = (0..players).map(|number| format!("p{number},7\n")).collect();
    format!("player,gold\n{rows}")
}

#[apply(on_every_setup!)]
async fn a_batch_pays_each_player_once_even_from_a_sorted_file(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    grant(&game, "player,gold,gems\nbob,5,\nalice,100,-2\n", "june", &[]).await.succeeded();
    let receipt = alice.history().await.pop().unwrap();
    assert_has(&receipt, json!({"kind": "adjustment", "actor": "system", "reason": "sorry"}));
    assert_eq!(changes(&receipt, "gems"), ["adjustment -2 = 8"]);

    let sorted = "gems,player,gold\n-2,alice,100\n,bob,5\n";
    assert!(grant(&game, sorted, "june", &[]).await.succeeded().contains("Granted before: 2"));
    grant(&game, "player,gold\nbob,6\n", "june", &[]).await.failed_saying(&["line 2", "bob"]);
    assert_eq!((alice.amount("gold").await, bob.amount("gold").await), (100, 5));
    grant(&game, sorted, "july", &[]).await.succeeded();
    assert_eq!((alice.amount("gold").await, bob.amount("gold").await), (200, 10));
    game.audit().await;
}

#[tokio::test]
async fn every_form_that_a_spreadsheet_saves_grants_the_same_to_ids_as_typed() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    let (agent, zoe) = (game.player("007").await, game.player("Zoë").await);
    let seven = game.player("7").await;
    let unicode_text = "\u{feff}player\tgold\txp\r\n007\t1200\t\r\nZoë\t3\t1\r\n".encode_utf16();
    let forms: [Vec<u8>; 7] = [
        "player,gold,xp\n007,1200,\nZoë,3,1".into(),
        "\u{feff}player;gold;xp\r\n007;1200;\r\nZoë;3;1\r\n".into(),
        "PLAYER\tGold\tXP\n007\t1200\t\nZoë\t3\t1\n".into(),
        " player , gold , xp \n 007 , 1200 , \n Zoë , 3 , 1 \n".into(),
        "Outage in June,,\n,,\nplayer,gold,xp\n\n007,1200,\n,,\nZoë,3,1\n7,,\n,,\n".into(),
        "\"player\",\"gold\",\"xp\"\n\"007\",\"1,200.00\",\"\"\n\"Zoë\",\"3\",\"1\"\n".into(),
        unicode_text.flat_map(u16::to_le_bytes).collect(),
    ];
    for (runs, form) in (1..).zip(forms) {
        grant(&game, form, &format!("form-{runs}"), &[]).await.succeeded();
        assert_eq!((agent.amount("gold").await, agent.amount("xp").await), (1200 * runs, 0));
        assert_eq!((zoe.amount("gold").await, zoe.amount("xp").await), (3 * runs, runs));
    }
    assert_eq!(seven.version().await, 1);
}

#[tokio::test]
async fn a_mistake_anywhere_in_the_file_stops_it_before_anything_is_written() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    let long = crowd(2500) + "p0,1\n";
    for (content, words) in [
        (long.as_bytes(), ["line 2502", "repeated"]),
        (b"player,gold,glod\nalice,1,1\n", ["line 1", "glod"]),
        (b"player;gold\nalice;1\nbob;1.200\n", ["line 3", "ambiguous"]),
        (b"player,gold\nalice,1\nbob,2.5\n", ["line 3", "whole number"]),
        (b"player,gold\nalice,1\nZo\xeb,2\n", ["not UTF-8", "CSV UTF-8"]),
    ] {
        grant(&game, content, "june", &["--create"]).await.failed_saying(&words);
    }
    assert_eq!(game.database.count("players").await, 0);
}

#[tokio::test]
async fn an_id_that_a_spreadsheet_has_rewritten_stops_the_file() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    for id in ["8.12345e+17", "8,12345E17", "812345678901234000", "1042.0", "2-Jan", "#NAME?"] {
        let run = grant(&game, format!("player;gold\nalice;1\n{id};5\n"), "june", &["--create"]);
        run.await.failed_saying(&["line 3", id, "spreadsheet"]);
    }
    assert_eq!(game.database.count("players").await, 0);

    grant(&game, "player,gold\n=\"2-Jan\",5\n", "june", &["--create"]).await.succeeded();
    assert_eq!(game.newcomer("2-Jan").amount("gold").await, 5);
}

#[tokio::test]
async fn a_last_row_is_a_total_only_if_it_is_called_one() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    let content = |last: &str| format!("player,gold\na,10\nb,10\n{last},20\n");
    grant(&game, content("Sum"), "june", &["--create"]).await.failed_saying(&["line 4", "sum"]);
    grant(&game, content("summer"), "june", &["--create"]).await.succeeded();
    assert_eq!(game.newcomer("summer").amount("gold").await, 20);
}

#[apply(on_one_setup!)]
async fn unknown_players_are_skipped_and_listed_unless_they_are_to_be_created(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let (alice, typo) = (game.player("alice").await, game.newcomer("alcie"));
    let content = "player,gold\nalcie,5\nalice,5\n";
    grant(&game, content, "june", &[]).await.failed_saying(&["alcie", "unknown"]);
    typo.by_key().get("").await.problem(404, "unknown_player");
    assert_eq!(alice.amount("gold").await, 5);
    grant(&game, content, "june", &["--create"]).await.succeeded();
    assert_eq!((alice.amount("gold").await, typo.amount("gold").await), (5, 5));
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn set_moves_balances_in_and_a_second_run_undoes_no_spend(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.newcomer("alice");
    let content = "player,energy,gems,gold\nalice,8,0,\n";
    grant(&game, content, "move", &["--set", "--create"]).await.succeeded();
    alice.act("quest").await.applied();
    grant(&game, content, "move", &["--set", "--create"]).await.succeeded();
    let stats = json!({"energy": {"amount": 3}, "gems": {"amount": 0}, "gold": {"amount": 10}});
    assert_has(&alice.state().await["stats"], stats);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_dry_run_foretells_the_real_one_and_writes_nothing(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    game.player("alice").await;
    game.player("bob").await;
    let content = "player,gems\nalice,40\nbob,-11\ncarol,2\n";
    let words = ["ranted: 2.", "gems: 42", "bob", "insufficient"];
    grant(&game, content, "june", &["--create", "--dry-run"]).await.failed_saying(&words);
    assert_eq!(game.database.count("receipts").await, 2);
    grant(&game, content, "june", &["--create"]).await.failed_saying(&words);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn killed_halfway_and_run_again_it_pays_each_row_once(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let (rows, file) = (6000, sheet(crowd(6000)));
    let path = file.path().to_str().unwrap();
    let arguments = ["grant", path, "--batch", "june", "--reason", "sorry", "--create"];
    let mut first = game.spawn(&arguments);
    eventually("some rows are paid", async || game.database.count("players").await > 0).await;
    first.kill().await.unwrap();
    assert!(game.database.count("players").await < rows, "it was killed too late");

    game.command(&arguments).await.succeeded();
    let paid_once = r#"players WHERE version = 2 AND state LIKE '%"gold":{"amount":7}%'"#;
    assert_eq!(game.database.count(paid_once).await, rows);
    game.audit().await;
}
