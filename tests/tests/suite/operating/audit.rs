//! `statledger audit` on a database that was damaged behind the server's back.

use crate::prelude::*;

/// Mallory has four receipts, 580 coins less a crown's 500, and a life on hold. Alice is sound.
async fn played(setup: Setup) -> (Game, Player, Player) {
    let game = Game::start(setup, PUZZLE).await;
    let (alice, mallory) = (game.player("alice").await, game.player("mallory").await);
    for player in [&alice, &mallory] {
        player.add("coins", 480).await.applied();
        player.act("buy_crown").await.applied();
        player.hold("play_level").await;
    }
    game.audit().await;
    (game, alice, mallory)
}

/// Replaces text in a column of Mallory's rows.
async fn plant(game: &Game, table: &str, column: &str, from: &str, to: &str) {
    let statement = format!(
        "UPDATE {table} SET {column} = replace({column}, '{from}', '{to}')
        WHERE player = 'mallory' AND {column} <> replace({column}, '{from}', '{to}')
        RETURNING player"
    );
    assert_eq!(game.database.sql(&statement).await.len(), 1, "no {from} in {table}");
}

async fn assert_names_mallory(game: &Game, words: &[&str]) -> String {
    let run = game.command(&["audit"]).await;
    let output = run.output.clone();
    assert!(!output.contains("alice"), "{output}");
    run.failed_saying(&[&["mallory"], words].concat());
    output
}

/// Behind the version guard this key is a second line, which no request gets to test.
#[apply(on_both_stores!)]
async fn the_database_itself_takes_no_second_receipt_for_an_id(setup: Setup) {
    let (game, ..) = played(setup).await;
    let copy = "INSERT INTO receipts (player, id, seq)
        SELECT player, id, seq + 100 FROM receipts WHERE player = 'mallory' AND seq = 2
        ON CONFLICT DO NOTHING RETURNING player";
    assert!(game.database.sql(copy).await.is_empty());
}

#[apply(on_both_stores!)]
async fn receipts_that_no_history_lists_are_counted_and_those_of_nobody_named(setup: Setup) {
    let (game, ..) = played(setup).await;
    let copy = "INSERT INTO receipts (player, id, seq, is_listed)
        SELECT 'nobody', id, seq, 1 FROM receipts WHERE player = 'mallory' AND seq < 3";
    game.database.sql(copy).await;
    let faults = ["nobody: has receipts, but does not exist", "in no player's history: 2"];
    game.command(&["audit"]).await.failed_saying(&faults);
}

#[apply(on_both_stores!)]
async fn a_wrong_balance_is_named(setup: Setup) {
    let (game, ..) = played(setup).await;
    plant(&game, "players", "state", r#""amount":80"#, r#""amount":81"#).await;
    assert_names_mallory(&game, &["coins", "81", "80"]).await;
}

#[apply(on_both_stores!)]
async fn a_missing_receipt_is_named_even_if_it_changed_nothing(setup: Setup) {
    let (game, _, mallory) = played(setup).await;
    for _ in 0..3 {
        mallory.act("endless_lives").await.refused("insufficient");
    }
    game.database.sql("DELETE FROM receipts WHERE player = 'mallory' AND seq IN (5, 7)").await;
    assert_names_mallory(&game, &["receipt 5 is missing", "receipt 7 is missing"]).await;
}

#[apply(on_both_stores!)]
async fn a_negative_balance_is_named_although_its_sums_agree(setup: Setup) {
    let (game, ..) = played(setup).await;
    plant(&game, "players", "state", r#""amount":80"#, r#""amount":-20"#).await;
    plant(&game, "receipts", "changes", "-500,80", "-600,-20").await;
    let output = assert_names_mallory(&game, &["coins", "negative"]).await;
    assert!(!output.contains("add up"), "{output}");
}

#[apply(on_both_stores!)]
async fn a_wrong_held_amount_is_named(setup: Setup) {
    let (game, ..) = played(setup).await;
    plant(&game, "players", "state", r#""held":{"lives":1}"#, r#""held":{"lives":3}"#).await;
    assert_names_mallory(&game, &["held lives"]).await;
}

#[apply(on_both_stores!)]
async fn a_wrong_pool_is_named(setup: Setup) {
    let (game, ..) = played(setup).await;
    game.database.sql("UPDATE pools SET remaining = 9 WHERE name = 'crowns'").await;
    game.command(&["audit"]).await.failed_saying(&["pool crowns", "mismatches: 1"]);
}

#[apply(on_both_stores!)]
async fn an_unreadable_player_is_named_and_fails_nobody_elses_commands(setup: Setup) {
    let (game, alice, mallory) = played(setup).await;
    plant(&game, "players", "state", r#""stats""#, "stats").await;
    let calls = (0..40).flat_map(|_| [alice.add("coins", 1), mallory.add("coins", 1)]);
    let replies = futures_util::future::join_all(calls.map(Call::into_future)).await;
    for pair in replies.chunks(2) {
        pair[0].applied();
        assert!(pair[1].status >= 500, "{:?}", pair[1]);
    }
    assert_names_mallory(&game, &[]).await;

    // Nor does it stop the timeouts of others, or the search for a player.
    game.advance("20m").await;
    let timeouts = "receipts WHERE player = 'alice' AND body LIKE '%timeout%'";
    eventually("the hold times out", async || game.database.count(timeouts).await == 1).await;
    let players = game.admin.get("/v1/admin/players").await.ok();
    assert_eq!(players["players"][0]["player"], "alice");
}

#[apply(on_both_stores!)]
async fn pruning_does_not_destroy_the_evidence(setup: Setup) {
    let (game, ..) = played(setup).await;
    plant(&game, "receipts", "changes", "480,580", "400,580").await;
    game.advance("2d").await;
    game.command(&["prune", "--older-than", "1d"]).await.failed_saying(&["mallory"]);
    assert_names_mallory(&game, &["receipt 2"]).await;
}
