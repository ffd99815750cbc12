//! A `sync` that applies all its commands or none.

use crate::prelude::*;

const ECONOMY: &str = r#"
    stats.gold = { initial = 10 }
    pools.hats = { initial = 1 }
    actions.earn = { reward = { gold = 1 } }
    actions.splurge = { cost = { gold = 100 } }
    actions.hat = { take = { hats = 1 } }
    actions.chest = { loot = [{ weight = 1, reward = { gold = 3 } }, { weight = 1 }] }
"#;

fn act(action: &str) -> Value {
    json!({"id": new_id(), "action": action})
}

/// Each result's code, or `applied`.
async fn atomic(player: &Player, commands: Value) -> Vec<String> {
    let synced = player.post("/sync", json!({"commands": commands, "atomic": true})).await.ok();
    let code = |result: &Value| result["body"]["code"].as_str().unwrap_or("applied").to_owned();
    synced["results"].as_array().unwrap().iter().map(code).collect()
}

#[apply(on_every_setup!)]
async fn one_refusal_stops_the_commands_before_and_behind_it_for_good(setup: Setup) {
    let game = Game::start(setup, ECONOMY).await;
    let alice = game.player("alice").await;
    let commands = json!([act("earn"), act("hat"), act("splurge"), act("earn")]);
    let codes = ["batch_refused", "batch_refused", "insufficient", "batch_refused"];
    assert_eq!(atomic(&alice, commands.clone()).await, codes);
    assert_eq!((alice.amount("gold").await, game.pool("hats").await), (10, 1));

    alice.add("gold", 500).await.applied();
    assert_eq!(atomic(&alice, commands).await, codes);
    let codes = atomic(&alice, json!([act("hat"), act("splurge")])).await;
    assert_eq!(codes, ["applied", "applied"]);
    assert_eq!((alice.amount("gold").await, game.pool("hats").await), (410, 0));
    game.audit().await;
}

#[tokio::test]
async fn a_failed_commit_a_rejection_or_a_repeated_refusal_stops_the_batch() {
    let game = Game::start(Setup::Sqlite, ECONOMY).await;
    let alice = game.player("alice").await;
    let (earned, refused) = (act("earn"), act("splurge"));
    alice.sync(json!([earned, refused])).await.ok();
    for (first, code) in [
        (json!({"id": new_id(), "hold": new_id(), "end": "commit"}), "unknown_hold"),
        (json!({"id": new_id(), "action": "earn", "quantity": 0}), "bad_request"),
        (json!({"id": earned["id"], "action": "hat"}), "id_reused"),
        (refused, "insufficient"),
    ] {
        let codes = atomic(&alice, json!([earned, first, act("earn")])).await;
        assert_eq!(codes, ["applied", code, "batch_refused"]);
    }
    assert_eq!(alice.amount("gold").await, 11);
}

#[tokio::test]
async fn only_the_last_command_may_draw_dice() {
    let game = Game::start(Setup::Sqlite, ECONOMY).await;
    let alice = game.player("alice").await;
    let codes = atomic(&alice, json!([act("chest"), act("earn")])).await;
    assert_eq!(codes, ["not_allowed", "batch_refused"]);
    assert_eq!(atomic(&alice, json!([act("earn"), act("chest")])).await, ["applied", "applied"]);
}
