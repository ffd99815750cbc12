//! Rewards that the server rolls.

use std::collections::HashSet;

use crate::prelude::*;

const CHESTS: &str = r#"
[stats.common]
[stats.rare]

[actions.open]
loot = [{ weight = 3, reward = { common = 1 } }, { weight = 1, reward = { rare = 1 } }]
max_quantity = 100

[actions.dig]
loot = [{ weight = 1, reward = { common = 1 } }]
hold = { timeout = "1m" }
"#;

/// What 40 fixed ids roll. Two fair runs agree about once in 10^8.
async fn rolls(player: &Player) -> Vec<Value> {
    let id = |number| format!("00000000-0000-4000-8000-{number:012}");
    let commands = (0..40).map(|number| json!({"id": id(number), "action": "open"}));
    let answer = player.sync(commands.collect()).await.ok();
    let results = answer["results"].as_array().unwrap().iter();
    let stat = |result: &Value| result["body"]["changes"][0]["stat"].clone();
    results.map(stat).collect()
}

#[apply(on_every_setup!)]
async fn a_retry_cannot_roll_again(setup: Setup) {
    let game = Game::start(setup, CHESTS).await;
    let alice = game.player("alice").await;
    for _ in 0..5 {
        let body = json!({"id": new_id(), "action": "open", "quantity": 100});
        let replies = at_once((0..8).map(|_| alice.send(body.clone()))).await;
        for reply in &replies {
            assert_eq!(reply.applied(), replies[0].body);
        }
        assert_eq!(replies[0].body["changes"][0]["cause"], "loot");
    }
    assert_eq!(alice.amount("common").await + alice.amount("rare").await, 500);
    game.audit().await;
}

#[tokio::test]
async fn each_of_a_quantity_is_rolled_by_the_weights() {
    let game = Game::start(Setup::Sqlite, CHESTS).await;
    let alice = game.player("alice").await;
    for _ in 0..40 {
        let receipt = alice.act_times(100, "open").await.applied();
        assert!(!changes(&receipt, "rare").is_empty(), "{receipt}");
    }
    // 1,000 are expected, and the standard deviation is 27.
    let rare = alice.amount("rare").await;
    assert!((820..1180).contains(&rare), "{rare} of 4000");
    assert_eq!(alice.amount("common").await, 4000 - rare);
    game.audit().await;
}

#[tokio::test]
async fn the_same_ids_at_the_same_time_do_not_roll_the_same_loot() {
    let mut seen = HashSet::new();
    for _ in 0..2 {
        let game = Game::start(Setup::Sqlite, CHESTS).await;
        for name in ["alice", "bob"] {
            assert!(seen.insert(rolls(&game.player(name).await).await));
        }
    }
}

#[tokio::test]
async fn the_loot_of_a_hold_is_rolled_at_the_commit() {
    let game = Game::start(Setup::Sqlite, CHESTS).await;
    let alice = game.player("alice").await;
    let hold = alice.hold("dig").await;
    assert_eq!(alice.amount("common").await, 0);
    let receipt = alice.end(&hold, "commit").await.applied();
    assert_eq!(changes(&receipt, "common"), ["loot +1 = 1"]);
    game.audit().await;
}
