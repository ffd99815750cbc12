//! What must survive a new version and a restart, after which earlier versions are only outlines.

use crate::prelude::*;

const JANUARY: &str = r#"
windows.season = { from = 2026-01-01, until = 2026-02-01 }
stats.pass = { reset = "season" }
stats.gold = { initial = 10 }
families.item.members = { elixir = {} }
actions.buy_pass = { caller = "server", reward = { pass = 1 } }
actions.sample = { args = { it = "item" }, reward = { "item.$it" = 1 }, limit = { times = 1, per = "ever", each = "it" } }
actions.bet = { cost = { pass = 1, gold = 4 }, reward = { gold = 9 }, hold = { timeout = "90d" } }
"#;

fn february() -> String {
    JANUARY.replace("2026-02-01", "2026-03-01").replace("2026-01-01", "2026-02-02")
}

#[tokio::test]
async fn a_pass_lasts_to_the_end_of_its_season_and_its_chargeback_spares_the_next_one() {
    let mut game = Game::start(Setup::Sqlite, JANUARY).await;
    let alice = game.player("alice").await;
    let order = alice.by_key().act("buy_pass").await.applied();
    alice.hold("bet").await;
    game.publish(&february()).await.ok();
    game.advance("26d").await;
    assert_eq!(alice.stat("pass").await["held"], 1);
    game.advance("5d").await;
    assert_has(&alice.state().await, json!({"holds": [], "stats": {"gold": {"amount": 10}}}));
    alice.by_key().act("buy_pass").await.applied();

    game.restart().await;
    let chargeback =
        json!({"id": new_id(), "reason": "a chargeback", "receipt": order["id"], "partial": true});
    let reversal = game.admin.post(&alice.admin_path("/reversals"), chargeback).await.applied();
    assert_eq!(reversal["shortfall"], json!({"pass": 1}));
    assert_eq!(alice.amount("pass").await, 1);
    game.audit().await;
}

#[tokio::test]
async fn a_renamed_member_keeps_its_uses() {
    let mut game = Game::start(Setup::Sqlite, JANUARY).await;
    let alice = game.player("alice").await;
    let sample = |it| json!({"id": new_id(), "action": "sample", "args": {"it": it}});
    alice.send(sample("elixir")).await.applied();
    game.publish(&JANUARY.replace("elixir = {}", r#"potion = { was = "elixir" }"#)).await.ok();
    game.restart().await;
    alice.send(sample("potion")).await.refused("limit_reached");
}
