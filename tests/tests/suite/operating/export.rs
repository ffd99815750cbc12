//! `statledger export`.

use std::collections::HashMap;

use crate::prelude::*;

async fn csv_rows(game: &Game) -> Vec<HashMap<String, String>> {
    let text = game.command(&["export", "--format", "csv"]).await.succeeded();
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[apply(on_both_stores!)]
async fn the_lines_are_the_receipts_that_the_api_gives_for_all_players_or_one(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let players = [game.player("al").await, game.player("alice").await, game.player("bob").await];
    // More receipts than one query fetches.
    for _ in 0..22 {
        let spends = (0..100).map(|_| json!({"id": new_id(), "action": "spend"}));
        players[1].sync(spends.collect()).await.ok();
    }
    players[2].add("points", 3).await.applied();
    let export = async |flags: &[&str]| -> Vec<Value> {
        let text = game.command(&[&["export"], flags].concat()).await.succeeded();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let mut all = Vec::new();
    for player in &players {
        let history = player.history().await;
        assert_eq!(export(&["--player", &player.name]).await, history);
        all.extend(history);
    }
    assert_eq!(export(&[]).await, all);
    game.command(&["export", "--player", "a"]).await.failed_saying(&["no player"]);
}

#[apply(on_both_stores!)]
async fn the_csv_adds_up_to_the_balances_and_has_the_refusals(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    at_once((0..5).map(|_| alice.act("quest"))).await;
    let rows = csv_rows(&game).await;
    for stat in ["energy", "gold", "gems"] {
        let deltas = rows.iter().filter(|row| row["stat"] == stat).map(|row| &row["delta"]);
        let sum: i64 = deltas.map(|delta| delta.parse::<i64>().unwrap()).sum();
        assert_eq!(sum, alice.amount(stat).await, "{stat}");
    }
    assert_eq!(rows.last().unwrap()["refusal"], "insufficient");
}

#[tokio::test]
async fn no_cell_can_be_taken_for_a_formula() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let texts = ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1+1", "a;=1+1", "\",=1+1"];
    for text in texts {
        let body = json!({"reason": text, "add": {"points": 1}});
        game.player(text).await.administer("/adjustments", body).await.applied();
    }
    let rows = csv_rows(&game).await;
    let adjustments: Vec<_> = rows.iter().filter(|row| row["kind"] == "adjustment").collect();
    assert_eq!(adjustments.len(), texts.len());
    for cell in adjustments.iter().flat_map(|row| [&row["player"], &row["reason"]]) {
        assert!(texts.contains(&cell.replace('\'', "").as_str()), "{cell:?} is garbled");
        // Where a semicolon separates cells, one starts after each.
        let is_formula = |part: &str| part.trim_start().starts_with(['=', '+', '-', '@']);
        assert!(!cell.split(';').any(is_formula), "{cell:?}");
    }
}
