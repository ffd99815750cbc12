//! What an adjustment or a reversal would do.

use crate::prelude::*;

const SHOP: &str = r#"
[stats.energy]
cap = 20
regen = { amount = 1, every = "5m" }

[stats.gold]
initial = 100
max = 100

[stats.herbs]

[actions.buy]
cost = { gold = 30 }
reward = { herbs = 10 }
"#;

fn preview(player: &Player, commands: &str, body: Value) -> Call {
    player.by_key().client().post(&player.admin_path(&format!("/{commands}/preview")), body)
}

#[apply(on_every_setup!)]
async fn a_preview_gives_the_commands_changes_and_stores_nothing(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let alice = game.player("alice").await;
    game.advance("90m").await;
    let shown = preview(&alice, "adjustments", json!({"set": {"energy": 10}})).await.ok();
    assert_eq!(changes(&shown["receipt"], "energy"), ["regen +18 = 18", "adjustment -8 = 10"]);
    assert_eq!(shown["player"]["stats"]["energy"]["amount"], 10);
    let refused = preview(&alice, "adjustments", json!({"add": {"gold": 1}})).await.ok();
    assert_has(&refused["receipt"]["refusal"], json!({"code": "over_max", "stat": "gold"}));

    assert_eq!((alice.version().await, alice.amount("energy").await), (1, 18));
    assert_eq!(alice.set("energy", 10).await.applied()["changes"], shown["receipt"]["changes"]);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_preview_of_a_partial_reversal_shows_the_refund_that_does_not_fit(setup: Setup) {
    let game = Game::start(setup, SHOP).await;
    let alice = game.player("alice").await;
    let bought = alice.act("buy").await.applied();
    alice.set("gold", 95).await.applied();
    alice.set("herbs", 4).await.applied();
    let body = json!({"receipt": bought["id"], "partial": true});
    let shown = preview(&alice, "reversals", body.clone()).await.ok();
    let expected = json!({
        "changes": [{"stat": "gold", "delta": 5, "lost": 7}, {"stat": "herbs", "delta": -4}],
        "shortfall": {"herbs": 6},
    });
    assert_has(&shown["receipt"], expected.clone());
    let unpaid = json!({"receipt": bought["id"], "partial": true, "refund": false});
    let shown = preview(&alice, "reversals", unpaid).await.ok();
    assert_has(&shown["player"]["stats"], json!({"gold": {"amount": 95}, "herbs": {"amount": 0}}));
    assert_has(&alice.administer("/reversals", body).await.applied(), expected);
    game.audit().await;
}

#[tokio::test]
async fn a_preview_rejects_what_its_command_would() {
    let game = Game::start(Setup::Sqlite, SHOP).await;
    let (alice, nobody) = (game.player("alice").await, game.newcomer("nobody"));
    let both = json!({"add": {"gold": 1}, "set": {"gold": 1}});
    preview(&alice, "adjustments", both).await.bad_request("both");
    preview(&alice, "adjustments", json!({"set": {"gold": -1}})).await.bad_request("set");
    preview(&alice, "reversals", json!({"receipt": new_id()})).await.problem(404, "not_found");
    let gift = json!({"add": {"herbs": 1}});
    preview(&nobody, "adjustments", gift).await.problem(404, "unknown_player");
}
